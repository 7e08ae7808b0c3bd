// SPDX-License-Identifier: Apache-2.0
// plate_before.cpp after it has adopted Seira; docs/adopting.md goes through the changes.
#include <Kokkos_DualView.hpp>
#include <Seira.hpp>

#include "plate.hpp"

namespace {

using namespace Plate;
using Exec = Kokkos::DefaultExecutionSpace;
using Instance = Seira::Instance<Exec>;
using Field = Kokkos::View<double**, Kokkos::LayoutRight>;
using Face = Kokkos::View<double*>;
using Source = Kokkos::DualView<double*>;
using Counter = Kokkos::View<int, Kokkos::MemoryTraits<Kokkos::Atomic>>;

using Seira::make_instance;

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
    m_now = Seira::make_view<Field>(m_main, "even", rows, columns);
    m_next = Seira::make_view<Field>(m_main, Kokkos::view_alloc(Kokkos::WithoutInitializing, "odd"),
                                     rows, columns);
    m_source = Seira::make_view<Source>(m_main, "source", columns);
    m_hot = Seira::make_view<Counter>(m_main, "hot");
    for (const int side : {0, 1}) {
      m_send[side] = Seira::make_view<Face>(m_main, "send", columns);
      m_ghosts[side] = Seira::make_view<Face>(m_main, "ghosts", columns);
      m_send_host[side] = Seira::create_mirror_view(m_main, m_send[side]);
      m_ghosts_host[side] = Seira::create_mirror_view(m_main, m_ghosts[side]);
    }
    const auto host = Seira::create_mirror_view(m_main, m_now);
    m_main.fence();
    for (int n = 0; n < rows * columns; ++n)
      host(n / columns, n % columns) = start(rank * rows + n / columns, n % columns);
    Seira::deep_copy(m_main, m_now, host);
  }

  void advance(int step) override {
    Seira::host_access(m_source, Seira::HostUse::Write);
    for (int j = 0; j < columns; ++j) m_source.view_host()(j) = source(step, j);
    m_source.modify_host();
    Seira::sync_device(m_main, m_source);

    for (m_side = 0; m_side < 2; ++m_side) {
      const Instance& own = m_sides[m_side];
      own.wait(m_main.record());
      Seira::parallel_for(
          own, {"pack", Seira::reads(m_now), Seira::writes(m_send[m_side]), Seira::nothing_else()},
          Kokkos::RangePolicy<Exec, Pack>(0, columns), *this);
      Seira::deep_copy(own, m_send_host[m_side], m_send[m_side]);
    }
    Seira::parallel_for(
        m_main,
        {"interior", Seira::reads(m_now, m_source),
         Seira::writes(Kokkos::subview(m_next, std::pair(1, rows - 1), Kokkos::ALL), m_hot),
         Seira::nothing_else()},
        Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, Interior>({1, 0}, {rows - 1, columns}), *this);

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
      Seira::deep_copy(own, m_ghosts[m_side], m_ghosts_host[m_side]);
      Seira::parallel_for(own,
                          {"edge", Seira::reads(m_now, m_source, m_ghosts[m_side]),
                           Seira::writes(Kokkos::subview(m_next, edge_row(), Kokkos::ALL), m_hot),
                           Seira::nothing_else()},
                          Kokkos::RangePolicy<Exec, Edge>(0, columns), *this);
      m_main.wait(own.record());
    }
    std::swap(m_now, m_next);
  }

  [[nodiscard]] Answer answer() const {
    int hot_cells = 0;
    Seira::deep_copy(m_main, hot_cells, m_hot);
    const auto cells = Seira::create_mirror_view_and_copy(m_main, Kokkos::HostSpace(), m_now);
    m_main.fence("answer");
    Seira::host_access(cells);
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
