// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sums and running sums of contiguous numbers with a CPU's vector instructions.

#include <concepts>
#include <cstdint>

namespace Seira::Impl::Sums {

/// Signed integers are served as unsigned ones, which have the same bits.
template <class T>
concept Summable = std::same_as<T, std::uint32_t> || std::same_as<T, std::uint64_t> ||
                   std::same_as<T, float> || std::same_as<T, double>;

/// The order of additions depends on `count` alone.
template <Summable T>
T total(const T* in, std::int64_t count);

/// `in` may be `out`. With `bypass_cache` the output is written without being read first.
template <Summable T>
void running(const T* in, T* out, std::int64_t count, T start, bool exclusive, bool bypass_cache);

}  // namespace Seira::Impl::Sums
