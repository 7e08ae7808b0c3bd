// SPDX-License-Identifier: Apache-2.0
#pragma once

// Heat in a periodic box, of which each rank has a cube. A step diffuses, and sums the squared
// changes. All ways of taking a step use these functors.

#include <array>
#include <cmath>
#include <numbers>

#include "benchmarks/all_ranks.hpp"

namespace Seira::Perf::Heat {

/// With a layer of ghosts on each side.
using Field = Kokkos::View<double***, Kokkos::LayoutRight>;
inline constexpr double rate = 0.01;

struct Cells {
  Field now, next;
  int n;

  KOKKOS_FORCEINLINE_FUNCTION double update(int i, int j, int k) const {
    const double own = now(i, j, k);
    const double change = rate * (now(i - 1, j, k) + now(i + 1, j, k) + now(i, j - 1, k) +
                                  now(i, j + 1, k) + now(i, j, k - 1) + now(i, j, k + 1) - 6 * own);
    next(i, j, k) = own + change;
    return change * change;
  }
};

/// All cells but the outer `skin` layers. An index is a cell on a GPU, and a row on a CPU.
struct Core : Cells {
  int skin;

  [[nodiscard]] int count() const { return side() * side() * (on_gpu ? side() : 1); }
  [[nodiscard]] KOKKOS_FUNCTION int side() const { return n - 2 * skin; }

  KOKKOS_FUNCTION void operator()(int index, double& sum) const {
    const int row = on_gpu ? index / side() : index;
    const int first = on_gpu ? index - row * side() : 0;
    const int i = row / side();
    double part = 0;
    for (int k = first; k < (on_gpu ? first + 1 : side()); ++k)
      part += update(1 + skin + i, 1 + skin + row - i * side(), 1 + skin + k);
    sum += part;
  }
};

/// A place on one of the six faces, which are numbered by axis, the lower one first.
struct FacePlace {
  int face, a, b;

  KOKKOS_FUNCTION FacePlace(int index, int n)
      : face(index / (n * n)), a(1 + index / n % n), b(1 + index % n) {}

  /// The cell in the outermost layer, or the ghost beside it.
  [[nodiscard]] KOKKOS_FUNCTION Kokkos::Array<int, 3> cell(int n, bool ghost) const {
    const int layer = face % 2 == 0 ? (ghost ? 0 : 1) : (ghost ? n + 1 : n);
    return {face < 2 ? layer : a, face < 2 ? a : face < 4 ? layer : b, face < 4 ? b : layer};
  }
};

/// The outermost layer, over the places of the faces.
struct Shell : Cells {
  [[nodiscard]] int count() const { return 6 * n * n; }

  KOKKOS_FUNCTION void operator()(int index, double& sum) const {
    const FacePlace place(index, n);
    // An edge belongs to the face of the lower axis.
    if ((place.face >= 2 && (place.a == 1 || place.a == n)) ||
        (place.face >= 4 && (place.b == 1 || place.b == n)))
      return;
    const auto cell = place.cell(n, false);
    sum += update(cell[0], cell[1], cell[2]);
  }
};

/// The rank's cube. It starts as one wave along each axis, which keeps its shape as it decays.
class Box {
 public:
  Box(const Exec& exec, int side) : n(side) {
    std::array<int, 3> place{};
    const std::array periodic{1, 1, 1};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Dims_create(Ring().size, 3, m_ranks.data());
    MPI_Cart_create(MPI_COMM_WORLD, 3, m_ranks.data(), periodic.data(), 0, &grid);
    MPI_Cart_coords(grid, Ring().rank, 3, place.data());
    for (std::size_t axis = 0; axis < 3; ++axis) {
      MPI_Cart_shift(grid, static_cast<int>(axis), 1, &neighbours[2 * axis],
                     &neighbours[2 * axis + 1]);
      for (int i = 0; i < n + 2; ++i)
        m_waves[axis].push_back(std::sin(angle(axis) * (place[axis] * n + i) + 1));
    }
    MPI_Comm_free(&grid);
    for (Field& field : fields) field = Field("field", n + 2, n + 2, n + 2);
    const auto start = Kokkos::create_mirror(fields[0]);
    for_each_cell([&](int i, int j, int k, double wave) { start(i, j, k) = wave; });
    Kokkos::deep_copy(exec, fields[0], start);
    exec.fence();
  }

  [[nodiscard]] Cells cells(int parity) const { return {fields[parity], fields[1 - parity], n}; }

  /// After an even number of steps, whose last had this global sum.
  [[nodiscard]] bool is_right(std::int64_t steps, double sum) const {
    double loss = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) loss += 2 * rate * (1 - std::cos(angle(axis)));
    const double height = std::pow(1 - loss, static_cast<double>(steps));
    const double expected =
        std::pow(loss * height / (1 - loss), 2) * std::pow(n, 3) * Ring().size / 8;
    const auto end = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), fields[0]);
    double error = 0;
    for_each_cell(
        [&](int i, int j, int k, double wave) { error += std::abs(end(i, j, k) / height - wave); });
    return error < 1e-9 * std::pow(n, 3) && std::abs(sum / expected - 1) < 1e-6;
  }

  int n;
  std::array<Field, 2> fields;
  /// By face.
  std::array<int, 6> neighbours{};

 private:
  [[nodiscard]] double angle(std::size_t axis) const {
    return 2 * std::numbers::pi / (n * m_ranks[axis]);
  }

  template <class Visit>
  void for_each_cell(const Visit& visit) const {
    for (int i = 1; i <= n; ++i) {
      for (int j = 1; j <= n; ++j) {
        for (int k = 1; k <= n; ++k) visit(i, j, k, m_waves[0][i] * m_waves[1][j] * m_waves[2][k]);
      }
    }
  }

  std::array<int, 3> m_ranks{};
  std::array<std::vector<double>, 3> m_waves;
};

}  // namespace Seira::Perf::Heat
