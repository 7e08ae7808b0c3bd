// SPDX-License-Identifier: Apache-2.0
#pragma once

// A 3-D recurrence whose body has the sweep as the fastest index of its arrays.
//
// A block takes a bundle of neighbouring sweeps through a small tile. Each lane of a GPU has one
// sweep, and keeps a plane of the tile in registers; a CPU's thread loops over the bundle. The
// lanes never pass values to each other, and all their loads and stores are to neighbouring
// addresses.
//
// There are so many blocks that a tile can wait for its upstream tiles as a whole. The faces
// therefore need no mailbox, whose tags would double the traffic that bounds this kernel.

#include <Seira/algorithms/impl/recurrence_plan.hpp>
#include <Seira/algorithms/impl/recurrence_tuning.hpp>
#include <Seira/ordered/member.hpp>
#include <Seira/ordered/prefetch.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

template <class Exec, class Rule>
struct BundleKernel {
  using Value = typename Rule::Value;
  using Partial = typename Rule::Partial;

  static constexpr Trial shape = trial<decltype(Rule::body)>(
      {bundle_tile_rows(sizeof(Value)), bundle_tile_columns(sizeof(Value)), bundle_tile_depth});
  static constexpr int rows = shape.a;
  static constexpr int columns = shape.b;
  /// The sweeps of one thread, and of one block.
  static constexpr int each = is_gpu<Exec> ? 1 : cpu_bundle;
  static constexpr int bundle = each * Subgroup<Exec>::size;
  static constexpr TileRule tiles = {
      .rows = rows, .columns = columns, .bundle = bundle, .depth = shape.c};

  /// One cell of a face. Its values are aligned for the widest loads that their size allows.
  struct Slot {
    struct alignas(std::max(alignof(Value),
                            std::size_t{1} << std::countr_zero(sizeof(Value) | 16))) {
      Value value;
    } of[bundle];
  };

  Rule rule;
  SweepTable table;
  Slot* faces;
  Partial* partials;

  /// Blocks go through the tiles diagonal by diagonal, numbered as in `WavefrontKernel`.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const auto index = static_cast<std::uint32_t>(block.index());
    const SweepGroup group = table.group_of(index);
    const int longest = group.longest();
    std::uint32_t rest = index - group.first_block;
    std::uint32_t pitch[3] = {};
    std::uint32_t a_diagonal = group.members;
    const auto member = static_cast<int>(rest % a_diagonal);
    rest /= a_diagonal;
    int place[3] = {};
    SEIRA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == longest) continue;
      place[axis] = static_cast<int>(rest % group.tiles[axis]);
      rest /= group.tiles[axis];
      pitch[axis] = a_diagonal;
      a_diagonal *= group.tiles[axis];
    }
    const int along_longest = static_cast<int>(rest) - place[0] - place[1] - place[2];
    std::int64_t upstream[3];
    SEIRA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == longest) place[axis] = along_longest;
      if (place[axis] < 0 || place[axis] >= group.tiles[axis]) return;
      upstream[axis] = place[axis] > 0 ? std::int64_t{index} - a_diagonal - pitch[axis] : -1;
    }
    if (!block.wait(upstream)) return;

    const int first = Subgroup<Exec>::lane() * each;
    const int count = Kokkos::min(int{each}, group.sweeps - member * bundle - first);
    if (count <= 0) return;
    BundleTile tile(*this, group, member, place, first, count);
    if (tile.size[0] == rows && tile.size[1] == columns) {
      tile.template sweep<true>();
    } else {
      tile.template sweep<false>();
    }
    if constexpr (Rule::reduces) tile.finish(group, member, place);
  }

 private:
  struct BundleTile {
    const BundleKernel& kernel;
    /// The thread's first sweep within the bundle, and how many it has.
    int first;
    int count;
    int size[3];
    /// By axis: whether an earlier tile fills the face, and whether a later one reads it.
    bool fed[3];
    bool feeds[3];
    /// By axis: the tile's first cell in the face, and the distance to the next in the first of the
    /// face's two indices.
    Slot* face[3];
    std::int64_t pitch[3];
    SweepFrame frames[each];
    Partial totals[each];

    KOKKOS_FORCEINLINE_FUNCTION BundleTile(const BundleKernel& its_kernel, const SweepGroup& group,
                                           int member, const int (&place)[3], int its_first,
                                           int its_count)
        : kernel(its_kernel), first(its_first), count(is_gpu<Exec> ? 1 : its_count) {
      const int begin[3] = {place[0] * rows, place[1] * columns, place[2] * group.tile_size[2]};
      Slot* next = kernel.faces + group.slots_of(member);
      SEIRA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        size[axis] = Kokkos::min(group.tile_size[axis], group.extents[axis] - begin[axis]);
        fed[axis] = place[axis] > 0;
        feeds[axis] = place[axis] + 1 < group.tiles[axis];
        // The faces' indices are (along, column), (along, row) and (row, column).
        const int inner = axis == 1 ? 0 : 1;
        pitch[axis] = group.extents[inner];
        face[axis] =
            next +
            (fed[axis] || feeds[axis] ? begin[axis == 2 ? 0 : 2] * pitch[axis] + begin[inner] : 0);
        next += group.face_slots[axis];
      }
      for (int n = 0; n < count; ++n) {
        frames[n] =
            kernel.table.frame(group, group.first_sweep + member * bundle + first + n, begin);
        totals[n] = kernel.rule.identity();
      }
    }

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION SweepCell cell(int n, int row, int column,
                                                             int along) const {
      return frames[n].template cell<3>(row, column, along);
    }

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value& on_face(int axis, int outer, int inner,
                                                             int n) const {
      return face[axis][outer * pitch[axis] + inner].of[first + n].value;
    }

    /// `Whole` says that the tile has all its rows and columns.
    template <bool Whole>
    KOKKOS_FORCEINLINE_FUNCTION void sweep() {
      const Rule& rule = kernel.rule;
      // Calls `f(row, column, n)` for the first rows and columns, and each of the thread's sweeps.
      const auto over = [&](int row_count, int column_count, const auto& f) {
        SEIRA_UNROLL
        for (int line = 0; line < rows * columns; ++line) {
          const int r = line / columns, c = line % columns;
          if (r >= row_count || c >= column_count || !(Whole || (r < size[0] && c < size[1])))
            continue;
          for (int n = 0; n < (is_gpu<Exec> ? 1 : count); ++n) f(r, c, n);
        }
      };
      Value plane[rows][columns][each];
      if (fed[2]) {
        over(rows, columns, [&](int r, int c, int n) { plane[r][c][n] = on_face(2, r, c, n); });
      } else {
        over(rows, columns,
             [&](int r, int c, int n) { plane[r][c][n] = rule.boundary(cell(n, r, c, -1)); });
      }

      Value above[columns][each];
      Value beside[rows][each];
      SEIRA_NO_UNROLL
      for (int along = 0; along < size[2]; ++along) {
        if (fed[0]) {
          over(1, columns, [&](int, int c, int n) { above[c][n] = on_face(0, along, c, n); });
        } else {
          over(1, columns,
               [&](int, int c, int n) { above[c][n] = rule.boundary(cell(n, -1, c, along)); });
        }
        if (fed[1]) {
          over(rows, 1, [&](int r, int, int n) { beside[r][n] = on_face(1, along, r, n); });
        } else {
          over(rows, 1,
               [&](int r, int, int n) { beside[r][n] = rule.boundary(cell(n, r, -1, along)); });
        }
        if (is_gpu<Exec> && along + 1 < size[2]) {
          if (fed[0])
            over(1, columns, [&](int, int c, int n) { prefetch(&on_face(0, along + 1, c, n)); });
          if (fed[1])
            over(rows, 1, [&](int r, int, int n) { prefetch(&on_face(1, along + 1, r, n)); });
        }
        over(rows, columns, [&](int r, int c, int n) {
          const SweepCell own = cell(n, r, c, along);
          plane[r][c][n] = rule.next(own, r == 0 ? above[c][n] : plane[r - (r > 0)][c][n],
                                     c == 0 ? beside[r][n] : plane[r][c - (c > 0)][n],
                                     plane[r][c][n], rule.load(own));
          rule.reduce(own, plane[r][c][n], totals[n]);
        });
        // Only a tile that is whole along an axis has a next one there.
        if (feeds[0])
          over(1, columns,
               [&](int, int c, int n) { on_face(0, along, c, n) = plane[rows - 1][c][n]; });
        if (feeds[1])
          over(rows, 1,
               [&](int r, int, int n) { on_face(1, along, r, n) = plane[r][columns - 1][n]; });
        over(rows, columns,
             [&](int r, int c, int n) { rule.store(cell(n, r, c, along), plane[r][c][n]); });
      }
      if (feeds[2])
        over(rows, columns, [&](int r, int c, int n) { on_face(2, r, c, n) = plane[r][c][n]; });
    }

    /// Partial results go along the length, then along the columns, and then down the rows. That
    /// order is fixed, so every run gives the same bits.
    KOKKOS_FORCEINLINE_FUNCTION void finish(const SweepGroup& group, int member,
                                            const int (&place)[3]) const {
      const Rule& rule = kernel.rule;
      const std::int64_t across = group.tiles[1];
      const std::int64_t line =
          (std::int64_t{member} * group.tiles[0] + place[0]) * across + place[1];
      for (int n = 0; n < count; ++n) {
        Partial* const own = kernel.partials + (group.first_partial + line) * bundle + first + n;
        Partial total = totals[n];
        if (fed[2]) total = rule.joined(*own, total);
        if (fed[1] && !feeds[2]) total = rule.joined(own[-bundle], total);
        if (fed[0] && !feeds[2] && !feeds[1]) total = rule.joined(own[-across * bundle], total);
        *own = total;
        if (!feeds[0] && !feeds[1] && !feeds[2]) rule.deliver(frames[n].sweep, total);
      }
    }
  };
};

}  // namespace Seira::Impl
