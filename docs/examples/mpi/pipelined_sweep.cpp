// SPDX-License-Identifier: Apache-2.0
// The transport sweep over a 2-D grid of ranks. Each owns a column of the cube and sweeps it in
// slabs, so that its downstream neighbours start after the first slab.
#include "../transport.hpp"
#include "ranks.hpp"

namespace {

using namespace Example;

constexpr int side = 30, slab = 8, angles = 8, groups = 16;
using Whole = Transport<4, groups>;
using Body = Upwind<4, groups>;
using Flows = Body::Flows;
using Field = Body::Field;
/// The flows through one face of a slab: by the face's two indices, and then by sweep.
using Face = Kokkos::View<Flows***, Kokkos::LayoutRight>;

/// One octant's sweeps through a slab. Their boundary is what other slabs have stored.
struct SlabSweep {
  static constexpr bool sweeps_are_adjacent = true;

  Body upwind;
  Kokkos::Array<Face, 3> in, out;
  /// By axis, the index of the cells through which the sweep leaves the slab.
  Kokkos::Array<int, 3> last;
  int first_sweep, first_k;

  [[nodiscard]] KOKKOS_FUNCTION Seira::SweepCell in_column(Seira::SweepCell cell) const {
    return {first_sweep + cell.sweep, cell.i, cell.j, first_k + cell.k};
  }

  KOKKOS_FUNCTION Flows boundary(Seira::SweepCell cell) const {
    const auto [sweep, i, j, k] = cell;
    if (i < 0 || i == upwind.flux.extent_int(0)) return in[0](j, k, sweep);
    if (j < 0 || j == upwind.flux.extent_int(1)) return in[1](i, k, sweep);
    return in[2](i, j, sweep);
  }

  KOKKOS_FUNCTION double load(Seira::SweepCell cell) const { return upwind.load(in_column(cell)); }

  KOKKOS_FUNCTION Flows operator()(Seira::SweepCell cell, const Flows& x, const Flows& y,
                                   const Flows& z, double emitted) const {
    return upwind(in_column(cell), x, y, z, emitted);
  }

  KOKKOS_FUNCTION void store(Seira::SweepCell cell, const Flows& flows) const {
    upwind.store(in_column(cell), flows);
    const auto [sweep, i, j, k] = cell;
    if (i == last[0]) out[0](j, k, sweep) = flows;
    if (j == last[1]) out[1](i, k, sweep) = flows;
    if (k == last[2]) out[2](i, j, sweep) = flows;
  }
};

class Column {
 public:
  Column(const Communicator& comm, std::array<int, 2> grid, const Whole& whole)
      : m_comm(comm),
        m_grid(grid),
        m_place{comm.rank() / grid[1], comm.rank() % grid[1]},
        m_own{Part(side, grid[0], m_place[0]), Part(side, grid[1], m_place[1])},
        m_upwind(whole.upwind) {
    for (Field* const field : {&m_upwind.source, &m_upwind.flux}) {
      *field = Seira::make_view<double*** [groups], Kokkos::LayoutRight>(
          comm.instance(), field->label(), m_own[0].size, m_own[1].size, side);
    }
    Seira::deep_copy(comm.instance(), m_upwind.source, part_of(whole.upwind.source));
  }

  /// The column's part of a field of the whole cube.
  [[nodiscard]] Kokkos::View<double****, Kokkos::LayoutStride> part_of(const Field& cube) const {
    const auto range = [](const Part& part) {
      return std::pair(part.begin, part.begin + part.size);
    };
    return Kokkos::subview(cube, range(m_own[0]), range(m_own[1]), Kokkos::ALL, Kokkos::ALL);
  }

  [[nodiscard]] Field flux() const {
    std::vector<Seira::Request> sends;
    for (int octant = 0; octant < 8; ++octant) sweep(octant, sends);
    for (const Seira::Request& each : sends) m_comm.instance().wait(each);
    return m_upwind.flux;
  }

 private:
  static constexpr int sweeps = angles / 4 * groups;

  [[nodiscard]] int neighbour(int axis, bool below) const {
    const int step = below ? -1 : 1;
    const int place = m_place[axis] + step;
    return place < 0 || place >= m_grid[axis] ? MPI_PROC_NULL
                                              : m_comm.rank() + step * (axis == 0 ? m_grid[1] : 1);
  }

  /// It starts as vacuum. A new View neither waits for the GPU nor for the sends of the last slab.
  [[nodiscard]] Face face(int axis) const {
    return Seira::make_view<Flows***, Kokkos::LayoutRight>(
        m_comm.instance(), "face", m_own[axis == 0 ? 1 : 0].size, axis == 2 ? m_own[1].size : slab,
        sweeps);
  }

  void sweep(int octant, std::vector<Seira::Request>& sends) const {
    const Instance& a = m_comm.instance();
    const std::array reversed = corner_of(octant);
    constexpr int slabs = (side + slab - 1) / slab;
    Face from_last_slab = face(2);
    for (int turn = 0; turn < slabs; ++turn) {
      const int first = slab * (reversed[2] ? slabs - 1 - turn : turn);
      const std::array size{m_own[0].size, m_own[1].size, std::min(slab, side - first)};
      SlabSweep body{m_upwind,
                     {face(0), face(1), from_last_slab},
                     {face(0), face(1), face(2)},
                     {},
                     octant * sweeps,
                     first};
      for (const int axis : {0, 1, 2}) body.last[axis] = reversed[axis] ? 0 : size[axis] - 1;

      const Seira::Request inflows[] = {m_comm.irecv(body.in[0], neighbour(0, !reversed[0])),
                                        m_comm.irecv(body.in[1], neighbour(1, !reversed[1]))};
      for (const Seira::Request& each : inflows) a.wait(each);
      Seira::recurrence(a, "slab", std::vector(sweeps, Seira::SweepBox<3>{size, reversed}), body);
      for (const int axis : {0, 1})
        sends.push_back(m_comm.isend(body.out[axis], neighbour(axis, reversed[axis])));
      from_last_slab = body.out[2];
    }
  }

  Communicator m_comm;
  std::array<int, 2> m_grid;
  std::array<int, 2> m_place;
  std::array<Part, 2> m_own;
  Body m_upwind;
};

bool matches_one_rank() {
  const auto a = Seira::make_instance("sweep");
  const Communicator comm(a, MPI_COMM_WORLD);
  std::array<int, 2> grid = {};
  MPI_Dims_create(comm.size(), 2, grid.data());
  if (grid[0] > side) return std::puts("each rank needs a column of cells") < 0;
  const Whole whole(a, side, angles);
  whole.sweep(a);

  const Column column(comm, grid, whole);
  const Field flux = column.flux();
  const std::vector<double> actual = read(a, flux);
  Seira::deep_copy(a, flux, column.part_of(whole.upwind.flux));
  return same_flux(actual, read(a, flux));
}

}  // namespace

int main(int argc, char** argv) { return run_on_ranks(argc, argv, matches_one_rank); }
