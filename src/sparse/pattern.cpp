// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/pattern.hpp>
#include <algorithm>
#include <string>

#include "passes.hpp"

namespace Seira::Impl {
namespace {

[[noreturn]] void refuse_row(const Call& call, std::int64_t row, const std::string& cause) {
  call.fail("row " + std::to_string(row) + " " + cause);
}

/// It stays within its arrays whatever they hold.
struct CheckIndices {
  enum Finding : std::uint8_t { BadRow, BadEntry, Entries, Unsorted };

  const std::int64_t* row_map;
  const std::int64_t* columns;
  PatternView out;
  std::uint64_t* findings;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < out.rows &&
        (row_map[i] < 0 || row_map[i] > row_map[i + 1] || row_map[i + 1] > out.entries)) {
      Kokkos::atomic_min(findings + BadRow, static_cast<std::uint64_t>(i));
    }
    if (i <= out.rows) out.offsets[i] = offset(i) - offset(0);
    if (i == 0) findings[Entries] = offset(out.rows) - offset(0);

    const std::int64_t k = offset(0) + i;
    if (k >= offset(out.rows)) return;
    const std::int64_t row = first_not_below(row_map, 1, out.rows, k + 1) - 1;
    if (columns[k] < 0 || columns[k] >= out.rows) {
      Kokkos::atomic_min(findings + BadEntry, static_cast<std::uint64_t>(i));
    }
    if (k > offset(row) && columns[k - 1] >= columns[k])
      Flags(findings).raise_unordered(Unsorted, 1);
    out.row_of[i] = static_cast<std::int32_t>(row);
    out.columns[i] = static_cast<std::int32_t>(columns[k]);
    out.sources[i] = k;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t offset(std::int64_t row) const {
    return Kokkos::clamp(row_map[row], std::int64_t{0}, out.entries);
  }
};

struct Numbering {
  std::int64_t* out;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const { out[i] = i; }
};

KOKKOS_FUNCTION bool belongs(const PatternView& pattern, std::int64_t k, Portion part) {
  const std::int32_t row = pattern.row_of[k];
  const std::int32_t column = pattern.columns[k];
  if (part == Portion::Distinct)
    return k == pattern.offsets[row] || column != pattern.columns[k - 1];
  return part == (column < row   ? Portion::Lower
                  : column > row ? Portion::Upper
                                 : Portion::Diagonal);
}

}  // namespace

template <class Exec>
Pattern check_pattern(const Instance<Exec>& instance, const Buffer<std::int64_t>& indices,
                      std::int64_t offsets, const Call& call) {
  const Passes<Exec> on{instance, call};
  if (offsets <= 1) {
    Pattern empty;
    empty.offsets = on.template zeros<std::int64_t>(1);
    empty.canonical = true;
    return empty;
  }
  constexpr std::uint64_t none = ~std::uint64_t{0};
  const std::int64_t count = std::ssize(indices) - offsets;
  Pattern pattern(on.queue(), static_cast<std::int32_t>(offsets - 1), count, call);
  const auto findings = on.upload(std::vector<std::uint64_t>{none, none, 0, 0});
  on.each("Seira::sparse::check_indices", std::max(offsets, count),
          CheckIndices{indices.data(), indices.data() + offsets, pattern.view(), findings.data()});

  const std::vector<std::uint64_t> found = findings.to_host(on.queue(), call);
  if (const std::uint64_t row = found[CheckIndices::BadRow]; row != none) {
    refuse_row(call, row,
               "has offsets " + std::to_string(on.fetch(indices, row)) + " to " +
                   std::to_string(on.fetch(indices, row + 1)) +
                   ", but they must ascend from 0 to at most " + std::to_string(count));
  }
  if (const std::uint64_t entry = found[CheckIndices::BadEntry]; entry != none) {
    refuse_row(call, on.fetch(pattern.row_of, entry),
               "has column index " +
                   std::to_string(on.fetch(indices, offsets + on.fetch(pattern.sources, entry))) +
                   ", out of range for " + std::to_string(pattern.rows) + " rows");
  }
  pattern.entries = static_cast<std::int64_t>(found[CheckIndices::Entries]);
  pattern.canonical = found[CheckIndices::Unsorted] == 0;
  return pattern;
}

template <class Exec>
Pattern select(const Instance<Exec>& instance, const Pattern& pattern, Portion part,
               const Call& call) {
  const Passes<Exec> on{instance, call};
  const PatternView in = pattern.view();
  const auto places = on.template array<std::int64_t>(in.entries + 1);
  std::int64_t* const place = places.data();
  on.each(
      "Seira::sparse::mark_part", in.entries + 1,
      KOKKOS_LAMBDA(std::int64_t k) { place[k] = k < in.entries && belongs(in, k, part) ? 1 : 0; });
  on.accumulate(places);

  Pattern selected(on.queue(), in.rows, on.fetch(places, in.entries), call);
  selected.canonical = pattern.canonical;
  const PatternView out = selected.view();
  on.each(
      "Seira::sparse::copy_part", std::max<std::int64_t>(in.entries, in.rows + 1),
      KOKKOS_LAMBDA(std::int64_t k) {
        if (k <= in.rows) out.offsets[k] = place[in.offsets[k]];
        if (k >= in.entries || place[k] == place[k + 1]) return;
        out.row_of[place[k]] = in.row_of[k];
        out.columns[place[k]] = in.columns[k];
        out.sources[place[k]] = in.sources[k];
      });
  return selected;
}

template <class Exec>
Pattern select_diagonal(const Instance<Exec>& instance, const Pattern& pattern, const Call& call) {
  Pattern diagonal = select(instance, pattern, Portion::Diagonal, call);
  if (diagonal.canonical && diagonal.entries == diagonal.rows) return diagonal;

  const Passes<Exec> on{instance, call};
  const PatternView in = diagonal.view();
  const auto missing = on.upload(std::vector<std::int64_t>{in.rows});
  std::int64_t* const first = missing.data();
  on.each(
      "Seira::sparse::find_missing_diagonal", in.rows, KOKKOS_LAMBDA(std::int64_t row) {
        if (in.size(row) == 0) Kokkos::atomic_min(first, row);
      });
  const std::int64_t row = on.fetch(missing, 0);
  if (row < in.rows) refuse_row(call, row, "is missing its diagonal entry");
  return diagonal;
}

template <class Exec>
Pattern transpose(const Instance<Exec>& instance, const Pattern& pattern, const Call& call) {
  const Passes<Exec> on{instance, call};
  const PatternView in = pattern.view();
  const auto keys = on.template array<std::int64_t>(in.entries);
  std::int64_t* const key = keys.data();
  on.each(
      "Seira::sparse::key_by_column", in.entries,
      KOKKOS_LAMBDA(std::int64_t k) { key[k] = in.columns[k]; });
  const Buffer<std::int64_t> order = sorted_order(on, keys, in.rows);

  Pattern flipped(on.queue(), in.rows, in.entries, call);
  const PatternView out = flipped.view();
  const std::int64_t* const from = order.data();
  on.each(
      "Seira::sparse::transpose", in.entries, KOKKOS_LAMBDA(std::int64_t k) {
        out.row_of[k] = in.columns[from[k]];
        out.columns[k] = in.row_of[from[k]];
        out.sources[k] = in.sources[from[k]];
      });
  on.each(
      "Seira::sparse::find_rows", in.rows + 1, KOKKOS_LAMBDA(std::int64_t row) {
        out.offsets[row] = first_not_below(out.row_of, 0, out.entries, row);
      });
  return flipped;
}

template <class Exec>
MergedPattern merge_duplicates(const Instance<Exec>& instance, Pattern pattern, const Call& call) {
  const Passes<Exec> on{instance, call};
  const auto renumber = [&](Pattern& of, std::int64_t size) {
    auto numbers = on.template array<std::int64_t>(size);
    on.each("Seira::sparse::number", size, Numbering{numbers.data()});
    return std::exchange(of.sources, std::move(numbers));
  };
  MergedPattern merged;
  // The transposition is stable, so doing it twice sorts each row.
  if (!pattern.canonical) pattern = transpose(instance, transpose(instance, pattern, call), call);
  merged.sources = renumber(pattern, pattern.entries);
  if (!pattern.canonical) {
    const std::int64_t all = pattern.entries;
    pattern = select(instance, pattern, Portion::Distinct, call);
    pattern.canonical = true;
    const PatternView distinct = pattern.view();
    merged.sum_offsets = on.template array<std::int64_t>(distinct.entries + 1);
    std::int64_t* const offset = merged.sum_offsets.data();
    on.each(
        "Seira::sparse::find_runs", distinct.entries + 1, KOKKOS_LAMBDA(std::int64_t k) {
          offset[k] = k < distinct.entries ? distinct.sources[k] : all;
        });
    renumber(pattern, pattern.entries);
  }
  merged.pattern = std::move(pattern);
  return merged;
}

#define SEIRA_IMPL_PATTERNS(Exec)                                                                  \
  template Pattern check_pattern(const Instance<Exec>&, const Buffer<std::int64_t>&, std::int64_t, \
                                 const Call&);                                                     \
  template Pattern select(const Instance<Exec>&, const Pattern&, Portion, const Call&);            \
  template Pattern select_diagonal(const Instance<Exec>&, const Pattern&, const Call&);            \
  template Pattern transpose(const Instance<Exec>&, const Pattern&, const Call&);                  \
  template MergedPattern merge_duplicates(const Instance<Exec>&, Pattern, const Call&);
SEIRA_IMPL_FOR_ORDERED_SPACES(SEIRA_IMPL_PATTERNS)

}  // namespace Seira::Impl
