// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/value_rules.hpp>
#include <Seira/ordered/member.hpp>
#include <Seira/program/impl/block_threads.hpp>
#include <Seira/program/impl/faults.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// One block of a stage. Its width is a logical extent, which any number of threads may serve:
/// what is outside `for_each`, `reduce` and `single` runs on each of them. All must reach every
/// `barrier` and `reduce`.
template <OrderedSpace Exec>
class StageMember {
 public:
  using execution_space = Exec;
  using scratch_memory_space = typename Exec::scratch_memory_space;

  KOKKOS_FORCEINLINE_FUNCTION StageMember(Impl::Worker<Exec>& worker, const Impl::ShortText& label,
                                          const Impl::BlockThreads<Exec>& threads,
                                          const scratch_memory_space& scratch, int index,
                                          int blocks, int width)
      : m_worker(worker),
        m_label(label),
        m_threads(threads),
        m_scratch(scratch),
        m_index(index),
        m_blocks(blocks),
        m_width(width) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t index() const { return m_index; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t blocks() const { return m_blocks; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int width() const { return m_width; }

  /// Calls `f(i)` for `i` from 0 to `width() - 1`, in parallel, with no barrier after it.
  template <std::invocable<int> F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const F& f) const {
    for_each(width(), f);
  }

  template <std::invocable<int> F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int count, const F& f) const {
    SEIRA_NO_UNROLL
    for (int i = m_threads.rank(); i < count; i += m_threads.count()) f(i);
  }

  /// Calls `f(row, column)` for a rectangle; neighbouring threads take neighbouring columns.
  template <std::invocable<int, int> F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int rows, int columns, const F& f) const {
    if constexpr (Impl::is_gpu<Exec>) {
      for_each(rows * columns, [&](int i) { f(i / columns, i % columns); });
    } else {
      for (int row = 0; row < rows; ++row) for_each(columns, [&](int column) { f(row, column); });
    }
  }

  /// Calls `f(i, partial)` like `for_each`, and gives every thread the result, with the same bits
  /// on every run. `result` is a variable, for a sum, or a Kokkos reducer, whose `final` each
  /// thread applies to its copy.
  template <class F, class Result>
    requires std::is_lvalue_reference_v<Result> || Kokkos::is_reducer_v<Result>
  KOKKOS_FORCEINLINE_FUNCTION void reduce(const F& f, Result&& result) const {
    reduce(width(), f, result);
  }

  template <class F, class Result>
    requires std::is_lvalue_reference_v<Result> || Kokkos::is_reducer_v<Result>
  KOKKOS_FORCEINLINE_FUNCTION void reduce(int count, const F& f, Result&& result) const {
    using Plain = std::remove_cvref_t<Result>;
    if constexpr (Kokkos::is_reducer_v<Plain>) {
      typename Plain::value_type value;
      const Impl::ValueRules<Plain> rules{result};
      rules.init(value);
      for_each(count, [&](int i) { f(i, value); });
      m_threads.join(rules, value);
      rules.final(value);
      result.reference() = value;
    } else {
      reduce(count, f, Kokkos::Sum<Plain>(result));
    }
  }

  /// Calls `f()` on one thread, with no barrier after it.
  template <std::invocable F>
  KOKKOS_FORCEINLINE_FUNCTION void single(const F& f) const {
    if (m_threads.rank() == 0) f();
  }

  /// Orders the block's memory accesses before it against those after it.
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { m_threads.barrier(); }

  /// The block's own scratch, for Kokkos's scratch Views; see `Stage::with_scratch`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const scratch_memory_space& scratch(
      int level = 0) const {
    return m_scratch.set_team_thread_mode(level, 1, 0);
  }

  /// Fails the run with a code for the error message. The caller still reaches the block's
  /// barriers.
  KOKKOS_FORCEINLINE_FUNCTION void abort(std::int64_t code) const {
    Impl::fail_in(m_worker, m_label,
                  Impl::details_of(Impl::ProgramFault::StageAborted, m_index, code));
  }

 private:
  Impl::Worker<Exec>& m_worker;
  const Impl::ShortText& m_label;
  Impl::BlockThreads<Exec> m_threads;
  scratch_memory_space m_scratch;
  int m_index;
  int m_blocks;
  int m_width;
};

}  // namespace Seira
