// SPDX-License-Identifier: Apache-2.0
// A Kokkos application before it adopts Seira. plate_after.cpp is the same one afterwards.
#include <Kokkos_DualView.hpp>

#include "plate.hpp"

namespace {

using namespace Plate;
using Exec = Kokkos::DefaultExecutionSpace;
using Instance = Exec;
using Field = Kokkos::View<double**, Kokkos::LayoutRight>;
using Face = Kokkos::View<double*>;
using Source = Kokkos::DualView<double*>;
using Counter = Kokkos::View<int, Kokkos::MemoryTraits<Kokkos::Atomic>>;

Instance make_instance(const char* /*label*/) {
  return Kokkos::Experimental::partition_space(Exec(), std::vector{1}).front();
}

class Model {
 public:
  Model() = default;
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;
  virtual ~Model() = default;
  virtual void advance(int step) = 0;
};

/// It is its own functor. Side 0 of a strip is its first row, and side 1 its last.
class Strip final : public Model {
 public:
  struct Pack {};
  struct Interior {};
  struct Edge {};

  Strip(int rank, int ranks)
      : m_sides{make_instance("first_row"), make_instance("last_row")},
        m_neighbours{(rank + ranks - 1) % ranks, (rank + 1) % ranks} {
    m_now = Field("even", rows, columns);
    m_next = Field(Kokkos::view_alloc(Kokkos::WithoutInitializing, "odd"), rows, columns);
    m_source = Source("source", columns);
    m_hot = Counter("hot");
    for (const int side : {0, 1}) {
      m_send[side] = Face("send", columns);
      m_ghosts[side] = Face("ghosts", columns);
      m_send_host[side] = Kokkos::create_mirror_view(m_send[side]);
      m_ghosts_host[side] = Kokkos::create_mirror_view(m_ghosts[side]);
    }
    const auto host = Kokkos::create_mirror_view(m_now);
    for (int n = 0; n < rows * columns; ++n)
      host(n / columns, n % columns) = start(rank * rows + n / columns, n % columns);
    Kokkos::deep_copy(m_now, host);
  }

  void advance(int step) override {
    for (int j = 0; j < columns; ++j) m_source.view_host()(j) = source(step, j);
    m_source.modify_host();
    m_source.sync_device(m_main);
    m_main.fence();

    for (m_side = 0; m_side < 2; ++m_side) {
      const Instance& own = m_sides[m_side];
      Kokkos::parallel_for("pack", Kokkos::RangePolicy<Exec, Pack>(own, 0, columns), *this);
      Kokkos::deep_copy(own, m_send_host[m_side], m_send[m_side]);
    }
    Kokkos::parallel_for(
        "interior",
        Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, Interior>(m_main, {1, 0}, {rows - 1, columns}),
        *this);

    MPI_Request requests[4];
    for (const int side : {0, 1}) {
      m_sides[side].fence();
      MPI_Irecv(m_ghosts_host[side].data(), columns, MPI_DOUBLE, m_neighbours[side], 1 - side,
                MPI_COMM_WORLD, &requests[side]);
      MPI_Isend(m_send_host[side].data(), columns, MPI_DOUBLE, m_neighbours[side], side,
                MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

    for (m_side = 0; m_side < 2; ++m_side) {
      const Instance& own = m_sides[m_side];
      Kokkos::deep_copy(own, m_ghosts[m_side], m_ghosts_host[m_side]);
      Kokkos::parallel_for("edge", Kokkos::RangePolicy<Exec, Edge>(own, 0, columns), *this);
    }
    Kokkos::fence();
    std::swap(m_now, m_next);
  }

  [[nodiscard]] Answer answer() const {
    int hot_cells = 0;
    Kokkos::deep_copy(hot_cells, m_hot);
    const auto cells = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), m_now);
    return {{cells.data(), cells.data() + cells.size()}, hot_cells};
  }

  KOKKOS_FUNCTION void operator()(Pack /*tag*/, int j) const {
    m_send[m_side](j) = m_now(edge_row(), j);
  }
  KOKKOS_FUNCTION void operator()(Interior /*tag*/, int i, int j) const {
    update(i, j, m_now(i - 1, j) + m_now(i + 1, j));
  }
  KOKKOS_FUNCTION void operator()(Edge /*tag*/, int j) const {
    update(edge_row(), j, m_ghosts[m_side](j) + m_now(m_side == 0 ? 1 : rows - 2, j));
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION int edge_row() const { return m_side * (rows - 1); }

  KOKKOS_FUNCTION void update(int i, int j, double above_and_below) const {
    const double beside = m_now(i, (j + columns - 1) % columns) + m_now(i, (j + 1) % columns);
    m_next(i, j) = diffused(m_now(i, j), above_and_below + beside, m_source.view_device()(j));
    if (m_next(i, j) > hot) m_hot() += 1;
  }

  Instance m_main = make_instance("main");
  Instance m_sides[2];  // NOLINT(modernize-use-default-member-init): nvcc 13 aborts on that
  int m_neighbours[2];  // NOLINT(modernize-use-default-member-init)
  int m_side = 0;
  Field m_now, m_next;
  Source m_source;
  Counter m_hot;
  Face m_send[2], m_ghosts[2];
  Face::host_mirror_type m_send_host[2], m_ghosts_host[2];
};

Answer solve(int rank, int ranks) {
  Strip strip(rank, ranks);
  Model& model = strip;
  for (int step = 0; step < steps; ++step) model.advance(step);
  return strip.answer();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, solve); }
