// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Receives);

SEIRA_TEST(Receives, OfAtMostAViewTellTheCountAndLeaveTheRest) {
  using Strided = Kokkos::View<int*, Kokkos::LayoutStride, typename Exec::memory_space>;
  for (const CommunicatorOptions& options : both_waits) {
    const Ring<Exec> ring(options);
    for (const int stride : {1, 2}) {
      for (const int count : {0, 2, 4}) {
        const auto in = ring.late(8, -8);
        const Request request = ring.comm.sendrecv(
            ring.late(count, 1), ring.next, Strided(in.data(), Kokkos::LayoutStride(4, stride)),
            ring.previous, 0, {.at_most = true});
        std::vector<int> expected = counting(8, -8);
        for (int i = 0; i < count; ++i) expected[i * stride] = i + 1;
        EXPECT_TRUE(same(ring.after(request, in), expected));
        EXPECT_EQ(request.received().count, count);
        EXPECT_EQ(request.received().source, ring.previous);
      }
    }
  }
}

SEIRA_TEST(Receives, OfAtMostAViewRefuseALongerOrRaggedMessage) {
  const Ring<Exec> ring;
  const auto error_for = [&](const auto& sent) {
    return error_of([&] {
      ring.comm.sendrecv(sent, ring.next, ring.zeros(4), ring.previous, 0, {.at_most = true})
          .wait();
    });
  };
  EXPECT_THAT(error_for(ring.zeros(5)), HasSubstr("has 20 bytes, but the View has 16"));
  EXPECT_THAT(error_for(make_view<char*>(ring.instance, "chars", 6)),
              HasSubstr("has 6 bytes, but the View has elements of 4"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.isend(ring.zeros(1), 0, 0, {.at_most = true}); }),
              HasSubstr("an option of irecv"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.isend(ring.zeros(1), any_source); }),
              HasSubstr("not any_source"));
}

SEIRA_TEST(Receives, FromAnySourceAreEachFoundOnceByWaitAny) {
  const Ring<Exec> ring;
  std::vector<Vector<Exec, int>> in;
  std::vector<Request> receives{Request()};
  std::vector<Request> sends;
  for (int rank = 0; rank < ring.size; ++rank) {
    receives.push_back(
        ring.comm.irecv(in.emplace_back(ring.zeros(ring.size)), any_source, 1, {.at_most = true}));
    sends.push_back(ring.comm.isend(ring.late(ring.rank + 1, 10 * ring.rank), rank, 1));
  }
  std::multiset<int> sources;
  while (const auto finished = wait_any(receives)) {
    const auto [source, count] = finished->received;
    sources.insert(source);
    EXPECT_EQ(count, source + 1);
    EXPECT_EQ(to_vector(in.at(finished->index - 1))[source], 11 * source);
  }
  EXPECT_THAT(sources, testing::ElementsAreArray(counting(ring.size, 0)));
  wait_all(sends);
  EXPECT_EQ(sends.front().received().source, MPI_PROC_NULL);
}

SEIRA_TEST(Receives, WaitAnyPassesAPendingOneAndWaitAllPassesAFailure) {
  const Ring<Exec> ring;
  const auto in = ring.zeros(1);
  std::vector requests{ring.comm.irecv(ring.zeros(2), ring.rank, 1),
                       ring.comm.irecv(in, ring.rank, 2),
                       ring.comm.irecv(ring.zeros(1), ring.rank, 3)};
  (void)ring.comm.isend(ring.zeros(1), ring.rank, 3);
  EXPECT_EQ(wait_any(requests).value_or(Finished()).index, 2U);
  (void)ring.comm.isend(ring.zeros(1), ring.rank, 1);
  (void)ring.comm.isend(ring.late(1, 9), ring.rank, 2);
  EXPECT_THAT(error_of([&] { wait_all(requests); }), HasSubstr("but the View has 8"));
  EXPECT_THAT(to_vector(in), ElementsAre(9));
}

SEIRA_TEST(Receives, TheEarliestThatFitsGetsAMessage) {
  const Ring<Exec> ring;
  const auto in = ring.zeros(4);
  std::vector<Request> requests;
  requests.reserve(8);
  for (int i = 0; i < 4; ++i)
    requests.push_back(
        ring.comm.irecv(Kokkos::subview(in, i), i % 3 == 0 ? ring.previous : any_source));
  const auto out = ring.late(4, 1);
  for (int i = 0; i < 4; ++i)
    requests.push_back(ring.comm.isend(Kokkos::subview(out, i), ring.next));
  wait_all(requests);
  EXPECT_THAT(to_vector(in), ElementsAre(1, 2, 3, 4));
}

/// Counts through MPI's profiling interface.
inline std::atomic<std::int64_t> probes{0};
// NOLINTNEXTLINE(readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" int MPI_Improbe(int from, int tag, MPI_Comm comm, int* found, MPI_Message* message,
                           MPI_Status* status) {
  ++probes;
  return PMPI_Improbe(from, tag, comm, found, message, status);
}

TEST(ManyReceives, ShareOneProbeAndAreMatchedInAnyOrder) {
  constexpr int count = 4000;
  const Ring<Kokkos::DefaultHostExecutionSpace> ring;
  const auto in = ring.zeros(count);
  const auto out = ring.late(count, 0);
  std::vector<Request> requests;
  requests.reserve(count);
  for (int tag = 0; tag < count; ++tag)
    requests.push_back(ring.comm.irecv(Kokkos::subview(in, tag), ring.previous, tag));
  const std::int64_t before = probes;
  while (probes - before < 20) EXPECT_FALSE(requests.front().test());
  EXPECT_LT(probes - before, count / 2);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int tag = count; tag-- > 0;)
    requests.push_back(ring.comm.isend(Kokkos::subview(out, tag), ring.next, tag));
  wait_all(requests);
  EXPECT_TRUE(same(to_vector(in), counting(count, 0)));
}

SEIRA_TEST(Receives, TheHostTimesOutOnlyIfThatWasAskedFor) {
  constexpr std::chrono::milliseconds timeout(50);
  const Ring<Exec> ring({.timeout = timeout}, MPI_COMM_SELF);
  const auto in = ring.zeros(1);
  std::vector requests{ring.comm.irecv(in, 0, 4)};
  const auto message =
      AllOf(HasSubstr("timed out after 0.05 s"), HasSubstr("from rank 0, with tag 4"));
  EXPECT_THAT(error_of([&] { ring.instance.wait(requests[0]); }), message);
  EXPECT_THAT(error_of([&] { wait_any(requests); }), message);
  (void)ring.comm.isend(ring.late(1, 6), 0, 4);
  ring.instance.fence();
  EXPECT_THAT(ring.after(requests[0], in), ElementsAre(6));

  const Ring<Exec> patient({.timeout = timeout, .timeout_on_host = false});
  if (patient.rank == 0) std::this_thread::sleep_for(4 * timeout);
  patient.comm.barrier().wait();
}

}  // namespace Seira::Test
