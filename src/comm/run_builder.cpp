// SPDX-License-Identifier: Apache-2.0
#include "run_builder.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace Seira::Impl {
namespace {

Region whole_region(const Piece& piece) { return piece.message.region(piece.message.owner.get()); }

/// The widest word that every element is a whole number of, at its address.
int word_width(const Message& message) {
  const auto bits = reinterpret_cast<std::uintptr_t>(message.data) |
                    static_cast<std::uintptr_t>(message.element) | 8;
  return 1 << std::countr_zero(bits);
}

/// Calls `visit` with the offset of each index of the axes, the last axis fastest.
template <class Visit>
void for_each_offset(std::span<const Region::Axis> axes, std::int64_t base, const Visit& visit) {
  if (axes.empty()) return visit(base);
  for (std::int64_t i = 0; i < axes.front().count; ++i)
    for_each_offset(axes.subspan(1), base + i * axes.front().stride, visit);
}

}  // namespace

std::int64_t bytes_of(const Piece& piece) {
  if (!piece.rows || piece.message.count == 0) return piece.message.bytes();
  return piece.message.bytes() / whole_region(piece).axes[1].count * std::ssize(*piece.rows);
}

std::int64_t threads_of(const Piece& piece) {
  return bytes_of(piece) / word_width(piece.message) + gpu_run_words - 1;
}

Region region_of(const Piece& piece) {
  Region region = whole_region(piece);
  if (!piece.rows) return region;
  if (piece.rows->empty()) return {};
  std::vector<std::int64_t> rows = *piece.rows;
  std::ranges::sort(rows);
  if (std::ranges::adjacent_find(
          rows, [](std::int64_t row, std::int64_t next) { return next > row + 1; }) != rows.end())
    return {};
  region.first += rows.front() * region.axes[1].stride;
  region.axes[1].count = rows.back() - rows.front() + 1;
  return region;
}

void RunBuilder::add(const Piece& piece, char* dense) {
  if (bytes_of(piece) == 0) return;
  const Region region = whole_region(piece);
  const int width = word_width(piece.message);
  // A row is all indices but the first, and then the words of an element.
  std::vector<Region::Axis> row;
  std::copy_if(std::begin(region.axes) + 2, std::end(region.axes), std::back_inserter(row),
               [](const Region::Axis& axis) { return axis.count > 1; });
  row.push_back({piece.message.element / width, width});

  PackedRun next{piece.message.data, dense, nullptr, 0, 0, width};
  const std::int64_t rows = piece.rows ? std::ssize(*piece.rows) : region.axes[1].count;
  for (std::int64_t k = 0; k < rows; ++k) {
    for_each_offset(row, (piece.rows ? (*piece.rows)[k] : k) * region.axes[1].stride,
                    [&](std::int64_t offset) {
                      m_gathered.push_back(offset);
                      if (m_gathered.size() == m_longest) cut_run(next);
                    });
  }
  while (!m_gathered.empty()) cut_run(next);
}

void RunBuilder::cut_run(PackedRun& next) {
  PackedRun run = next;
  run.stride = m_gathered.size() > 1 ? m_gathered[1] - m_gathered[0] : 0;
  std::size_t count = 1;
  while (count < m_gathered.size() && m_gathered[count] - m_gathered[count - 1] == run.stride)
    ++count;
  if (count >= std::min(m_shortest_strided, m_gathered.size())) {
    run.view += m_gathered[0];
    m_first_offsets.push_back(-1);
  } else {
    count = m_gathered.size();
    m_first_offsets.push_back(std::ssize(m_offsets));
    m_offsets.insert(m_offsets.end(), m_gathered.begin(), m_gathered.end());
  }
  run.count = static_cast<std::int32_t>(count);
  m_runs.push_back(run);
  next.dense += count * run.width;
  m_gathered.erase(m_gathered.begin(), m_gathered.begin() + run.count);
}

const PackedRun* RunBuilder::finish(Queue* upload, const Call& call) {
  const bool uploads = upload != nullptr && !m_runs.empty();
  if (uploads && !m_offsets.empty())
    m_device_offsets = {*upload, std::exchange(m_offsets, {}), call};
  const std::int64_t* const offsets = uploads ? m_device_offsets.data() : m_offsets.data();
  for (std::size_t i = 0; i < m_runs.size(); ++i) {
    if (m_first_offsets[i] >= 0) m_runs[i].offsets = offsets + m_first_offsets[i];
  }
  if (!uploads) return m_runs.data();
  m_device_runs = {*upload, std::exchange(m_runs, {}), call};
  return m_device_runs.data();
}

}  // namespace Seira::Impl
