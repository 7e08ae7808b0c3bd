// SPDX-License-Identifier: Apache-2.0
#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(CommPrograms);

/// In each trip every rank takes its neighbour's values and adds one. The loop ends once the sum of
/// all ranks' first values reaches a limit, so a stale value anywhere changes the result.
template <class Exec>
struct Carousel {
  using Scalar = Kokkos::View<int, typename Exec::memory_space>;
  struct Step {
    Vector<Exec, int> from, to;
    KOKKOS_FUNCTION void operator()(int i) const { to(i) = from(i) + 1; }
  };
  struct Below {
    Scalar sum;
    int limit;
    KOKKOS_FUNCTION bool operator()() const { return sum() < limit; }
  };

  Carousel(const Ring<Exec>& its_ring, int count)
      : ring(its_ring), relay(ring, count), sum(make_view<int>(ring.instance, "sum")) {}

  [[nodiscard]] auto until(int trips) const {
    const auto start = relay.halo.start_stage();
    const auto total = ring.comm.allreduce_stage(Kokkos::subview(relay.out, 0), sum);
    return while_(Below{sum, ring.size * (ring.size - 1) / 2 + trips * ring.size},
                  sequence(start, relay.halo.wait_stage(),
                           stage("step", relay.in.size(), Step{relay.in, relay.out}), total));
  }

  void expect_trips(int trips) const {
    const int origin = (ring.rank + trips * (ring.size - 1)) % ring.size;
    EXPECT_TRUE(same(ring.after({}, relay.out), counting(relay.out.size(), origin + trips)));
  }

  const Ring<Exec>& ring;
  Relay<Exec> relay;
  Scalar sum;
};

SEIRA_TEST(CommPrograms, ALoopExchangesAndReducesInEveryMode) {
  for (const CommunicatorOptions& options : both_transports) {
    const Ring<Exec> ring(options);
    const bool by_nccl = ring.comm.transport() == Transport::Nccl;
    for (const int count : {1, 70'000}) {
      const Carousel<Exec> carousel(ring, count);
      int trips = 0;
      for (const RunMode mode :
           {RunMode::Automatic, RunMode::Fused, RunMode::Separate, RunMode::HostDriven}) {
        const auto program = carousel.until(trips + 5);
        if (mode == RunMode::Fused && (by_nccl || ring.comm.blocking()) &&
            run_mode(ring.instance, program) == RunMode::HostDriven) {
          EXPECT_THAT(error_of([&] { run(ring.instance, "loop", program, {.mode = mode}); }),
                      HasSubstr(by_nccl ? "goes through NCCL" : "lacks MPI_THREAD"));
          continue;
        }
        run(ring.instance, "loop", program, {.mode = mode});
        carousel.expect_trips(trips += 5);
      }
    }
  }
}

SEIRA_TEST(CommPrograms, PreparedRunsAndTheHostsStartsTakeTurns) {
  for (const RunMode mode : {RunMode::Automatic, RunMode::Separate}) {
    const Ring<Exec> ring({.self_by_transport = true});
    const Carousel<Exec> carousel(ring, 3000);
    const Relay<Exec>& relay = carousel.relay;
    const int trips = ring.size == 1 ? 2000 : 7;
    const Prepared loop = prepare(ring.instance, "loop", carousel.until(trips), {.mode = mode});
    for (int round = 1; round <= 2; ++round) {
      Seira::deep_copy(ring.instance, carousel.sum, 0);
      Seira::deep_copy(ring.instance, relay.out, ring.late(3000, ring.rank));
      EXPECT_TRUE(same(ring.after(relay.halo.start(ring.instance), relay.in),
                       counting(3000, ring.previous)));
      loop.run();
      carousel.expect_trips(trips);
    }
  }
}

SEIRA_TEST(CommPrograms, ARunOutlivesItsExchangeAndCommunicator) {
  const auto a = make_instance<Exec>("a");
  Vector<Exec, int> values;
  int origin = 0;
  {
    const Ring<Exec> ring({.self_by_transport = true});
    const Carousel<Exec> carousel(ring, 10);
    values = carousel.relay.out;
    origin = ring.rank;
    const auto program = carousel.until(4 * ring.size);
    (void)ring.late(1, 0);
    a.wait(ring.instance.record());
    run(a, "loop", program);
    origin += 4 * ring.size;
  }
  a.fence();
  EXPECT_TRUE(same(to_vector(values), counting(10, origin)));
}

/// If a waiting program could fill the GPU, each rank's first would keep its second from starting.
SEIRA_TEST(CommPrograms, TwoThatRanksStartInOppositeOrdersBothEnd) {
  const CommunicatorOptions options{.timeout = std::chrono::seconds(20)};
  const Ring<Exec> rings[] = {Ring<Exec>(options), Ring<Exec>(options)};
  if (rings[0].comm.blocking()) GTEST_SKIP() << "needs MPI_THREAD_MULTIPLE";
  constexpr int count = on_gpu<Exec> ? 1 << 20 : 100;
  const Carousel<Exec> carousels[] = {{rings[0], count}, {rings[1], count}};
  std::vector<Prepared> loops;
  for (const Carousel<Exec>& each : carousels)
    loops.push_back(prepare(each.ring.instance, "loop", each.until(3), {.mode = RunMode::Fused}));
  fence();
  on_threads(2, [&](int which) {
    if (which != rings[0].rank % 2) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    loops[which].run();
  });
  for (const Carousel<Exec>& each : carousels) each.expect_trips(3);
}

SEIRA_TEST(CommPrograms, ALostRankEndsTheRunWithAnError) {
  for (CommunicatorOptions options : both_transports) {
    for (const RunMode mode : {RunMode::Automatic, RunMode::Separate}) {
      options.timeout = std::chrono::milliseconds(
          options.transport == Transport::Nccl && on_gpu<Exec> ? 3000 : 100);
      options.timeout_on_host = false;
      const Ring<Exec> ring(options);
      if (ring.size != 2) GTEST_SKIP() << "needs two ranks";
      const Carousel<Exec> carousel(ring, 5000);
      const auto program = carousel.until(1000);
      const auto running = [&] {
        return error_of([&] {
          run(ring.instance, "loop", program, {.mode = mode});
          ring.instance.fence();
        });
      };
      if (ring.rank == 0) {
        EXPECT_THAT(running(),
                    AllOf(HasSubstr("relay"), HasSubstr(ring.comm.transport() == Transport::Nccl
                                                            ? "NCCL timed out"
                                                            : "the wait for rank 1 timed out")));
        EXPECT_THAT(running(), HasSubstr("has failed before"));
      }
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
}

SEIRA_TEST(CommPrograms, WithNcclARankWhoseRunFailsDoesNotPassOnOldValues) {
  const Ring<Exec> ring({.transport = Transport::Nccl});
  if (ring.comm.transport() != Transport::Nccl || ring.size == 1)
    GTEST_SKIP() << "needs NCCL and two ranks";
  const auto trips = make_view<int>(ring.instance, "trips");
  Seira::deep_copy(ring.instance, trips, ring.rank == 0 ? -1 : 0);
  const auto view = ring.zeros(1);
  EXPECT_THAT(error_of([&] {
                run(ring.instance, "sum",
                    sequence(stage("counted", trips, typename Carousel<Exec>::Step{view, view}),
                             ring.comm.allreduce_stage(view, view)));
                ring.instance.fence();
              }),
              HasSubstr(ring.rank == 0 ? "is -1" : "out of step"));
}

SEIRA_TEST(CommPrograms, StartsAndWaitsMustTakeTurns) {
  const Ring<Exec> ring;
  const auto running = [&](const auto& part) {
    return error_of([&] {
      run(ring.instance, "half", part);
      ring.instance.fence();
    });
  };
  // A run may leave the wait to a later one.
  const Relay relay(ring, 4);
  EXPECT_EQ(running(relay.halo.start_stage()), "nothing was thrown");
  EXPECT_EQ(running(relay.halo.wait_stage()), "nothing was thrown");
  EXPECT_TRUE(same(to_vector(relay.in), counting(4, ring.previous)));
  EXPECT_THAT(running(relay.halo.wait_stage()), HasSubstr("has no start_stage"));

  const Relay twice(ring, 4);
  EXPECT_EQ(running(twice.halo.start_stage()), "nothing was thrown");
  EXPECT_THAT(running(twice.halo.start_stage()), HasSubstr("started again"));
  const Relay mixed(ring, 4);
  EXPECT_EQ(running(mixed.halo.start_stage()), "nothing was thrown");
  EXPECT_THAT(error_of([&] { mixed.halo.start(ring.instance).wait(); }),
              HasSubstr("started again"));
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace Seira::Test
