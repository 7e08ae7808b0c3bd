// SPDX-License-Identifier: Apache-2.0
// The narrower rules of Kokkos::Threads.

#include "instance/pool_support.hpp"

#ifdef KOKKOS_ENABLE_THREADS
namespace Seira::Test {

using Kokkos::Threads;

TEST(KokkosThreads, AnotherThreadGetsAnErrorAndCanStillDrop) {
  const auto a = make_instance<Threads>("a");
  auto v = make_view<int*>(a, "v", 1000);
  on_threads(1, [&](int) {
    for (const std::function<void()>& call : std::vector<std::function<void()>>{
             [&] { a.fence(); }, [] { fence(); }, [&] { Seira::deep_copy(a, v, 1); },
             [&] { (void)make_view<int*>(a, "w", 1); }}) {
      EXPECT_THAT(error_of(call), HasSubstr("only by the thread that initialized Kokkos"));
    }
    v = {};
    trim_pool<Kokkos::HostSpace>();
  });
  int sum = 0;
  parallel_reduce(a, "sum", 1000, SumOfIndices(), sum);
  EXPECT_EQ(sum, 500500);
}

TEST(KokkosThreads, EveryThreadOfAKernelIsRefused) {
  const auto a = make_instance<Threads>("a");
  std::vector<std::string> errors(1000);
  const auto body = [&](int i) { errors[i] = error_of([&] { i % 2 == 0 ? a.fence() : fence(); }); };
  parallel_for(a, "Seira's", errors.size(), body);
  EXPECT_THAT(errors, Each(HasSubstr("inside a kernel")));
  errors.assign(1000, "");
  Kokkos::parallel_for(Kokkos::RangePolicy<Threads>(0, errors.size()), body);
  EXPECT_THAT(errors, Each(HasSubstr("inside a kernel")));
}

TEST(KokkosThreads, AnExceptionLeavesTheInstanceUsable) {
  const auto a = make_instance<Threads>("a");
  for (const int thrower : {0, 999}) {
    const auto body = [=](int i) {
      if (i == thrower) throw Error("mine");
    };
    EXPECT_EQ(error_of([&] { parallel_for(a, "throws", 1000, body); }), "mine");
  }
  using Teams = Kokkos::TeamPolicy<Threads>;
  const auto huge = Teams(9, 1).set_scratch_size(1, Kokkos::PerTeam(std::size_t{1} << 50));
  EXPECT_THAT(error_of([&] { parallel_for(a, "huge", huge, [](const Teams::member_type&) {}); }),
              HasSubstr("out of memory"));
  EXPECT_THAT(read(a, make_view<int*>(a, "v", 2)), ElementsAre(0, 0));
}

#ifdef KOKKOS_ENABLE_SERIAL
TEST(KokkosThreads, ASerialInstanceOnAnotherThreadAllocatesBesideAKernel) {
  const TestPool<Threads> pool;
  const auto serial = make_instance<Kokkos::Serial>("serial");
  std::atomic<bool> done = false;
  const std::jthread other([&] {
    for (int i = 0; i < 1000; ++i) bytes(serial, 1000);
    done = true;
  });
  parallel_for(Instance<Threads>(), "waits", 1, [&](int) {
    while (!done) std::this_thread::yield();
  });
  EXPECT_EQ(pool.waits(), 0U);
}
#endif

}  // namespace Seira::Test
#endif
