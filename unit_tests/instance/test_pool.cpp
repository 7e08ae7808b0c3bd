// SPDX-License-Identifier: Apache-2.0
#include "instance/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Pool);

constexpr std::size_t mebibyte = std::size_t{1} << 20;

template <class Exec>
PoolStats stats() {
  return pool_stats<typename Exec::memory_space>();
}

template <class Exec>
auto bytes(const Instance<Exec>& instance, std::size_t count) {
  return make_view<char*>(instance, Kokkos::WithoutInitializing, "bytes", count);
}

SEIRA_TEST(Pool, ReusesCountsAndTrims) {
  const auto a = make_instance<Exec>("a");
  fence();
  trim_pool<typename Exec::memory_space>();
  const PoolStats before = stats<Exec>();
  for (int i = 0; i < 100; ++i) {
    const auto v = bytes(a, 8 * mebibyte);
    ASSERT_EQ(stats<Exec>().used_bytes, before.used_bytes + 8 * mebibyte);
    Seira::deep_copy(a, Kokkos::subview(v, 0), 'x');
  }
  EXPECT_EQ(stats<Exec>().peak_reserved_bytes, before.reserved_bytes + 8 * mebibyte);
  trim_pool<typename Exec::memory_space>();
  EXPECT_EQ(stats<Exec>().reserved_bytes, before.reserved_bytes);
}

SEIRA_TEST(Pool, CachedMemoryStaysUnderTheCap) {
  const auto a = make_instance<Exec>("a");
  const std::size_t usual = stats<Exec>().cap_bytes;
  set_pool_cap<typename Exec::memory_space>(32 * mebibyte);
  const auto churn = [&](const auto&...) {
    for (std::size_t size = 2; size <= 20; ++size) {
      const auto v = bytes(a, size * mebibyte);
      ASSERT_LE(stats<Exec>().reserved_bytes - stats<Exec>().used_bytes, 32 * mebibyte);
    }
  };
  churn();
  a.submit("inside an operation", churn);
  set_pool_cap<typename Exec::memory_space>(usual);
}

SEIRA_TEST(Pool, RunningOutIsAClearErrorAndTheCacheGoesFirst) {
  const auto a = make_instance<Exec>("a");
  EXPECT_THAT(error_of([&] { bytes(a, std::size_t{1} << 50); }),
              AllOf(HasSubstr("\"bytes\""), HasSubstr("out of memory")));
  if (!on_gpu<Exec>) return;  // a host promises memory that it does not have
  const std::size_t usual = stats<Exec>().cap_bytes;
  const std::size_t all = 8 * usual;
  set_pool_cap<typename Exec::memory_space>(2 * all);
  bytes(a, all / 2);
  const auto more = bytes(a, all / 2 + all / 16);
  EXPECT_LT(stats<Exec>().reserved_bytes, all / 2 + all / 8);
  EXPECT_THAT(error_of([&] { bytes(a, all / 2); }), HasSubstr("out of memory"));
  set_pool_cap<typename Exec::memory_space>(usual);
}

TEST(HostPool, TrimmingIgnoresWorkThatBeganAfterTheRelease) {
  const auto held = make_instance<Host>("held");
  const auto a = make_instance<Host>("a");
  Gate<Host> gate;
  bytes(a, mebibyte);
  gate.hold(held);
  trim_pool<Kokkos::HostSpace>();
  EXPECT_TRUE(gate.holding());
}

SEIRA_TEST(Pool, FieldReport5ResizeWaitsForNoOtherInstance) {
  const auto b = make_instance<Exec>("b");
  expect_independent_of(make_instance<Exec>("a"), [&] {
    Vector<Exec, int> v = make_view<int*>(b, "v", 100);
    slow_add(b, v, v, 3);
    Seira::resize(b, v, 200);
    std::vector expected(100, 3);
    expected.resize(200);
    EXPECT_TRUE(same(read(b, v), expected));
  });
}

}  // namespace Seira::Test
