// SPDX-License-Identifier: Apache-2.0
#pragma once

// A program as a kernel for each stage, with a kernel of one thread for each predicate and each
// count in a View. All have one launch number, so after a failure the rest do nothing.

#include <Seira/program/impl/control.hpp>
#include <Seira/program/impl/launcher.hpp>
#include <Seira/program/impl/own_kernel.hpp>
#include <Seira/program/impl/steering.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class Test>
struct TestJob {
  static constexpr bool unordered = true;

  Test test;
  Verdict verdict;
  TripLimit limit = {};
  /// The trips so far, where there is a limit.
  std::int64_t* trips = nullptr;
  bool first = true;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker,
                                              const Arrival& /*arrival*/) const {
    const bool ok = !worker.protocol.has_failed();
    const bool holds = ok && test();
    if (holds && limit.trips >= 0) limit.check(worker, *trips = first ? 0 : *trips + 1);
    verdict.give(ok && worker.health == Health::Ok, holds);
  }
};

/// Copies a count to `left`, or after the `first` time takes one from that. It holds while any is
/// left.
template <class Count>
struct CountJob {
  static constexpr bool unordered = true;

  Count count;
  ShortText label;
  std::int64_t* left;
  Verdict verdict = {};
  bool first = true;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker,
                                              const Arrival& /*arrival*/) const {
    const bool ok = !worker.protocol.has_failed();
    *left = !ok ? 0 : first ? load_count(worker, count, label) : *left - 1;
    verdict.give(ok, *left > 0);
  }
};

/// What `impl_launch` calls.
template <class Exec>
class Separate {
 public:
  Separate(const Launcher<Exec>& launcher, const Binding<Exec>& binding)
      : m_launcher(launcher), m_binding(binding) {}

  /// Lays every stage out, and throws if one cannot run. It submits nothing.
  template <class Root>
  void rehearse(const Root& root) {
    m_steering = rehearsal();
    root.impl_launch(*this);
  }

  /// After `rehearse`.
  template <class Root>
  void run(const Root& root, const RunPlan& plan) {
    begin(plan);
    root.impl_launch(*this);
    m_steering->finish();
  }

  template <class Stage>
  void stage(const Stage& bound, const ShortText& label) {
    using Bounds = typename Stage::Bounds;
    OwnJob<Stage> job{bound, {}};
    const typename Launcher<Exec>::Limits limits(
        m_launcher, Launcher<Exec>::template entry<OwnJob<Stage>, Bounds>());
    const KernelPlan plan = plan_own_kernel(AnyStage(job.stage, label), limits);
    if (!take_memory(plan, job.launch)) return;
    std::int64_t blocks = plan.teams;
    if constexpr (Stage::impl_traits.has_ordered_stage) blocks = bound.work.policy.blocks();
    KernelFrame<Exec> frame =
        m_launcher.frame(plan, blocks, static_cast<char*>(m_level_one.data()));
    if constexpr (Stage::impl_traits.has_ordered_stage)
      follow_policy(frame.protocol, bound.work.policy);
    send<Bounds>(job, frame, plan.shape, &label);
    m_after_abort = m_after_abort || Stage::impl_traits.may_abort;
  }

  template <class Stage>
  [[nodiscard]] bool is_small(Stage bound) const {
    const typename Launcher<Exec>::Limits limits(
        m_launcher, Launcher<Exec>::template entry<OwnJob<Stage>, typename Stage::Bounds>());
    return is_small_stage(AnyStage(bound, bound.impl_label()), limits);
  }

  /// For the next stage.
  template <class Count>
  void copy_count(const Count& count, const ShortText& label) {
    send_single(CountJob<Count>{count, label, m_words});
    m_after_abort = true;
  }

  template <class Test, class Then, class Else>
  void branch(const Test& test, const Then& then, const Else& otherwise) {
    m_steering->branch(
        [&](const Verdict& verdict, bool /*first*/) { send_single(TestJob<Test>{test, verdict}); },
        body_of(then), std::is_same_v<Else, Nothing> ? Steering::Body() : body_of(otherwise));
  }

  template <class Test, class Body>
  void loop(const Test& test, const TripLimit& limit, int number, const Body& body) {
    m_steering->loop(
        [&](const Verdict& verdict, bool first) {
          send_single(TestJob<Test>{test, verdict, limit, word_of(number), first});
        },
        body_of(body));
    m_after_abort = m_after_abort || limit.trips >= 0;
  }

  template <class Count, class Body>
  void repeat(const Count& count, const ShortText& label, int number, const Body& body) {
    const auto counter = [&, this](const Count& trips) -> Steering::Test {
      return [this, trips, &label, number](const Verdict& verdict, bool first) {
        send_single(CountJob<Count>{trips, label, word_of(number), verdict, first});
      };
    };
    if constexpr (std::integral<Count>) {
      m_steering->repeat(count, counter, body_of(body));
    } else {
      m_steering->loop(counter(count), body_of(body));
      m_after_abort = true;
    }
  }

 private:
  void begin(const RunPlan& plan) {
    const Call& call = m_launcher.call;
    Workspace& workspace = m_launcher.framer.workspace();
    const std::size_t words = round_up(1 + m_binding.loops, 16) * sizeof(std::int64_t);
    char* const memory = workspace.launch_memory(words + m_partial_bytes, call);
    m_words = reinterpret_cast<std::int64_t*>(memory);
    m_partials = memory + words;
    m_level_one = workspace.allocate(m_level_one_bytes, call);
    m_after_abort = false;
    m_binding.upload();
    if constexpr (has_graphs<Exec>) {
      if (plan.as_graph) {
        m_steering = steering_by_graph(make_graph(m_launcher.exec(), workspace.graphs()), call);
        return;
      }
    }
    m_steering =
        steering_by_host(queue_of(m_launcher.instance), call, plan.mode == RunMode::HostDriven,
                         [this](const KernelCall& packed, const ShortText* stage) {
                           m_launcher.launch(packed, stage);
                         });
  }

  [[nodiscard]] bool rehearsing() const { return m_words == nullptr; }
  [[nodiscard]] std::int64_t* word_of(int loop) const { return m_words + 1 + loop; }

  /// False if there is nothing to launch. A rehearsal only notes the sizes.
  bool take_memory(const KernelPlan& plan, OwnLaunch& launch) {
    m_partial_bytes = std::max(m_partial_bytes, plan.footprint.partial_bytes * plan.teams);
    m_level_one_bytes = std::max(m_level_one_bytes, m_launcher.level_one_bytes(plan));
    launch = {m_words, m_partials, static_cast<unsigned>(plan.teams), m_after_abort,
              plan.in_waves && plan.teams <= m_launcher.max_teams
                  ? static_cast<unsigned>(plan.resident_teams)
                  : 0};
    return plan.teams > 0 && !rehearsing();
  }

  template <class Part>
  Steering::Body body_of(const Part& part) {
    return [this, &part] { part.impl_launch(*this); };
  }

  template <class Bounds, class Job>
  void send(const Job& job, const KernelFrame<Exec>& frame, TeamShape shape,
            const ShortText* stage) {
    m_launcher.template pack<Bounds>(job, frame, shape,
                                     [&](const KernelCall& call, PooledMemory memory) {
                                       m_steering->add(call, std::move(memory), stage);
                                     });
  }

  template <class Job>
  void send_single(const Job& job) {
    if (!rehearsing())
      send<Kokkos::LaunchBounds<>>(job, m_launcher.framer.frame(1, 1, 1, {}), {}, nullptr);
  }

  const Launcher<Exec>& m_launcher;
  const Binding<Exec>& m_binding;
  std::unique_ptr<Steering> m_steering;
  /// The copy of a stage's count, and then the trip counter of each loop.
  std::int64_t* m_words = nullptr;
  char* m_partials = nullptr;
  std::size_t m_partial_bytes = 0;
  PooledMemory m_level_one;
  std::size_t m_level_one_bytes = 0;
  /// A kernel so far may have failed. A later trip of a loop starts only if none has.
  bool m_after_abort = false;
};

}  // namespace Seira::Impl
