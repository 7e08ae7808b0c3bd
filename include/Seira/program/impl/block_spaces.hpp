// SPDX-License-Identifier: Apache-2.0
#pragma once

// The spaces whose units are numbered blocks: Seira's own, and the teams of a Kokkos league.
// space.hpp describes the members.

#include <Seira/program/impl/space.hpp>
#include <Seira/program/member.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace Seira::Impl {

/// Blocks of a logical width. A GPU's task is as many as a team holds side by side.
class BlockSpace : public SpaceOf<NoPolicy> {
 public:
  static constexpr PartTraits traits{.may_abort = true};
  static constexpr bool has_blocks = true;
  template <class Exec>
  using Arguments = std::tuple<const StageMember<Exec>&>;

  explicit BlockSpace(int width) : m_width(width) {}

  ScratchSizes requested;

  template <class Exec, bool Callable, bool Reduces>
  static constexpr void require() {
    static_assert(
        Callable || Reduces,
        "Seira: a stage's body is a const callable that takes a const Seira::StageMember<Exec>&");
    static_assert(Callable || !Reduces,
                  "Seira: a reduction stage's body is a const callable that takes a const "
                  "Seira::StageMember<Exec>& and a reference to the value");
  }

  template <class Exec>
  [[nodiscard]] TeamNeeds needs() const {
    return {.whole_subgroups = true, .team_a_task = true};
  }

  template <class Exec, class Body>
  Footprint lay_out(const TeamPlan& plan, const Body& /*body*/) {
    const int team = plan.shape.threads();
    m_threads = m_width > widest_packed_block
                    ? team
                    : std::min<int>(std::bit_ceil<unsigned>(m_width), Subgroup<Exec>::size);
    m_place_shift = std::countr_zero(std::bit_ceil<unsigned>(m_threads));
    Footprint footprint{.reserved = exchange_bytes<Exec>(team)};
    std::size_t pack = team / m_threads;
    for (const int level : {0, 1}) {
      const std::size_t bytes = requested.bytes(level, m_width, 0);
      const std::size_t room = plan.room[level] - (level == 0 ? footprint.reserved : 0);
      if (bytes > 0) pack = std::clamp<std::size_t>(room / bytes, 1, pack);
      footprint.scratch[level] = bytes;
      m_scratch[level] = static_cast<std::uint32_t>(bytes);
    }
    pack = std::bit_floor(pack);
    divide<Exec>(plan, static_cast<int>(pack));
    footprint.scratch[0] = footprint.reserved + pack * footprint.scratch[0];
    footprint.scratch[1] *= pack;
    return footprint;
  }

  template <class Exec, class Gate, class Call>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Task<Exec>& task, const Gate& gate,
                                       const Call& call) const {
    const Site<Exec>& site = task.site;
    const BlockThreads<Exec> threads(site.thread, m_threads, site.scratch(0));
    const unsigned place = static_cast<unsigned>(site.thread) >> m_place_shift;
    const auto blocks = static_cast<unsigned>(task.split.units);
    const auto run_block = [&](unsigned index) {
      const std::size_t near = m_scratch[0];
      const std::size_t far = m_scratch[1];
      char* const after_exchange = site.scratch(0) + exchange_bytes<Exec>(site.threads);
      const StageMember<Exec> member(
          site.worker, task.label, threads,
          {after_exchange + place * near, near, site.scratch(1) + place * far, far},
          static_cast<int>(index), static_cast<int>(blocks), m_width);
      call(member);
    };
    if constexpr (is_gpu<Exec>) {
      const auto pack = static_cast<unsigned>(task.split.grain);
      const unsigned index = task.number * pack + place;
      const bool exists = place < pack && index < blocks;
      if (!gate(index, exists, threads) || !exists) return;
      run_block(index);
      // The next task reuses the scratch.
      if (m_scratch[0] + m_scratch[1] > 0) threads.barrier();
    } else {
      const auto end = static_cast<unsigned>(task.end());
      for (auto i = static_cast<unsigned>(task.begin()); i < end && gate(i, true, threads); ++i)
        run_block(i);
    }
  }

 private:
  /// For `StageMember::reduce` in a block that is a whole team.
  template <class Exec>
  static constexpr KOKKOS_FUNCTION std::size_t exchange_bytes(int threads) {
    return is_gpu<Exec> ? max_shuffled_bytes * (threads / Subgroup<Exec>::size) : 0;
  }

  int m_width;
  /// Of one block.
  int m_threads = 1;
  /// From a thread's rank to its block's place in the task.
  int m_place_shift = 0;
  std::uint32_t m_scratch[2] = {0, 0};
};

/// The teams of a Kokkos team functor. Its member reads the shape of the team from the hardware, so
/// the kernel must have that shape.
template <class Policy>
class TeamSpace : public SpaceOf<Policy> {
 public:
  static constexpr PartTraits traits{.has_team_stage = true};
  static constexpr bool has_blocks = true;
  template <class Exec>
  using Arguments = std::tuple<const typename TeamBackend<Exec>::Member&>;

  /// For a width, which may be -1 for `AUTO`.
  explicit TeamSpace(int width) : m_needs{.at_least = std::max(width, 0), .vector_length = 1} {}

  explicit TeamSpace(const Policy& policy)
    requires TeamPolicyType<Policy>
      : m_needs{.exactly = policy.impl_auto_team_size() ? 0 : policy.team_size(),
                .vector_length = std::max(policy.impl_vector_length(), 1)} {
    for (const int level : {0, 1}) {
      requested.per_team[level] = policy.scratch_size(level, 0);
      requested.per_thread[level] = policy.scratch_size(level, 1) - requested.per_team[level];
    }
  }

  ScratchSizes requested;

  template <class Exec, bool Callable, bool Reduces>
  static constexpr void require() {
    static_assert(
        Callable,
        "Seira: a team stage's body is a const callable that takes the policy's work tag, "
        "if any, a const Kokkos::TeamPolicy<Exec>::member_type&, and a reference to each result's "
        "value type");
  }

  template <class Exec>
  [[nodiscard]] TeamNeeds needs() const {
    TeamNeeds needs = m_needs;
    needs.team_a_task = true;
    needs.whole_subgroups = needs.exactly == 0;
    if (!is_gpu<Exec>) needs.vector_length = 1;
    return needs;
  }

  template <class Exec, class Body>
  Footprint lay_out(const TeamPlan& plan, const Body& body) {
    this->template divide<Exec>(plan, 1);
    const int size = plan.shape.size;
    const Footprint footprint{.scratch = {requested.bytes(0, size, functor_scratch(body, size)),
                                          requested.bytes(1, size, 0)}};
    m_has_scratch = footprint.scratch[0] + footprint.scratch[1] > 0;
    return footprint;
  }

  template <class Exec, class Gate, class Call>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Task<Exec>& task, const Gate& gate,
                                       const Call& call) const {
    const Site<Exec>& site = task.site;
    const auto run_team = [&](unsigned index) {
      if (!gate(index, true, BlockThreads<Exec>(site.thread, site.threads, nullptr))) return false;
      const auto member =
          site.worker.team.member(static_cast<int>(index), static_cast<int>(task.split.units));
      call(member);
      // The next one reuses the scratch, as do a CPU's nested reductions.
      if (m_has_scratch || !is_gpu<Exec>) site.barrier();
      return true;
    };
    if constexpr (is_gpu<Exec>) {
      run_team(task.number);
    } else {
      const auto end = static_cast<unsigned>(task.end());
      for (auto index = static_cast<unsigned>(task.begin()); index < end && run_team(index);)
        ++index;
    }
  }

 private:
  TeamNeeds m_needs;
  bool m_has_scratch = false;
};

}  // namespace Seira::Impl
