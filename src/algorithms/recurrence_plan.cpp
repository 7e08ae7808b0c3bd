// SPDX-License-Identifier: Apache-2.0

#include <Seira/algorithms/impl/recurrence_plan.hpp>
#include <Seira/algorithms/impl/recurrence_tuning.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <algorithm>
#include <span>
#include <string>

namespace Seira::Impl {

namespace {

constexpr int most_sweep_cells = 1 << 30;
constexpr std::size_t most_sweeps = std::size_t{1} << 30;
constexpr double most_face_cells = 0x1p48;

int tiles_over(int cells, int size) { return cells == 0 ? 0 : (cells - 1) / size + 1; }

/// So many that each thread gets the same number of tiles, if the rule asks for that.
int rows_of_a_tile(const TileRule& rule, int rows, std::size_t sweeps) {
  if (rule.threads == 0 || rows == 0) return rule.rows;
  const int threads = tiles_over(rule.threads, static_cast<int>(sweeps));
  const int tiles = threads * tiles_over(tiles_over(rows, rule.rows), threads);
  return std::min(rule.rows, round_up(tiles_over(rows, tiles), cpu_vector_rows));
}

int depth_of_a_tile(const TileRule& rule, int length, int tiles, int sweeps) {
  // With two tiles along the length, the next ones can start while the second runs.
  if (rule.bundle > 0) return std::clamp(tiles_over(length, 2), rule.depth / 4, rule.depth);
  if (rule.teams == 0 || tiles == 1 || std::int64_t{tiles} * sweeps <= rule.teams)
    return std::max(length, 1);
  // A piece must last until all teams have started on theirs.
  const int shortest = std::max(shortest_piece, rule.lag * tiles_over(rule.teams, sweeps));
  return std::max(1, tiles_over(length, std::max(1, length / shortest)));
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

bool SweepList::suits_thin_tiles(int rows, int multiprocessors) const {
  std::int64_t tiles = 0;
  int tallest = 0;
  int longest = 0;
  for (const auto& [extents, sweeps] : runs) {
    tiles += std::int64_t{sweeps} * tiles_over(extents[0], rows);
    tallest = std::max(tallest, extents[0]);
    longest = std::max(longest, extents[2]);
  }
  return tiles <= multiprocessors && tallest / tallest_thin_box <= longest;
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
    const int depth = depth_of_a_tile(rule, length, down, sweeps);
    const int deep = std::max(1, tiles_over(length, depth));
    const SweepGroup& group = plan.groups.emplace_back(SweepGroup{
        .extents = {rows, columns, length},
        .tile_size = {tile_rows, rule.columns, depth},
        .tiles = {down, across, deep},
        .odd_rows = odd_rows,
        .first_sweep = first_sweep,
        .sweeps = sweeps,
        .members = tiles_over(sweeps, std::max(rule.bundle, 1)),
        .first_block = static_cast<std::uint32_t>(plan.blocks),
        .first_slot = plan.slots,
        .face_slots = {down > 1 ? std::int64_t{columns} * length : 0,
                       across > 1 ? std::int64_t{rows} * length : 0,
                       deep > 1 ? std::int64_t{rows} * (rule.bundle > 0 ? columns : 2) : 0},
        .first_partial = plan.partials});
    first_sweep += sweeps;

    // A bundle has a block on every diagonal for each line of tiles along the longest axis.
    double blocks = group.members;
    for (int axis = 0; axis < 3; ++axis)
      blocks *=
          rule.bundle > 0 && axis == group.longest() ? down + across + deep - 2 : group.tiles[axis];
    const auto face_cells = static_cast<double>(group.slots_of(1) - plan.slots) * group.members;
    if (blocks > static_cast<double>(max_stage_blocks - plan.blocks) ||
        face_cells > most_face_cells - static_cast<double>(plan.slots)) {
      call.fail(
          "the boxes up to number " + std::to_string(first_sweep - 1) +
          " are too large: they need more than 2^32 - 2 blocks, or 2^48 cells on their faces");
    }
    plan.blocks += static_cast<std::int64_t>(blocks);
    plan.slots = group.slots_of(group.members);
    plan.partials += std::int64_t{group.members} * down * (rule.bundle > 0 ? across : 1);
  }
  return plan;
}

std::optional<SweepTable> SweepTable::carrying(const SweepList& list, const SweepPlan& plan) {
  if (plan.groups.size() != 1) return {};
  constexpr int most_runs = sizeof(carried_corners);
  const int length = tiles_over(plan.groups.front().sweeps, most_runs);
  SweepTable table{.carried_group = plan.groups.front(),
                   .sweeps_a_run = static_cast<unsigned>(length)};
  std::span<const std::uint8_t> rest = list.corners;
  for (int shift = 0; !rest.empty(); shift += 8) {
    const auto run = rest.first(std::min<std::size_t>(length, rest.size()));
    if (std::ranges::count(run, run.front()) != std::ssize(run)) return {};
    table.carried_corners |= std::uint64_t{run.front()} << shift;
    rest = rest.subspan(run.size());
  }
  return table;
}

}  // namespace Seira::Impl
