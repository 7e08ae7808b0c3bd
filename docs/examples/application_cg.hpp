// SPDX-License-Identifier: Apache-2.0
#pragma once

// Conjugate gradients as finite-element applications write it: a team kernel for the product, and a
// kernel for each dot product and update. The same functors run as launches and as a program.

#include <Seira/instance/make_view.hpp>
#include <Seira/program/run.hpp>

#include "common.hpp"

namespace Example::Application {

using Vector = Kokkos::View<double*>;
using Scalar = Kokkos::View<double>;
using Teams = Kokkos::TeamPolicy<Exec>;

/// y = A x. A thread takes a row, and its vector lanes share the row's entries.
struct Product {
  static constexpr bool gpu = Seira::Subgroup<Exec>::size > 1;
  static constexpr int rows_a_team = gpu ? 16 : 512;

  Kokkos::View<int*> row_map, entries;
  Vector values, x, y;

  [[nodiscard]] Teams policy(const Exec& exec) const {
    return {exec, (y.extent_int(0) + rows_a_team - 1) / rows_a_team, gpu ? 16 : 1, gpu ? 8 : 1};
  }

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    const int first = team.league_rank() * rows_a_team;
    const int end = Kokkos::min(first + rows_a_team, y.extent_int(0));
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, end), [&](int row) {
      double sum = 0;
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(team, row_map(row), row_map(row + 1)),
          [&](int k, double& part) { part += values(k) * x(entries(k)); }, sum);
      Kokkos::single(Kokkos::PerThread(team), [&] { y(row) = sum; });
    });
  }
};

struct Dot {
  Vector x, y;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += x(i) * y(i); }
};

/// A coefficient that the host has computed, and one whose parts are on the device.
struct Number {
  double value;

  KOKKOS_FUNCTION double operator()() const { return value; }
};
struct Ratio {
  Scalar above, below;
  double sign = 1;

  KOKKOS_FUNCTION double operator()() const { return sign * above() / below(); }
};

/// w = x + factor y.
template <std::invocable Factor>
struct Update {
  Vector w, x, y;
  Factor factor;

  KOKKOS_FUNCTION void operator()(int i) const { w(i) = x(i) + factor() * y(i); }
};

/// Solves A x = 1, where A is the 27-point stencil on the corners of `cells`^3 cells.
class Solver {
 public:
  static constexpr int max_iterations = 10000;

  Solver(const Instance& instance, int cells) : m_rows((cells + 1) * (cells + 1) * (cells + 1)) {
    for (Vector* each : {&m_x, &m_r, &m_p, &m_q})
      *each = Seira::make_view<double*>(instance, "vector", m_rows);
    for (Scalar* each : {&m_p_q, &m_r_r, &m_last_r_r})
      *each = Seira::make_view<double>(instance, "dot");
    m_iterations = Seira::make_view<int>(instance, "iterations");
    assemble(instance, cells + 1);
  }

  /// The host takes each dot product, and computes the coefficients.
  void with_launches(const Instance& instance) const {
    const Exec exec = instance.exec();
    const Kokkos::RangePolicy<Exec> rows(exec, 0, m_rows);
    start(instance);
    double r_r = m_rows;
    double last_r_r = 1;
    int count = 0;
    for (; r_r > tolerance() && count < max_iterations; ++count) {
      double p_q = 0;
      Kokkos::parallel_for("direction", rows, Update<Number>{m_p, m_r, m_p, {r_r / last_r_r}});
      Kokkos::parallel_for("product", m_product.policy(exec), m_product);
      Kokkos::parallel_reduce("p . q", rows, Dot{m_p, m_q}, p_q);
      Kokkos::parallel_for("x", rows, Update<Number>{m_x, m_x, m_p, {r_r / p_q}});
      Kokkos::parallel_for("r", rows, Update<Number>{m_r, m_r, m_q, {-r_r / p_q}});
      last_r_r = r_r;
      Kokkos::parallel_reduce("r . r", rows, Dot{m_r, m_r}, r_r);
    }
    Seira::deep_copy(instance, m_iterations, count);
  }

  /// The coefficients stay on the device, so the host waits once an iteration, for its test.
  void with_fewer_waits(const Instance& instance) const {
    const Exec exec = instance.exec();
    const Kokkos::RangePolicy<Exec> rows(exec, 0, m_rows);
    Scalar r_r = m_r_r;
    Scalar last_r_r = m_last_r_r;
    start(instance);
    double residual = m_rows;
    int count = 0;
    for (; residual > tolerance() && count < max_iterations; ++count) {
      Kokkos::parallel_for("direction", rows, Update<Ratio>{m_p, m_r, m_p, {r_r, last_r_r}});
      Kokkos::parallel_for("product", m_product.policy(exec), m_product);
      Kokkos::parallel_reduce("p . q", rows, Dot{m_p, m_q}, m_p_q);
      Kokkos::parallel_for("x", rows, Update<Ratio>{m_x, m_x, m_p, {r_r, m_p_q}});
      Kokkos::parallel_for("r", rows, Update<Ratio>{m_r, m_r, m_q, {r_r, m_p_q, -1}});
      std::swap(r_r, last_r_r);
      Kokkos::parallel_reduce("r . r", rows, Dot{m_r, m_r}, r_r);
      Kokkos::deep_copy(exec, residual, r_r);
      exec.fence();
    }
    Seira::deep_copy(instance, m_iterations, count);
  }

  void with_program(const Instance& instance, const Seira::RunOptions& options = {}) const {
    const Exec exec = instance.exec();
    const Kokkos::RangePolicy<Exec> rows(exec, 0, m_rows);
    const Scalar r_r = m_r_r;
    const Scalar last_r_r = m_last_r_r;
    const auto count = m_iterations;
    const double limit = tolerance();
    const auto unconverged = KOKKOS_LAMBDA { return r_r() > limit; };
    const auto keep_books = KOKKOS_LAMBDA {
      last_r_r() = r_r();
      ++count();
    };
    const auto iteration = Seira::sequence(
        Seira::stage("direction", rows, Update<Ratio>{m_p, m_r, m_p, {r_r, last_r_r}}),
        Seira::stage("product", m_product.policy(exec), m_product),
        Seira::reduce_stage("p . q", rows, Dot{m_p, m_q}, m_p_q).joined_by_all(),
        Seira::concurrent(Seira::single_stage("books", keep_books),
                          Seira::stage("x", rows, Update<Ratio>{m_x, m_x, m_p, {r_r, m_p_q}}),
                          Seira::stage("r", rows, Update<Ratio>{m_r, m_r, m_q, {r_r, m_p_q, -1}})),
        Seira::reduce_stage("r . r", rows, Dot{m_r, m_r}, r_r).joined_by_all());
    const auto loop = Seira::while_(Seira::pure(unconverged), iteration);
    start(instance);
    Seira::run(instance, "cg", loop.with_trip_limit(max_iterations, "cg"), options);
  }

  [[nodiscard]] int iterations(const Instance& instance) const {
    return read(instance, m_iterations).front();
  }

  /// The largest |A x - 1|.
  [[nodiscard]] double error(const Instance& instance) const {
    Seira::deep_copy(instance, m_p, m_x);
    Seira::parallel_for(instance, "check", m_product.policy(instance.exec()), m_product);
    return farthest_from_one(read(instance, m_q));
  }

  /// x = 0, so the residual is all ones.
  void start(const Instance& instance) const {
    Seira::parallel_for(
        instance, "start", m_rows, KOKKOS_CLASS_LAMBDA(int i) {
          m_x(i) = m_p(i) = 0;
          m_r(i) = 1;
          if (i > 0) return;
          m_r_r() = m_rows;
          m_last_r_r() = 1;
          m_iterations() = 0;
        });
  }

 private:
  /// Of the squared residual.
  [[nodiscard]] double tolerance() const { return 1e-24 * m_rows; }

  void assemble(const Instance& instance, int side) {
    const int line = 3 * side - 2;
    m_product = {Seira::make_view<int*>(instance, "row_map", m_rows + 1),
                 Seira::make_view<int*>(instance, "entries", line * line * line),
                 Seira::make_view<double*>(instance, "values", line * line * line), m_p, m_q};
    const auto map = Seira::create_mirror_view(instance, m_product.row_map);
    const auto columns = Seira::create_mirror_view(instance, m_product.entries);
    const auto values = Seira::create_mirror_view(instance, m_product.values);
    instance.fence();
    for (int row = 0, k = 0; row < m_rows; map(++row) = k) {
      for (int near = 0; near < 27; ++near) {
        const int x = row % side + near % 3 - 1;
        const int y = row / side % side + near / 3 % 3 - 1;
        const int z = row / side / side + near / 9 - 1;
        if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
        columns(k) = (z * side + y) * side + x;
        values(k++) = near == 13 ? 26 : -1;
      }
    }
    Seira::deep_copy(instance, m_product.row_map, map);
    Seira::deep_copy(instance, m_product.entries, columns);
    Seira::deep_copy(instance, m_product.values, values);
  }

  int m_rows;
  Product m_product;
  Vector m_x, m_r, m_p, m_q;
  Scalar m_p_q, m_r_r, m_last_r_r;
  Kokkos::View<int> m_iterations;
};

}  // namespace Example::Application
