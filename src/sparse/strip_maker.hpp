// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/strip_plan.hpp>
#include <algorithm>
#include <span>

#include "strip_sizes.hpp"

namespace Seira::Impl {

/// A long row is cut at multiples of this.
inline constexpr std::int32_t segment_length = 64;
/// A lone thread sorts so many rows together, so that their part of each vector stays in cache.
inline constexpr std::int32_t window_rows = 256;
/// Starting a group costs about as much as a few short rows. So fewer segments of one length than
/// this join their neighbours in a group of mixed lengths.
inline constexpr std::int32_t least_group = 8;

struct LevelledSegment {
  /// The level, and then what the segments of a group have in common.
  std::int64_t key;
  Segment segment;
  std::int32_t length;

  LevelledSegment(std::int64_t level, Segment own, std::int32_t entries, bool last)
      : key(level << 8 | (own.first == 0 ? 64 : 0) | (last ? 32 : 0) |
            std::min(entries, SegmentGroup::mixed)),
        segment(own),
        length(entries) {}

  [[nodiscard]] std::int64_t level() const { return key >> 8; }
  /// Whether the segment starts its row, whether it ends it, and its length up to `mixed`.
  [[nodiscard]] std::int64_t kind() const { return key & 255; }
  [[nodiscard]] bool ends() const { return (key & 32) != 0; }
};

/// Lays out one strip. Its passes run for all strips at once, one after the other.
class StripMaker {
 public:
  struct Shared {
    TriangleView pattern;
    StripPlan* plan;
    const StripStart* starts;
    std::int64_t band_work;
    const std::int32_t* level_of;
    /// By row: its strip, and its band there.
    BandWait* band_of;
  };

  void sort(const Shared& shared, std::int32_t index) {
    const std::int32_t begin = shared.starts[index].step;
    const std::int32_t end = shared.starts[index + 1].step;
    m_segments.reserve(end - begin);
    // A lone thread leaves long rows in their order. They all share one loop, so sorting gives them
    // no groups, and it breaks the repeating pattern of lengths that the processor can predict.
    const std::int64_t entries = shared.starts[index + 1].entry - shared.starts[index].entry;
    const bool long_rows = entries >= std::int64_t{SegmentGroup::mixed} * (end - begin);
    for (std::int32_t step = begin; step < end; ++step) {
      if (shared.plan->alone) {
        add_to_window(shared.pattern, begin, step, long_rows ? 1 : window_rows);
      } else {
        add_row(shared, shared.pattern.in_order(step));
      }
    }
    std::ranges::stable_sort(m_segments, {}, &LevelledSegment::key);

    Strip& strip = shared.plan->strips[index];
    std::int64_t work = 0;
    for (std::size_t first = 0, next = 0; next < m_segments.size();) {
      const LevelledSegment& each = m_segments[next++];
      if (each.ends())
        shared.band_of[each.segment.row] = {index, static_cast<std::int32_t>(strip.bands.size())};
      work += row_work + each.length;
      if (next < m_segments.size() &&
          (work < shared.band_work || m_segments[next].level() == each.level()))
        continue;
      add_band(strip, std::span(m_segments).subspan(first, next - first));
      first = next;
      work = 0;
    }
  }

  [[nodiscard]] std::int64_t segments() const { return std::ssize(m_segments); }

  void write(const Shared& shared, std::int32_t index) {
    const TriangleView& pattern = shared.pattern;
    StripPlan& plan = *shared.plan;
    Strip& strip = plan.strips[index];
    // By distance to an earlier strip: the last of its bands that this one has needed.
    std::vector<std::int32_t> needed(std::min(index, plan.horizon) + 1, -1);
    std::vector<std::int32_t> awaited = needed;
    std::int32_t* column = plan.columns.data() + strip.first_entry;
    std::int64_t next = 0;
    auto group = strip.groups.begin();
    for (Band& band : strip.bands) {
      std::int64_t end = next;
      for (int k = 0; k < band.groups; ++k) end += group++->segments;
      for (; next < end; ++next) {
        const LevelledSegment& each = m_segments[next];
        plan.segments.data()[strip.first_segment + next] = each.segment;
        plan.lengths.data()[strip.first_segment + next] = each.length;
        plan.targets.data()[strip.first_segment + next] = pattern.name(each.segment.row);
        const RowEntries entries = pattern.of(each.segment.row);
        for (std::int32_t k = 0; k < each.length; ++k) {
          const std::int32_t read = pattern.columns[entries[each.segment.first + k]];
          *column++ = pattern.name(read);
          const BandWait producer = shared.band_of[read];
          const std::int32_t distance = index - producer.strip;
          std::int32_t& last = needed[distance <= plan.horizon ? distance : 0];
          last = std::max(last, producer.band);
        }
      }
      for (auto distance = static_cast<std::int32_t>(needed.size()); --distance > 0;) {
        if (std::exchange(awaited[distance], needed[distance]) == needed[distance]) continue;
        strip.waits.push_back(
            {index - distance, plan.strips[index - distance].first_band + needed[distance]});
        ++band.waits;
      }
    }
    m_segments = {};
  }

 private:
  void add_row(const Shared& shared, std::int32_t row) {
    const RowEntries entries = shared.pattern.of(row);
    std::int32_t first = 0;
    std::int32_t level = 0;
    for (std::int32_t cut = 0; entries.size > segment_length && cut < entries.size;
         cut += segment_length) {
      std::int32_t raised = level;
      for (std::int32_t k = cut; k < std::min(cut + segment_length, entries.size); ++k)
        raised = std::max(raised, shared.level_of[shared.pattern.columns[entries[k]]] + 1);
      if (raised > level && cut > 0) {
        m_segments.emplace_back(level, Segment{row, first}, cut - first, false);
        first = cut;
      }
      level = raised;
    }
    m_segments.emplace_back(shared.level_of[row], Segment{row, first}, entries.size - first, true);
  }

  /// A lone thread needs only the levels within a window, which are fewer and wider.
  void add_to_window(const TriangleView& pattern, std::int32_t begin, std::int32_t step,
                     std::int32_t rows) {
    const std::int32_t window = (step - begin) / rows * rows;
    const RowEntries entries = pattern.of(pattern.in_order(step));
    std::int64_t level = window;
    for (std::int32_t k = entries.size - 1; k >= 0; --k) {
      const std::int32_t earlier = pattern.in_order(pattern.columns[entries[k]]) - begin;
      if (earlier < window) break;
      level = std::max(level, m_segments[earlier].level() + 1);
    }
    m_segments.emplace_back(level, Segment{pattern.in_order(step), 0}, entries.size, true);
  }

  static void add_band(Strip& strip, std::span<const LevelledSegment> segments) {
    Band& band = strip.bands.emplace_back();
    for (auto first = segments.begin(); first != segments.end();) {
      const auto end = std::find_if(first, segments.end(), [&](const LevelledSegment& each) {
        return each.kind() != first->kind();
      });
      const auto count = static_cast<std::int32_t>(end - first);
      const std::int32_t length = count < least_group ? SegmentGroup::mixed : first->length;
      const SegmentGroup own{0, static_cast<std::int16_t>(std::min(length, SegmentGroup::mixed)),
                             first->segment.first == 0, first->ends()};
      if (band.groups == 0 || own.length != strip.groups.back().length ||
          own.starts != strip.groups.back().starts || own.ends != strip.groups.back().ends) {
        strip.groups.push_back(own);
        ++band.groups;
      }
      strip.groups.back().segments += count;
      first = end;
    }
  }

  std::vector<LevelledSegment> m_segments;
};

}  // namespace Seira::Impl
