// SPDX-License-Identifier: Apache-2.0
// Run under mpiexec with one or two ranks. All ranks make the same iterations, so the order of the
// benchmarks must not be random.
#include <Seira.hpp>
#include <Seira/comm.hpp>

#include "benchmarks/spin.hpp"
#include "benchmarks/timing.hpp"

namespace Seira::Perf {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

struct Ring {
  int rank = 0;
  int size = 1;

  Ring() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  [[nodiscard]] int next() const { return (rank + 1) % size; }
  [[nodiscard]] int previous() const { return (rank + size - 1) % size; }
};

/// The slowest rank's time for `steps` calls, and for all that they leave pending.
template <class Step>
double seconds_for(int steps, const Step& step) {
  Kokkos::fence();
  MPI_Barrier(MPI_COMM_WORLD);
  const Kokkos::Timer timer;
  for (int i = 0; i < steps; ++i) step();
  Kokkos::fence();
  double seconds = timer.seconds();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

template <class Step>
void time_on_all_ranks(benchmark::State& state, int steps, const Step& step) {
  seconds_for(steps, step);
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(seconds_for(steps, step));
  count_steps(state, steps);
}

/// A step is a round trip, in which each rank adds one to the message's first byte.
void ping_pong(benchmark::State& state, bool seira) {
  const Ring ring;
  if (ring.size != 2) return state.SkipWithError("needs two ranks");
  const auto bytes = static_cast<int>(state.range(0));
  const auto instance = make_instance<Host>("ping-pong");
  const Communicator comm(instance, MPI_COMM_WORLD);
  const auto message = make_view<std::uint8_t*>(instance, "message", bytes);
  const auto send = [&] {
    ++message(0);
    if (seira) return comm.isend(message, ring.next()).wait();
    MPI_Send(message.data(), bytes, MPI_BYTE, ring.next(), 0, MPI_COMM_WORLD);
  };
  const auto receive = [&] {
    if (seira) return comm.irecv(message, ring.next()).wait();
    MPI_Recv(message.data(), bytes, MPI_BYTE, ring.next(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  std::uint8_t expected = 0;
  time_on_all_ranks(state, bytes > 4096 ? 10 : 2000, [&] {
    if (ring.rank == 0) send();
    receive();
    if (ring.rank == 1) send();
    expected += 2;
  });
  require(state, message(0) == expected);
}

struct Increment {
  Kokkos::View<double*> from;
  Kokkos::View<double*> to;

  KOKKOS_FUNCTION void operator()(int i) const { to(i) = from(i) + 1; }
};

/// Stands for a stencil's interior: many short blocks that keep the whole device busy.
struct Interior {
  Kokkos::View<double*> field;
  int work;

  KOKKOS_FUNCTION void operator()(int i) const {
    double value = field(i);
    for (int k = 0; k < work; ++k) value = value * 0.5 + 1;
    field(i) = value;
  }
};

/// Each rank passes its edge to the next, whose edge becomes that plus one.
class Halo {
 public:
  explicit Halo(int count, bool device_wait = false)
      : comm(instance, MPI_COMM_WORLD, {.device_wait = device_wait, .gpu_aware = false}),
        edge(make_view<double*>(instance, "edge", count)),
        halo(make_view<double*>(instance, "halo", count)),
        m_out("out", count),
        m_in("in", count) {}

  [[nodiscard]] Request post() const {
    return comm.sendrecv(edge, m_ring.next(), halo, m_ring.previous());
  }

  /// Plain Kokkos and MPI, through pinned buffers.
  void exchange_by_hand(const Exec& exec) const {
    const auto count = static_cast<int>(edge.size());
    Kokkos::deep_copy(exec, m_out, edge);
    exec.fence();
    MPI_Sendrecv(m_out.data(), count, MPI_DOUBLE, m_ring.next(), 0, m_in.data(), count, MPI_DOUBLE,
                 m_ring.previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    Kokkos::deep_copy(exec, halo, m_in);
  }

  void boundary() {
    parallel_for(instance, "boundary", edge.size(), Increment{halo, edge});
    ++m_steps;
  }

  [[nodiscard]] bool right() const {
    double last = 0;
    Seira::deep_copy(instance, last, Kokkos::subview(edge, edge.size() - 1));
    return last == m_steps;
  }

  Instance<Exec> instance = make_instance<Exec>("compute");
  Communicator<Exec> comm;
  Kokkos::View<double*> edge;
  Kokkos::View<double*> halo;

 private:
  Ring m_ring;
  Kokkos::View<double*, Kokkos::SharedHostPinnedSpace> m_out;
  Kokkos::View<double*, Kokkos::SharedHostPinnedSpace> m_in;
  int m_steps = 0;
};

/// The host's time to post an exchange behind a kernel of 10 ms.
void post_exchange(benchmark::State& state, bool seira) {
  Halo halo(1 << 14);
  const auto step = [&] {
    parallel_for(halo.instance, "busy", 1, Spin{10});
    const Kokkos::Timer timer;
    const Request request = seira ? halo.post() : Request();
    if (!seira)
      halo.instance.submit("by hand", [&](const Exec& exec) { halo.exchange_by_hand(exec); });
    const double seconds = timer.seconds();
    halo.instance.wait(request);
    halo.boundary();
    halo.instance.fence();
    return seconds;
  };
  step();
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(step());
  count_steps(state, 1);
  require(state, halo.right());
}

enum class Way : std::uint8_t { Seira, DeviceWait, Fence, ByHand, NoInterior };

/// Makes the interior take as long as the transfer, once for all the ways.
Interior balanced_interior(Halo& halo) {
  constexpr int cells = 1 << 22;
  Interior interior{make_view<double*>(halo.instance, "field", cells),
                    Subgroup<Exec>::size > 1 ? 1000 : 1};
  static const int work = [&] {
    const auto transfer = [&] {
      halo.instance.submit("by hand", [&](const Exec& exec) { halo.exchange_by_hand(exec); });
    };
    seconds_for(5, transfer);
    const double goal = seconds_for(20, transfer);
    for (int round = 0; round < 4; ++round) {
      const double time =
          seconds_for(20, [&] { parallel_for(halo.instance, "interior", cells, interior); });
      interior.work = std::max(1, static_cast<int>(interior.work * goal / time));
    }
    return interior.work;
  }();
  interior.work = work;
  return interior;
}

void halo_step(benchmark::State& state, Way way) {
  Halo halo(static_cast<int>(state.range(0) / sizeof(double)), way == Way::DeviceWait);
  const Interior interior = way == Way::NoInterior ? Interior{} : balanced_interior(halo);
  const Exec compute = halo.instance.exec();
  const Exec side = make_instance<Exec>("side").exec();
  time_on_all_ranks(state, 20, [&] {
    const bool by_hand = way == Way::Fence || way == Way::ByHand;
    const Request request = by_hand ? Request() : halo.post();
    if (by_hand) compute.fence();
    if (way == Way::Fence) halo.exchange_by_hand(compute);
    parallel_for(halo.instance, "interior", interior.field.size(), interior);
    if (way == Way::ByHand) {
      halo.exchange_by_hand(side);
      side.fence();
    }
    halo.instance.wait(request);
    halo.boundary();
  });
  require(state, halo.right());
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  manual_time(benchmark->Arg(8)->Arg(8 << 20)->Iterations(5));
}
void face(benchmark::internal::Benchmark* benchmark) {
  manual_time(benchmark->Arg(8 << 20)->Iterations(3));
}

BENCHMARK_CAPTURE(ping_pong, seira, true)->Apply(sizes);
BENCHMARK_CAPTURE(ping_pong, mpi, false)->Apply(sizes);
BENCHMARK_CAPTURE(post_exchange, seira, true)->Apply(manual_time)->Iterations(10);
BENCHMARK_CAPTURE(post_exchange, fence, false)->Apply(manual_time)->Iterations(10);
BENCHMARK_CAPTURE(halo_step, seira, Way::Seira)->Apply(face);
BENCHMARK_CAPTURE(halo_step, device_wait, Way::DeviceWait)->Apply(face);
BENCHMARK_CAPTURE(halo_step, fence, Way::Fence)->Apply(face);
BENCHMARK_CAPTURE(halo_step, by_hand, Way::ByHand)->Apply(face);
BENCHMARK_CAPTURE(halo_step, no_interior, Way::NoInterior)->Apply(sizes);

}  // namespace
}  // namespace Seira::Perf

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  Kokkos::initialize(argc, argv);
  const int status = Seira::Perf::run_benchmarks(argc, argv, Seira::Perf::Ring().rank != 0);
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
