// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sequences, branches and loops. Every team walks them in step, so they are plain control flow.

#include <Seira/program/count.hpp>
#include <concepts>
#include <cstdint>

namespace Seira {

namespace Impl {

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
    SEIRA_IMPL_NO_UNROLL
    for (; ok && trips > 0; --trips) ok = this->first.template impl_run<Report>(crew);
    return ok;
  }
};

}  // namespace Impl

/// See `while_`.
template <class Test, Program Body>
struct While : Impl::Parts<Body> {
  /// A copy that fails the run if the predicate still holds after `trips` trips. The error gives
  /// the label, or else the place of this call.
  [[nodiscard]] While with_trip_limit(std::int64_t trips, const Label& label = "") const {
    if (trips < 0) Impl::Call{"While::with_trip_limit", label}.fail("the limit is negative");
    return {{this->first}, impl_test, trips, Impl::text_or_place(label)};
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Impl::Crew<Exec>& crew) const {
    for (std::int64_t trips = 0;; ++trips) {
      const auto test = [&] { return Impl::holds(impl_test); };
      const auto check_limit = [&] {
        if (trips != impl_limit) return;
        crew.worker().protocol.fail_in(impl_label, {Impl::Fault::TripLimit, 0, 0, trips},
                                       crew.worker().standing);
      };
      bool again = false;
      if (!Impl::decide_before(crew, test, this->first, again, check_limit)) return false;
      if (!again) return true;
      if (!this->first.template impl_run<Report>(crew)) return false;
    }
  }

  Test impl_test;
  std::int64_t impl_limit = -1;
  Impl::ShortText impl_label = {};
};

[[nodiscard]] inline Impl::Nothing sequence() { return {}; }

/// The parts one after another.
template <Program First, Program... Rest>
[[nodiscard]] auto sequence(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    const auto second = Seira::sequence(rest...);
    return Impl::Sequence<First, std::remove_const_t<decltype(second)>>{{first, second}};
  }
}

/// `then` if `predicate()` holds, or else `otherwise`. One device thread calls a predicate, once,
/// after all that comes before it.
template <std::copy_constructible Test, Program Then, Program Else = Impl::Nothing>
[[nodiscard]] auto if_(const Test& predicate, const Then& then, const Else& otherwise = {}) {
  Impl::require_predicate<Test>();
  return Impl::Branch<Test, Then, Else>{{then, otherwise}, predicate};
}

/// `body` for as long as `predicate()` holds before it.
template <std::copy_constructible Test, Program Body>
[[nodiscard]] While<Test, Body> while_(const Test& predicate, const Body& body) {
  Impl::require_predicate<Test>();
  return {{body}, predicate};
}

/// `body` a number of times, with no wait between the trips but those of its stages.
template <ProgramCount Count, Program Body>
[[nodiscard]] auto repeat(const Count& trips, const Body& body, const Label& label = "") {
  return Impl::Repeat<Impl::CountType<Count>, Body>{
      {body},
      Impl::checked_count(trips, "the trip count", {"repeat", label}),
      Impl::text_or_place(label)};
}

}  // namespace Seira
