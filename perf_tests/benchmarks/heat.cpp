// SPDX-License-Identifier: Apache-2.0
// A step of heat_box.hpp with six faces and a global sum: as a program, and by plain Kokkos and
// MPI.
#include <Seira.hpp>
#include <Seira/comm.hpp>

#include "benchmarks/heat_box.hpp"

namespace Seira::Perf::Heat {
namespace {

/// Ranks that share a GPU take turns on it, so that a step takes milliseconds.
int steps_for(int side) { return side > 64 || (on_gpu && Ring().size > 1) ? 10 : 200; }

Exchange<Exec> exchange_of(const Communicator<Exec>& comm, const Box& box, const Field& field) {
  const Exchange halo(comm, "faces");
  const std::pair own(1, box.n + 1);
  for (int face = 0; face < 6; ++face) {
    const auto layer = [&](int index) {
      const auto along = [&](int axis) {
        return axis == face / 2 ? std::pair(index, index + 1) : own;
      };
      return Kokkos::subview(field, along(0), along(1), along(2));
    };
    halo.add_send(layer(face % 2 == 0 ? 1 : box.n), box.neighbours[face], face);
    halo.add_receive(layer(face % 2 == 0 ? 0 : box.n + 1), box.neighbours[face], face ^ 1);
  }
  return halo;
}

/// What happens while the faces travel. The sum is the one of the step before.
enum Meanwhile : std::uint8_t { Nothing, TheCore, TheSum };

/// The second argument is a `Meanwhile`.
void heat_program(benchmark::State& state, bool self_by_transport) {
  const auto a = make_instance<Exec>("heat");
  const Communicator comm(a, MPI_COMM_WORLD, {.self_by_transport = self_by_transport});
  const Box box(Exec(), static_cast<int>(state.range(0)));
  const auto own = make_view<double*>(a, "own", 2);
  const auto sums = make_view<double*>(a, "sums", 2);
  const auto total = comm.allreduce_stage(own, sums);
  const Exchange<Exec> halos[] = {exchange_of(comm, box, box.fields[0]),
                                  exchange_of(comm, box, box.fields[1])};
  const auto update = [&](int parity, int skin) {
    const Core core{box.cells(parity), skin};
    return reduce_stage("core", core.count(), core, Kokkos::subview(own, 0));
  };
  const int steps = steps_for(box.n);
  const auto loop_of = [&](const auto& step) {
    return repeat(steps / 2, sequence(step(halos[0], 0), step(halos[1], 1)));
  };
  const auto in_turn = [&](const Exchange<Exec>& halo, int parity) {
    return sequence(halo.start_stage(), halo.wait_stage(), update(parity, 0), total);
  };
  const auto beside_core = [&](const Exchange<Exec>& halo, int parity) {
    const Shell shell{box.cells(parity)};
    return sequence(halo.start_stage(), update(parity, 1), halo.wait_stage(),
                    reduce_stage("shell", shell.count(), shell, Kokkos::subview(own, 1)), total);
  };
  const auto beside_sum = [&](const Exchange<Exec>& halo, int parity) {
    return sequence(halo.start_stage(), total, halo.wait_stage(), update(parity, 0));
  };
  const Prepared loop = state.range(1) == Nothing ? prepare(a, "heat", loop_of(in_turn))
                        : state.range(1) == TheCore
                            ? prepare(a, "heat", loop_of(beside_core))
                            : prepare(a, "heat", sequence(loop_of(beside_sum), total));
  state.SetLabel(loop.mode() == RunMode::Fused ? "fused" : "separate");
  std::int64_t taken = 0;
  time_on_all_ranks(
      state, 1,
      [&] {
        loop.run();
        taken += steps;
      },
      steps);
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), sums);
  require(state, box.is_right(taken, result(0) + result(1)));
}

/// Packs all six faces, or unpacks them. An index is a cell on a GPU, and a row on a CPU.
template <bool Packs>
struct MoveFaces {
  Field field;
  double* buffer;
  int n;

  [[nodiscard]] int count() const { return 6 * n * (on_gpu ? n : 1); }

  KOKKOS_FUNCTION void operator()(int index) const {
    const int first = on_gpu ? index : index * n;
    const FacePlace place(first, n);
    const auto cell = place.cell(n, !Packs);
    double* const row = &field(cell[0], cell[1], cell[2]);
    const std::ptrdiff_t stride = place.face < 4 ? 1 : n + 2;
    for (int i = 0; i < (on_gpu ? 1 : n); ++i)
      (Packs ? buffer[first + i] : row[i * stride]) = Packs ? row[i * stride] : buffer[first + i];
  }
};

/// The faces' way through plain MPI. Kernels use the pinned buffers directly, unless it `copies`.
class FacesByHand {
 public:
  FacesByHand(const Box& box, bool copies)
      : m_box(box),
        m_size(box.n * box.n),
        m_out("out", 6 * m_size),
        m_in("in", 6 * m_size),
        m_packed("packed", copies ? 6 * m_size : 0) {}

  void pack(const Exec& exec, int parity) const {
    launch(exec, MoveFaces<true>{m_box.fields[parity], copies() ? m_packed.data() : m_out.data(),
                                 m_box.n});
    if (copies()) Kokkos::deep_copy(exec, m_out, m_packed);
  }

  void post_receives() {
    for (int face = 0; face < 6; ++face)
      MPI_Irecv(&m_in(face * m_size), m_size, MPI_DOUBLE, m_box.neighbours[face], face ^ 1,
                MPI_COMM_WORLD, &m_requests[face]);
  }
  void send() {
    for (int face = 0; face < 6; ++face)
      MPI_Isend(&m_out(face * m_size), m_size, MPI_DOUBLE, m_box.neighbours[face], face,
                MPI_COMM_WORLD, &m_requests[6 + face]);
  }

  void wait_and_unpack(const Exec& exec, int parity) {
    MPI_Waitall(12, m_requests.data(), MPI_STATUSES_IGNORE);
    if (copies()) Kokkos::deep_copy(exec, m_packed, m_in);
    launch(exec, MoveFaces<false>{m_box.fields[parity], copies() ? m_packed.data() : m_in.data(),
                                  m_box.n});
  }

 private:
  using Pinned = Kokkos::View<double*, Kokkos::SharedHostPinnedSpace>;

  [[nodiscard]] bool copies() const { return m_packed.extent(0) > 0; }
  template <class Move>
  static void launch(const Exec& exec, const Move& move) {
    Kokkos::parallel_for("faces", Kokkos::RangePolicy<Exec>(exec, 0, move.count()), move);
  }

  const Box& m_box;
  int m_size;
  Pinned m_out;
  Pinned m_in;
  Kokkos::View<double*> m_packed;
  std::array<MPI_Request, 12> m_requests{};
};

/// The second argument is a `Meanwhile`, and the third says whether the faces are copied to and
/// from the pinned buffers.
void heat_by_hand(benchmark::State& state) {
  const bool overlaps = state.range(1) == TheCore;
  const Exec compute = make_instance<Exec>("compute").exec();
  const Exec side = on_gpu ? make_instance<Exec>("side", {.high_priority = true}).exec() : compute;
  const Box box(compute, static_cast<int>(state.range(0)));
  FacesByHand faces(box, state.range(2) != 0);
  const Kokkos::View<double[2], Kokkos::SharedHostPinnedSpace> own("own");
  const auto reduce = [&](const Exec& exec, const auto& functor, int part) {
    Kokkos::parallel_reduce("update", Kokkos::RangePolicy<Exec>(exec, 0, functor.count()), functor,
                            Kokkos::subview(own, part));
  };
  std::int64_t taken = 0;
  double sum = 0;
  const auto add_up = [&] {
    sum = own(0) + own(1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  time_on_all_ranks(state, steps_for(box.n), [&] {
    const auto parity = static_cast<int>(taken++ % 2);
    const Exec& mover = overlaps ? side : compute;
    faces.pack(mover, parity);
    faces.post_receives();
    // A CPU's launch returns only when the kernel ends, so there the sends must come first.
    if (overlaps && on_gpu) reduce(compute, Core{box.cells(parity), 1}, 0);
    mover.fence();
    faces.send();
    if (overlaps && !on_gpu) reduce(compute, Core{box.cells(parity), 1}, 0);
    if (state.range(1) == TheSum) add_up();
    faces.wait_and_unpack(mover, parity);
    overlaps ? reduce(side, Shell{box.cells(parity)}, 1)
             : reduce(compute, Core{box.cells(parity), 0}, 0);
    if (state.range(1) == TheSum) return;
    if (overlaps) compute.fence();
    mover.fence();
    add_up();
  });
  add_up();
  require(state, box.is_right(taken, sum));
}

const std::vector<std::int64_t> sides{32, on_gpu ? 256 : 128};
const std::vector<std::int64_t> shapes{Nothing, TheCore, TheSum};

void for_programs(benchmark::internal::Benchmark* benchmark) {
  manual_time(benchmark->ArgsProduct({sides, shapes})->Iterations(3));
}
void for_peers(benchmark::internal::Benchmark* benchmark) {
  manual_time(
      benchmark->ArgsProduct({sides, shapes, benchmark::CreateDenseRange(0, on_gpu ? 1 : 0, 1)})
          ->Iterations(3));
}

BENCHMARK_CAPTURE(heat_program, through_mpi, true)->Apply(for_programs);
BENCHMARK_CAPTURE(heat_program, self_copies, false)->Apply(for_programs);
BENCHMARK(heat_by_hand)->Apply(for_peers);

}  // namespace
}  // namespace Seira::Perf::Heat
