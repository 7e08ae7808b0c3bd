// SPDX-License-Identifier: Apache-2.0
#include <future>
#include <random>

#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Exchanges);

inline std::vector<CommunicatorOptions> all_ways() {
  std::vector<CommunicatorOptions> ways = both_transports;
  ways.push_back({.device_wait = true, .self_by_transport = true});
  return ways;
}

/// Every rank draws the same messages between all ranks, and so can work out what it must receive.
SEIRA_TEST(Exchanges, RandomMessagesOfAllShapesArriveAsOnTheHost) {
  constexpr int rows = 700;
  constexpr int columns = 12;
  using Left = Kokkos::View<int**, Kokkos::LayoutLeft, typename Exec::memory_space>;
  using Right = Kokkos::View<int**, Kokkos::LayoutRight, typename Exec::memory_space>;
  std::mt19937 random(23);
  for (const CommunicatorOptions& options : all_ways()) {
    const Ring<Exec> ring(options);
    const auto out = ring.late(rows * columns, 100'000 * ring.rank);
    const auto in = ring.zeros(40 * rows * columns);
    std::vector<int> expected(in.size());
    const Exchange halo(ring.comm);
    for (int message = 0; message < 40; ++message) {
      const auto draw = [&](int below) { return static_cast<int>(random() % below); };
      const int from = draw(ring.size);
      const int to = draw(ring.size);
      const int tag = draw(2);
      const int count = draw(3) == 0 ? draw(3) : draw(rows);
      const std::pair range(draw(3), 3 + draw(columns - 2) * draw(2));
      std::vector<int> sent = counting(count, 0);
      std::vector<int> received = counting(rows, 0);
      const bool listed_send = draw(2) == 0;
      const bool listed_receive = draw(2) == 0;
      if (listed_send) std::ranges::generate(sent, [&] { return draw(rows); });
      if (listed_receive) std::ranges::shuffle(received, random);
      received.resize(count);

      const int base = message * rows * columns;
      const auto source = Kokkos::subview(Right(out.data(), rows, columns),
                                          std::pair(0, listed_send ? rows : count), range);
      const auto target = Kokkos::subview(Left(in.data() + base, rows, columns),
                                          std::pair(0, listed_receive ? rows : count), range);
      if (ring.rank == from)
        listed_send ? halo.add_send(source, to_view<Exec, int>("sent", sent), to, tag)
                    : halo.add_send(source, to, tag);
      if (ring.rank != to) continue;
      listed_receive ? halo.add_receive(target, to_view<Exec, int>("received", received), from, tag)
                     : halo.add_receive(target, from, tag);
      for (int k = 0; k < count; ++k) {
        for (int j = range.first; j < range.second; ++j)
          expected[base + received[k] + j * rows] = 100'000 * from + sent[k] * columns + j;
      }
    }
    halo.add_send(out, MPI_PROC_NULL);
    halo.add_receive(out, MPI_PROC_NULL);
    EXPECT_TRUE(same(ring.after(halo.start(ring.instance), in), expected));
  }
}

SEIRA_TEST(Exchanges, ARankMayHaveOnlyEmptyMessages) {
  for (CommunicatorOptions options : both_transports) {
    options.timeout = std::chrono::seconds(10);
    const Ring<Exec> ring(options);
    const int count = ring.rank == 0 ? 3 : 0;
    const auto in = ring.zeros(count);
    const Exchange halo(ring.comm);
    halo.add_send(ring.late(count, 1), ring.rank);
    halo.add_receive(in, ring.rank);
    halo.add_send(ring.zeros(0), ring.next, 1);
    halo.add_receive(ring.zeros(0), ring.previous, 1);
    EXPECT_TRUE(same(ring.after(halo.start(ring.instance), in), counting(count, 1)));
  }
}

struct Three {
  char of[3];
};

SEIRA_TEST(Exchanges, ElementsOfAnySizeAndOneViewBothWays) {
  const Ring<Exec> ring;
  const auto own = static_cast<char>(ring.rank);
  const auto odd = to_view<Exec, Three>("odd", std::vector<Three>{{1, 2, own}, {4, 5, 6}});
  const auto wide = to_view<Exec, Kokkos::complex<double>>(
      "wide", std::vector<Kokkos::complex<double>>{{1.0, 1.0 * own}});
  const auto shorts = to_view<Exec, short>("shorts", std::vector<short>{7, own, 9});
  const Exchange halo(ring.comm);
  halo.add_send(Kokkos::subview(odd, 0), ring.next);
  halo.add_send(wide, ring.next);
  halo.add_send(shorts, ring.next);
  halo.add_receive(Kokkos::subview(odd, 1), ring.previous);
  halo.add_receive(wide, ring.previous);
  halo.add_receive(shorts, ring.previous);
  halo.start(ring.instance).wait();
  EXPECT_THAT(to_vector(odd)[1].of, ElementsAre(1, 2, ring.previous));
  EXPECT_EQ(to_vector(wide)[0].imag(), ring.previous);
  EXPECT_THAT(to_vector(shorts), ElementsAre(7, ring.previous, 9));
}

SEIRA_TEST(Exchanges, AStartOnAnyInstanceAllocatesNothingAndTakesTheSendsAsTheyAre) {
  for (const CommunicatorOptions& options : all_ways()) {
    const Ring<Exec> ring(options);
    const Ring<Exec> other;
    const Relay relay(ring, 50'000);
    const auto allocations = [&] {
      Impl::Stream& stream = Impl::queue_of(ring.instance).stream();
      return Impl::pool_counts(Impl::working_place(stream)).allocations +
             Impl::pool_counts(Impl::shared_place(stream)).allocations;
    };
    relay.halo.plan();
    ring.instance.fence();
    for (int round = 0; round < 8; ++round) {
      const Instance<Exec>& starter = (round % 2 == 0 ? ring : other).instance;
      Seira::deep_copy(starter, relay.out, 10 * round + ring.rank);
      const auto before = allocations();
      const Request request = relay.halo.start(starter);
      Seira::deep_copy(starter, relay.out, -1);
      if (round % 4 == 0) ring.instance.wait(request);
      if (round % 4 == 1) request.wait();
      while (round % 4 == 2 && !request.test()) std::this_thread::yield();
      other.instance.wait(request);
      EXPECT_EQ(allocations(), before);
      EXPECT_THAT(other.after({}, relay.in), Each(10 * round + ring.previous));
      starter.fence();
    }
  }
}

SEIRA_TEST(Exchanges, AStartFollowsTheLastAndOutlivesItsExchange) {
  for (const CommunicatorOptions& options : all_ways()) {
    const Ring<Exec> ring(options);
    const auto both = ring.late(1000, ring.rank);
    std::vector<Request> requests;
    {
      const Exchange halo(ring.comm);
      halo.add_send(both, ring.next);
      halo.add_receive(both, ring.previous);
      for (int round = 0; round < 3; ++round) requests.push_back(halo.start(ring.instance));
    }
    requests.front().wait();
    EXPECT_TRUE(same(ring.after(requests.back(), both),
                     counting(1000, (ring.rank + 3 * ring.size - 3) % ring.size)));
  }
}

SEIRA_TEST(Exchanges, RanksMayStartThemInDifferentOrdersAndDropThemAtDifferentTimes) {
  const Ring<Exec> ring;
  std::optional<Relay<Exec>> early(std::in_place, ring, 1);
  early->halo.plan();
  if (ring.rank == 0) early.reset();
  const Relay first(ring, 3);
  const Relay second(ring, 3);
  first.halo.plan();
  second.halo.plan();
  Seira::deep_copy(ring.instance, second.out, -5);
  std::vector<Request> requests{(ring.rank % 2 == 0 ? first : second).halo.start(ring.instance),
                                (ring.rank % 2 == 0 ? second : first).halo.start(ring.instance)};
  while (wait_any(requests)) continue;
  EXPECT_TRUE(same(to_vector(first.in), counting(3, ring.previous)));
  EXPECT_THAT(to_vector(second.in), Each(-5));

  if (ring.comm.blocking()) return;
  std::promise<int> seen;
  first.halo.start(ring.instance).on_completion([&](const std::exception_ptr& failure) {
    seen.set_value(failure ? 1 : 0);
  });
  EXPECT_EQ(seen.get_future().get(), 0);
}

SEIRA_TEST(Exchanges, NcclNoticesRanksThatStartThemInDifferentOrders) {
  const Ring<Exec> ring({.transport = Transport::Nccl});
  if (ring.comm.transport() != Transport::Nccl || ring.size != 2)
    GTEST_SKIP() << "needs NCCL and two ranks";
  const Relay<Exec> relays[] = {{ring, 3}, {ring, 3}};
  for (const auto& relay : relays) relay.halo.plan();
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_THAT(error_of([&] { relays[turn ^ ring.rank].halo.start(ring.instance).wait(); }),
                HasSubstr("out of step"));
}

SEIRA_TEST(Exchanges, AMessageThatWasNeverReceivedDoesNotReachALaterExchange) {
  for (const int communicator : {10, 20}) {
    const Ring<Exec> ring;
    if (ring.size == 1) GTEST_SKIP() << "needs two ranks";
    for (const int round : {0, 1, 2}) {
      const auto view = ring.late(1, ring.rank == 0 ? communicator + round : 0);
      const Exchange halo(ring.comm);
      if (ring.rank == 0) halo.add_send(view, 1);
      if (ring.rank == 1) halo.add_receive(view, 0);
      halo.plan();
      // Rank 1 leaves out the second round on the first communicator, and no other.
      if (ring.rank > 1 || (ring.rank == 1 && communicator + round == 11)) continue;
      EXPECT_THAT(ring.after(halo.start(ring.instance), view), ElementsAre(communicator + round));
    }
    ring.instance.fence();
  }
}

SEIRA_TEST(Exchanges, AWaitOnAnotherInstanceCarriesAnEarlierFailure) {
  if (!on_gpu<Exec>) GTEST_SKIP() << "a host throws from the launch";
  const Ring<Exec> ring;
  if (ring.comm.blocking()) GTEST_SKIP() << "needs MPI_THREAD_MULTIPLE";
  const Relay relay(ring, 3);
  relay.halo.plan();
  parallel_for(
      ring.instance, "failing", OrderedPolicy<Exec>(1),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) { block.abort(7); });
  const Request request = relay.halo.start(ring.instance);
  const auto other = make_instance<Exec>("other");
  EXPECT_THAT(error_of([&] {
                other.wait(request);
                other.fence();
              }),
              HasSubstr("failing"));
  EXPECT_THAT(error_of([&] { request.wait(); }), HasSubstr("failing"));
}

SEIRA_TEST(Exchanges, EveryRankLearnsWhichMessageDoesNotMatch) {
  const Ring<Exec> ring;
  const int last = ring.size - 1;
  const std::string route = "from rank 0 to rank " + std::to_string(last) + " with tag ";
  const Exchange halo(ring.comm);
  const auto planning = [&] { return error_of([&] { halo.plan(); }); };
  if (ring.rank == 0) halo.add_send(ring.zeros(3), last, 7);
  EXPECT_THAT(planning(), HasSubstr("a send " + route + "7 has no receive"));
  if (ring.rank == last) halo.add_receive(ring.zeros(3), 0, 7);
  if (ring.rank == last) halo.add_receive(ring.zeros(2), 0, 5);
  EXPECT_THAT(planning(), HasSubstr(route + "5 has no send"));
  if (ring.rank == 0) halo.add_send(ring.zeros(3), last, 5);
  EXPECT_THAT(planning(),
              HasSubstr("5 has 12 bytes, but its receive into the View \"zeros\" has 8"));
}

SEIRA_TEST(Exchanges, RanksThatPlanThemInDifferentOrdersAreTold) {
  const Ring<Exec> ring;
  if (ring.size == 1) GTEST_SKIP() << "needs two ranks";
  EXPECT_THAT(error_of([&] { Exchange(ring.comm, ring.rank == 0 ? "energy" : "density").plan(); }),
              HasSubstr("all in one order"));
}

SEIRA_TEST(Exchanges, BadPiecesAreRefusedAndLeaveTheRest) {
  const Ring<Exec> ring;
  const Relay relay(ring, 6);
  const auto view = ring.zeros(6);
  const auto receiving = [&](const std::vector<int>& indices) {
    return error_of([&] {
      relay.halo.add_receive(view, to_view<Exec, int>("indices", indices), ring.rank, 1);
    });
  };
  EXPECT_THAT(receiving({0, 6}), HasSubstr("the index 6 is outside"));
  EXPECT_THAT(receiving({-1}), HasSubstr("the index -1 is outside"));
  EXPECT_THAT(receiving({2, 4, 2}), HasSubstr("received twice"));
  EXPECT_EQ(receiving({5, 1}), "nothing was thrown");
  EXPECT_THAT(receiving({0, 5}), HasSubstr("received twice"));
  EXPECT_THAT(error_of([&] { relay.halo.add_receive(Kokkos::subview(view, std::pair(0, 2)), 0); }),
              HasSubstr("received twice"));
  EXPECT_THAT(error_of([&] { relay.halo.add_receive(Kokkos::subview(relay.in, 3), 0); }),
              HasSubstr("received twice"));
  EXPECT_THAT(error_of([&] { relay.halo.add_send(view, ring.size); }),
              HasSubstr("there is no rank"));
  EXPECT_THAT(error_of([&] { relay.halo.add_receive(view, any_source); }),
              HasSubstr("not any_source"));
  EXPECT_THAT(error_of([&] { relay.halo.add_send(view, 0, -1); }), HasSubstr("the tag is -1"));
  relay.halo.add_send(ring.late(2, 8), ring.rank, 1);
  EXPECT_THAT(ring.after(relay.halo.start(ring.instance), view), ElementsAre(0, 9, 0, 0, 0, 8));
  EXPECT_THAT(error_of([&] { relay.halo.add_send(view, 0); }), HasSubstr("planned already"));
}

SEIRA_TEST(Exchanges, AWaitForALostRankTimesOut) {
  for (const bool device_wait : {false, true}) {
    const Ring<Exec> ring({.device_wait = device_wait,
                           .timeout = std::chrono::milliseconds(300),
                           .timeout_on_host = true});
    if (ring.size != 2) GTEST_SKIP() << "needs two ranks";
    const Relay relay(ring, 5);
    ring.instance.fence();
    MPI_Barrier(MPI_COMM_WORLD);
    relay.halo.plan();
    if (ring.rank == 0) {
      const Request request = relay.halo.start(ring.instance);
      EXPECT_THAT(error_of([&] { (void)ring.after(request, relay.in); }),
                  AllOf(HasSubstr("timed out"), HasSubstr("rank 1")));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (ring.rank == 1) relay.halo.start(ring.instance).wait();
  }
}

}  // namespace Seira::Test
