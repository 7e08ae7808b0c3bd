// SPDX-License-Identifier: Apache-2.0

#include <Seira/algorithms/impl/recurrence_plan.hpp>
#include <Seira/algorithms/impl/recurrence_tuning.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <algorithm>
#include <string>

namespace Seira::Impl {

namespace {

constexpr int most_sweep_cells = 1 << 30;
constexpr std::size_t most_sweeps = std::size_t{1} << 30;
constexpr double most_face_cells = 0x1p48;

int tiles_over(int cells, int size) { return (cells + size - 1) / size; }

/// So many that each thread gets the same number of tiles, if the rule asks for that.
int rows_of_a_tile(const TileRule& rule, int rows, std::size_t sweeps) {
  if (rule.threads == 0 || rows == 0) return rule.rows;
  const int threads = tiles_over(rule.threads, static_cast<int>(sweeps));
  const int tiles = threads * tiles_over(tiles_over(rows, rule.rows), threads);
  return std::min(rule.rows, round_up(tiles_over(rows, tiles), cpu_vector_rows));
}

}  // namespace

void SweepList::add(int rank, const std::int64_t* extents, const bool* reversed, const Call& call) {
  if (extents == nullptr) call.fail("a box's extents cannot be Kokkos::AUTO");
  if (corners.size() == most_sweeps) call.fail("there are more than 2^30 boxes");
  Run run{{1, 1, 1}, 1};
  std::uint8_t corner = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0 || extents[axis] > most_sweep_cells) {
      call.fail("along axis " + std::to_string(axis) + " of box " + std::to_string(corners.size()) +
                " the extent is " + std::to_string(extents[axis]) +
                ", but it must be from 0 to 2^30");
    }
    const int own = axis == rank - 1 ? 2 : axis;
    run.extents[own] = static_cast<int>(extents[axis]);
    corner |= (reversed[axis] ? 1 : 0) << own;
  }
  if (std::ranges::min(run.extents) == 0) run.extents = {};
  corners.push_back(corner);
  if (!runs.empty() && runs.back().extents == run.extents) {
    ++runs.back().sweeps;
  } else {
    runs.push_back(run);
  }
}

SweepPlan plan_sweeps(const SweepList& list, const TileRule& rule, const Call& call) {
  SweepPlan plan;
  plan.groups.reserve(list.runs.size());
  int first_sweep = 0;
  for (const auto& [extents, sweeps] : list.runs) {
    const auto [rows, columns, length] = extents;
    const int tile_rows = rows_of_a_tile(rule, rows, list.corners.size());
    const int odd_rows = rows - rows % rule.row_multiple;
    // An empty box has one tile too, which writes the result of its reduction.
    const int down = std::max(1, tiles_over(odd_rows, tile_rows) + (odd_rows < rows ? 1 : 0));
    const int across = std::max(1, tiles_over(columns, rule.columns));
    const std::int64_t faces[] = {down > 1 ? std::int64_t{columns} * length : 0,
                                  across > 1 ? std::int64_t{rows} * length : 0};
    const double count = sweeps;
    if (count * down * across > static_cast<double>(max_stage_blocks - plan.blocks) ||
        count * static_cast<double>(faces[0] + faces[1]) > most_face_cells - plan.slots) {
      call.fail("the boxes up to number " + std::to_string(first_sweep + sweeps - 1) +
                " are too large: they need more than 2^32 - 2 tiles of " +
                std::to_string(tile_rows * rule.columns) + " lines, or 2^48 cells on their faces");
    }
    plan.groups.push_back({.extents = {rows, columns, length},
                           .tile_size = {tile_rows, rule.columns},
                           .tiles = {down, across},
                           .odd_rows = odd_rows,
                           .first_sweep = first_sweep,
                           .sweeps = sweeps,
                           .first_block = static_cast<std::uint32_t>(plan.blocks),
                           .first_slot = plan.slots,
                           .face_slots = {faces[0], faces[1]},
                           .first_partial = plan.partials});
    first_sweep += sweeps;
    plan.blocks += std::int64_t{sweeps} * down * across;
    plan.slots += sweeps * (faces[0] + faces[1]);
    plan.partials += std::int64_t{sweeps} * down;
  }
  return plan;
}

}  // namespace Seira::Impl
