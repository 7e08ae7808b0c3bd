// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sequences, independent parts, branches and loops of a program.

#include <Seira/program/concepts.hpp>
#include <Seira/program/impl/concurrent.hpp>
#include <Seira/program/impl/control.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace Seira {

/// See `while_`.
template <class Test, Program Body>
struct While : Impl::Loop<Test, Body> {
  /// A copy that fails the run if the predicate still holds after `trips` trips. The error gives
  /// the label, or else the place of this call.
  [[nodiscard]] While with_trip_limit(std::int64_t trips, const Label& label = "") const {
    if (trips < 0) Impl::Call{"While::with_trip_limit", label}.fail("the limit is negative");
    return {{{this->first}, this->impl_test, {trips, Impl::text_or_place(label)}}};
  }
};

/// See `pure`.
template <std::copy_constructible Test>
struct Pure {
  Test impl_test;
};

/// Marks the predicate of an `if_` or `while_` as one that every team may evaluate for itself,
/// which saves a wait. You promise that it writes nothing, and that nothing changes what it reads
/// until the next stage that has work is over. If that stage's count is in a View, the same holds
/// for the count. A reduction writes its result after that. If teams disagree, the run fails.
template <std::copy_constructible Test>
[[nodiscard]] Pure<Test> pure(const Test& predicate) {
  return {predicate};
}

[[nodiscard]] inline Impl::Nothing sequence() { return {}; }

/// The parts one after another.
template <Program First, Program... Rest>
[[nodiscard]] auto sequence(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return Impl::Sequence<First, decltype(Seira::sequence(rest...))>{
        {first, Seira::sequence(rest...)}};
  }
}

/// The same for any number of parts of one type, such as the levels of a multigrid.
template <Program Part>
[[nodiscard]] auto sequence(const std::vector<Part>& parts) {
  return Impl::Many<Part>(parts);
}

[[nodiscard]] inline Impl::Nothing concurrent() { return {}; }

/// Parts of which none writes what another reads or writes, in any order or at once. All follow
/// what comes before, and what comes after follows all.
template <Program First, Program... Rest>
[[nodiscard]] auto concurrent(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return Impl::side_by_side(first, Seira::concurrent(rest...));
  }
}

/// The same for any number of parts of one type, such as the blocks of a mesh.
template <Program Part>
[[nodiscard]] auto concurrent(const std::vector<Part>& parts) {
  return Impl::all_side_by_side(parts);
}

/// `then` if `predicate()` holds, or else `otherwise`. One device thread calls a predicate, once,
/// after all that comes before it, unless it is `pure`.
template <std::copy_constructible Test, Program Then, Program Else = Impl::Nothing>
[[nodiscard]] auto if_(const Test& predicate, const Then& then, const Else& otherwise = {}) {
  return Impl::Branch<Test, Then, Else>{{then, otherwise}, Impl::HeldTest<Test>(predicate)};
}

/// `body` for as long as `predicate()` holds before it.
template <std::copy_constructible Test, Program Body>
[[nodiscard]] While<Test, Body> while_(const Test& predicate, const Body& body) {
  return {{{body}, Impl::HeldTest<Test>(predicate)}};
}

/// `body` a number of times, with no wait between the trips but those of its stages.
template <ProgramCount Count, Program Body>
[[nodiscard]] auto repeat(const Count& trips, const Body& body, const Label& label = "") {
  return Impl::Repeat<Impl::CountType<Count>, Body>{
      {body},
      Impl::checked_count(trips, "the trip count", {"repeat", label}),
      Impl::text_or_place(label, "repeat at ")};
}

}  // namespace Seira
