// SPDX-License-Identifier: Apache-2.0
// Random programs of every kind of stage. A loop's predicates read a random tape, which so decides
// the order of the stages. Each stage rewrites one vector, and a serial interpreter does the same.

#include <Seira.hpp>

#include "program/support.hpp"
#include "sparse/support.hpp"
#include "support/serial.hpp"

namespace Seira::Test {

SEIRA_SUITE(MixedPrograms);

namespace Mixed {

// The values are small integers, so every order of additions gives the same bits.
constexpr int modulus = 101;

KOKKOS_INLINE_FUNCTION double reduced(double value) {
  return static_cast<double>((static_cast<std::int64_t>(value) % modulus + modulus) % modulus);
}

template <class Exec>
struct Chance {
  Vector<Exec, int> tape;
  Kokkos::View<int, typename Exec::memory_space> position{"position"};

  KOKKOS_FUNCTION bool operator()() const {
    return position() < tape.extent_int(0) && tape(position()++) != 0;
  }
};

/// `Vec` and `Cell` are Views, of the device or of the interpreter.
template <class Vec, class Cell>
struct Steps {
  Vec v;
  Cell sum;
  int width;

  KOKKOS_FUNCTION void stir(std::int64_t i) const {
    v(i) = reduced(v(i) + sum() + static_cast<double>(i));
  }
  KOKKOS_FUNCTION void link(std::int64_t i) const {
    v(i) = reduced(v(i) + 3 * (i > 0 ? v(i - 1) : 1));
  }
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t j) const {
    const std::int64_t at = i * width + j;
    v(at) = reduced(v(at) + (i > 0 ? v(at - width) : 1) + 2 * (j > 0 ? v(at - 1) : 0));
  }
};

template <class Exec>
using DeviceSteps = Steps<Vector<Exec, double>, Kokkos::View<double, typename Exec::memory_space>>;

template <class Exec>
struct Blocks {
  DeviceSteps<Exec> steps;

  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    block.for_each([&](int k) { steps.stir(block.index() * block.width() + k); });
  }
  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block, double& part) const {
    block.for_each([&](int k) { part += steps.v(block.index() * block.width() + k); });
  }
};

template <class Exec>
struct Teams {
  DeviceSteps<Exec> steps;

  KOKKOS_FUNCTION void operator()(
      const typename Kokkos::TeamPolicy<Exec>::member_type& team) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, steps.width),
                         [&](int k) { steps.stir(team.league_rank() * steps.width + k); });
  }
};

template <class Exec>
struct Links {
  DeviceSteps<Exec> steps;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    if (block.index() > 0 && !block.wait(block.index() - 1)) return;
    if (block.team_rank() + 1 != block.team_size()) return;
    for (int k = 0; k < steps.width; ++k) steps.link(block.index() * steps.width + k);
  }
};

/// With ones on the diagonal and one more entry in each row, a solve stays within exact integers.
inline Csr forest(int rows, std::mt19937& random) {
  Csr matrix;
  const unsigned reach = 1U << random() % 12;
  for (int row = 0; row < rows; ++row) {
    if (row > 0)
      matrix.add(row - 1 - static_cast<int>(random() % std::min<unsigned>(row, reach)),
                 random() % 2 == 0 ? 1 : -1);
    matrix.add(row, 1);
    matrix.end_row();
  }
  return matrix;
}

/// Walks the test's program.
inline std::vector<double> interpret(const std::vector<int>& tape, const Csr& matrix, int width) {
  std::vector<double> v(matrix.rows(), 1);
  double sum = 0;
  const Steps<Perf::HostSpan<double>, Kokkos::View<double, Kokkos::HostSpace>> steps{
      Perf::HostSpan<double>(v.data(), v.size()), Kokkos::View<double, Kokkos::HostSpace>(&sum),
      width};
  std::size_t position = 0;
  const auto chance = [&] {
    if (position == tape.size()) return false;
    return tape[position++] != 0;
  };
  const auto each = [&](const auto& step) {
    for (int i = 0; i < matrix.rows(); ++i) step(i);
  };
  while (position < tape.size()) {
    if (chance()) std::partial_sum(v.begin(), v.end(), v.begin());
    if (chance()) Perf::serial_substitution(matrix, true, std::vector(v), v);
    if (chance()) sum = std::accumulate(v.begin(), v.end(), 0.0);
    if (chance()) each([&](int i) { steps.stir(i); });
    if (chance()) each([&](int i) { steps(i / width, i % width); });
    if (chance()) each([&](int i) { steps.stir(i); });
    each([&](int i) { steps.link(i); });
    if (chance()) Perf::serial_substitution(matrix, true, std::vector(v), v);
  }
  return v;
}

template <class Exec>
struct TapeLeft {
  Chance<Exec> chance;

  KOKKOS_FUNCTION bool operator()() const { return chance.position() < chance.tape.extent_int(0); }
};

}  // namespace Mixed

SEIRA_TEST(MixedPrograms, MatchASerialInterpreter) {
  using namespace Mixed;
  const auto instance = busy_instance<Exec>();
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int bits) {
      return 1 + static_cast<int>(random() % (1U << (1 + random() % bits)));
    };
    const int height = up_to(5);
    const int width = up_to(5);
    const int size = height * width;
    std::vector<int> tape(60);
    for (int& each : tape) each = static_cast<int>(random() % 2);
    const Csr matrix = forest(size, random);

    const DeviceCsr<Exec> a(matrix);
    const TriangularSolver solver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
    const GaussSeidel smoother(instance, a.row_map, a.entries, a.values);
    const auto v = to_view<Exec, double>("v", std::vector(size, 1));
    const Vector<Exec, double> w("w", size);
    const DeviceSteps<Exec> steps{v, Kokkos::View<double, typename Exec::memory_space>("sum"),
                                  width};
    const Chance<Exec> chance{to_view<Exec, int>("tape", tape)};
    const Kokkos::View<std::int64_t, typename Exec::memory_space> count("count");
    const auto always = KOKKOS_LAMBDA(double /*value*/) { return true; };
    // Every fourth program has a team that needs launches of its own.
    const auto links = OrderedPolicy<Exec>(height, seed % 4 == 3  ? team_of<Exec>(33)
                                                   : on_gpu<Exec> ? up_to(8)
                                                                  : 1)
                           .set_subteams_allowed(seed % 4 != 3)
                           .set_max_teams(up_to(5));
    const auto trip = sequence(
        if_(chance, inclusive_scan_stage("scan", v, v)), if_(chance, solver.solve_stage(v, v)),
        if_(chance, reduce_stage("sum", height, width, Blocks<Exec>{steps}, steps.sum)),
        if_(chance, stage("stir", height, width, Blocks<Exec>{steps})),
        if_(chance, wavefront_stage("sweep", {height, width}, {up_to(4), up_to(4)}, steps)),
        if_(chance, team_stage("teams", height, Kokkos::AUTO, Teams<Exec>{steps})),
        ordered_stage("links", links, Links<Exec>{steps}),
        if_(chance, sequence(smoother.sweep_stage(v, w, {.from_zero = true}),
                             copy_if_stage("copy", w, v, always, count))));
    if (seed % 3 == 0) end_epoch_in(instance, up_to(8));
    run(instance, "mixed", while_(TapeLeft<Exec>{chance}, trip), free_ways[seed / 4 % 5]);
    instance.fence();
    ASSERT_TRUE(same(to_vector(v), interpret(tape, matrix, width))) << "seed " << seed;
  }
}

}  // namespace Seira::Test
