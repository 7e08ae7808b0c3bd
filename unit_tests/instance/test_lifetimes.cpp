// SPDX-License-Identifier: Apache-2.0
// Dropped instances, finalize hooks, and the first launch of a kernel.

#include <Seira/instance/capture.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <map>

#include "instance/pool_support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Lifetimes);

template <class Exec>
struct UsesScratch {
  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& /*block*/) const {}
};

/// Makes instances that all live at once, and gives each a workspace.
template <class Exec>
std::vector<Instance<Exec>> many_instances(int count) {
  std::vector<Instance<Exec>> all;
  for (int i = 0; i < count; ++i) {
    all.push_back(make_instance<Exec>("many", {.threads = 1}));
    parallel_for(all.back(), "work",
                 OrderedPolicy<Exec>(2, 1).set_scratch_size(1, Kokkos::PerTeam(8)),
                 UsesScratch<Exec>());
    all.back().fence();
  }
  return all;
}

SEIRA_TEST(Lifetimes, FewDroppedInstancesAreKeptAndTrimmingTakesThemAll) {
  const TestPool<Exec> pool;
  const std::size_t known = Impl::known_queues()->size();
  auto all = many_instances<Exec>(60);
  const Event event = all.front().record();
  const std::weak_ptr<Impl::Queue> last = Impl::queue_of(all.back()).weak_from_this();
  all.clear();
  EXPECT_LE(Impl::known_queues()->size() + Impl::spare_queue_count(), known + 16);
  fence();
  EXPECT_EQ(Impl::known_queues()->size(), known);
  EXPECT_EQ(Impl::spare_queue_count(), 8U);
  pool.trim();
  EXPECT_EQ(Impl::spare_queue_count(), 0U);
  EXPECT_TRUE(last.expired());
  EXPECT_EQ(pool.reserved(), 0U);
  event.wait();
  EXPECT_TRUE(event.ready());
}

SEIRA_TEST(Lifetimes, DroppingInstancesWaitsForNoOtherAndTheyLeaveTheList) {
  const auto busy = make_instance<Exec>("busy");
  const std::size_t known = Impl::known_queues()->size();
  auto all = many_instances<Exec>(60);
  Gate<Exec> gate;
  gate.hold(busy);
  all.clear();
  EXPECT_TRUE(gate.holding());
  EXPECT_LE(Impl::known_queues()->size(), known + 8);
  gate.open();
  fence();
  EXPECT_EQ(Impl::spare_queue_count(), 8U);
}

SEIRA_TEST(Lifetimes, ANewInstanceInheritsNoWaitOfADroppedOne) {
  if (!on_gpu<Exec>) GTEST_SKIP() << "a host instance's wait ends before its call does";
  const auto a = make_instance<Exec>("a");
  many_instances<Exec>(3);
  fence();
  expect_independent_of(a, [&] {
    make_instance<Exec>("waits", {.threads = 1}).wait(a.record());
    const std::vector fresh{make_instance<Exec>("b", {.threads = 1}),
                            make_instance<Exec>("c", {.threads = 1})};
    for (const auto& each : fresh) each.fence();
  });
}

/// Its destructor fences, as that of a GPU's elements does.
struct FencesAtItsEnd {
  static inline std::optional<Instance<Host>> instance;
  static inline int depth = 0;
  static inline int deepest = 0;

  FencesAtItsEnd() = default;
  FencesAtItsEnd(const FencesAtItsEnd&) = delete;
  FencesAtItsEnd& operator=(const FencesAtItsEnd&) = delete;
  ~FencesAtItsEnd() {
    deepest = std::max(deepest, ++depth);
    if (instance) instance->fence();
    --depth;
  }
};

TEST(HostLifetimes, ElementDestructorsThatFenceDoNotNest) {
  const auto a = FencesAtItsEnd::instance.emplace(make_instance<Host>("a"));
  std::vector<Vector<Host, FencesAtItsEnd>> views(10);
  for (auto& view : views)
    view = make_view<FencesAtItsEnd*>(a, Kokkos::view_alloc(Kokkos::SequentialHostInit, "v"), 1);
  views.clear();
  a.fence();
  EXPECT_EQ(FencesAtItsEnd::deepest, 1);
  FencesAtItsEnd::instance.reset();
}

SEIRA_TEST(Lifetimes, AFinalizeHookFromBeforeSeirasFirstCallCanUseIt) {
  const auto finalize = [] {
    static int seen = 0;
    static std::optional<Instance<Exec>> kept;
    Kokkos::push_finalize_hook([] {
      const auto v = make_view<int*>(*kept, "late", 1);
      slow_add(*kept, v, v, 5, 0);
      seen = read(*kept, v).front();
      fence();
    });
    kept = make_instance<Exec>("kept");
    Kokkos::finalize();
    const PoolStats stats = pool_stats<typename Exec::memory_space>();
    std::_Exit(seen == 5 && stats.reserved_bytes == 0 ? 0 : 1);
  };
  EXPECT_EXIT(finalize(), testing::ExitedWithCode(0), "");
}

TEST(HostLifetimes, BeginCaptureCanBeSeirasFirstCall) {
  EXPECT_EQ(begin_capture([] { return 7; }), 7);
}

/// The map stands for Kokkos's table of one kernel. Launches of different types fill it, for
/// different devices, while others read it.
TEST(FirstLaunches, ShareOneLockForEachFunctor) {
  struct Functor {};
  std::map<int, int> table;
  std::atomic<int> filling = 0;
  std::atomic<int> overlaps = 0;
  const auto use_table = [&](int device) {
    overlaps += filling;
    if (table.contains(device)) return;
    ++filling;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    table[device] = 1;
    --filling;
  };
  using Guard = Impl::LaunchGuard<Functor>;
  std::atomic<int> finished = 0;
  on_threads(3, [&](int thread) {
    for (int device = 0; device < 16 && thread > 0; ++device) {
      if (thread == 1) Guard::run(device, [&] { use_table(device); });
      if (thread == 2) Guard::run(device, [&] { use_table(device); });
    }
    ++finished;
    while (thread == 0 && finished < 3) {
      Guard::run(0, [&] { use_table(0); });
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  EXPECT_EQ(overlaps, 0);
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(CudaLifetimes, ThePoolDisturbsNoOpenCaptureOfAnotherThread) {
  using Exec = Kokkos::Cuda;
  const TestPool<Exec> pool;
  const auto a = make_instance<Exec>("a");
  const Instance<Exec> null_stream{Exec(cudaStream_t{})};
  const Exec never_wrapped = Impl::Backend<Exec>::create({}, {"test", ""});
  for (const Exec& exec : {Exec(), make_instance<Exec>("captured").exec(), never_wrapped}) {
    const cudaStream_t stream = exec.cuda_stream();
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    on_threads(1, [&](int) {
      for (std::size_t i = 0; i < 6; ++i) bytes(a, (2 + i % 2) * mebibyte);
    });
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
    pool.trim();
  }
}

TEST(CudaLifetimes, CapturesBeginWhileAnotherThreadPollsTheirStream) {
  using Exec = Kokkos::Cuda;
  const TestPool<Exec> pool;
  const auto a = make_instance<Exec>("a");
  const Exec captured = make_instance<Exec>("captured").exec();
  const cudaStream_t stream = captured.cuda_stream();
  std::atomic<int> allocations = 0;
  const std::jthread poller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++allocations) bytes(a, 2 * mebibyte);
  });
  for (int round = 0; round < 2000 || allocations < 2000; ++round) {
    const auto begin = [&] { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); };
    ASSERT_EQ(begin_capture(begin), cudaSuccess);
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  }
}
#endif

}  // namespace Seira::Test
