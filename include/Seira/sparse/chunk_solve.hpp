// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a CPU; chunk_plan.hpp describes the layout.

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/chunk_plan.hpp>
#include <Seira/sparse/values.hpp>

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include <numeric>

namespace Seira::Impl {

template <class Exec, class Scalar>
struct ChunkKernel {
  const Chunk* chunks;
  const std::int64_t* awaited_offsets;
  const std::int32_t* awaited;
  const std::int64_t* offsets;
  const std::int32_t* columns;
  const Scalar* entries;
  const Scalar* diagonal;
  std::int32_t first_row;
  std::int32_t direction;
  Vector<const Scalar> b;
  Vector<Scalar> x;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t index = block.index();
    for (std::int64_t k = awaited_offsets[index]; k < awaited_offsets[index + 1]; ++k) {
      if (!block.wait(awaited[k])) return;
    }
    solve(chunks[index]);
  }

  KOKKOS_FUNCTION void solve(Chunk chunk) const {
    if (x.stride == 1) {
      solve_rows(chunk, x.data);
    } else {
      solve_rows(chunk, x);
    }
  }

 private:
  template <class X>
  KOKKOS_FORCEINLINE_FUNCTION void solve_rows(Chunk chunk, const X out) const {
    for (std::int32_t step = chunk.begin; step < chunk.end; ++step) {
      const std::int32_t row = first_row + direction * step;
      Scalar rest = b[row];
      for (std::int64_t k = offsets[row]; k < offsets[row + 1]; ++k) {
        rest -= entries[k] * out[columns[k]];
      }
      out[row] = rest / diagonal[row];
    }
  }
};

template <class Exec, class Scalar>
class ChunkSolve {
 public:
  ChunkSolve(const Instance<Exec>& instance, const TriangularPattern& pattern, const Call& call)
      : m_plan(plan_chunks(pattern, concurrency_of(InstanceAccess::exec(instance)))),
        m_columns(pattern.columns),
        m_first_row(pattern.in_order(0)),
        m_direction(pattern.triangle == Triangle::Lower ? 1 : -1) {
    std::vector<std::int32_t> rows(pattern.rows);
    std::iota(rows.begin(), rows.end(), 0);
    m_values = {queue_of(instance), pattern, pattern.sources, rows, call};
  }

  [[nodiscard]] PackedValues<Exec, Scalar>& values() noexcept { return m_values; }

  void solve(const Instance<Exec>& instance, const Label& label, Vector<const Scalar> b,
             Vector<Scalar> x) {
    const ChunkKernel<Exec, Scalar> kernel{m_plan.chunks.data(),
                                           m_plan.awaited.offsets.data(),
                                           m_plan.awaited.items.data(),
                                           m_columns.offsets.data(),
                                           m_columns.items.data(),
                                           m_values.entries(),
                                           m_values.diagonal(),
                                           m_first_row,
                                           m_direction,
                                           b,
                                           x};
    if (m_plan.chunks.size() == 1) {
      const Kokkos::Profiling::ScopedRegion region(label.text());
      kernel.solve(m_plan.chunks.front());
    } else {
      parallel_for(instance, label, OrderedPolicy<Exec>(std::ssize(m_plan.chunks), 1), kernel);
    }
  }

 private:
  ChunkPlan m_plan;
  Lists<std::int32_t> m_columns;
  std::int32_t m_first_row;
  std::int32_t m_direction;
  PackedValues<Exec, Scalar> m_values;
};

}  // namespace Seira::Impl
