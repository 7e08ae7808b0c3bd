// SPDX-License-Identifier: Apache-2.0
#pragma once

// Block and trip counts, which the host gives or the device reads.

#include <Seira/impl/call.hpp>
#include <Seira/program/concepts.hpp>
#include <Seira/program/impl/crew.hpp>
#include <Seira/program/impl/faults.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

inline constexpr int max_count = 0x7FFFFFFF;

/// Integers of every type are kept as `int`.
template <class T>
using CountType = std::conditional_t<std::integral<T>, int, T>;

template <ProgramCount T>
CountType<T> checked_count(const T& count, const char* what, const Call& call) {
  if constexpr (std::integral<T>) {
    if (std::cmp_less(count, 0) || std::cmp_greater(count, max_count)) {
      call.fail(std::string(what) + " is " + std::to_string(count) +
                ", but must be from 0 to 2^31 - 1");
    }
    return static_cast<int>(count);
  } else {
    if (count.data() == nullptr) call.fail(std::string(what) + " is a View without memory");
    return count;
  }
}

/// The count as it is now. One that is out of range fails the run, and gives 0.
template <class Exec, class Count>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int load_count([[maybe_unused]] Worker<Exec>& worker,
                                                         const Count& count,
                                                         [[maybe_unused]] const ShortText& label) {
  if constexpr (std::integral<Count>) {
    return count;
  } else {
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Count::memory_space>::accessible,
                  "Seira: a count's View must be in memory that the instance can reach");
    const auto wide = static_cast<std::int64_t>(*count.data());
    if (wide >= 0 && wide <= max_count) return static_cast<int>(wide);
    fail_in(worker, label, details_of(ProgramFault::BadCount, 0, wide));
    return 0;
  }
}

/// Gives every team of a crew the same count.
template <class Crew, class Count>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool read_count(Crew& crew, const Count& count,
                                                          const ShortText& label, int& value) {
  if constexpr (std::integral<Count>) {
    value = count;
    return true;
  } else {
    value = crew.known_count;
    crew.known_count = -1;
    if (value >= 0) return true;
    const auto load = [&] { return load_count(crew.worker(), count, label); };
    return crew.template decide<Decision::Reads>(load, value);
  }
}

/// Has the crew evaluate `test`. If it holds and `next` begins by reading a count, the same
/// decision carries that count, which saves the crew a wait. Whoever evaluates then calls
/// `if_true`.
template <Decision Kind, class Crew, class Test, class Next, class IfTrue>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool decide_before(Crew& crew, const Test& test,
                                                             const Next& next, bool& holds,
                                                             const IfTrue& if_true) {
  int value = 0;
  const auto evaluate = [&]() -> int {
    // With no branch between them, the predicate's loads and the count's are in flight together.
    const bool passed = test();
    const std::int64_t count = next.impl_first_count();
    // A bad count is left for its stage to read again and report.
    const int code = count >= 0 && count < max_count - 1 ? static_cast<int>(count) + 2 : 1;
    const int decision = code * (passed ? 1 : 0);
    if (decision > 0) if_true();
    return decision;
  };
  if (!crew.template decide<Kind>(evaluate, value)) return false;
  holds = value > 0;
  crew.known_count = value > 1 ? value - 2 : -1;
  // The promise of a pure predicate does not keep the stage after an empty one from that count.
  if (Kind == Decision::Pure && crew.known_count == 0) crew.await_deciders();
  return true;
}

/// What `read_count` would read from a View now; -1 for a number.
template <class Count>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t peek_count(
    [[maybe_unused]] const Count& count) {
  if constexpr (Kokkos::is_view_v<Count>) {
    return static_cast<std::int64_t>(*count.data());
  } else {
    return -1;
  }
}

/// The label, or if it is empty, `what` and where it was made.
inline ShortText text_or_place(const Label& label, const char* what = "") {
  if (!label.text().empty()) return ShortText::from(label.text());
  const std::string file = label.file();
  return ShortText::from(what + file.substr(file.find_last_of('/') + 1) + ":" +
                         std::to_string(label.line()));
}

}  // namespace Seira::Impl
