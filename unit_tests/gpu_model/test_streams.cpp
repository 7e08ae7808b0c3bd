// SPDX-License-Identifier: Apache-2.0
// Events, the pool and failures, on streams that run behind the host.

#include <Seira/instance/impl/buffer.hpp>

#include "gpu_model/support.hpp"
#include "support/gate.hpp"

namespace Seira::Test {

struct Streams : testing::Test {
  const Instance<Gpu> a = make_instance<Gpu>("a");
  const Instance<Gpu> b = make_instance<Gpu>("b");
  Gate<Gpu> gate;
};

TEST_F(Streams, OnlyAnEventOrdersTwoInstances) {
  const auto v = make_view<int*>(a, "v", 3);
  gate.hold(a);
  parallel_for(a, "write", 1, [=](int) { v(0) = 5; });
  const Event written = a.record();
  parallel_for(b, "before", 1, [=](int) { v(1) = v(0) + 1; });
  b.fence();
  b.wait(written);
  parallel_for(b, "after", 1, [=](int) { v(2) = v(0) + 1; });
  const Event read = b.record();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(written.ready() || read.ready());
  EXPECT_TRUE(gate.holding());
  gate.open();
  read.wait();
  EXPECT_THAT(std::vector(v.data(), v.data() + 3), ElementsAre(5, 1, 6));
}

TEST_F(Streams, ADroppedBlockIsReusedOnlyBehindItsWork) {
  const auto block_for = [](const Instance<Gpu>& instance) {
    return Impl::Buffer<char>(Impl::queue_of(instance), std::size_t{3} << 20, {"test", ""});
  };
  trim_pool<Impl::Gpu::DeviceSpace>();
  std::optional first = block_for(a);
  char* const address = first->data();
  gate.hold(a);
  first.reset();
  const auto for_b = block_for(b);
  EXPECT_NE(for_b.data(), address);
  first = block_for(a);
  EXPECT_EQ(first->data(), address);
  parallel_for(a, "use", 1, [=](int) { *address = 1; });
  first.reset();
  EXPECT_TRUE(gate.holding());
  gate.open();
  a.record().wait();
  EXPECT_EQ(block_for(b).data(), address);
}

TEST_F(Streams, TemporariesKeepTheirValuesUntilTheirKernelsHaveRun) {
  const auto sum = make_view<int>(a, "sum");
  gate.hold(a);
  for (int round = 0; round < 100; ++round) {
    const auto temporary = make_view<int*>(a, "temporary", 10);
    temporary(9) = round;
    parallel_for(a, "add", 1, [=](int) { sum() += temporary(9); });
  }
  EXPECT_TRUE(gate.holding());
  gate.open();
  a.fence();
  EXPECT_EQ(sum(), 4950);
}

TEST_F(Streams, ALargeFunctorIsUploadedWithoutAWait) {
  const auto sum = make_view<int>(a, "sum");
  gate.hold(a);
  for (int round = 0; round < 10; ++round) {
    std::array<int, 2000> table{};
    table.back() = round;
    parallel_for(a, "large", 1, [=](int) { sum() += table.back(); });
  }
  EXPECT_TRUE(gate.holding());
  gate.open();
  a.fence();
  EXPECT_EQ(sum(), 45);
}

TEST_F(Streams, AFailureReachesTheWaitsThatCoverItAndNoOther) {
  const auto abort = [](const Block& block) { block.abort(7); };
  gate.hold(a);
  const Event before = a.record();
  parallel_for(a, "doomed", OrderedPolicy<Gpu>(9), abort);
  b.fence();
  b.wait(a.record());
  gate.open();
  before.wait();
  EXPECT_THAT(error_of([&] { b.fence(); }), AllOf(HasSubstr("doomed"), HasSubstr("code 7")));
  a.fence();
}

}  // namespace Seira::Test
