// SPDX-License-Identifier: Apache-2.0
// The transport sweep over a 2-D grid of ranks. Each owns a column of the cube and sweeps it in
// slabs, so that its downstream neighbours start after the first slab.
#include "../transport.hpp"
#include "ranks.hpp"

namespace {

using namespace Example;
using Field = Transport::Field;

constexpr int side = 30;
constexpr int slab = 8;

struct SlabCell {
  Upwind<Field> upwind;
  int first;

  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    upwind.sweep_cell(i, j, first + k);
  }
};

class Column {
 public:
  Column(const Communicator& comm, std::array<int, 2> grid)
      : m_comm(comm),
        m_grid(grid),
        m_place{comm.rank() / grid[1], comm.rank() % grid[1]},
        m_own{Part(side, grid[0], m_place[0]), Part(side, grid[1], m_place[1])} {
    const auto field = [&](const char* label, int border) {
      return Seira::make_view<double***, Kokkos::LayoutRight>(
          comm.instance(), label, m_own[0].size + border, m_own[1].size + border, side + border);
    };
    m_cell = {field("source", 0), field("angular", 2), field("flux", 0)};
  }

  /// The column's part of a field of the whole cube.
  [[nodiscard]] auto part_of(const Field& cube) const {
    const auto range = [](const Part& part) {
      return std::pair(part.begin, part.begin + part.size);
    };
    return Kokkos::subview(cube, range(m_own[0]), range(m_own[1]), Kokkos::ALL);
  }

  [[nodiscard]] Field flux_from(const Field& source) const {
    Seira::deep_copy(m_comm.instance(), m_cell.source, part_of(source));
    for (int octant = 0; octant < 8; ++octant) sweep(m_cell.in_octant(octant));
    return m_cell.flux;
  }

 private:
  [[nodiscard]] int neighbour(int axis, int step) const {
    const int place = m_place[axis] + step;
    return place < 0 || place >= m_grid[axis] ? MPI_PROC_NULL
                                              : m_comm.rank() + step * (axis == 0 ? m_grid[1] : 1);
  }

  /// The slab's angular flux at one index along an axis.
  [[nodiscard]] Kokkos::View<double**, Kokkos::LayoutStride> face(int axis, int index,
                                                                  std::pair<int, int> depth) const {
    const std::pair across(1, m_own[1 - axis].size + 1);
    if (axis == 0) return Kokkos::subview(m_cell.angular, index, across, depth);
    return Kokkos::subview(m_cell.angular, across, index, depth);
  }

  void sweep(const Upwind<Field>& upwind) const {
    const Instance& a = m_comm.instance();
    constexpr int slabs = (side + slab - 1) / slab;
    std::vector<Seira::Request> sends;
    for (int turn = 0; turn < slabs; ++turn) {
      const int first = slab * (upwind.step[2] > 0 ? turn : slabs - 1 - turn);
      const std::pair depth(first + 1, std::min(first + slab, side) + 1);
      Seira::Request inflow[2];
      for (const int axis : {0, 1}) {
        inflow[axis] =
            m_comm.irecv(face(axis, upwind.step[axis] > 0 ? 0 : m_own[axis].size + 1, depth),
                         neighbour(axis, -upwind.step[axis]));
      }
      for (const Seira::Request& each : inflow) a.wait(each);
      // For the checker: earlier slabs' faces are still being sent.
      const Seira::Accesses cells =
          Seira::writes(Kokkos::subview(m_cell.angular, Kokkos::ALL, Kokkos::ALL, depth));
      Seira::wavefront(a, {"slab", cells},
                       {m_own[0].size, m_own[1].size, depth.second - depth.first}, Kokkos::AUTO,
                       SlabCell{upwind, first},
                       {.reversed = {upwind.step[0] < 0, upwind.step[1] < 0, upwind.step[2] < 0}});
      for (const int axis : {0, 1}) {
        sends.push_back(
            m_comm.isend(face(axis, upwind.step[axis] > 0 ? m_own[axis].size : 1, depth),
                         neighbour(axis, upwind.step[axis])));
      }
    }
    // The next octant overwrites the faces.
    for (const Seira::Request& each : sends) a.wait(each);
  }

  Communicator m_comm;
  std::array<int, 2> m_grid;
  std::array<int, 2> m_place;
  std::array<Part, 2> m_own;
  Upwind<Field> m_cell;
};

bool matches_one_rank() {
  const auto a = Seira::make_instance("sweep");
  const Communicator comm(a, MPI_COMM_WORLD);
  std::array<int, 2> grid = {};
  MPI_Dims_create(comm.size(), 2, grid.data());
  if (grid[0] > side) return std::puts("each rank needs a column of cells") < 0;
  const Transport whole(a, side);
  whole.sweep(a, 8);

  const Column column(comm, grid);
  const Field flux = column.flux_from(whole.cell.source);
  const std::vector<double> actual = read(a, flux);
  Seira::deep_copy(a, flux, column.part_of(whole.cell.flux));
  return std::ranges::equal(actual, read(a, flux), [](double x, double y) {
    return y > 0 && std::abs(x - y) <= 1e-12 * y;
  });
}

}  // namespace

int main(int argc, char** argv) { return run_on_ranks(argc, argv, matches_one_rank); }
