// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a CPU; chunk_plan.hpp and row_order.hpp describe the layout.

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/impl/chunk_plan.hpp>
#include <Seira/sparse/impl/row_order.hpp>
#include <Seira/sparse/impl/solve_tuning.hpp>
#include <Seira/sparse/impl/values.hpp>
#include <limits>
#include <type_traits>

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
  /// A place in each array of a `RowOrder`, with the values beside the columns.
  struct Cursor {
    const RowGroup* group;
    const std::int32_t* row;
    const std::int32_t* column;
    const Scalar* value;
  };

  ChunksView plan;
  PatternView pattern;
  const RowOrder::Start* starts;
  Cursor first;
  Pivots<Scalar> pivots;

  KOKKOS_FUNCTION void solve(const OrderedMember<Exec>& block, const Share<Scalar>& share) const {
    if (plan.wait(block, share.piece, share.first_block, share.columns)) solve(share);
  }

  KOKKOS_FUNCTION void solve(const Share<Scalar>& share) const {
    const bool pairs = pattern.entries >= paired_row_length * pattern.rows;
    const auto solve_into = [&](const auto x) {
      pairs ? solve_chunk<true>(*this, share, x) : solve_chunk<false>(*this, share, x);
    };
    share.x.stride == 1 ? solve_into(share.x.data) : solve_into(share.x);
  }

 private:
  /// It takes copies, which the stores to x cannot change.
  template <bool Pairs, class X>
  static KOKKOS_FUNCTION void solve_chunk(const ChunkKernel self, const Share<Scalar> share,
                                          const X x) {
    const Chunk chunk = self.plan.chunks[share.piece];
    const RowOrder::Start start = self.starts[share.piece];
    Cursor at{self.first.group + start.group, self.first.row + chunk.begin,
              self.first.column + start.entry, self.first.value + start.entry};
    for (; at.row != self.first.row + chunk.end; ++at.group) {
      // A strided x is not worth the code of a loop for each length.
      self.template solve_group<Pairs, std::is_pointer_v<X> ? 0 : RowGroup::mixed>(at, share, x);
    }
  }

  /// For a group whose length is `Length` or more.
  template <bool Pairs, int Length, class X>
  KOKKOS_FORCEINLINE_FUNCTION void solve_group(Cursor& at, const Share<Scalar>& share,
                                               const X& x) const {
    if constexpr (Length < RowGroup::mixed) {
      if (at.group->length != Length) return solve_group<Pairs, Length + 1>(at, share, x);
    }
    for (const std::int32_t* const end = at.row + at.group->rows; at.row != end; ++at.row) {
      const std::int32_t row = *at.row;
      const std::int64_t length = Length < RowGroup::mixed ? Length : pattern.size(row);
      const auto term = [&](std::int64_t k) {
        return conjugate_if(share.conjugate, at.value[k]) * x[at.column[k]];
      };
      Scalar rest = share.b[row];
      std::int64_t k = 0;
      if constexpr (Pairs) {
        for (; k + 2 <= length; k += 2) rest -= term(k) + term(k + 1);
        if (k < length) rest -= term(k);
      } else {
        for (; k < length; ++k) rest -= term(k);
      }
      at.column += length;
      at.value += length;
      const Scalar inverse = pivots.inverse(row, share);
      x[row] = inverse != Scalar(0) ? rest * inverse : pivots.divide(rest, row, share);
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
        m_order(order_rows(pattern, m_plan.chunks)),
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
  [[nodiscard]] std::int64_t most_columns() const noexcept { return columns_a_launch; }
  [[nodiscard]] std::int64_t indices_a_column() const noexcept { return pieces(); }
  [[nodiscard]] Policy policy(std::int64_t blocks) const { return Policy(blocks, 1); }
  [[nodiscard]] Policy solve_policy(std::int64_t blocks) const { return policy(blocks); }

  void pack(const Instance<Exec>& instance, const Scalar* values) {
    gather<Exec, Scalar>(instance, {values}, m_order.sources.data(), m_entries);
  }

  [[nodiscard]] Kernel kernel(const Instance<Exec>& /*instance*/, const Pivots<Scalar>& pivots,
                              std::int64_t /*columns*/) const {
    return {ChunksView::of(m_plan),
            m_pattern,
            m_order.starts.data(),
            {m_order.groups.data(), m_order.rows.data(), m_order.columns.data(), m_entries.data()},
            pivots};
  }

 private:
  TriangleView m_pattern;
  ChunkPlan m_plan;
  RowOrder m_order;
  Buffer<Scalar> m_entries;
};

}  // namespace Seira::Impl
