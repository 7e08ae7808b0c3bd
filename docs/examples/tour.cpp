// SPDX-License-Identifier: Apache-2.0
// The snippets of the manual, each with a check of its result.
#include <Seira.hpp>

#include "common.hpp"

namespace {

using Example::Exec;
using Example::read;
using Vector = Kokkos::View<double*>;
using Numbers = Kokkos::View<int*>;

constexpr int n = 100;

/// Stands for code that knows only Kokkos.
void legacy_fill(const Exec& exec, const Vector& view, double value) {
  Kokkos::deep_copy(exec, view, value);
}

bool instances(const Exec& app_exec) {
  auto a = Seira::make_instance<Exec>("compute");  // a new queue
  Seira::Instance<Exec> b(app_exec);               // wraps the application's

  Vector v = Seira::make_view<double*>(a, "v", n);
  Seira::parallel_for(a, "fill", n, KOKKOS_LAMBDA(int i) { v(i) = i; });
  b.wait(a.record());
  double sum = 0;
  Seira::parallel_reduce(b, "sum", n, KOKKOS_LAMBDA(int i, double& part) { part += v(i); }, sum);
  b.submit("legacy", [&](const Exec& exec) { legacy_fill(exec, v, sum); });
  b.fence();
  return read(b, v).back() == 4950;
}

bool views(const Seira::Instance<>& a) {
  auto w =
      Seira::make_view<double**, Kokkos::LayoutLeft>(a, Kokkos::WithoutInitializing, "w", n, 3);
  Seira::deep_copy(a, w, 1.5);
  Seira::resize(a, w, 2 * n, 3);  // and realloc
  auto host = Seira::create_mirror_view(a, w);
  Seira::deep_copy(a, host, w);  // any layouts and spaces
  a.fence();
  return host(n - 1, 2) == 1.5 && host(n, 2) == 0;
}

bool temporaries(const Seira::Instance<>& a) {
  const auto scratch = Seira::make_view<double*>(a, "scratch", n);
  Seira::promise_local(a, scratch);  // no other instance holds it once it is dropped
  return read(a, scratch).back() == 0;
}

struct Double {
  Numbers u;

  KOKKOS_FUNCTION void operator()(int i) const { u(i) *= 2; }
};

bool programs(const Seira::Instance<>& a) {
  const Numbers x = Seira::make_view<int*>(a, "x", n);
  const auto sum = Seira::make_view<int>(a, "sum");

  const auto grow = KOKKOS_LAMBDA(int i) { x(i) += i; };
  const auto add = KOKKOS_LAMBDA(int i, int& part) { part += x(i); };
  const auto small = KOKKOS_LAMBDA { return sum() < 1000000; };
  const auto trip = Seira::sequence(Seira::stage("grow", n, grow),             // parallel_for
                                    Seira::reduce_stage("add", n, add, sum));  // parallel_reduce
  Seira::run(a, "growth", Seira::while_(small, trip).with_trip_limit(1000));
  const int each_trip = n * (n - 1) / 2;
  const int last = (999999 / each_trip + 1) * each_trip;
  if (read(a, sum).front() != last) return false;

  Seira::deep_copy(a, sum, 0);
  const auto clear =
      Seira::submit_stage("clear", [=](const Exec& exec) { Kokkos::deep_copy(exec, x, 0); });
  const Seira::Prepared step =
      Seira::prepare(a, "step", Seira::sequence(clear, Seira::while_(small, trip)));
  step.run();
  return read(a, sum).front() == last;
}

bool concurrent_parts(const Seira::Instance<>& a) {
  const std::vector<Numbers> patches{Seira::make_view<int*>(a, "left", n),
                                     Seira::make_view<int*>(a, "right", 2 * n)};

  const auto advance = [](const Numbers& u) {
    return Seira::sequence(Seira::copy_stage("fill", u, 3),
                           Seira::stage("double", u.size(), Double{u}));
  };
  std::vector<decltype(advance(patches[0]))> parts;
  std::ranges::transform(patches, std::back_inserter(parts), advance);
  Seira::run(a, "step", Seira::concurrent(parts));  // all fills, and then all doublings
  return read(a, patches[0]).back() == 6 && read(a, patches[1]).back() == 6;
}

bool block_stages(const Seira::Instance<>& a) {
  using Block = Seira::StageMember<Exec>;
  const Numbers cells = Seira::make_view<int*>(a, "cells", 32 * n);
  const auto total = Seira::make_view<int>(a, "total");

  const auto grow = KOKKOS_LAMBDA(const Block& block) {
    block.for_each([&](int k) { ++cells(32 * block.index() + k); });
  };
  const auto count = KOKKOS_LAMBDA(const Block& block, int& sum) {
    block.for_each([&](int k) { sum += cells(32 * block.index() + k); });
  };
  const auto small = KOKKOS_LAMBDA { return total() < 10000; };
  const auto trip = Seira::sequence(Seira::stage("grow", n, 32, grow),  // blocks, width
                                    Seira::reduce_stage("count", n, 32, count, total));
  Seira::run(a, "growth", Seira::while_(small, trip).with_trip_limit(1000));
  return read(a, total).front() == 12800;
}

bool scans(const Seira::Instance<>& a) {
  const Numbers in = Seira::make_view<int*>(a, "in", n);
  const Numbers out = Seira::make_view<int*>(a, "out", n);
  Seira::deep_copy(a, in, 1);
  const auto even = KOKKOS_LAMBDA(int value) { return value % 2 == 0; };

  Seira::inclusive_scan(a, in, out);  // an operator is optional
  Seira::exclusive_scan(a, in, in, 0, Seira::Plus());
  const std::int64_t kept = Seira::copy_if(a, in, out, even);
  int total = 0;
  Seira::parallel_scan(
      a, "offsets", kept,
      KOKKOS_LAMBDA(int i, int& sum, bool final) {
        if (final) in(i) = sum;
        sum += out(i);
      },
      total);
  return kept == 50 && total == 2450;
}

bool wavefronts(const Seira::Instance<>& a) {
  const auto paths = Seira::make_view<int**>(a, "paths", 10, 10);
  const auto cell = KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) {
    paths(i, j) = i == 0 || j == 0 ? 1 : paths(i - 1, j) + paths(i, j - 1);
  };
  Seira::wavefront(a, "paths", {10, 10}, Kokkos::AUTO /* tile size */, cell);
  return read(a, paths).back() == 48620;
}

/// With the matrix 2 I, every method halves b.
bool sparse(const Seira::Instance<>& a) {
  const Numbers row_map = Seira::make_view<int*>(a, "row_map", n + 1);
  const auto entries = Kokkos::subview(row_map, std::pair(0, n));
  const Vector values = Seira::make_view<double*>(a, "values", n);
  const Vector b = Seira::make_view<double*>(a, "b", n);
  const Vector x = Seira::make_view<double*>(a, "x", n);
  Seira::parallel_for(a, "rows", n + 1, KOKKOS_LAMBDA(int i) { row_map(i) = i; });
  Seira::deep_copy(a, values, 2.0);
  Seira::deep_copy(a, b, 16.0);

  Seira::TriangularSolver lower(a, row_map, entries, values, Seira::Triangle::Lower);
  lower.solve(a, b, x);
  lower.solve(a, x, x, Seira::Transpose::Yes);

  Seira::Ilu0 ilu(a, row_map, entries, values);
  ilu.update_values(a, values);  // factorises again, with no new analysis
  ilu.apply(a, x, b);

  Seira::GaussSeidel smoother(a, row_map, entries, values);
  smoother.sweep(a, b, x, {.direction = Seira::Sweep::Symmetric, .sweeps = 2, .omega = 1.0});
  return read(a, x).back() == 1;
}

/// With the matrix 2 I, two trips give x(i) = (i + 1) (i + 2) / 8 wherever the limit allows.
bool ordered_stages(const Seira::Instance<>& a) {
  const Numbers row_map = Seira::make_view<int*>(a, "row_map", n + 1);
  const Vector values = Seira::make_view<double*>(a, "values", n);
  const Vector b = Seira::make_view<double*>(a, "b", n);
  const Vector x = Seira::make_view<double*>(a, "x", n);
  Seira::parallel_for(a, "rows", n + 1, KOKKOS_LAMBDA(int i) { row_map(i) = i; });
  Seira::deep_copy(a, values, 2.0);
  Seira::deep_copy(a, x, 1.0);
  const Seira::TriangularSolver lower(a, row_map, Kokkos::subview(row_map, std::pair(0, n)), values,
                                      Seira::Triangle::Lower);

  const auto link = KOKKOS_LAMBDA(const Seira::OrderedMember<Exec>& block) {
    const auto i = block.index();
    if (i > 0 && block.wait(i - 1)) x(i) = Kokkos::min(x(i), 2 * x(i - 1));
  };
  const auto chain = Seira::OrderedPolicy<Exec>(n, 1).set_subteams_allowed();
  const auto trip =
      Seira::sequence(Seira::inclusive_scan_stage("sums", x, b), lower.solve_stage(b, x),
                      Seira::ordered_stage("limit", chain, link));
  Seira::run(a, "two trips", Seira::repeat(2, trip));
  const auto result = read(a, x);
  return result[2] == 1 && result.back() == n * (n + 1) / 8.0;
}

bool declarations(const Seira::Instance<>& a, const Seira::Instance<>& b) {
  const Vector v = Seira::make_view<double*>("v", n);
  const Vector left = Kokkos::subview(v, std::pair(0, n / 2));
  const Vector right = Kokkos::subview(v, std::pair(n / 2, n));

  Seira::parallel_for(
      a, {"left", Seira::writes(left)}, n / 2, KOKKOS_LAMBDA(int i) { left(i) = 1; });
  b.submit({"right", Seira::writes(right)}, [&](const Exec& exec) { legacy_fill(exec, right, 2); });
  a.wait(b.record());
  const auto host = Seira::create_mirror_view(a, v);
  Seira::deep_copy(a, host, v);
  a.fence();
  Seira::host_access(host);  // a report, had the fence been left out
  return host(0) == 1 && host(n - 1) == 2;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto a = Seira::make_instance("a");
  return Example::verdict(instances(Exec()) && views(a) && temporaries(a) && programs(a) &&
                          concurrent_parts(a) && block_stages(a) && scans(a) && wavefronts(a) &&
                          sparse(a) && ordered_stages(a) &&
                          declarations(a, Seira::make_instance("b")));
}
