// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/count.hpp>

#include <cstdint>

namespace Seira::Impl {

template <class T>
concept Predicate = requires(const T& predicate) { static_cast<bool>(predicate()); };

template <class Test>
constexpr void require_predicate() {
  static_assert(Predicate<Test>,
                "Seira: a predicate is a const callable that takes nothing and returns a bool");
}

template <class Test>
KOKKOS_FORCEINLINE_FUNCTION bool holds([[maybe_unused]] const Test& test) {
  if constexpr (Predicate<Test>)
    return static_cast<bool>(test());
  else
    return false;
}

struct Nothing {
  static constexpr bool is_seira_program = true;
  static constexpr bool impl_overlaps = false;

  template <class Visit>
  void impl_visit(const Visit& /*visit*/) {}

  /// The count that a part reads from a View before it does anything else, or -1.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& /*crew*/) const {
    return true;
  }
};

/// What the nodes with one or two parts share.
template <class First, class Second = Nothing>
struct Parts {
  static constexpr bool is_seira_program = true;
  static constexpr bool impl_overlaps = First::impl_overlaps || Second::impl_overlaps;

  First first;
  Second second = {};

  template <class Visit>
  void impl_visit(const Visit& visit) {
    first.impl_visit(visit);
    second.impl_visit(visit);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }
};

template <class First, class Second>
struct Sequence : Parts<First, Second> {
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return this->first.impl_first_count();
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    return this->first.template impl_run<Report>(crew) &&
           this->second.template impl_run<Report>(crew);
  }
};

template <class Test, class Then, class Else>
struct Branch : Parts<Then, Else> {
  Test test;

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    bool taken = false;
    if (!decide_before(crew, [&] { return holds(test); }, this->first, taken, [] {})) return false;
    return taken ? this->first.template impl_run<Report>(crew)
                 : this->second.template impl_run<Report>(crew);
  }
};

template <class Count, class Body>
struct Repeat : Parts<Body> {
  Count count;
  ShortText label;

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    int trips = 0;
    bool ok = read_count(crew, count, label, trips);
    SEIRA_NO_UNROLL
    for (; ok && trips > 0; --trips) ok = this->first.template impl_run<Report>(crew);
    return ok;
  }
};

}  // namespace Seira::Impl
