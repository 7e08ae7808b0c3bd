// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sequences, branches and loops of a program.

#include <Seira/program/concepts.hpp>
#include <Seira/program/impl/control.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira {

/// See `while_`.
template <class Test, Program Body>
struct While : Impl::Loop<Test, Body> {
  /// A copy that fails the run if the predicate still holds after `trips` trips. The error gives
  /// the label, or else the place of this call.
  [[nodiscard]] While with_trip_limit(std::int64_t trips, const Label& label = "") const {
    if (trips < 0) Impl::Call{"While::with_trip_limit", label}.fail("the limit is negative");
    return {{{this->first}, this->impl_test, trips, Impl::text_or_place(label)}};
  }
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
  return {{{body}, predicate}};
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
