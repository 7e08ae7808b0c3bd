// SPDX-License-Identifier: Apache-2.0
#include "draft.hpp"

#include <algorithm>
#include <limits>
#include <string>

namespace Seira::Impl {
namespace {

constexpr std::uint64_t nothing_found = ~std::uint64_t{0};

enum Finding : std::uint8_t { BadRow, BadEntry, FirstEntry, EntryCount, Unsorted, Outside, Ghost };

struct CheckOffsets {
  Indices row_map;
  std::int64_t entries;
  DraftView out;
  std::uint64_t* findings;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    out.offsets[row] = offset(row) - offset(0);
    if (row == out.rows) {
      findings[FirstEntry] = offset(0);
      findings[EntryCount] = out.offsets[row];
    } else if (row_map[row] < 0 || row_map[row] > row_map[row + 1] || row_map[row + 1] > entries) {
      Kokkos::atomic_min(findings + BadRow, static_cast<std::uint64_t>(row));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t offset(std::int64_t row) const {
    return Kokkos::clamp(row_map[row], std::int64_t{0}, entries);
  }
};

struct CheckColumns {
  Indices columns;
  std::int64_t limit;
  Portion portion;
  DraftView out;
  std::uint64_t* findings;

  KOKKOS_FUNCTION void operator()(std::int32_t row, std::int64_t entry) const {
    const auto place = static_cast<std::int64_t>(findings[FirstEntry]) + entry;
    const std::int64_t column = columns[place];
    out.columns[entry] = static_cast<std::int32_t>(column);
    if (column < 0 || column >= limit) {
      Kokkos::atomic_min(findings + BadEntry, static_cast<std::uint64_t>(row) << 32 | place);
    } else if (column >= out.rows) {
      Kokkos::atomic_max(findings + Ghost, static_cast<std::uint64_t>(column) << 32 | row);
    }
    if (entry > out.offsets[row] && columns[place - 1] >= column) note_finding(findings + Unsorted);
    if ((portion == Portion::Lower && column > row) || (portion == Portion::Upper && column < row))
      note_finding(findings + Outside);
  }
};

void check_sizes(const UserMatrix& matrix, const Call& call) {
  constexpr std::int64_t widest_block = 1 << 15;
  if (matrix.block < 1 || matrix.block > widest_block)
    call.fail("the block size is " + std::to_string(matrix.block) + ", but must be from 1 to 2^15");
  if (matrix.row_map.size() - 1 > Pattern::max_rows / matrix.block)
    call.fail("the matrix has more than 2^30 rows");
  if (matrix.values >= std::numeric_limits<Source>::max())
    call.fail("the matrix has more than 2^32 - 2 values");
  const auto entries = static_cast<std::size_t>(matrix.entries.size());
  require_size("values", matrix.values, entries * matrix.block * matrix.block, call);
}

/// Columns beyond the rows are ghosts. A triangle has them only if the matrix declares them.
std::int64_t column_limit(const UserMatrix& matrix, std::int64_t rows, Portion portion) {
  const std::int64_t most = std::numeric_limits<std::int32_t>::max() / matrix.block;
  if (matrix.columns) return std::clamp(*matrix.columns, rows, most);
  return portion == Portion::Lower || portion == Portion::Upper ? rows : most;
}

template <class Exec>
std::int64_t fetch_index(const Passes<Exec>& on, const Indices& indices, std::int64_t place) {
  const auto cell = on.template array<std::int64_t>(1);
  std::int64_t* const out = cell.data();
  on.each("Seira::sparse::fetch_index", 1, KOKKOS_LAMBDA(std::int64_t) { *out = indices[place]; });
  return on.fetch(cell, 0);
}

template <class Exec>
void expand_blocks(const Passes<Exec>& on, Draft& draft, std::int64_t side) {
  const DraftView in = draft.view();
  draft.pattern.rows *= static_cast<std::int32_t>(side);
  const Structure old = draft.renew(on, in.entries * side * side);
  const DraftView out = draft.view();
  on.each(
      "Seira::sparse::expand_rows", out.rows + 1, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t begin = in.offsets[row / side];
        const std::int64_t size = row < out.rows ? in.offsets[row / side + 1] - begin : 0;
        out.offsets[row] = (begin * side + row % side * size) * side;
      });
  on.each_item(
      "Seira::sparse::expand_blocks", out.offsets, out.rows, out.entries,
      KOKKOS_LAMBDA(std::int32_t row, std::int64_t entry) {
        const std::int64_t k = entry - out.offsets[row];
        const std::int64_t block = in.offsets[row / side] + k / side;
        out.columns[entry] = static_cast<std::int32_t>(in.columns[block] * side + k % side);
        out.sources[entry] =
            static_cast<Source>((in.source(block) * side + row % side) * side + k % side);
      });
  draft.trimmed = false;
}

}  // namespace

template <class Exec>
Draft read_draft(const Passes<Exec>& on, const UserMatrix& matrix,
                 const StructureOptions& options) {
  check_sizes(matrix, on.call);
  Draft draft;
  Pattern& pattern = draft.pattern;
  pattern.rows = static_cast<std::int32_t>(std::max<std::int64_t>(matrix.row_map.size() - 1, 0));
  if (pattern.rows == 0) {
    pattern.offsets = on.template zeros<std::int64_t>(1);
    draft.canonical = draft.trimmed = true;
    return draft;
  }
  const std::int64_t most = matrix.entries.size();
  const std::int64_t limit = column_limit(matrix, pattern.rows, options.portion);
  pattern.offsets = on.template array<std::int64_t>(pattern.rows + 1);
  pattern.columns = on.template array<std::int32_t>(most);
  const auto findings =
      on.upload(std::vector<std::uint64_t>{nothing_found, nothing_found, 0, 0, 0, 0, 0});
  on.each("Seira::sparse::check_offsets", pattern.rows + 1,
          CheckOffsets{matrix.row_map, most, draft.view(), findings.data()});
  on.each_item("Seira::sparse::check_columns", pattern.offsets.data(), pattern.rows, most,
               CheckColumns{matrix.entries, limit, options.portion, draft.view(), findings.data()});

  const std::vector<std::uint64_t> found = findings.to_host(on.queue(), on.call);
  const auto high = [&](Finding what) { return static_cast<std::int64_t>(found[what] >> 32); };
  const auto low = [&](Finding what) { return static_cast<std::int64_t>(found[what] & ~0U); };
  const std::string unit = matrix.block > 1 ? "block " : "";
  if (found[BadRow] != nothing_found) {
    on.call.fail(unit + "row " + std::to_string(low(BadRow)) + " has offsets " +
                 std::to_string(fetch_index(on, matrix.row_map, low(BadRow))) + " to " +
                 std::to_string(fetch_index(on, matrix.row_map, low(BadRow) + 1)) +
                 ", but they must ascend from 0 to at most " + std::to_string(most));
  }
  if (found[BadEntry] != nothing_found) {
    on.call.fail(unit + "row " + std::to_string(high(BadEntry)) + " has column index " +
                 std::to_string(fetch_index(on, matrix.entries, low(BadEntry))) +
                 ", out of range for " + std::to_string(limit) + " " + unit + "columns");
  }
  pattern.entries = low(EntryCount);
  draft.values.first = low(FirstEntry);
  draft.canonical = found[Unsorted] == 0;
  draft.trimmed = found[Outside] == 0 && (found[Ghost] == 0 || options.portion == Portion::All);
  if (found[Ghost] != 0)
    draft.last_ghost = {(high(Ghost) + 1) * matrix.block - 1, low(Ghost) * matrix.block};
  if (matrix.block > 1) expand_blocks(on, draft, matrix.block);
  return draft;
}

#define SEIRA_IMPL_READ_DRAFT(Exec) \
  template Draft read_draft(const Passes<Exec>&, const UserMatrix&, const StructureOptions&);
SEIRA_IMPL_FOR_ORDERED_SPACES(SEIRA_IMPL_READ_DRAFT)

}  // namespace Seira::Impl
