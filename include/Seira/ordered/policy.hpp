// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/team.hpp>
#include <Seira/impl/call.hpp>
#include <Seira/ordered/impl/properties.hpp>
#include <Seira/ordered/impl/sizes.hpp>
#include <Seira/ordered/member.hpp>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

namespace Seira {

/// A property of `OrderedPolicy`. It makes the promise of `set_mailbox_only`, and promises too that
/// every slot that a block asks for gets filled. Teams then keep no record of their blocks, which
/// saves time and registers. A `get` of a slot that is never filled is no longer noticed, and ends
/// only by `set_timeout`.
struct FilledMailboxesOnly {};

/// Blocks 0 to `blocks - 1`, each run by one team, each free to wait on earlier ones. `Properties`
/// are `FilledMailboxesOnly` and those of `Kokkos::TeamPolicy`: an execution space, a work tag and
/// launch bounds.
template <class... Properties>
class OrderedPolicy {
  using Traits = Impl::TeamPolicyWithout<FilledMailboxesOnly, Properties...>;

 public:
  using execution_space = typename Traits::execution_space;
  using work_tag = typename Traits::work_tag;
  using launch_bounds = typename Traits::launch_bounds;
  static_assert(OrderedSpace<execution_space>,
                "Seira: the ordered kernel runs on CUDA, HIP, OpenMP and Serial only");
  using member_type = OrderedMember<execution_space>;
  static constexpr bool filled_mailboxes_only =
      (std::same_as<Properties, FilledMailboxesOnly> || ...);

  /// At most 2^60 blocks.
  template <SizeOrAuto TeamSize = Kokkos::AUTO_t, SizeOrAuto VectorLength = int>
  explicit OrderedPolicy(std::int64_t blocks, TeamSize team_size = {},
                         VectorLength vector_length = 1)
      : m_blocks(blocks),
        m_team_size(positive("team size", team_size, automatic)),
        m_vector_length(positive("vector length", vector_length, 1)) {
    if (blocks < 0 || blocks > Impl::Protocol::max_blocks) {
      refuse("the block count is " + std::to_string(blocks) + ", but must be from 0 to 2^60");
    }
    if ((m_vector_length & (m_vector_length - 1)) != 0) {
      refuse("the vector length is " + std::to_string(m_vector_length) + ", not a power of two");
    }
  }

  /// Limits the resident teams, for instance to leave room on the device for other work.
  OrderedPolicy& set_max_teams(std::int64_t teams) {
    m_max_teams = positive("team limit", std::min<std::int64_t>(teams, no_limit), 0);
    return *this;
  }

  /// As on `Kokkos::TeamPolicy`. Every block starts with all of it free.
  template <ScratchRequest... Requests>
  OrderedPolicy& set_scratch_size(int level, const Requests&... requests) {
    m_scratch.set({"OrderedPolicy", ""}, level, requests...);
    return *this;
  }

  /// Fails the launch when a single wait lasts longer. There is no limit by default.
  OrderedPolicy& set_timeout(std::chrono::duration<double> timeout) {
    constexpr double longest = 1e9;
    if (!(timeout.count() > 0)) refuse("the timeout must be positive");
    m_timeout_ns = 1 + static_cast<std::uint64_t>(std::min(timeout.count(), longest) * 1e9);
    return *this;
  }

  /// Promises that blocks pass values by `Mailbox` alone; a wait then fails the launch. A GPU team
  /// can start its next block without waiting for the writes of its last.
  OrderedPolicy& set_mailbox_only(bool only = true) {
    m_mailbox_only = only;
    return *this;
  }

  /// Promises that the body uses its team only through the calls that `OrderedMember` itself
  /// declares and its scratch: no nested Kokkos pattern, such as `TeamThreadRange` or `single`, and
  /// no conversion to Kokkos's member type. A program on a GPU can then run its blocks on parts of
  /// a wider team, and so stay one launch. A launch of its own ignores the promise.
  OrderedPolicy& set_subteams_allowed(bool allowed = true) {
    m_subteams_allowed = allowed;
    return *this;
  }

  [[nodiscard]] bool subteams_allowed() const noexcept { return m_subteams_allowed; }
  [[nodiscard]] bool mailbox_only() const noexcept {
    return m_mailbox_only || filled_mailboxes_only;
  }
  [[nodiscard]] std::int64_t blocks() const noexcept { return m_blocks; }
  /// -1 stands for `Kokkos::AUTO`.
  [[nodiscard]] int team_size() const noexcept { return m_team_size; }
  [[nodiscard]] int vector_length() const noexcept { return m_vector_length; }
  [[nodiscard]] int max_teams() const noexcept { return m_max_teams; }
  [[nodiscard]] const Impl::ScratchSizes& impl_scratch() const noexcept { return m_scratch; }
  /// Zero stands for none.
  [[nodiscard]] std::chrono::nanoseconds timeout() const noexcept {
    return std::chrono::nanoseconds(m_timeout_ns);
  }

 private:
  static constexpr int automatic = -1;
  static constexpr int no_limit = std::numeric_limits<int>::max();

  [[noreturn]] static void refuse(const std::string& cause) {
    Impl::Call{"OrderedPolicy", ""}.fail(cause);
  }

  template <SizeOrAuto Size>
  static int positive(const char* what, Size size, int if_auto) {
    return Impl::positive_size({"OrderedPolicy", ""}, what, size, if_auto);
  }

  std::int64_t m_blocks;
  int m_team_size;
  int m_vector_length;
  int m_max_teams = no_limit;
  Impl::ScratchSizes m_scratch;
  std::uint64_t m_timeout_ns = 0;
  bool m_mailbox_only = false;
  bool m_subteams_allowed = false;
};

}  // namespace Seira
