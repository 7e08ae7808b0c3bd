// SPDX-License-Identifier: Apache-2.0
// Heat on a cylinder, in strips of rows. The halo exchange overlaps the interior, and the time loop
// has no fence.
#include "ranks.hpp"

namespace {

using namespace Example;
using Field = Kokkos::View<double**, Kokkos::LayoutRight>;

constexpr int rows = 203;
constexpr int columns = 160;
constexpr int steps = 40;

/// Updates the rows `first`, `first + stride` and so on.
struct Diffuse {
  Field now, next;
  int first, stride;

  KOKKOS_FUNCTION void operator()(int cell) const {
    const int i = first + cell / (columns - 2) * stride;
    const int j = 1 + cell % (columns - 2);
    next(i, j) = 0.2 * (now(i, j) + now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1));
  }
};

/// The rank's rows at the end, with a halo row on either side.
std::vector<double> simulate(MPI_Comm ranks, bool device_wait) {
  const auto a = Seira::make_instance("heat");
  const Communicator comm(a, ranks, {.device_wait = device_wait});
  const Part own(rows, comm.size(), comm.rank());
  const int up = (comm.rank() + comm.size() - 1) % comm.size();
  const int down = (comm.rank() + 1) % comm.size();
  Field now = Seira::make_view<double**, Kokkos::LayoutRight>(a, "even", own.size + 2, columns);
  Field next = Seira::make_view<double**, Kokkos::LayoutRight>(a, "odd", own.size + 2, columns);
  Seira::parallel_for(
      a, "start", own.size, KOKKOS_LAMBDA(int i) {
        for (int j = 1; j < columns - 1; ++j) now(i + 1, j) = (own.begin + i) * j % 17;
      });
  const auto row = [&](int i) { return Kokkos::subview(now, i, Kokkos::ALL); };

  for (int step = 0; step < steps; ++step) {
    const Seira::Request upward = comm.sendrecv(row(1), up, row(own.size + 1), down, 0);
    const Seira::Request downward = comm.sendrecv(row(own.size), down, row(0), up, 1);
    // The declaration tells the checker that this kernel leaves the halo alone.
    Seira::parallel_for(
        a,
        {"interior", Seira::reads(Kokkos::subview(now, std::pair(1, own.size + 1), Kokkos::ALL))},
        (own.size - 2) * (columns - 2), Diffuse{now, next, 2, 1});
    a.wait(upward);
    a.wait(downward);
    Seira::parallel_for(a, "edges", 2 * (columns - 2), Diffuse{now, next, 1, own.size - 1});
    std::swap(now, next);
  }
  return read(a, now);
}

bool matches_one_rank() {
  const Communicator world(Instance(), MPI_COMM_WORLD);
  if (rows < 2 * world.size()) return std::puts("each rank needs two rows") < 0;
  const Part own(rows, world.size(), world.rank());
  const std::vector<double> whole = simulate(MPI_COMM_SELF, false);
  bool same = true;
  for (const bool device_wait : {false, true}) {
    const std::vector<double> strip = simulate(MPI_COMM_WORLD, device_wait);
    same = same && std::equal(strip.begin() + columns, strip.end() - columns,
                              whole.begin() + (own.begin + 1) * columns);
  }
  return same;
}

}  // namespace

int main(int argc, char** argv) { return run_on_ranks(argc, argv, matches_one_rank); }
