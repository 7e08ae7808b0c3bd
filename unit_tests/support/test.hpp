// SPDX-License-Identifier: Apache-2.0
#pragma once

// What all tests share.

#include <gmock/gmock.h>

#include <Seira/backend/device.hpp>
#include <Seira/instance/instance.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "support/views.hpp"

namespace Seira::Test {

using Perf::to_vector;
using Perf::to_view;
using Perf::Vector;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <class... Spaces>
struct SpaceList {
  template <class Next>
  using And = std::conditional_t<(std::is_same_v<Spaces, Next> || ...), SpaceList,
                                 SpaceList<Spaces..., Next>>;
  using Types = testing::Types<Spaces...>;
};

using DefaultSpaces =
    SpaceList<Kokkos::DefaultExecutionSpace>::And<Kokkos::DefaultHostExecutionSpace>;
#if defined(SEIRA_MODEL_WIDTH)
using Spaces = testing::Types<GpuModel::Exec>;
#elif defined(SEIRA_TEST_DEFAULT_SPACE_ONLY)
using Spaces = testing::Types<Kokkos::DefaultExecutionSpace>;
#elif defined(KOKKOS_ENABLE_SERIAL)
using Spaces = DefaultSpaces::And<Kokkos::Serial>::Types;
#else
using Spaces = DefaultSpaces::Types;
#endif

template <class Exec>
inline constexpr bool on_gpu = Impl::Backend<Exec>::asynchronous;

/// Keeps a kernel's thread busy, so that whatever should have waited for it comes first.
KOKKOS_INLINE_FUNCTION void dawdle(std::uint64_t microseconds) {
  const std::uint64_t end = Impl::Device::nanoseconds() + 1000 * microseconds;
  while (Impl::Device::nanoseconds() < end) Impl::Device::back_off(1U << 20);
}

/// The text of the `Error` that `work` throws.
inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Runs `work(0)` to `work(count - 1)`, each on a thread of its own.
inline void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

template <class T>
std::vector<T> counting(std::size_t size, T first) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Like `==`, but it names the first difference rather than printing long vectors.
template <class T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "element " << got - actual.begin() << " is " << testing::PrintToString(*got) << ", not "
         << testing::PrintToString(*wanted);
}

}  // namespace Seira::Test

/// Declares a suite that runs on every enabled back end.
#define SEIRA_SUITE(Suite)         \
  template <class Exec>            \
  struct Suite : testing::Test {}; \
  TYPED_TEST_SUITE(Suite, Seira::Test::Spaces, )

/// A test with the type `Exec`. Its body is a free function, where CUDA allows device lambdas.
#define SEIRA_TEST(Suite, Name)                                  \
  template <class Exec>                                          \
  void run_##Suite##_##Name();                                   \
  TYPED_TEST(Suite, Name) { run_##Suite##_##Name<TypeParam>(); } \
  template <class Exec>                                          \
  void run_##Suite##_##Name()
