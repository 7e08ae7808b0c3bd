// SPDX-License-Identifier: Apache-2.0
#pragma once

// Block and trip counts, which the host gives or the device reads.

#include <Seira/error.hpp>
#include <Seira/program/crew.hpp>
#include <concepts>
#include <cstdint>
#include <string>
#include <utility>

namespace Seira {

/// A number from 0 to 2^31 - 1, or a rank-0 View from which the device reads one when it gets
/// there.
template <class T>
concept ProgramCount = std::integral<T> || (Kokkos::is_view_v<T> && T::rank() == 0 &&
                                            std::integral<typename T::non_const_value_type>);

/// What `stage`, `sequence`, `if_` and their kin return.
template <class T>
concept Program = T::is_seira_program;

namespace Impl {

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

template <class Exec, class Count>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool read_count(Crew<Exec>& crew, const Count& count,
                                                          const ShortText& label, int& value) {
  if constexpr (std::integral<Count>) {
    value = count;
    return true;
  } else {
    static_assert(Kokkos::SpaceAccessibility<Exec, typename Count::memory_space>::accessible,
                  "Seira: a count's View must be in memory that the instance can reach");
    const auto read = [&] {
      const auto wide = static_cast<std::int64_t>(*count.data());
      if (wide < 0 || wide > max_count) {
        crew.worker().protocol.fail_in(label, {Fault::BadCount, 0, 0, wide},
                                       crew.worker().standing);
      }
      return static_cast<int>(wide);
    };
    return crew.template decide<false>(read, value);
  }
}

/// The label, or where it was made if it is empty.
inline ShortText text_or_place(const Label& label) {
  if (!label.text().empty()) return ShortText::from(label.text());
  const std::string file = label.file();
  return ShortText::from(file.substr(file.find_last_of('/') + 1) + ":" +
                         std::to_string(label.line()));
}

}  // namespace Impl
}  // namespace Seira
