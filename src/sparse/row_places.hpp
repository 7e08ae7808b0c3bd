// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace Seira::Impl {

/// Finds a column among one row's entries without a search. It is a hash table, because a table by
/// column would cost each thread as much memory as a vector.
class RowPlaces {
 public:
  /// A place must fit in a byte, which keeps the table in the nearest cache.
  static constexpr std::int64_t most_entries = 256;

  /// False if the row is too long, or if two of its columns have the same slot.
  [[nodiscard]] bool hold(std::span<const std::int32_t> columns) {
    const std::int64_t size = std::ssize(columns);
    if (size > most_entries) return false;
    m_columns = columns;
    for (std::int64_t k = 0; k < size; ++k)
      m_places[slot(columns[k])] = static_cast<std::uint8_t>(k);
    for (std::int64_t k = 0; k < size; ++k) {
      if (m_places[slot(columns[k])] != k) return false;
    }
    return true;
  }

  /// The column's place in the row that is held, or -1.
  [[nodiscard]] std::int64_t find(std::int32_t column) const {
    // The table is never cleared, so the slot may have a place of an earlier row.
    const auto place = std::min<std::int64_t>(m_places[slot(column)], std::ssize(m_columns) - 1);
    return m_columns[place] == column ? place : -1;
  }

 private:
  static constexpr int slot_bits = 14;

  /// The factor is 2^32 over the golden ratio, which also spreads a grid's evenly spaced columns.
  static std::uint32_t slot(std::int32_t column) {
    return static_cast<std::uint32_t>(column) * 2654435769U >> (32 - slot_bits);
  }

  std::span<const std::int32_t> m_columns;
  std::array<std::uint8_t, 1 << slot_bits> m_places = {};
};

}  // namespace Seira::Impl
