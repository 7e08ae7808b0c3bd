// SPDX-License-Identifier: Apache-2.0
#pragma once

// A program as several launches, for ordered stages whose teams cannot share one kernel. The host
// walks the branches and loops.

#include <Seira/program/impl/control.hpp>
#include <Seira/program/impl/fused.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// Leaves the result of a predicate, or a count, where the host can read it.
template <class Exec, class Source>
struct ReadForHost {
  Source source;
  std::int64_t* result;

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& /*block*/) const {
    if constexpr (Kokkos::is_view_v<Source>) {
      *result = peek_count(source);
    } else {
      *result = holds(source) ? 1 : 0;
    }
  }
};

/// One run, within an `Operation` that the caller holds. All its kernels have one launch number, so
/// after a failure the rest do nothing.
template <class Exec>
class SeparateLaunches {
 public:
  SeparateLaunches(const Instance<Exec>& instance, const Call& call, int max_teams)
      : m_instance(instance),
        m_call(call),
        m_max_teams(max_teams),
        m_launch(queue_of(instance).count_launch()) {}

  template <class Part>
  void launch(const Part& part) {
    if constexpr (Part::impl_traits.may_need_own_launch) {
      part.impl_launch(*this);
    } else if constexpr (!std::is_same_v<Part, Nothing>) {
      // Only a stage that may need its own launch can make this fail.
      (void)launch_fused(m_instance, m_call, part, m_max_teams, m_launch);
    }
  }

  template <class Policy, class Body>
  void launch_ordered(const ShortText& stage, const OrderedWork<Policy, Body>& work) {
    const Label label = m_call.label.text() + "/" + stage.str();
    Policy policy = work.policy;
    policy.set_max_teams(std::min(policy.max_teams(), m_max_teams));
    launch_blocks(m_instance, {m_call.name, label}, policy, work.body, m_launch);
  }

  template <class Test>
  [[nodiscard]] bool decide(const Test& test) {
    return fetch(test) != 0;
  }

  template <class Count>
  [[nodiscard]] int read(const Count& count, [[maybe_unused]] const ShortText& label) {
    if constexpr (std::integral<Count>) {
      return count;
    } else {
      const std::int64_t value = fetch(count);
      if (value < 0 || value > max_count) fail(label, ProgramFault::BadCount, value);
      return static_cast<int>(value);
    }
  }

  [[noreturn]] void fail(const ShortText& label, ProgramFault fault, std::int64_t detail) const {
    m_call.fail(cause_in(label, details_of(fault, 0, detail)));
  }

 private:
  /// A local fence, which throws if the run has failed.
  template <class Source>
  [[nodiscard]] std::int64_t fetch(const Source& source) {
    Queue& queue = queue_of(m_instance);
    const Staged<std::int64_t> result(queue, 1, m_call);
    launch_blocks(m_instance, m_call, OrderedPolicy<Exec>(1, 1),
                  ReadForHost<Exec, Source>{source, result.data()}, m_launch);
    queue.fence(m_call);
    return *result.data();
  }

  const Instance<Exec>& m_instance;
  const Call& m_call;
  int m_max_teams;
  Word m_launch;
};

}  // namespace Seira::Impl
