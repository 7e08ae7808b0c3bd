// SPDX-License-Identifier: Apache-2.0
#pragma once

// A solver's own copy of a matrix's values.

#include <Seira/instance/impl/result.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/sparse/impl/operands.hpp>
#include <Seira/sparse/impl/tile_plan.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace Seira::Impl {

/// False if a reciprocal has lost digits, or would overflow when a relaxation factor doubles it.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool is_sound_inverse(const Scalar& inverse, const Scalar& value) {
  using Real = RealOf<Scalar>;
  return Kokkos::abs(inverse * value - Scalar(1)) < 4 * Kokkos::Experimental::epsilon_v<Real> &&
         Kokkos::abs(inverse) < Kokkos::Experimental::finite_max_v<Real> / 2;
}

/// The diagonal as kernels see it; a unit one is null.
template <class Scalar>
struct Pivots {
  const Scalar* diagonal = nullptr;
  /// Zero where the reciprocal has overflowed or lost digits, so that the row must divide.
  const Scalar* inverses = nullptr;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar inverse(std::int32_t row,
                                                           const Share<Scalar>& share) const {
    return share.scale *
           (inverses != nullptr ? conjugate_if(share.conjugate, inverses[row]) : Scalar(1));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar divide(const Scalar& sum, std::int32_t row,
                                                          const Share<Scalar>& share) const {
    return share.scale * sum / conjugate_if(share.conjugate, diagonal[row]);
  }
};

template <class Scalar>
struct MakePivots {
  PatternView pattern;
  const Scalar* values;
  Scalar* diagonal;
  Scalar* inverses;
  /// In memory that the host shares.
  int* any_zero;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    Scalar sum = 0;
    for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k)
      sum += values[pattern.sources[k]];
    diagonal[row] = sum;
    if (sum == Scalar(0)) return Kokkos::atomic_store(any_zero, 1);
    const Scalar inverse = Scalar(1) / sum;
    inverses[row] = is_sound_inverse(inverse, sum) ? inverse : Scalar(0);
  }
};

/// Without sources it copies.
template <class Scalar>
struct Gather {
  Vector<const Scalar> values;
  const std::int64_t* sources;
  Scalar* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t source = sources != nullptr ? sources[i] : i;
    out[i] = source >= 0 ? values[source] : Scalar(source == source_zero ? 0 : -1);
  }
};

template <class Exec, class Scalar>
void gather(const Instance<Exec>& instance, Vector<const Scalar> values,
            const std::int64_t* sources, const Buffer<Scalar>& out) {
  parallel_for(instance, "Seira::sparse::gather", LongRange<Exec>(0, std::ssize(out)),
               Gather<Scalar>{values, sources, out.data()});
}

template <class Scalar>
struct MatrixValues {
  Buffer<Scalar> all;
  /// The diagonal and then its inverses, or nothing for a unit diagonal.
  Buffer<Scalar> diagonal;

  [[nodiscard]] Pivots<Scalar> pivots() const {
    if (diagonal.size() == 0) return {};
    return {diagonal.data(), diagonal.data() + diagonal.size() / 2};
  }

  /// A copy of a user's values, with the pivots of `diagonal` unless that has no rows.
  template <class Exec>
  static MatrixValues copy(const Instance<Exec>& instance, Vector<const Scalar> values,
                           std::size_t count, const Pattern& diagonal, const Call& call) {
    MatrixValues copied{{queue_of(instance), count, call}, {}};
    gather(instance, values, nullptr, copied.all);
    if (diagonal.rows > 0) copied.find_pivots(instance, diagonal, "diagonal", call);
    return copied;
  }

  /// Sums each row of the diagonal's pattern, and throws if one is a zero `what`. A local fence.
  template <class Exec>
  void find_pivots(const Instance<Exec>& instance, const Pattern& pattern, const char* what,
                   const Call& call) {
    Queue& queue = queue_of(instance);
    diagonal = {queue, 2 * static_cast<std::size_t>(pattern.rows), call};
    const Staged<int> any_zero(queue, 1, call);
    *any_zero.data() = 0;
    parallel_for(instance, "Seira::sparse::find_pivots", LongRange<Exec>(0, pattern.rows),
                 MakePivots<Scalar>{pattern.view(), all.data(), diagonal.data(),
                                    diagonal.data() + pattern.rows, any_zero.data()});
    queue.fence(call);
    if (*any_zero.data() == 0) return;
    const std::vector<Scalar> sums = diagonal.to_host(queue, 0, pattern.rows, call);
    call.fail("row " + std::to_string(std::ranges::find(sums, Scalar(0)) - sums.begin()) +
              " has a zero " + what);
  }
};

}  // namespace Seira::Impl
