// SPDX-License-Identifier: Apache-2.0
// Run under mpiexec. The ping-pong needs two ranks.
#include <Seira.hpp>
#include <Seira/comm.hpp>

#include "benchmarks/all_ranks.hpp"
#include "benchmarks/spin.hpp"

namespace Seira::Perf {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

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

/// One small exchange, while receives with other tags are pending.
void beside_pending(benchmark::State& state, bool seira) {
  const Ring ring;
  const auto pending = static_cast<int>(state.range(0));
  const auto instance = make_instance<Host>("pending");
  const Communicator comm(instance, MPI_COMM_WORLD);
  const auto in = make_view<int*>(instance, "in", pending + 1);
  const auto out = make_view<int>(instance, "out");
  std::vector<Request> requests;
  std::vector<MPI_Request> handles(pending, MPI_REQUEST_NULL);
  for (int tag = 0; tag < pending; ++tag) {
    if (seira) requests.push_back(comm.irecv(Kokkos::subview(in, tag), ring.previous(), tag));
    if (!seira)
      MPI_Irecv(&in(tag), 1, MPI_INT, ring.previous(), tag, MPI_COMM_WORLD, &handles[tag]);
  }
  const auto last = Kokkos::subview(in, pending);
  time_on_all_ranks(state, 500, [&] {
    ++out();
    if (seira) return comm.sendrecv(out, ring.next(), last, ring.previous(), pending).wait();
    MPI_Sendrecv(out.data(), 1, MPI_INT, ring.next(), pending, last.data(), 1, MPI_INT,
                 ring.previous(), pending, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  for (int tag = 0; tag < pending; ++tag) {
    if (seira) requests.push_back(comm.isend(out, ring.next(), tag));
    if (!seira) MPI_Send(out.data(), 1, MPI_INT, ring.next(), tag, MPI_COMM_WORLD);
  }
  wait_all(requests);
  MPI_Waitall(pending, handles.data(), MPI_STATUSES_IGNORE);
  require(state, std::count(in.data(), in.data() + in.size(), out()) == pending + 1);
}

enum class Sum : std::uint8_t { Variable, View, Checked, Mpi };

void allreduce(benchmark::State& state, Sum way) {
  const auto instance = make_instance<Host>("allreduce");
  const Communicator comm(instance, MPI_COMM_WORLD, {.check_collectives = way == Sum::Checked});
  const auto own = make_view<double>(instance, "own");
  const auto sum = make_view<double>(instance, "sum");
  time_on_all_ranks(state, 2000, [&] {
    ++own();
    if (way == Sum::View) return comm.allreduce(own, sum).wait();
    if (way != Sum::Mpi) return comm.allreduce(own(), sum());
    MPI_Allreduce(own.data(), sum.data(), 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  require(state, sum() == own() * comm.size());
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
      : comm(instance, MPI_COMM_WORLD,
             {.device_wait = device_wait, .gpu_aware = false, .self_by_transport = true}),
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

  [[nodiscard]] Exchange<Exec> planned() const {
    const Exchange exchange(comm);
    exchange.add_send(edge, m_ring.next());
    exchange.add_receive(halo, m_ring.previous());
    return exchange;
  }

  /// So many steps as one program.
  [[nodiscard]] auto loop(int steps) {
    const Exchange exchange = planned();
    const auto step = sequence(exchange.start_stage(), exchange.wait_stage(),
                               stage("boundary", edge.size(), Increment{halo, edge}));
    return [this, steps, program = prepare(instance, "loop", repeat(steps, step))] {
      program.run();
      m_steps += steps;
    };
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

/// What `halo_step` does without an interior, but by an `Exchange`.
void planned_step(benchmark::State& state, bool in_program) {
  Halo halo(static_cast<int>(state.range(0) / sizeof(double)));
  if (in_program) {
    const int steps = state.range(0) > 4096 || halo.comm.size() > 1 ? 20 : 500;
    time_on_all_ranks(state, 1, halo.loop(steps), steps);
  } else {
    time_on_all_ranks(state, 20, [&, exchange = halo.planned()] {
      halo.instance.wait(exchange.start(halo.instance));
      halo.boundary();
    });
  }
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
BENCHMARK_CAPTURE(beside_pending, seira, true)->Apply(manual_time)->Arg(4000)->Iterations(5);
BENCHMARK_CAPTURE(beside_pending, mpi, false)->Apply(manual_time)->Arg(4000)->Iterations(5);
BENCHMARK_CAPTURE(allreduce, variable, Sum::Variable)->Apply(manual_time)->Iterations(5);
BENCHMARK_CAPTURE(allreduce, view, Sum::View)->Apply(manual_time)->Iterations(5);
BENCHMARK_CAPTURE(allreduce, checked, Sum::Checked)->Apply(manual_time)->Iterations(5);
BENCHMARK_CAPTURE(allreduce, mpi, Sum::Mpi)->Apply(manual_time)->Iterations(5);
BENCHMARK_CAPTURE(planned_step, program, true)->Apply(sizes);
BENCHMARK_CAPTURE(planned_step, calls, false)->Apply(sizes);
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
