// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the blocks of each kind of stage are packed into tasks and run.

#include <Seira/ordered/impl/execute.hpp>
#include <Seira/program/member.hpp>
#include <type_traits>

namespace Seira::Impl {

/// A stage that follows the whole stage before it.
struct NeedsAll {};

/// One execution of a stage, as a team sees it. A task is as many blocks as a GPU's team holds side
/// by side, or one CPU thread's share of them.
template <class Exec, class Needs>
class Tasks {
  static constexpr bool gpu = is_gpu<Exec>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION Tasks(Crew<Exec>& its_crew, const StageShape& shape,
                                    const Needs& needs, int its_blocks)
      : crew(its_crew),
        blocks(its_blocks),
        pack(gpu ? shape.pack : (its_blocks - 1) / its_crew.capacity() + 1),
        count(static_cast<int>(task_of<Exec>(its_blocks - 1, pack)) + 1),
        m_thread(its_crew.thread()),
        m_shape(shape),
        m_needs(needs) {}

  Crew<Exec>& crew;
  const int blocks;
  const int pack;
  const int count;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION BlockThreads<Exec> threads(int thread_count) const {
    return {m_thread, thread_count, scratch(0)};
  }

  /// Calls `run(index)` for the task's blocks that the caller serves, after the blocks they need.
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION void for_blocks(unsigned task, const Run& run) const {
    const unsigned first = task * pack;
    const unsigned end = Kokkos::min<unsigned>(first + pack, blocks);
    if constexpr (gpu) {
      const unsigned index = first + place();
      if (!await_needs(index, index < end) || index >= end) return;
      run(static_cast<int>(index));
      // The next task reuses the scratch.
      if (m_shape.scratch[0] + m_shape.scratch[1] > 0) threads(m_shape.threads).barrier();
    } else {
      for (unsigned index = first; index < end && await_needs(index, true); ++index) {
        run(static_cast<int>(index));
      }
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION StageMember<Exec> member(int index) const {
    const std::size_t reserved = exchange_bytes(crew.block.team_size());
    const std::size_t near = m_shape.scratch[0];
    const std::size_t far = m_shape.scratch[1];
    return {crew.worker(),
            m_shape,
            threads(m_shape.threads),
            {scratch(0) + reserved + place() * near, near, scratch(1) + place() * far, far},
            index,
            blocks};
  }

  static constexpr KOKKOS_FUNCTION std::size_t exchange_bytes(int team_size) {
    return gpu ? max_stage_value * (team_size / Subgroup<Exec>::size) : 0;
  }

 private:
  /// Which of its task's blocks the calling thread serves.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned place() const {
    return static_cast<unsigned>(m_thread) >> m_shape.place_shift;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION char* scratch(int level) const {
    return static_cast<char*>(crew.block.team_scratch(level).get_shmem(0));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool await_needs([[maybe_unused]] std::int64_t index,
                                                             [[maybe_unused]] bool exists) const {
    if constexpr (std::is_same_v<Needs, NeedsAll>) {
      return gpu || crew.worker().health == Health::Ok;
    } else {
      if (exists) {
        const auto needed = m_needs(index);
        constexpr int total = decltype(needed)::size();
        const BlockThreads<Exec> own = threads(m_shape.threads);
        for (int k = own.rank(); k < total; k += own.count())
          crew.await_block(pick<total>(needed, k));
      }
      return crew.team_ok();
    }
  }

  const int m_thread;
  const StageShape& m_shape;
  const Needs& m_needs;
};

/// Calls `run(task)` for the team's tasks. With `Report`, later stages can wait for each.
template <bool Report, class Tasks, class Run>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool for_own_tasks(const Tasks& tasks, const Run& run) {
  [[maybe_unused]] int round = 0;
  for (unsigned task = tasks.crew.rank; task < static_cast<unsigned>(tasks.count);
       task += tasks.crew.size()) {
    run(task);
    if constexpr (Report) {
      if (!tasks.crew.report(round++)) return false;
    }
  }
  if constexpr (Report) tasks.crew.end_reported_stage(tasks.blocks, tasks.pack);
  return true;
}

template <class Body>
struct BlockWork {
  static constexpr bool whole_team = false;
  Body body;

  template <bool Report, class Exec, class Needs>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(const Tasks<Exec, Needs>& tasks) const {
    constexpr bool callable = std::invocable<const Body&, const StageMember<Exec>&>;
    static_assert(
        callable,
        "Seira: a stage's body is a const callable that takes a const Seira::StageMember<Exec>&");
    return for_own_tasks<Report>(tasks, [&](unsigned task) {
      tasks.for_blocks(task, [&]([[maybe_unused]] int index) {
        if constexpr (callable) body(tasks.member(index));
      });
    });
  }
};

template <class Body, class Tag>
struct TeamWork {
  static constexpr bool whole_team = true;
  Body body;

  template <bool Report, class Exec, class Needs>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(const Tasks<Exec, Needs>& tasks) const {
    constexpr bool callable = CallableWithTag<Body, Tag, typename TeamBackend<Exec>::Member>;
    static_assert(callable,
                  "Seira: a team stage's body is a const callable that takes a const "
                  "Kokkos::TeamPolicy<Exec>::member_type&");
    return for_own_tasks<Report>(tasks, [&](unsigned task) {
      tasks.for_blocks(task, [&](int index) {
        [[maybe_unused]] const auto member = tasks.crew.worker().team.member(index, tasks.blocks);
        if constexpr (callable) call_with_tag<Tag>(body, member);
        member.team_barrier();
      });
    });
  }
};

/// Tasks are grouped by the crew's capacity, not by its size, so the order of joins never varies.
template <class Body, class Reducer>
struct ReduceWork {
  static constexpr bool whole_team = false;
  using Value = typename Reducer::value_type;
  Body body;
  Reducer reducer;

  template <bool Report, class Exec, class Needs>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run(const Tasks<Exec, Needs>& tasks) const {
    constexpr bool callable = std::invocable<const Body&, const StageMember<Exec>&, Value&>;
    static_assert(callable,
                  "Seira: a reduction stage's body is a const callable that takes a const "
                  "Seira::StageMember<Exec>& and a reference to the value");
    Crew<Exec>& crew = tasks.crew;
    const int groups = Kokkos::min(tasks.count, crew.capacity());
    for (int group = crew.rank; group < groups; group += crew.size()) {
      if (group != crew.rank) crew.block.team_barrier();
      Value value;
      reducer.init(value);
      for (unsigned task = group; task < static_cast<unsigned>(tasks.count); task += groups) {
        tasks.for_blocks(task, [&]([[maybe_unused]] int index) {
          if constexpr (callable) body(tasks.member(index), value);
        });
      }
      tasks.threads(crew.block.team_size()).join_to_first(reducer, value);
      if (crew.thread() == 0) crew.send_partial(group, value);
    }
    return finish(crew, groups);
  }

  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool finish(Crew<Exec>& crew, int groups) const {
    static_assert(
        Kokkos::SpaceAccessibility<Exec,
                                   typename Reducer::result_view_type::memory_space>::accessible,
        "Seira: a reduction stage's result is a View in memory that the instance can reach");
    if (crew.rank != 0) return crew.gather();
    const BlockThreads<Exec> team(crew.thread(), crew.block.team_size(),
                                  crew.block.team_scratch(0).get_shmem(0));
    // Lanes in lockstep must not wait before the first has sent.
    Device::subgroup_barrier();
    Value value;
    reducer.init(value);
    for (int group = team.rank(); group < groups; group += team.count()) {
      Value partial = value;
      if (!crew.take_partial(group, partial)) break;
      reducer.join(value, partial);
    }
    if (groups > Subgroup<Exec>::size) {
      crew.block.team_barrier();
      team.join_to_first(reducer, value);
    } else if (team.rank() < Subgroup<Exec>::size) {
      BlockThreads<Exec>::join_lanes(reducer, value, Subgroup<Exec>::size);
    }
    // The stage's blocks may read the old result.
    if (!crew.gather()) return false;
    if (team.rank() != 0) return true;
    if constexpr (requires { reducer.final(value); }) reducer.final(value);
    reducer.reference() = value;
    return true;
  }
};

}  // namespace Seira::Impl
