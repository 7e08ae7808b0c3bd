// SPDX-License-Identifier: Apache-2.0
// Completion callbacks and coroutines.

#include <Seira/ordered/parallel_for.hpp>
#include <coroutine>
#include <future>
#include <latch>
#include <set>

#include "instance/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Completions);

SEIRA_TEST(Completions, ManyShareOneThreadThatMayCallSeira) {
  constexpr int count = 500;
  const auto a = make_instance<Exec>("a");
  const auto b = make_instance<Exec>("b");
  const auto v = make_view<int*>(b, "v", 1);
  std::vector<int> order;
  std::set<std::thread::id> threads;
  std::latch done(count);
  for (int i = 0; i < count; ++i) {
    a.record().on_completion([&, i](const std::exception_ptr& failure) {
      order.push_back(failure ? -1 : i);
      threads.insert(std::this_thread::get_id());
      parallel_for(b, "add", 1, AddOne{v.data()});
      done.count_down();
    });
  }
  done.wait();
  EXPECT_EQ(order, counting(count, 0));
  EXPECT_THAT(threads, ElementsAre(testing::Ne(std::this_thread::get_id())));
  EXPECT_THAT(read(b, v), ElementsAre(count));
  EXPECT_THAT(error_of([] { Event().on_completion(nullptr); }), HasSubstr("callback is empty"));
}

SEIRA_TEST(Completions, APendingOneHoldsUpNoOther) {
  if (!on_gpu<Exec>) GTEST_SKIP() << "a host's events are never pending";
  const auto a = make_instance<Exec>("a");
  Gate<Exec> gate;
  std::promise<void> early;
  std::promise<void> late;
  const Event before = a.record();
  gate.hold(a);
  a.record().on_completion([&](const std::exception_ptr&) { late.set_value(); });
  before.on_completion([&](const std::exception_ptr&) { early.set_value(); });
  early.get_future().wait();
  const auto pending = late.get_future();
  EXPECT_EQ(pending.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  EXPECT_TRUE(gate.holding());
  gate.open();
  pending.wait();
}

struct Detached {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}  // nvcc 13 crashes on a static one
    static void unhandled_exception() { std::terminate(); }
  };
};

/// Gives what the wait has thrown.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it outlives its caller's arguments
inline Detached await_into(Event event, std::promise<std::string> outcome) {
  std::string error;
  try {
    co_await event;
  } catch (const Error& thrown) {
    error = thrown.what();
  }
  outcome.set_value(error);
}

template <class Exec>
struct Aborts {
  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const { block.abort(9); }
};

SEIRA_TEST(Completions, ACoroutineGoesOnAfterTheWorkOrGetsItsFailure) {
  const auto a = make_instance<Exec>("a");
  const auto awaited = [&] {
    std::promise<std::string> outcome;
    auto result = outcome.get_future();
    await_into(a.record(), std::move(outcome));
    return result.get();
  };
  const auto v = make_view<int*>(a, "v", 1);
  const auto host = Seira::create_mirror(a, v);
  slow_add(a, v, v, 4);
  Seira::deep_copy(a, host, v);
  EXPECT_EQ(awaited(), "");
  EXPECT_EQ(host(0), 4);
  if (!on_gpu<Exec>) return;  // a host's launch throws by itself
  parallel_for(a, "doomed", OrderedPolicy<Exec>(1, 1), Aborts<Exec>());
  EXPECT_THAT(awaited(), HasSubstr("aborted with code 9"));
  a.fence();
}

SEIRA_TEST(Completions, FinalizeCompletesThePendingOnesAndEndsTheirChains) {
  const auto finalize = [] {
    static std::string last;
    static std::function<void()> again;
    {
      const auto a = make_instance<Exec>("a");
      const auto v = make_view<int*>(a, "v", 1);
      again = [a, v] {
        slow_add(a, v, v, 1, 2000);
        a.record().on_completion([](const std::exception_ptr&) { last = error_of(again); });
      };
    }
    again();
    Kokkos::finalize();
    std::_Exit(last.ends_with("Kokkos is being finalized") ? 0 : 1);
  };
  EXPECT_EXIT(finalize(), testing::ExitedWithCode(0), "");
}

}  // namespace Seira::Test
