// SPDX-License-Identifier: Apache-2.0
// The arguments "funneled" and "kokkos-first" choose MPI's thread level and the order of
// finalizing.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "comm/support.hpp"

namespace {

using namespace Seira::Test;

/// The other ranks would wait for one that has left its test.
class AbortOnFailure final : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::fprintf(stderr, "rank %d, %s:%d: %s\n", rank, result.file_name(), result.line_number(),
                 result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
};

bool refused(const std::function<void()>& work, const char* cause) {
  const std::string error = error_of(work);
  if (error.find(cause) != std::string::npos) return true;
  std::fprintf(stderr, "expected \"%s\", but got: %s\n", cause, error.c_str());
  return false;
}

/// Finalizes MPI, and tells whether `post` was refused by the time that MPI called the first
/// callback of `MPI_COMM_SELF`. MPICH has no locks by then, so Seira must have stopped.
bool stops_before_callbacks(const std::function<void()>& post) {
  static std::string error;
  const auto callback = [](MPI_Comm, int, void* work, void*) -> int {
    error = error_of(*static_cast<const std::function<void()>*>(work));
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, const_cast<std::function<void()>*>(&post));
  MPI_Comm_free_keyval(&key);
  MPI_Finalize();
  return error.find("MPI has been finalized") != std::string::npos;
}

#ifdef MPICH
constexpr bool is_mpich = true;
#else
constexpr bool is_mpich = false;
#endif

/// A communicator, a pending request and a dropped one all outlive both libraries.
bool finalize_in_order(bool kokkos_first) {
  const Ring<Kokkos::DefaultExecutionSpace> ring;
  const auto in = ring.zeros(1 << 16);
  (void)ring.comm.isend(ring.late(1 << 16, 5), ring.next);
  const Seira::Request pending = ring.comm.irecv(in, ring.previous);
  // No message comes for this one, which a finalize gives up on.
  const Ring<Kokkos::DefaultExecutionSpace> impatient({.timeout = std::chrono::milliseconds(50)});
  const Seira::Request unmatched = impatient.comm.irecv(impatient.zeros(1), ring.previous);
  // So do an exchange that nothing waits for, and a program that may still be running.
  const Seira::Exchange halo(ring.comm);
  halo.add_send(ring.late(1 << 16, 0), ring.next);
  halo.add_receive(ring.zeros(1 << 16), ring.previous);
  Seira::run(ring.instance, "last",
             Seira::repeat(20, Seira::sequence(halo.start_stage(), halo.wait_stage())));
  const Seira::Request unwaited = halo.start(ring.instance);
  const auto given_up = [&] { return refused([&] { (void)unmatched.test(); }, "still pending"); };
  const auto post = [&] { (void)ring.comm.barrier(); };
  if (kokkos_first) {
    Kokkos::finalize();
    const bool right = refused(post, "Kokkos has been finalized") && pending.test() && given_up();
    MPI_Finalize();
    return right;
  }
  if (stops_before_callbacks(post) != is_mpich) return false;
  unwaited.wait();
  const bool right =
      refused(post, "MPI has been finalized") && given_up() &&
      refused([&] { (void)halo.start(ring.instance); }, "MPI has been finalized") &&
      ring.after(pending, in).back() == (1 << 16) + 4 &&
      refused([] { Ring<Kokkos::DefaultExecutionSpace>(); }, "MPI has been finalized");
  Kokkos::finalize();
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const auto given = [&](std::string_view word) {
    return std::find(argv, argv + argc, word) != argv + argc;
  };
  Kokkos::initialize(argc, argv);
  if (!refused([] { Ring<Kokkos::DefaultExecutionSpace>(); }, "MPI is not initialized")) return 1;
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, given("funneled") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // With these, NCCL lets the ranks share a GPU.
  setenv("NCCL_HOSTID", ("seira-test-" + std::to_string(rank)).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  setenv("NCCL_IB_DISABLE", "1", 0);
  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  const std::unique_ptr<testing::TestEventListener> silenced(
      rank == 0 ? nullptr : listeners.Release(listeners.default_result_printer()));
  listeners.Append(new AbortOnFailure);
  std::printf("GPU-aware: %s\n",
              Ring<Kokkos::DefaultExecutionSpace>().comm.gpu_aware() ? "yes" : "no");
  const int status = RUN_ALL_TESTS();
  return finalize_in_order(given("kokkos-first")) ? status : 1;
}
