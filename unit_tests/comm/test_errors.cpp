// SPDX-License-Identifier: Apache-2.0
#include <future>

#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(CommErrors);

SEIRA_TEST(CommErrors, BadArguments) {
  const Ring<Exec> ring;
  const auto view = ring.zeros(5);
  EXPECT_THAT(error_of([&] { (void)ring.comm.isend(view, ring.size); }),
              AllOf(HasSubstr("there is no rank"), HasSubstr("zeros")));
  EXPECT_THAT(error_of([&] { (void)ring.comm.irecv(view, MPI_ANY_SOURCE); }),
              HasSubstr("no wildcards"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.broadcast(view, MPI_PROC_NULL); }),
              HasSubstr("there is no rank"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.isend(view, 0, -1); }), HasSubstr("the tag is -1"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.allgather(view, ring.zeros(4)); }),
              HasSubstr("the output has 4 elements"));
  EXPECT_THAT(error_of([&] { Communicator(ring.instance, MPI_COMM_NULL); }),
              HasSubstr("MPI_COMM_NULL"));
  const auto gathering = [&](const std::vector<std::int64_t>& counts) {
    return error_of([&] { (void)ring.comm.allgatherv(view, view, counts); });
  };
  EXPECT_THAT(gathering({}), HasSubstr("has 0 counts"));
  EXPECT_THAT(gathering(std::vector<std::int64_t>(ring.size, -1)), HasSubstr("the count -1"));
  EXPECT_THAT(gathering(std::vector<std::int64_t>(ring.size, 6)),
              HasSubstr("5 elements, but its counts add up to"));
  EXPECT_THAT(gathering(std::vector(ring.size, std::int64_t{1} << 31)),
              HasSubstr("more than 2^31 - 1"));
  if (ring.size == 2) {
    EXPECT_THAT(error_of([&] { (void)ring.comm.alltoall(view, view); }),
                HasSubstr("do not divide"));
  }
}

SEIRA_TEST(CommErrors, ACallInsideAKernel) {
  const Ring<Exec> ring;
  struct Post {
    const Communicator<Exec>* comm;
    void operator()(int /*index*/) const { (void)comm->barrier(); }
  };
  EXPECT_THAT(error_of([&] {
                parallel_for(Instance<Kokkos::DefaultHostExecutionSpace>(), "post", 1,
                             Post{&ring.comm});
              }),
              HasSubstr("inside a kernel"));
}

SEIRA_TEST(CommErrors, AMessageOfTheWrongSizeReleasesTheStream) {
  for (const CommunicatorOptions& options : both_waits) {
    const Ring<Exec> ring(options);
    for (const int sent : {3, 5, 1 << 18}) {
      const auto in = ring.zeros(8);
      const Request request = ring.comm.sendrecv(
          ring.late(sent, 1), ring.next, Kokkos::subview(in, std::pair(0, 4)), ring.previous);
      const auto message =
          HasSubstr("has " + std::to_string(4 * sent) + " bytes, but the View has 16");
      EXPECT_THAT(error_of([&] { (void)ring.after(request, in); }), message);
      EXPECT_THAT(error_of([&] { request.wait(); }), message);
      const std::vector<int> left = ring.after({}, in);
      EXPECT_THAT(std::vector(left.begin() + (options.device_wait ? 4 : 0), left.end()), Each(0));
    }
    ring.comm.barrier().wait();
  }
}

SEIRA_TEST(CommErrors, RanksThatDisagreeOnACollective) {
  const Ring<Exec> ring;
  if (ring.size == 1) GTEST_SKIP() << "needs two ranks";
  const auto view = ring.zeros(ring.rank == 0 ? 2 : 3);
  const auto one = ring.zeros(1);
  EXPECT_THAT(error_of([&] { ring.comm.allreduce(view, view).wait(); }),
              HasSubstr("from 8 to 12 bytes"));
  EXPECT_THAT(error_of([&] { ring.comm.broadcast(one, ring.rank).wait(); }),
              HasSubstr("ranks differ"));
  EXPECT_THAT(error_of([&] {
                (ring.rank == 0 ? ring.comm.barrier() : ring.comm.allreduce(one, one)).wait();
              }),
              HasSubstr("ranks differ"));

  std::vector counts(ring.size, 1);
  const auto all = ring.zeros(ring.size);
  std::vector shifted = counts;
  if (ring.rank == 0) shifted.back() = 2;
  const auto longer = ring.zeros(ring.size + shifted.back() - 1);
  EXPECT_THAT(error_of([&] { ring.comm.allgatherv(one, longer, shifted).wait(); }),
              HasSubstr("differ in the counts"));
  EXPECT_THAT(error_of([&] { ring.comm.alltoallv(longer, shifted, all, counts).wait(); }),
              HasSubstr("not the count that its receiver expects"));
  // One rank that asks for the check is enough.
  const Ring<Exec> mixed({.check_collectives = ring.rank == 1});
  EXPECT_THAT(error_of([&] { mixed.comm.allreduce(view, view).wait(); }),
              HasSubstr("from 8 to 12 bytes"));
  EXPECT_THAT(error_of([&] { (void)ring.comm.allreduce_stage(view, view); }),
              HasSubstr("from 8 to 12 bytes"));
  ring.comm.barrier().wait();
}

SEIRA_TEST(CommErrors, AHeldStreamTimesOut) {
  const Ring<Exec> ring({.device_wait = true, .timeout = std::chrono::milliseconds(50)});
  if (!on_gpu<Exec> || ring.comm.blocking()) GTEST_SKIP() << "needs a GPU and MPI_THREAD_MULTIPLE";
  const auto expect_timeout_from = [&](const std::function<void()>& wait) {
    const Request request = ring.comm.irecv(ring.zeros(1), ring.rank);
    for (int twice = 0; twice < 2; ++twice) ring.instance.wait(request);
    EXPECT_THAT(error_of(wait), HasSubstr("timed out"));
    ring.comm.isend(ring.zeros(1), ring.rank).wait();
    EXPECT_THAT(error_of([&] { request.wait(); }), HasSubstr("timed out"));
  };
  expect_timeout_from([&] { ring.instance.fence(); });
  expect_timeout_from([] { fence(); });
}

SEIRA_TEST(CommErrors, ACallbackGetsTheMessageOrTheFailure) {
  const Ring<Exec> ring;
  const auto outcome_for = [&](int size) {
    const auto got = ring.zeros(size);
    std::promise<std::string> outcome;
    const Request receive = ring.comm.irecv(got, ring.comm.rank(), 5);
    receive.on_completion([&](const std::exception_ptr& failure) {
      outcome.set_value(failure ? error_of([&] { std::rethrow_exception(failure); })
                                : testing::PrintToString(to_vector(got)));
    });
    const Request send = ring.comm.isend(ring.late(2, 7), ring.comm.rank(), 5);
    return outcome.get_future().get();
  };
  if (ring.comm.blocking()) {
    const Request send = ring.comm.isend(ring.zeros(1), MPI_PROC_NULL, 5);
    EXPECT_THAT(error_of([&] { send.on_completion([](const std::exception_ptr&) {}); }),
                HasSubstr("needs MPI_THREAD_MULTIPLE"));
    return;
  }
  EXPECT_EQ(outcome_for(2), "{ 7, 8 }");
  EXPECT_THAT(outcome_for(3), HasSubstr("bytes"));
}

}  // namespace Seira::Test
