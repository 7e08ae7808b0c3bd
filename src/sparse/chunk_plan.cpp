// SPDX-License-Identifier: Apache-2.0

#include <Seira/sparse/impl/chunk_plan.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace Seira::Impl {

namespace {

// Work is counted in entries, each about a nanosecond.
constexpr std::int64_t row_work = 3;
constexpr std::int64_t least_chunk_work = 4096;
constexpr std::int64_t most_chunk_work = 2 * least_chunk_work;
constexpr std::int64_t hand_over_work = 1000;
constexpr std::int64_t launch_work = 40000;
/// To fetch a cache line of x from another core. It counts only while one core's cache would have
/// held all of x.
constexpr std::int64_t line_work = 16;
constexpr std::int32_t line_rows = 8;
constexpr std::int32_t cached_rows = 1 << 17;
constexpr double least_speedup = 1.5;

std::int64_t work_of(const TriangleView& pattern, std::int32_t step) {
  return row_work + pattern.size(pattern.in_order(step));
}

/// How many steps back the nearest row lies that the row of `step` reads.
std::int64_t slack_of(const TriangleView& pattern, std::int32_t step) {
  const std::int32_t row = pattern.in_order(step);
  std::int64_t slack = pattern.rows;
  for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
    slack = std::min<std::int64_t>(slack, step - pattern.in_order(pattern.columns[k]));
  }
  return slack;
}

/// Ends a chunk before the row with the most slack: in a grid, the start of a line. A far greater
/// slack, the start of a plane, is worth a short chunk, which would otherwise join two planes.
std::int32_t find_cut(const TriangleView& pattern, std::int32_t begin) {
  constexpr std::int64_t far_greater = 8;
  struct Cut {
    std::int32_t step = 0;
    std::int64_t slack = -1;
  } early, regular;
  std::int64_t work = work_of(pattern, begin);
  std::int32_t step = begin + 1;
  for (; step < pattern.rows && (work <= most_chunk_work || regular.slack < 0); ++step) {
    Cut& best = work < least_chunk_work ? early : regular;
    const std::int64_t slack = slack_of(pattern, step);
    if (slack > best.slack || (slack == best.slack && &best == &early)) best = {step, slack};
    work += work_of(pattern, step);
  }
  if (regular.slack < 0) return pattern.rows;
  return early.slack > far_greater * regular.slack ? early.step : regular.step;
}

ChunkPlan single_chunk(const TriangleView& pattern) {
  ChunkPlan plan;
  plan.chunks.push_back({0, pattern.rows});
  plan.awaited.end_list();
  return plan;
}

}  // namespace

std::int32_t count_levels(const TriangleView& pattern) {
  std::vector<std::int32_t> depth(pattern.rows, 1);
  std::int32_t levels = 0;
  for (std::int32_t step = 0; step < pattern.rows; ++step) {
    const std::int32_t row = pattern.in_order(step);
    for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      depth[row] = std::max(depth[row], depth[pattern.columns[k]] + 1);
    }
    levels = std::max(levels, depth[row]);
  }
  return levels;
}

ChunkPlan plan_chunks(const TriangleView& pattern, int threads) {
  if (threads == 1) return single_chunk(pattern);
  std::vector<Chunk> chunks;
  std::vector<std::int32_t> chunk_of(pattern.rows);
  Lists<std::int32_t> reads;
  std::vector<std::int32_t> last_reader;
  std::vector<std::int64_t> start;  // with unlimited threads
  std::vector<std::int64_t> finish;
  std::vector<std::int32_t> line_reader(pattern.rows / line_rows + 1, -1);
  std::int64_t total_work = 0;
  std::int64_t total_extra = 0;
  for (std::int32_t begin = 0; begin < pattern.rows; begin = chunks.back().end) {
    const auto chunk = static_cast<std::int32_t>(chunks.size());
    chunks.push_back({begin, find_cut(pattern, begin)});
    last_reader.push_back(chunk);
    start.push_back(0);
    std::int64_t work = 0;
    std::int64_t extra = hand_over_work;
    for (std::int32_t step = begin; step < chunks.back().end; ++step) {
      const std::int32_t row = pattern.in_order(step);
      chunk_of[row] = chunk;
      work += work_of(pattern, step);
      for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
        const std::int32_t other = chunk_of[pattern.columns[k]];
        if (other != chunk && pattern.rows <= cached_rows &&
            std::exchange(line_reader[pattern.columns[k] / line_rows], chunk) != chunk) {
          extra += line_work;
        }
        if (std::exchange(last_reader[other], chunk) == chunk) continue;
        reads.items.push_back(other);
        start.back() = std::max(start.back(), finish[other]);
      }
    }
    reads.end_list();
    finish.push_back(start.back() + work + extra);
    total_extra += extra;
    total_work += work;
  }
  if (chunks.empty()) return single_chunk(pattern);
  const std::int64_t shared_work = (total_work + total_extra) / threads;
  const std::int64_t estimate = launch_work + std::max(std::ranges::max(finish), shared_work);
  if (least_speedup * static_cast<double>(estimate) > static_cast<double>(total_work)) {
    return single_chunk(pattern);
  }

  std::vector<std::int32_t> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t chunk) { return start[chunk]; });
  std::vector<std::int32_t> block_of(chunks.size());
  ChunkPlan plan;
  for (const std::int32_t chunk : order) {
    block_of[chunk] = static_cast<std::int32_t>(plan.chunks.size());
    plan.chunks.push_back(chunks[chunk]);
    for (auto k = reads.begin(chunk); k < reads.end(chunk); ++k) {
      plan.awaited.items.push_back(block_of[reads.items[k]]);
    }
    plan.awaited.end_list();
  }
  return plan;
}

}  // namespace Seira::Impl
