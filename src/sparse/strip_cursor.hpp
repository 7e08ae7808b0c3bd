// SPDX-License-Identifier: Apache-2.0
#pragma once

// The inner loops of a solve on a CPU.

#include <Seira/sparse/impl/operands.hpp>
#include <Seira/sparse/impl/strip_plan.hpp>

namespace Seira::Impl {

/// From this mean length on, a row's terms are summed in pairs. That halves the chain of dependent
/// sums that bounds a long row, but costs a short one a branch.
inline constexpr std::size_t paired_row_length = 6;

/// A place in each array of a plan, which moves on as groups are solved.
template <class Scalar>
struct StripCursor {
  const std::int32_t* target;
  const std::int32_t* length;
  const Scalar* pivot;
  const std::int32_t* column;
  const Scalar* value;
  bool pairs;
  bool divides;

  void solve(const SegmentGroup& group, const Share<Scalar>& share) {
    const auto solve_into = [&](const auto x) {
      pairs ? choose_loop<true>(group, share, x) : choose_loop<false>(group, share, x);
    };
    share.x.stride == 1 ? solve_into(share.x.data) : solve_into(share.x);
  }

 private:
  template <bool Pairs, class X>
  void choose_loop(const SegmentGroup& group, const Share<Scalar>& share, const X x) {
    // Only a contiguous x of float or double is worth the code of a loop for each length.
    if constexpr (std::is_pointer_v<X> && std::floating_point<Scalar> &&
                  sizeof(Scalar) <= sizeof(double)) {
      // A mixed group often has few rows, so it skips the search among the lengths.
      if (group.length < SegmentGroup::mixed) return solve_from<Pairs, 0>(group, share, x);
    }
    solve_from<Pairs, SegmentGroup::mixed>(group, share, x);
  }

  /// For a group whose length is `Length` or more.
  template <bool Pairs, int Length, class X>
  void solve_from(const SegmentGroup& group, const Share<Scalar>& share, const X x) {
    if constexpr (Length < SegmentGroup::mixed) {
      if (group.length != Length) return solve_from<Pairs, Length + 1>(group, share, x);
    }
    // Copies, which the stores to x cannot change.
    StripCursor at = *this;
    const Vector<const Scalar> b =
        group.starts ? share.b : Vector<const Scalar>{share.x.data, share.x.stride};
    const RealOf<Scalar> scale = group.ends ? share.scale : 1;
    const bool conjugate = share.conjugate;
    const std::int32_t count = group.segments;
    for (std::int32_t i = 0; i < count; ++i) {
      const std::int64_t size = Length < SegmentGroup::mixed ? Length : at.length[i];
      const auto term = [&](std::int64_t k) {
        return conjugate_if(conjugate, at.value[k]) * x[at.column[k]];
      };
      Scalar rest = b[at.target[i]];
      std::int64_t k = 0;
      if constexpr (Pairs) {
        for (; k + 2 <= size; k += 2) rest -= term(k) + term(k + 1);
        if (k < size) rest -= term(k);
      } else {
        for (; k < size; ++k) rest -= term(k);
      }
      at.column += size;
      at.value += size;
      x[at.target[i]] = apply_pivot(rest, conjugate_if(conjugate, at.pivot[i]), scale, at.divides);
    }
    target += count;
    length += count;
    pivot += count;
    column = at.column;
    value = at.value;
  }
};

}  // namespace Seira::Impl
