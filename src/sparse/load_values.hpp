// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/sparse/impl/values.hpp>
#include <string>

#include "passes.hpp"

namespace Seira::Impl {

template <class Scalar>
struct GatherValues {
  Vector<const Scalar> given;
  std::int64_t first;
  const Source* sources;
  const Source* runs;
  Scalar* out;

  KOKKOS_FUNCTION void operator()(std::int64_t entry) const {
    Scalar sum = runs == nullptr ? value(entry) : Scalar(0);
    if (runs != nullptr) {
      for (std::int64_t k = runs[entry]; k < runs[entry + 1]; ++k) sum += value(k);
    }
    out[entry] = sum;
  }

  [[nodiscard]] KOKKOS_FUNCTION Scalar value(std::int64_t k) const {
    return given[sources != nullptr ? sources[k] : first + k];
  }
};

template <class Exec, class Scalar>
MatrixValues<Scalar> gather_values(const Passes<Exec>& on, const Structure& structure,
                                   Vector<const Scalar> given) {
  const ValueMap& map = structure.values;
  MatrixValues<Scalar> values{on.template array<Scalar>(structure.pattern.entries)};
  on.each("Seira::sparse::gather_values", structure.pattern.entries,
          GatherValues<Scalar>{given, map.first, map.sources.data(), map.runs.data(),
                               values.all.data()});
  return values;
}

template <class Scalar>
struct CheckPivots {
  enum Fault : std::uint8_t { Missing, Zero, NotFinite, Faults };

  PatternView pattern;
  const Scalar* values;
  /// The complement of the first bad row and its fault, and whether a reciprocal is unsound.
  std::uint64_t* findings;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    const bool stored = pattern.has_diagonal(row);
    const Scalar pivot = stored ? values[pattern.diagonal(row)] : Scalar(0);
    if (has_sound_inverse(pivot)) return;
    const auto size = largest_part(pivot);
    if (size > 0 && size <= Kokkos::Experimental::finite_max_v<RealOf<Scalar>>)
      return note_finding(findings + 1);
    const Fault fault = size == 0 ? (stored ? Zero : Missing) : NotFinite;
    Kokkos::atomic_max(findings, ~static_cast<std::uint64_t>(row * Faults + fault));
  }
};

/// Throws unless each row has a `what` on its diagonal that is finite and not zero. A local fence.
template <class Exec, class Scalar>
void check_pivots(const Passes<Exec>& on, const PatternView& pattern, MatrixValues<Scalar>& values,
                  const std::string& what) {
  using Check = CheckPivots<Scalar>;
  const auto findings = on.template zeros<std::uint64_t>(2);
  on.each("Seira::sparse::check_pivots", pattern.rows,
          Check{pattern, values.all.data(), findings.data()});
  const std::vector<std::uint64_t> found = findings.to_host(on.queue(), on.call);
  values.divides = found[1] != 0;
  if (found[0] == 0) return;
  std::uint64_t row = ~found[0] / Check::Faults;
  if (pattern.names != nullptr) row = on.download(pattern.names + row, 1).front();
  const std::string causes[] = {"is missing its diagonal entry", "has a zero " + what,
                                "has a " + what + " that is not finite"};
  on.call.fail("row " + std::to_string(row) + " " + causes[~found[0] % Check::Faults]);
}

}  // namespace Seira::Impl
