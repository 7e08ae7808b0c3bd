// SPDX-License-Identifier: Apache-2.0
#include <limits>

#include "instance/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Views);
SEIRA_SUITE(Copies);

template <class Exec>
using Grid = Kokkos::View<int***, Kokkos::LayoutRight, Exec>;

/// 100 i + 10 j + k.
template <class Exec>
Grid<Exec> numbered(const Instance<Exec>& instance) {
  const auto grid = make_view<int***, Kokkos::LayoutRight, Exec>(instance, "grid", 4, 5, 6);
  parallel_for(
      instance, "number", 120,
      KOKKOS_LAMBDA(int n) { grid.data()[n] = n / 30 * 100 + n / 6 % 5 * 10 + n % 6; });
  return grid;
}

SEIRA_TEST(Views, ArePlainCountedViewsOfAnyShape) {
  static_assert(
      std::is_same_v<decltype(make_view<double*>(Instance<>(), "v", 1)), Kokkos::View<double*>>);
  const auto a = make_instance<Exec>("a");
  const auto v = make_view<double* [3], Kokkos::LayoutLeft>(a, "v", 5);
  EXPECT_EQ(v.label(), "v");
  EXPECT_EQ(v.stride(1), 5U);
  const auto column = Kokkos::subview(v, Kokkos::ALL, 1);
  EXPECT_EQ(v.use_count(), 2);
  EXPECT_EQ(column.label(), "v");
  EXPECT_THAT(read(a, v), AllOf(testing::SizeIs(15), Each(0)));
  EXPECT_THAT(read(a, make_view<char********>(a, "rank 8", 1, 2, 1, 2, 1, 2, 1, 2)),
              AllOf(testing::SizeIs(16), Each(0)));
  EXPECT_EQ(make_view<int**>(a, "empty", 0, 7).extent(1), 7U);
  EXPECT_EQ((make_view<int**, Kokkos::LayoutStride>(a, "strided", Kokkos::LayoutStride(2, 10, 3, 2))
                 .stride(0)),
            10U);
}

SEIRA_TEST(Views, BadExtentsAreClearErrors) {
  const auto a = make_instance<Exec>("a");
  constexpr std::size_t huge = std::size_t{1} << 40;
  EXPECT_THAT(error_of([&] { (void)make_view<int**>(a, "v", 2, -3); }),
              AllOf(HasSubstr("make_view"), HasSubstr("\"v\""), HasSubstr("extent 1 is -3")));
  EXPECT_THAT(error_of([&] { (void)make_view<int**>(a, "v", huge, huge); }), HasSubstr("overflow"));
  EXPECT_THAT(error_of([&] { (void)make_view<int* [2]>(a, "v", 1, 3); }), HasSubstr("type says 2"));
}

/// Counts its lives in pinned memory.
struct Counted {
  int value = 42;
  int* ends = nullptr;

  KOKKOS_FUNCTION Counted() {}  // NOLINT(modernize-use-equals-default)
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  KOKKOS_FUNCTION ~Counted() {
    if (ends != nullptr) Kokkos::atomic_add(ends, value);
  }
};

SEIRA_TEST(Views, ElementsAreConstructedAndDestroyedAfterTheirLastUse) {
  const auto a = make_instance<Exec>("a");
  const auto ends = make_view<int, Kokkos::SharedHostPinnedSpace>("ends");
  {
    const auto v = make_view<Counted*>(a, "v", 10);
    parallel_for(
        a, "late", 10, KOKKOS_LAMBDA(int i) {
          dawdle(2000);
          v(i).ends = ends.data();
        });
  }
  fence();
  EXPECT_EQ(ends(), 420);
  using Row = Kokkos::View<int*, Kokkos::HostSpace>;
  const Row row("row", 3);
  {
    const auto rows = make_view<Row*, Kokkos::HostSpace>(a, "rows", 2);
    a.fence();
    rows(1) = row;
    EXPECT_EQ(rows(0).size(), 0U);
    EXPECT_EQ(row.use_count(), 2);
  }
  fence();
  EXPECT_EQ(row.use_count(), 1);
}

SEIRA_TEST(Views, ResizeKeepsAndReallocClears) {
  const auto a = make_instance<Exec>("a");
  auto grid = numbered(a);
  EXPECT_THAT(error_of([&] { Seira::resize(a, grid, 2, -1, 2); }), HasSubstr("negative"));
  Seira::resize(a, grid, 5, 1, 2);
  EXPECT_EQ(grid.label(), "grid");
  EXPECT_THAT(read(a, grid), ElementsAre(0, 1, 100, 101, 200, 201, 300, 301, 0, 0));
  Seira::resize(a, Kokkos::WithoutInitializing, grid, 2, 1, 1);
  EXPECT_THAT(read(a, grid), ElementsAre(0, 100));
  Seira::realloc(a, grid, 2, 1, 1);
  EXPECT_THAT(read(a, grid), ElementsAre(0, 0));
  Seira::realloc(a, grid, 1, 1, 3);
  EXPECT_THAT(read(a, grid), ElementsAre(0, 0, 0));
  Grid<Exec> empty;
  Seira::resize(a, empty, 1, 2, 1);
  EXPECT_THAT(read(a, empty), ElementsAre(0, 0));
}

/// Sends a strided part of the grid through `middle`, transposed, and back into a strided part.
template <class Exec, class Copier, class Middle>
void expect_round_trip(const Instance<Exec>& a, const Instance<Copier>& copier,
                       const Middle& middle) {
  const auto grid = numbered(a);
  copier.wait(a.record());
  const auto part = Kokkos::subview(middle, std::pair(1, 3), std::pair(0, 2));
  Seira::deep_copy(copier, middle, -1);
  Seira::deep_copy(copier, part, Kokkos::subview(grid, std::pair(1, 3), 2, std::pair(3, 5)));
  Seira::deep_copy(copier, Kokkos::subview(grid, 0, std::pair(0, 2), std::pair(0, 2)), part);
  EXPECT_THAT(read(copier, middle), ElementsAre(-1, 123, 223, -1, 124, 224));
  a.wait(copier.record());
  const std::vector<int> cells = read(a, grid);
  EXPECT_THAT(std::vector(cells.begin(), cells.begin() + 9),
              ElementsAre(123, 124, 2, 3, 4, 5, 223, 224, 12));
}

SEIRA_TEST(Copies, StridedAcrossLayoutsAndSpaces) {
  using Left = Kokkos::LayoutLeft;
  const auto a = make_instance<Exec>("a");
  const auto host = make_instance<Host>("host");
  const Kokkos::View<int**, Left, Kokkos::HostSpace> pageable("pageable", 3, 2);
  expect_round_trip(a, a, make_view<int**, Left>(a, "own", 3, 2));
  expect_round_trip(a, a, make_view<int**, Left, Kokkos::HostSpace>(a, "host", 3, 2));
  expect_round_trip(a, a, make_view<int**, Left, Kokkos::SharedHostPinnedSpace>(a, "pinned", 3, 2));
  expect_round_trip(a, a, pageable);
  expect_round_trip(a, host, pageable);
  expect_round_trip(a, host, make_view<int**, Left, Exec>(host, "far", 3, 2));
}

SEIRA_TEST(Copies, LargeConvertingAndScalar) {
  constexpr int count = 100003;
  const auto a = make_instance<Exec>("a");
  const auto ints = to_view<Exec, int>("ints", counting(count, 0));
  const auto doubles = make_view<double*>(a, "doubles", count);
  Seira::deep_copy(a, doubles, ints);
  EXPECT_TRUE(same(read(a, doubles), counting(count, 0.0)));
  double last = 0;
  Seira::deep_copy(a, last, Kokkos::subview(doubles, count - 1));
  EXPECT_EQ(last, count - 1);
}

SEIRA_TEST(Copies, MismatchAndOverlapAreErrors) {
  const auto a = make_instance<Exec>("a");
  const auto v = make_view<int*>(a, "v", 10);
  EXPECT_THAT(error_of([&] { Seira::deep_copy(a, v, make_view<int*>(a, "w", 9)); }),
              HasSubstr("\"v\" (10) from \"w\" (9)"));
  EXPECT_THAT(error_of([&] {
                Seira::deep_copy(a, Kokkos::subview(v, std::pair(0, 5)),
                                 Kokkos::subview(v, std::pair(1, 6)));
              }),
              HasSubstr("overlap"));
  EXPECT_NO_THROW(Seira::deep_copy(a, v, v));
}

TEST(PoolOff, ViewsAreKokkossOwn) {
  const auto v = make_view<int*>("v", 1000);
  const char* const setting = std::getenv("SEIRA_POOL");
  EXPECT_EQ(pool_stats().used_bytes == 0, setting != nullptr && std::string(setting) == "off");
}

}  // namespace Seira::Test
