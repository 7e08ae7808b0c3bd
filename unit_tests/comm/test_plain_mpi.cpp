// SPDX-License-Identifier: Apache-2.0

// Seira::mpi_check. These tests run under SEIRA_CHECK=throw, and each rank talks to itself.
#include "check/support.hpp"
#include "comm/support.hpp"

namespace Seira::Test {

class PlainMpi : public testing::Test {
 protected:
  using Host = Kokkos::DefaultHostExecutionSpace;

  void SetUp() override {
    if (!Impl::checking) GTEST_SKIP() << "needs SEIRA_CHECK=throw";
  }

  /// The report on `call` while a fill of `busy` is unfenced.
  template <class View>
  std::string beside(const View& busy, const std::function<void()>& call) {
    Seira::deep_copy(s.a, busy, 1);
    std::string report = error_of(call);
    s.a.fence();
    return report;
  }

  void exchange(const int* from, int* to, int count, MPI_Datatype type = MPI_INT) {
    MPI_Sendrecv(from, count, type, 0, 0, to, count, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }

  Scene<Host> s;
  int* x = s.x.data();
  int* y = s.y.data();
};

TEST_F(PlainMpi, ABufferWithUnfencedWorkIsReported) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int one = 1;
  const int zero = 0;
  const std::vector<std::pair<std::string, std::function<void()>>> calls{
      {"read by MPI_Send ", [&] { MPI_Send(x, 4, MPI_INT, 0, 0, MPI_COMM_SELF); }},
      {"read by MPI_Issend", [&] { MPI_Issend(x, 4, MPI_INT, 0, 0, MPI_COMM_SELF, &request); }},
      {"written by MPI_Recv",
       [&] { MPI_Recv(x, 4, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); }},
      {"written by MPI_Sendrecv", [&] { exchange(y, x, 4); }},
      {"written by MPI_Allreduce",
       [&] { MPI_Allreduce(MPI_IN_PLACE, x, 4, MPI_INT, MPI_SUM, MPI_COMM_SELF); }},
      {"read by MPI_Bcast", [&] { MPI_Bcast(x, 4, MPI_INT, 0, MPI_COMM_SELF); }},
      {"read by MPI_Ialltoall",
       [&] { MPI_Ialltoall(x, 1, MPI_INT, y, 1, MPI_INT, MPI_COMM_SELF, &request); }},
      {"written by MPI_Gatherv",
       [&] { MPI_Gatherv(y, 1, MPI_INT, x, &one, &zero, MPI_INT, 0, MPI_COMM_SELF); }}};
  for (const auto& [text, call] : calls) {
    EXPECT_THAT(beside(s.x, call), AllOf(HasSubstr("Seira: race on View \"x\""),
                                         HasSubstr("then " + text), HasSubstr("a.fence()")));
  }
  EXPECT_EQ(beside(s.part(4, 9), [&] { exchange(x, y, 4); }), no_report);
  EXPECT_EQ(beside(s.x, [&] { MPI_Send(x, 4, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF); }),
            no_report);
}

TEST_F(PlainMpi, ARequestHoldsItsBufferUntilItIsComplete) {
  int index = 0;
  int flag = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Request persistent = MPI_REQUEST_NULL;
  MPI_Recv_init(x, 4, MPI_INT, 0, 0, MPI_COMM_SELF, &persistent);
  const std::vector<std::function<void(MPI_Request*)>> ends{
      [&](MPI_Request* each) { MPI_Wait(each, MPI_STATUS_IGNORE); },
      [&](MPI_Request* each) { MPI_Waitany(1, each, &index, MPI_STATUS_IGNORE); },
      [&](MPI_Request* each) { MPI_Waitsome(1, each, &flag, &index, MPI_STATUSES_IGNORE); },
      [&](MPI_Request* each) {
        for (flag = 0; flag == 0;) MPI_Testall(1, each, &flag, MPI_STATUSES_IGNORE);
      }};
  const auto use = [&] { return error_of([&] { s.increment(s.a, s.x); }); };
  for (const auto& end : ends) {
    for (MPI_Request* const each : {&request, &persistent}) {
      each == &request ? MPI_Irecv(x, 4, MPI_INT, 0, 0, MPI_COMM_SELF, each) : MPI_Start(each);
      MPI_Test(each, &flag, MPI_STATUS_IGNORE);
      EXPECT_THAT(use(), HasSubstr("MPI_Wait on its request"));
      MPI_Send(y, 4, MPI_INT, 0, 0, MPI_COMM_SELF);
      end(each);
      EXPECT_EQ(use(), no_report);
      s.a.fence();
    }
  }
  MPI_Request_free(&persistent);
}

TEST_F(PlainMpi, AReceiveIntoAMirrorWaitsOnlyForItsCopy) {
  const auto host = Seira::create_mirror_view(s.a, s.x);
  const auto upload = [&] { Seira::deep_copy(s.a, s.x, host); };
  const auto receive_beside_a_reader = [&] {
    s.a.fence();
    s.consume(s.a, s.z, s.x);
    return error_of([&] { exchange(y, host.data(), 4); });
  };
  upload();
  EXPECT_THAT(error_of([&] { exchange(y, host.data(), 4); }), HasSubstr("first read by deep_copy"));
  EXPECT_EQ(receive_beside_a_reader(), no_report);
  // A View that kernels write is no buffer for staging, so MPI is given the device's side.
  s.increment(s.a, s.x);
  EXPECT_THAT(receive_beside_a_reader(), HasSubstr("race on View \"x\""));
}

TEST_F(PlainMpi, SeirasOwnTransfersLeaveTheApplicationsRequestsAlone) {
  const Communicator<Host> comm(s.b, MPI_COMM_SELF);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(x, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  comm.sendrecv(Kokkos::subview(s.y, 0), 0, Kokkos::subview(s.z, 0), 0).wait();
  MPI_Recv(y, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(error_of([&] { s.increment(s.a, s.x); }), no_report);
}

TEST_F(PlainMpi, AWaitEndsOnlyItsOwnOfTwoSmallSends) {
  MPI_Request requests[2];
  MPI_Isend(x, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
  MPI_Isend(y, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
  for (int i = 0; i < 2; ++i)
    MPI_Recv(s.z.data(), 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  EXPECT_EQ(error_of([&] { s.increment(s.a, s.x); }), no_report);
  EXPECT_THAT(error_of([&] { s.increment(s.a, s.y); }), HasSubstr("first read by MPI_Isend"));
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

TEST_F(PlainMpi, ADerivedTypeNamesItsOwnBytes) {
  const auto grid = make_view<int**, Kokkos::LayoutRight, Host>("grid", 8, 8);
  const int sizes[] = {8, 8};
  const int counts[] = {8, 1};
  const int starts[] = {0, 2};
  const int places[] = {2, 10};
  MPI_Datatype types[3];
  MPI_Type_vector(8, 1, 8, MPI_INT, &types[0]);
  MPI_Type_create_subarray(2, sizes, counts, starts, MPI_ORDER_C, MPI_INT, &types[1]);
  MPI_Type_create_indexed_block(2, 1, places, MPI_INT, &types[2]);
  const auto send_column = [&](int type, int busy) {
    return beside(Kokkos::subview(grid, Kokkos::ALL, busy),
                  [&] { exchange(grid.data() + (type == 0 ? 2 : 0), y, 1, types[type]); });
  };
  for (int type = 0; type < 3; ++type) {
    MPI_Type_commit(&types[type]);
    EXPECT_THAT(send_column(type, 2), HasSubstr("race on View \"grid\""));
    // Of an irregular type it knows the span alone.
    EXPECT_THAT(send_column(type, 3), HasSubstr(type < 2 ? no_report : "possible race"));
    MPI_Type_free(&types[type]);
  }
}

}  // namespace Seira::Test
