// SPDX-License-Identifier: Apache-2.0
#pragma once

// A structure on its way from the user's arrays to a solver's pattern.

#include <Seira/sparse/impl/structure.hpp>

#include "passes.hpp"

namespace Seira::Impl {

struct DraftView {
  std::int32_t rows;
  std::int64_t entries;
  std::int64_t* offsets;
  std::int32_t* columns;
  Source* sources;
  std::int64_t first_source;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Source source(std::int64_t entry) const {
    return sources != nullptr ? sources[entry] : static_cast<Source>(first_source + entry);
  }
};

struct Draft : Structure {
  /// Each row has strictly ascending columns.
  bool canonical = false;
  /// No entry lies outside the wanted portion.
  bool trimmed = false;

  [[nodiscard]] DraftView view() const {
    return {pattern.rows,           pattern.entries,       pattern.offsets.data(),
            pattern.columns.data(), values.sources.data(), values.first};
  }

  /// Gives it uninitialised arrays for so many entries, and returns the old ones.
  template <class Exec>
  [[nodiscard]] Structure renew(const Passes<Exec>& on, std::int64_t entries) {
    Structure old;
    old.pattern.offsets =
        std::exchange(pattern.offsets, on.template array<std::int64_t>(pattern.rows + 1));
    old.pattern.columns = std::exchange(pattern.columns, on.template array<std::int32_t>(entries));
    old.values.sources = std::exchange(values.sources, on.template array<Source>(entries));
    pattern.entries = entries;
    return old;
  }
};

/// A checked copy of the user's structure, with its blocks as single entries.
template <class Exec>
Draft read_draft(const Passes<Exec>& on, const UserMatrix& matrix, const StructureOptions& options);

}  // namespace Seira::Impl
