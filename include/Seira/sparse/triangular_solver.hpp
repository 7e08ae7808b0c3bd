// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/use_order.hpp>
#include <Seira/sparse/chunk_solve.hpp>
#include <Seira/sparse/tile_solve.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

namespace Seira {

template <class T, class Exec>
concept IndexVectorOn = VectorOn<T, Exec> && std::integral<typename T::non_const_value_type>;

template <class T, class Exec, class Scalar>
concept ScalarVectorOn =
    VectorOn<T, Exec> && std::same_as<typename T::non_const_value_type, Scalar>;

namespace Impl {

template <class Index>
struct Widen {
  Vector<const Index> in;
  std::int64_t* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    out[i] = static_cast<std::int64_t>(in[i]);
  }
};

template <class Exec, class View>
std::vector<std::int64_t> indices_on_host(const Instance<Exec>& instance, const View& view,
                                          const Call& call) {
  const Buffer<std::int64_t> wide(queue_of(instance), view.extent(0), call);

  parallel_for(instance, "Seira::TriangularSolver::read_indices",
               LongRange<Exec>(0, static_cast<std::int64_t>(wide.size())),
               Widen<typename View::non_const_value_type>{const_vector_of(view), wide.data()});
  return wide.to_host(queue_of(instance), call);
}

}  // namespace Impl

/// Solves T x = b for one triangle T of a sparse matrix in compressed rows. Entries of the other
/// triangle are ignored, rows may be unsorted, and duplicates are summed. The same input gives the
/// same bits on every run. It keeps its own copy of the matrix, and orders its own uses, on
/// whichever instances of one device they happen. Rows in messages count from 0.
template <OrderedSpace Exec, std::floating_point Scalar = double>
class TriangularSolver {
 public:
  using execution_space = Exec;
  using value_type = Scalar;

  /// Analyses the matrix, after the work already on the instance. The host waits for that work.
  /// A bad offset or index, or a missing or zero diagonal, is an error that names the row.
  template <IndexVectorOn<Exec> RowMap, IndexVectorOn<Exec> Entries,
            ScalarVectorOn<Exec, Scalar> Values>
  TriangularSolver(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
                   const Values& values, Triangle triangle, Diagonal diagonal = Diagonal::Stored) {
    const Label label = values.label();
    const Impl::Call call{"TriangularSolver", label};
    Impl::check_callable(&Impl::queue_of(instance), call);
    if (std::cmp_greater(row_map.extent(0), Impl::TriangularPattern::max_rows + 1)) {
      call.fail("the matrix has more than 2^30 rows");
    }
    require_size("values", values.extent(0), entries.extent(0), call);
    const Impl::TriangularPattern pattern = Impl::analyse_pattern(
        Impl::indices_on_host(instance, row_map, call),
        Impl::indices_on_host(instance, entries, call), triangle, diagonal, call);
    m_state = std::make_unique<State>(instance, pattern, entries.extent(0), call);
    set_values(instance, values, call);
  }

  /// Takes a `KokkosSparse::CrsMatrix`, or anything with the same `graph` and `values`.
  template <class Matrix>
    requires requires(const Matrix& matrix) { matrix.graph.row_map, matrix.values; }
  TriangularSolver(const Instance<Exec>& instance, const Matrix& matrix, Triangle triangle,
                   Diagonal diagonal = Diagonal::Stored)
      : TriangularSolver(instance, matrix.graph.row_map, matrix.graph.entries, matrix.values,
                         triangle, diagonal) {}

  [[nodiscard]] std::int64_t rows() const { return state({"TriangularSolver::rows", ""}).rows; }
  /// The length of the longest chain of dependent rows.
  [[nodiscard]] std::int64_t levels() const {
    return state({"TriangularSolver::levels", ""}).levels;
  }

  /// One launch after the work already on the instance; the host does not wait for a GPU. `x` may
  /// be `b` itself, but may not overlap it otherwise.
  template <ScalarVectorOn<Exec, Scalar> B, ScalarVectorOn<Exec, Scalar> X>
    requires(!std::is_const_v<typename X::value_type>)
  void solve(const Instance<Exec>& instance, const B& b, const X& x,
             const Label& label = "Seira::TriangularSolver::solve") const {
    const Impl::Call call{"TriangularSolver::solve", label};
    State& self = state_on(instance, call);
    require_size("b", b.extent(0), self.rows, call);
    require_size("x", x.extent(0), self.rows, call);
    if (Impl::Footprint::of(b).overlaps_partly(Impl::Footprint::of(x))) {
      call.fail("x overlaps b without being the same vector");
    }
    self.order.run(instance, call, [&] {
      self.method.solve(instance, label, Impl::const_vector_of(b), Impl::vector_of(x));
    });
  }

  /// Takes new values for the same structure, with no new analysis. To check a stored diagonal the
  /// host waits for the instance; if one is zero, it throws and keeps the old values.
  template <ScalarVectorOn<Exec, Scalar> Values>
  void update_values(const Instance<Exec>& instance, const Values& values) {
    const Label label = values.label();
    set_values(instance, values, {"TriangularSolver::update_values", label});
  }

 private:
  using Method = std::conditional_t<(Subgroup<Exec>::size > 1), Impl::TileSolve<Exec, Scalar>,
                                    Impl::ChunkSolve<Exec, Scalar>>;

  struct State {
    State(const Instance<Exec>& instance, const Impl::TriangularPattern& pattern,
          std::size_t entry_count, const Impl::Call& call)
        : rows(pattern.rows),
          levels(pattern.levels),
          entries(entry_count),
          device(Impl::queue_of(instance).stream().device()),
          order(instance),
          method(instance, pattern, call) {}

    std::int64_t rows;
    std::int64_t levels;
    std::size_t entries;
    int device;
    Impl::UseOrder<Exec> order;
    Method method;
  };

  static void require_size(const char* name, std::size_t size, std::size_t expected,
                           const Impl::Call& call) {
    if (size == expected) return;
    call.fail(std::string(name) + " has " + std::to_string(size) +
              " elements, but the matrix needs " + std::to_string(expected));
  }

  [[nodiscard]] State& state(const Impl::Call& call) const {
    if (!m_state) call.fail("the solver has been moved from");
    return *m_state;
  }

  [[nodiscard]] State& state_on(const Instance<Exec>& instance, const Impl::Call& call) const {
    if (state(call).device != Impl::queue_of(instance).stream().device()) {
      call.fail("the instance is not on the solver's device");
    }
    return *m_state;
  }

  template <class Values>
  void set_values(const Instance<Exec>& instance, const Values& view, const Impl::Call& call) {
    State& self = state_on(instance, call);
    require_size("values", view.extent(0), self.entries, call);
    const auto values = Impl::const_vector_of(view);
    self.method.values().check(instance, values, call);
    self.order.run(instance, call, [&] { self.method.values().gather(instance, values); });
  }

  std::unique_ptr<State> m_state;
};

template <class Exec, class RowMap, class Entries, class Values, class... Rest>
TriangularSolver(const Instance<Exec>&, const RowMap&, const Entries&, const Values&, Triangle,
                 Rest...) -> TriangularSolver<Exec, typename Values::non_const_value_type>;

template <class Exec, class Matrix, class... Rest>
TriangularSolver(const Instance<Exec>&, const Matrix&, Triangle, Rest...)
    -> TriangularSolver<Exec, typename Matrix::non_const_value_type>;

}  // namespace Seira
