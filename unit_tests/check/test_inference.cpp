// SPDX-License-Identifier: Apache-2.0

// What the checker finds out by itself, and what a declaration settles.
#include <Kokkos_DualView.hpp>
#include <Kokkos_Random.hpp>
#include <random>

#include "check/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Inference);

/// The report on a program, after which everything is fenced.
inline std::string verdict(const std::function<void()>& program) {
  std::string report = error_of(program);
  Seira::fence();
  return report;
}

SEIRA_TEST(Inference, ACopyThroughAMirrorCountsAsOnAGpu) {
  const Scene<Exec> s;
  const auto x = s.x;
  const auto host = Seira::create_mirror_view(s.a, x);
  const auto download = [&](const Instance<Exec>& on) { Seira::deep_copy(on, host, x); };
  const auto upload = [&] { Seira::deep_copy(s.a, x, host); };
  Seira::fence();
  EXPECT_THAT(verdict([&] { download(s.a), host_access(host); }),
              HasSubstr("first written by deep_copy"));
  EXPECT_THAT(verdict([&] { upload(), s.consume(s.b, s.y, x); }), HasSubstr("race on View \"x\""));
  EXPECT_THAT(verdict([&] { upload(), host_access(host, HostUse::Write); }),
              HasSubstr("by deep_copy"));
  EXPECT_THAT(verdict([&] { download(s.a), s.increment(s.b, x); }),
              HasSubstr("first read by deep_copy"));
  EXPECT_THAT(verdict([&] { host_access(Seira::create_mirror_view_and_copy(s.a, x)); }),
              HasSubstr("race"));
  EXPECT_EQ(verdict([&] {
              (void)Seira::create_mirror_view_and_copy(s.a, Kokkos::HostSpace(), x),
                  s.consume(s.b, s.y, x);
            }),
            no_report);
  EXPECT_EQ(verdict([&] { upload(), host_access(host); }), no_report);
  // Both only read the device's side, and the host does not touch it at all.
  EXPECT_EQ(verdict([&] { download(s.a), s.consume(s.b, s.y, x); }), no_report);
  EXPECT_EQ(verdict([&] { s.consume(s.b, s.y, x), host_access(host, HostUse::Write); }), no_report);
}

SEIRA_TEST(Inference, ADualViewsSyncCountsOnlyWhenAGpuWouldCopy) {
  const Scene<Exec> s;
  auto dual = make_view<Kokkos::DualView<int*, typename Exec::device_type>>("dual", s.size);
  const auto sync_and_use = [&] {
    sync_device(s.a, dual), s.consume(s.b, s.y, dual.view_device());
  };
  EXPECT_EQ(verdict(sync_and_use), no_report);
  dual.view_host()(5) = 1;
  dual.modify_host();
  EXPECT_THAT(verdict(sync_and_use), HasSubstr("first written by sync_device \"dual\""));
  EXPECT_EQ(verdict(sync_and_use), no_report);

  const auto sync_and_read = [&] { sync_host(s.a, dual), host_access(dual); };
  EXPECT_EQ(verdict(sync_and_read), no_report);
  s.increment(s.a, dual.view_device());
  dual.modify_device();
  s.a.fence();
  EXPECT_EQ(verdict(sync_and_use), no_report);
  EXPECT_EQ(verdict([&] { Seira::sync<Exec>(s.a, dual); }), no_report);
  EXPECT_THAT(verdict(sync_and_read), HasSubstr("first written by sync_host"));

  Seira::resize(s.a, dual, s.size + 1);
  sync_host(s.a, dual);
  s.a.fence();
  dual.view_host()(5) = 9;
  dual.modify_host();
  EXPECT_THAT(verdict(sync_and_use), HasSubstr("first written by sync_device"));
  Seira::deep_copy(s.a, dual.view_host(), 3);
  s.a.fence();
  dual.modify_host();
  EXPECT_THAT(verdict(sync_and_use), HasSubstr("first written by sync_device"));
}

SEIRA_TEST(Inference, BetweenEqualTypesAChangeByTheHostTellsTheDirection) {
  const Scene<Exec> s;
  const auto host = Kokkos::subview(Seira::create_mirror_view(s.a, s.x), std::pair(0, 9));
  const auto part = Kokkos::subview(s.x, std::pair(0, 9));
  s.increment(s.a, s.x);
  s.a.fence();
  EXPECT_EQ(verdict([&] { Seira::deep_copy(s.a, host, part), s.consume(s.b, s.y, s.x); }),
            no_report);
  host(3) = 77;
  EXPECT_THAT(verdict([&] { Seira::deep_copy(s.a, part, host), s.consume(s.b, s.y, s.x); }),
              HasSubstr("first written by deep_copy"));
}

template <class Tally, class Other>
struct AddsTo {
  double ballast[70];
  Other other;
  Tally tally;

  KOKKOS_FUNCTION void operator()(int /*i*/) const {
    tally.access(0) += 1;
    if (ballast[0] > 0) other(0) += 1;
  }
};

SEIRA_TEST(Inference, AtomicUpdatesRaceWithEverythingButEachOther) {
  using Atomic = Kokkos::MemoryTraits<Kokkos::Atomic>;
  using Space = typename Exec::memory_space;
  const Scene<Exec> s;
  const auto x = s.x;
  const Kokkos::View<int*, Space, Atomic> tally = x;
  const auto twice = [&](const Label& label, const auto& functor) {
    return verdict(
        [&] { parallel_for(s.a, label, 9, functor), parallel_for(s.b, label, 9, functor); });
  };
  const auto by_trait = KOKKOS_LAMBDA(int) { tally(0) += 1; };
  const auto by_call = KOKKOS_LAMBDA(int) { Kokkos::atomic_add(&x(0), 1); };
  EXPECT_EQ(twice("found", by_trait), no_report);
  EXPECT_EQ(twice({"by its type", writes(tally)}, by_trait), no_report);
  EXPECT_EQ(twice({"declared", updates_atomically(x)}, by_call), no_report);
  EXPECT_THAT(twice("unknown", by_call), HasSubstr("Seira::updates_atomically"));

  using Counter = Kokkos::View<double, Space, Atomic>;
  const Counter counter("counter");
  EXPECT_EQ(twice("member", AddsTo<Counter, decltype(s.y)>{{0}, s.y, counter}), no_report);
  EXPECT_THAT(twice("neighbour", AddsTo<Counter, decltype(s.y)>{{1}, s.y, counter}),
              HasSubstr("race on View \"y\"\n"));
  EXPECT_THAT(verdict([&] { parallel_for(s.a, 9, by_trait), s.consume(s.b, s.y, x); }),
              HasSubstr("first updated atomically"));
  EXPECT_THAT(verdict([&] { parallel_for(s.a, 9, by_trait), Seira::deep_copy(s.b, tally, 0); }),
              HasSubstr("race on View \"x\""));
}

template <class View>
struct Increments {
  View view;
  KOKKOS_FUNCTION void operator()(int i) const { view(i) += 1; }
};

SEIRA_TEST(Inference, AnAddressThatIsLeftInAViewsPaddingIsNoCapture) {
  if (!Impl::views_are_padded) GTEST_SKIP() << "these Views have no padding";
  const Scene<Exec> s;
  Increments<Vector<Exec, int>> functor{s.x};
  const int* const stale = s.y.data();
  // The words after the data's address and after the extent.
  for (std::size_t word = 2; word < sizeof(functor) / sizeof(stale); word += 2)
    std::memcpy(reinterpret_cast<char*>(&functor) + word * sizeof(stale),
                static_cast<const void*>(&stale), sizeof(stale));
  EXPECT_EQ(verdict([&] { parallel_for(s.a, 9, functor), s.set(s.b, s.y, 1); }), no_report);
}

struct ScalesByPointer {
  double factor;
  const int* from;
  int* to;
  std::size_t count;
  KOKKOS_FUNCTION void operator()(int i) const { to[i] = static_cast<int>(factor * from[i]) + 1; }
};

SEIRA_TEST(Inference, PointersThatFollowANumberAreNoView) {
  const Scene<Exec> s;
  const ScalesByPointer functor{2.0, s.x.data(), s.y.data(), 9};
  EXPECT_THAT(verdict([&] { parallel_for(s.a, functor.count, functor), s.set(s.b, s.y, 5); }),
              HasSubstr("race on View \"y\""));
}

SEIRA_TEST(Inference, ARandomPoolMayBeShared) {
  const Scene<Exec> s;
  const Kokkos::Random_XorShift64_Pool<Exec> pool(1);
  for (const bool first : {true, false}) {
    const auto& on = first ? s.a : s.b;
    const auto to = first ? s.x : s.y;
    EXPECT_NO_THROW(parallel_for(
        on, 9, KOKKOS_LAMBDA(int i) {
          auto generator = pool.get_state();
          to(i) = generator.rand();
          pool.free_state(generator);
        }));
  }
}

/// Adds one to each element of a View of rank 1 or 2.
template <class View>
struct Touches {
  View view;

  KOKKOS_FUNCTION void operator()(int /*once*/) const {
    for (std::size_t n = 0; n < view.size(); ++n)
      view.access(n % view.extent(0), n / view.extent(0)) += 1;
  }
};

SEIRA_TEST(Inference, CapturedSubviewsRaceExactlyWhereTheyOverlap) {
  constexpr int side = 7;
  const Scene<Exec> s;
  int verdicts[2] = {0, 0};
  const auto compare = [&](const auto& grid, unsigned seed) {
    std::mt19937 random(seed);
    const auto range = [&] {
      const int first = static_cast<int>(random() % (side - 1));
      return std::pair(first, first + 2 + static_cast<int>(random() % (side - first - 1)));
    };
    // Writes a block, a row or a column, and returns its rows and columns.
    const auto write = [&](const Instance<Exec>& on, std::string& report) {
      auto rows = range();
      auto columns = range();
      const auto launch = [&]<class View>(const View& part) {
        report = error_of([&] { parallel_for(on, 1, Touches<View>{part}); });
      };
      const auto kind = random() % 3;
      if (kind == 0) launch(Kokkos::subview(grid, rows, columns));
      if (kind == 1) launch(Kokkos::subview(grid, (rows.second = rows.first + 1) - 1, columns));
      if (kind == 2) launch(Kokkos::subview(grid, rows, (columns.second = columns.first + 1) - 1));
      return std::pair(rows, columns);
    };
    const auto meet = [](auto one, auto two) {
      return one.first < two.second && two.first < one.second;
    };
    std::string report;
    const auto first = write(s.a, report);
    const auto second = write(s.b, report);
    const bool overlap = meet(first.first, second.first) && meet(first.second, second.second);
    EXPECT_EQ(report != no_report, overlap) << "seed " << seed << ": " << report;
    ++verdicts[overlap ? 1 : 0];
    Seira::fence();
  };
  const auto left = make_view<float**, Kokkos::LayoutLeft, Exec>("left", side, side);
  const auto right = make_view<float**, Kokkos::LayoutRight, Exec>("right", side, side);
  for (unsigned seed = 0; seed < 200; ++seed)
    seed % 2 == 0 ? compare(left, seed) : compare(right, seed);
  EXPECT_GT(std::min(verdicts[0], verdicts[1]), 20);

  EXPECT_EQ(verdict([&] {
              s.increment(s.a, s.part(0, 100)),
                  s.sum(s.b, s.part(100, 200), Kokkos::subview(s.z, 0));
            }),
            no_report);
  EXPECT_THAT(verdict([&] {
                s.increment(s.a, s.part(0, 101)),
                    s.sum(s.b, s.part(100, 200), Kokkos::subview(s.z, 0));
              }),
              HasSubstr("race on View \"x\""));
}

TEST(InferenceOnHost, SubviewsOfAViewThatNoCallHasNamed) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const Scene<Host> s;
  const Scene<Host>::View plain("plain", 100);
  const auto part = [&](int first, int end) {
    return Kokkos::subview(plain, std::pair(first, end));
  };
  EXPECT_EQ(verdict([&] { s.increment(s.a, part(0, 50)), s.increment(s.b, part(50, 100)); }),
            no_report);
  EXPECT_THAT(verdict([&] { s.increment(s.a, part(0, 51)), s.increment(s.b, part(50, 100)); }),
              HasSubstr("race"));
  // Its bytes do not show the second extent, but the change does.
  const Kokkos::View<int* [3], Host> points("points", 10);
  EXPECT_THAT(verdict([&] {
                parallel_for(s.a, 1, [=](int) { points(9, 2) += 1; });
                host_access(Kokkos::subview(points, 9, 2));
              }),
              HasSubstr("race"));
}

template <class Exec>
struct HoldsTwo {
  Vector<Exec, int> used, unused;
  KOKKOS_FUNCTION void operator()(int i) const { used(i) += 1; }
};

SEIRA_TEST(Inference, ACompleteDeclarationDropsTheOtherViews) {
  const Scene<Exec> s;
  const auto beside = [&](const Vector<Exec, int>& busy, const Label& label) {
    return verdict([&] {
      Seira::deep_copy(s.b, busy, 1), parallel_for(s.a, label, 9, HoldsTwo<Exec>{s.x, s.y});
    });
  };
  EXPECT_THAT(beside(s.y, {"partly", writes(s.x)}), HasSubstr("Seira::nothing_else()"));
  EXPECT_EQ(beside(s.y, {"fully", writes(s.x), nothing_else()}), no_report);
  EXPECT_THAT(beside(s.x, {"fully", reads(s.z), writes(s.x), nothing_else()}),
              HasSubstr("Seira: race on View \"x\""));
}

SEIRA_TEST(Inference, ALargeViewIsSampledAtItsEndsAndThroughout) {
  constexpr int size = 4 << 20;  // four times the bytes that a checksum reads
  const Scene<Exec> s;
  const auto large = make_view<int*, Exec>("large", size);
  const auto writes_found = [&](int first, int count, int step) {
    const auto some = KOKKOS_LAMBDA(int i) { large(first + i * step) += 1; };
    return verdict([&] { parallel_for(s.a, count, some), host_access(large); }) != no_report;
  };
  EXPECT_TRUE(writes_found(3, 1, 1));
  EXPECT_TRUE(writes_found(size - 1, 1, 1));
  EXPECT_TRUE(writes_found(size / 3, 300, 4096));
  int found = 0;
  for (int i = 0; i < 20; ++i) found += writes_found(size / 2 + 1000 * i, 1, 1) ? 1 : 0;
  EXPECT_LT(found, 20) << "it has read everything";
}

}  // namespace Seira::Test
