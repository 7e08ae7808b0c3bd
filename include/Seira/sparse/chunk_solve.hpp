// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a CPU; chunk_plan.hpp describes the layout.

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/chunk_plan.hpp>
#include <Seira/sparse/values.hpp>
#include <limits>

namespace Seira::Impl {

struct ChunksView {
  const Chunk* chunks;
  const std::int64_t* awaited_offsets;
  const std::int32_t* awaited;

  static ChunksView of(const ChunkPlan& plan) {
    return {plan.chunks.data(), plan.awaited.offsets.data(), plan.awaited.items.data()};
  }

  /// Waits for the chunks that `piece` reads; chunk c is block `first_block + c * stride`.
  template <class Member>
  [[nodiscard]] KOKKOS_FUNCTION bool wait(const Member& block, std::int64_t piece,
                                          std::int64_t first_block, std::int64_t stride) const {
    for (std::int64_t k = awaited_offsets[piece]; k < awaited_offsets[piece + 1]; ++k) {
      if (!block.wait(first_block + awaited[k] * stride)) return false;
    }
    return true;
  }
};

template <class Exec, class Scalar>
struct ChunkKernel {
  ChunksView plan;
  TriangleView pattern;
  const Scalar* entries;
  Pivots<Scalar> pivots;

  KOKKOS_FUNCTION void solve(const OrderedMember<Exec>& block, const Share<Scalar>& share) const {
    if (plan.wait(block, share.piece, share.first_block, share.columns)) solve(share);
  }

  KOKKOS_FUNCTION void solve(const Share<Scalar>& share) const {
    // Pairs halve the chain of dependent sums that bounds a long row, but cost a short one a
    // branch.
    constexpr std::int64_t long_row = 8;
    const bool pairs = pattern.entries >= long_row * pattern.rows;
    const auto solve_into = [&](const auto x) {
      pairs ? solve_rows<true>(*this, share, x) : solve_rows<false>(*this, share, x);
    };
    share.x.stride == 1 ? solve_into(share.x.data) : solve_into(share.x);
  }

 private:
  /// It takes copies, which the stores to x cannot change.
  template <bool Pairs, class X>
  static KOKKOS_FORCEINLINE_FUNCTION void solve_rows(const ChunkKernel self,
                                                     const Share<Scalar> share, const X x) {
    const Chunk chunk = self.plan.chunks[share.piece];
    const std::int64_t direction = self.pattern.triangle == Triangle::Lower ? 1 : -1;
    const std::int64_t end = self.pattern.in_order(chunk.end);
    for (std::int64_t row = self.pattern.in_order(chunk.begin); row != end; row += direction) {
      Scalar rest = share.b[row];
      const auto term = [&](std::int64_t k) {
        return conjugate_if(share.conjugate, self.entries[k]) * x[self.pattern.columns[k]];
      };
      std::int64_t k = self.pattern.offsets[row];
      const std::int64_t last = self.pattern.offsets[row + 1];
      if constexpr (Pairs) {
        for (; k + 2 <= last; k += 2) rest -= term(k) + term(k + 1);
        if (k < last) rest -= term(k);
      } else {
        for (; k < last; ++k) rest -= term(k);
      }
      const Scalar inverse = self.pivots.inverse(row, share);
      x[row] = inverse != Scalar(0) ? rest * inverse : self.pivots.divide(rest, row, share);
    }
  }
};

/// `TileSolve` describes the members. The pattern must outlive it.
template <class Exec, class Scalar>
class ChunkSolve {
 public:
  using Kernel = ChunkKernel<Exec, Scalar>;
  using Policy = OrderedPolicy<Exec>;

  ChunkSolve(const Instance<Exec>& instance, const TriangleView& pattern,
             const ChunkSolve* /*partner*/, const Call& call)
      : m_pattern(pattern),
        m_plan(plan_chunks(pattern, concurrency_of(InstanceAccess::exec(instance)))),
        m_entries(queue_of(instance), pattern.entries, call) {}

  [[nodiscard]] const ChunkPlan& plan() const noexcept { return m_plan; }
  /// A pass over the pattern.
  [[nodiscard]] std::int32_t levels() const { return count_levels(m_pattern); }
  [[nodiscard]] std::int32_t pieces() const noexcept {
    return static_cast<std::int32_t>(m_plan.chunks.size());
  }
  [[nodiscard]] std::int64_t useful_teams() const noexcept {
    return std::numeric_limits<int>::max();
  }
  [[nodiscard]] std::int64_t most_columns() const noexcept { return 64; }
  [[nodiscard]] Policy policy(std::int64_t blocks) const { return Policy(blocks, 1); }

  void pack(const Instance<Exec>& instance, const Scalar* values) {
    gather<Exec, Scalar>(instance, {values}, m_pattern.sources, m_entries);
  }

  [[nodiscard]] Kernel kernel(const Instance<Exec>& /*instance*/, const Pivots<Scalar>& pivots,
                              std::int64_t /*columns*/) const {
    return {ChunksView::of(m_plan), m_pattern, m_entries.data(), pivots};
  }

 private:
  TriangleView m_pattern;
  ChunkPlan m_plan;
  Buffer<Scalar> m_entries;
};

}  // namespace Seira::Impl
