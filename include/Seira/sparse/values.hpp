// SPDX-License-Identifier: Apache-2.0
#pragma once

// A solver's own copy of the matrix's values, in the order that its kernel reads them.

#include <Seira/instance/buffer.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/instance/vector.hpp>
#include <Seira/sparse/pattern.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace Seira::Impl {

template <class Scalar>
struct DiagonalSums {
  const std::int64_t* offsets;
  const std::int64_t* sources;
  Vector<const Scalar> values;

  KOKKOS_FUNCTION Scalar operator()(std::int64_t row) const {
    if (row < 0 || offsets[row] == offsets[row + 1]) return Scalar(1);
    Scalar sum = values[sources[offsets[row]]];
    for (std::int64_t k = offsets[row] + 1; k < offsets[row + 1]; ++k) sum += values[sources[k]];
    return sum;
  }
};

template <class Scalar>
struct FindZeroDiagonal {
  DiagonalSums<Scalar> diagonal;
  std::int64_t* first_row;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    if (diagonal(row) == Scalar(0)) Kokkos::atomic_min(first_row, row);
  }
};

template <class Scalar>
struct GatherDiagonal {
  DiagonalSums<Scalar> diagonal;
  const std::int32_t* rows;
  Scalar* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { out[i] = diagonal(rows[i]); }
};

template <class Scalar>
struct GatherEntries {
  Vector<const Scalar> values;
  const std::int64_t* sources;
  Scalar* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t source = sources[i];
    out[i] = source >= 0 ? values[source] : Scalar(source == source_zero ? 0 : -1);
  }
};

template <class Exec, class Scalar>
class PackedValues {
 public:
  PackedValues() = default;

  /// `sources` names each packed entry, and `rows` the row of each packed diagonal, or -1 for a 1.
  PackedValues(Queue& queue, const TriangularPattern& pattern,
               const std::vector<std::int64_t>& sources, const std::vector<std::int32_t>& rows,
               const Call& call)
      : m_row_count(pattern.rows),
        m_unit(pattern.diagonal.items.empty()),
        m_diagonal_offsets(queue, pattern.diagonal.offsets, call),
        m_diagonal_sources(queue, pattern.diagonal.items, call),
        m_sources(queue, sources, call),
        m_rows(queue, rows, call),
        m_entries(queue, sources.size(), call),
        m_diagonal(queue, rows.size(), call) {}

  /// Throws if a diagonal is zero. A local fence, unless the diagonal is a unit one.
  void check(const Instance<Exec>& instance, Vector<const Scalar> values, const Call& call) const {
    if (m_unit) return;
    const Buffer<std::int64_t> first(queue_of(instance), std::vector{m_row_count}, call);
    parallel_for(instance, "Seira::TriangularSolver::check_diagonal", range(m_row_count),
                 FindZeroDiagonal<Scalar>{sums(values), first.data()});
    const std::int64_t row = first.to_host(queue_of(instance), call).front();
    if (row < m_row_count) call.fail("row " + std::to_string(row) + " has a zero diagonal");
  }

  void gather(const Instance<Exec>& instance, Vector<const Scalar> values) {
    parallel_for(instance, "Seira::TriangularSolver::gather_entries", range(m_sources.size()),
                 GatherEntries<Scalar>{values, m_sources.data(), m_entries.data()});
    parallel_for(instance, "Seira::TriangularSolver::gather_diagonal", range(m_rows.size()),
                 GatherDiagonal<Scalar>{sums(values), m_rows.data(), m_diagonal.data()});
  }

  [[nodiscard]] const Scalar* entries() const noexcept { return m_entries.data(); }
  [[nodiscard]] const Scalar* diagonal() const noexcept { return m_diagonal.data(); }

 private:
  static LongRange<Exec> range(std::size_t size) { return {0, static_cast<std::int64_t>(size)}; }
  [[nodiscard]] DiagonalSums<Scalar> sums(Vector<const Scalar> values) const {
    return {m_diagonal_offsets.data(), m_diagonal_sources.data(), values};
  }

  std::int64_t m_row_count = 0;
  bool m_unit = true;
  Buffer<std::int64_t> m_diagonal_offsets;
  Buffer<std::int64_t> m_diagonal_sources;
  Buffer<std::int64_t> m_sources;
  Buffer<std::int32_t> m_rows;
  Buffer<Scalar> m_entries;
  Buffer<Scalar> m_diagonal;
};

}  // namespace Seira::Impl
