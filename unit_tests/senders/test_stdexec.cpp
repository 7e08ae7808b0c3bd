// SPDX-License-Identifier: Apache-2.0
#include <stdexec/execution.hpp>
#define SEIRA_EXECUTION stdexec
#include <Seira/senders.hpp>

#include "instance/support.hpp"

namespace Seira::Test {

static_assert(stdexec::scheduler<Scheduler<Host>>);
static_assert(stdexec::sender<decltype(as_sender(Event()))>);

TEST(Senders, ChainLaunchesOnTwoInstances) {
  const auto a = make_instance<Host>("a");
  const auto b = make_instance<Host>("b");
  const auto v = make_view<int*>(a, "v", 2);
  const auto add_on = [&](const Instance<Host>& instance, int i) {
    return stdexec::schedule(Scheduler(instance)) | stdexec::let_value([&, i] {
             parallel_for(instance, "add", 1, AddOne{v.data() + i});
             return as_sender(instance.record());
           });
  };
  const auto result = stdexec::sync_wait(
      stdexec::when_all(add_on(a, 0), add_on(b, 1)) | stdexec::continues_on(Scheduler(a)) |
      stdexec::then([&] { return std::pair(v(0) + v(1), std::this_thread::get_id()); }));
  ASSERT_TRUE(result);
  EXPECT_THAT(std::get<0>(*result), testing::Pair(2, testing::Ne(std::this_thread::get_id())));
  EXPECT_EQ(Scheduler(a), Scheduler(a));
  EXPECT_NE(Scheduler(a), Scheduler(b));
}

TEST(Senders, AFailureArrivesAsAnError) {
  struct Failing {
    static void on_completion(const Callback& callback) {
      callback(std::make_exception_ptr(Error("lost")));
    }
  };
  EXPECT_EQ(error_of([] { stdexec::sync_wait(as_sender(Failing())); }), "lost");
  const auto a = make_instance<Host>("a");
  const auto b = make_instance<Host>("b");
  a.submit("other", [&](const Host& /*exec*/) {
    EXPECT_THAT(error_of([&] { stdexec::sync_wait(stdexec::schedule(Scheduler(b))); }),
                HasSubstr("inside submit on another instance"));
  });
}

}  // namespace Seira::Test
