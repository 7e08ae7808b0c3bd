// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/impl/call.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// A count or an extent as an integer that keeps its sign. A real number loses its fraction, as it
/// does in Kokkos.
template <class T>
auto whole_number(const T& number, [[maybe_unused]] const Call& call) {
  if constexpr (std::floating_point<T>) {
    if (!(std::abs(number) < T(0x1p63)))
      call.fail("the size " + std::to_string(number) + " is not a number below 2^63");
    return static_cast<std::int64_t>(number);
  } else if constexpr (!std::is_class_v<T>) {
    return +number;
  } else if constexpr (requires { requires std::is_arithmetic_v<decltype(+number)>; }) {
    return whole_number(+number, call);
  } else {
    return static_cast<std::size_t>(number);
  }
}

}  // namespace Seira::Impl
