// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/gauss_seidel.hpp>
#include <Seira/sparse/ilu0.hpp>
#include <limits>

#include "sparse/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Pivots);

SEIRA_TEST(Pivots, OneThatIsNotFiniteNamesItsRowInTheUsersOrder) {
  const auto instance = make_instance<Exec>("refuse");
  for (const double bad :
       {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::quiet_NaN()}) {
    const DeviceCsr<Exec> a(from_rows({{{0, 1}}, {{0, 1}, {1, bad}}, {{2, 1}}}));
    EXPECT_THAT(error_of([&] {
                  TriangularSolver(instance, a.row_map, a.entries, a.values, Triangle::Lower);
                }),
                HasSubstr("row 1 has a diagonal that is not finite"));
    for (const Ordering ordering : {Ordering::Natural, Ordering::Multicolor}) {
      EXPECT_THAT(
          error_of([&] { GaussSeidel(instance, a.row_map, a.entries, a.values, {ordering}); }),
          HasSubstr("row 1 has a diagonal that is not finite"));
      EXPECT_THAT(error_of([&] { Ilu(instance, a.row_map, a.entries, a.values, {0, ordering}); }),
                  HasSubstr("row 1 has a pivot that is not finite"));
    }
  }
  const DeviceCsr<Exec> overflows(from_rows({{{0, 1e-300}, {1, 1e300}}, {{0, 1}, {1, 1}}}));
  EXPECT_THAT(
      error_of([&] { Ilu0(instance, overflows.row_map, overflows.entries, overflows.values); }),
      HasSubstr("row 1 has a pivot that is not finite"));
}

/// The matrix is [d 0; d d], so that its factorisation divides too, and x is (quotient, 0).
template <class Exec, class Scalar>
void expect_quotient(const Scalar& diagonal, const Scalar& quotient) {
  const auto instance = make_instance<Exec>("divide");
  const DeviceCsr<Exec> a(from_rows({{{0, 0}}, {{0, 0}, {1, 0}}}));
  const auto values = to_view<Exec, Scalar>("values", std::vector(3, diagonal));
  const auto b = to_view<Exec, Scalar>("b", std::vector(2, diagonal * quotient));
  const Vector<Exec, Scalar> x("x", 2);
  const auto check = [&](const char* method) {
    const std::vector<Scalar> got = to_vector(x);
    EXPECT_LT(Kokkos::abs(got[0] - quotient) + Kokkos::abs(got[1]), 1e-5)
        << method << " by " << diagonal;
    Kokkos::deep_copy(x, 0);
  };
  TriangularSolver(instance, a.row_map, a.entries, values, Triangle::Lower).solve(instance, b, x);
  check("solve");
  Ilu0(instance, a.row_map, a.entries, values).apply(instance, b, x);
  check("ILU");
  GaussSeidel(instance, a.row_map, a.entries, values)
      .sweep(instance, b, x, {.direction = Sweep::Symmetric});
  check("sweep");
}

SEIRA_TEST(Pivots, AtTheEndsOfTheRangeDivideRightly) {
  using Double = Kokkos::complex<double>;
  using Single = Kokkos::complex<float>;
  for (const double size : {1e-310, 1e-200, 1e300, 1e308}) {
    expect_quotient<Exec>(size, 1.0);
    expect_quotient<Exec>(Double(size, size), Double(0, 1));
    expect_quotient<Exec>(Double(0, size), Double(1, 0));
  }
  for (const float size : {1e-42F, 1e20F, 2e38F}) {
    expect_quotient<Exec>(size, 1.0F);
    expect_quotient<Exec>(Single(size, size), Single(0, 1));
  }
}

}  // namespace Seira::Test
