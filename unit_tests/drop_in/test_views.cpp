// SPDX-License-Identifier: Apache-2.0

#include "drop_in/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(DropInViews);

using Kokkos::view_alloc;
using Kokkos::WithoutInitializing;

SEIRA_TEST(DropInViews, Construction) {
  using Grid = Kokkos::View<int** [2], Kokkos::LayoutLeft, Exec>;
  using Strided = Kokkos::View<int*, Kokkos::LayoutStride, Exec>;
  using Tally = Kokkos::View<int, Exec, Kokkos::MemoryTraits<Kokkos::Atomic>>;
  const auto a = make_instance<Exec>("a");
  const Grid wanted("v", 3, 4);
  const std::size_t none = KOKKOS_INVALID_INDEX;
  const typename Exec::memory_space space;
  for (const Grid& view :
       {make_view<Grid>(a, "v", 3, 4), make_view<Grid>(a, std::string("v"), 3.7, char{4}, 2),
        make_view<Grid>(a, "v", 3, 4, none, none, none, none, none, none),
        make_view<Grid>(a, "v", Kokkos::LayoutLeft(3, 4)),
        make_view<Grid>(a, view_alloc("v"), 3, 4),
        make_view<Grid>(a, view_alloc(Exec(), space, "v", Kokkos::AllowPadding), wanted.layout()),
        make_view<Grid>("v", 3, 4), make_view<Grid>(view_alloc("v"), 3, 4)}) {
    EXPECT_TRUE(alike(view, wanted));
  }
  for (const Grid& view :
       {make_view<Grid>(a, view_alloc(WithoutInitializing, "v"), 3, 4),
        make_view<Grid>(a, Kokkos::ViewAllocateWithoutInitializing("v"), 3, 4)}) {
    EXPECT_TRUE(alike(view, wanted, false));
  }
  EXPECT_TRUE(alike(make_view<Grid>(a, "v", 3, 4, none, 0), wanted));
  const Kokkos::LayoutStride layout(4, 3);
#ifndef SEIRA_IMPL_LEGACY_VIEWS
  EXPECT_TRUE(alike(make_view<Grid>(a, view_alloc("v"), wanted.extents()), wanted));
  EXPECT_TRUE(alike(make_view<Grid>(a, view_alloc("v"), wanted.mapping()), wanted));
  const Strided strided("v", layout);
  EXPECT_TRUE(alike(make_view<Strided>(a, view_alloc("v"), strided.mapping()), strided, false));
#endif
  EXPECT_TRUE(alike(make_view<Strided>(a, "v", layout), Strided("v", layout), false));
  EXPECT_TRUE(alike(make_view<Tally>(a, "v"), Tally("v")));
  EXPECT_THAT(error_of([&] { (void)make_view<Grid>(a, "v", 3, 4, 2, 5, none, none, none, none); }),
              HasSubstr("rank is 3"));
  EXPECT_THAT(error_of([&] { (void)make_view<Grid>(a, "v", -3.0, 4); }), HasSubstr("negative"));
}

/// Both calls give the same, and share memory with their source or not.
#define EXPECT_SAME_MIRROR(with_elements, call, ...)                          \
  {                                                                           \
    const auto seira = Seira::call(a, __VA_ARGS__);                           \
    const auto kokkos = Kokkos::call(__VA_ARGS__);                            \
    EXPECT_EQ(seira.data() == source.data(), kokkos.data() == source.data()); \
    EXPECT_TRUE(alike(seira, kokkos, with_elements));                         \
  }

template <class Exec, class View>
void expect_same_mirrors(const Instance<Exec>& a, const View& source) {
  const Kokkos::HostSpace host;
  EXPECT_SAME_MIRROR(true, create_mirror, source)
  EXPECT_SAME_MIRROR(true, create_mirror, Exec(), source)
  EXPECT_SAME_MIRROR(false, create_mirror, WithoutInitializing, host, source)
  EXPECT_SAME_MIRROR(true, create_mirror_view, source)
  EXPECT_SAME_MIRROR(false, create_mirror_view, WithoutInitializing, source)
  EXPECT_SAME_MIRROR(true, create_mirror_view, view_alloc(host), source)
  EXPECT_SAME_MIRROR(true, create_mirror_view_and_copy, host, source)
  EXPECT_SAME_MIRROR(true, create_mirror_view_and_copy, host, source, "named")
  EXPECT_SAME_MIRROR(true, create_mirror_view_and_copy, view_alloc(host, "named"), source)
}

SEIRA_TEST(DropInViews, Mirrors) {
  const auto a = make_instance<Exec>("a");
  const auto source = filled(Kokkos::View<int**, Exec>("v", 3, 4));
  expect_same_mirrors(a, source);
  const Kokkos::View<const int**, Exec> constant = source;
  EXPECT_SAME_MIRROR(true, create_mirror_view, constant)
  EXPECT_SAME_MIRROR(true, create_mirror_view_and_copy, Kokkos::HostSpace(), constant)
  const auto host = Seira::create_mirror_view_and_copy(a, source);
  a.fence();
  EXPECT_SAME_MIRROR(true, create_mirror_view_and_copy, Exec(), host)
}

/// Changes two equal Views, one with each library.
#define EXPECT_SAME_CHANGE(with_elements, call, ...)         \
  {                                                          \
    auto seira = make();                                     \
    auto kokkos = make();                                    \
    [&](auto& view) { Seira::call(a, __VA_ARGS__); }(seira); \
    [&](auto& view) { Kokkos::call(__VA_ARGS__); }(kokkos);  \
    EXPECT_TRUE(alike(seira, kokkos, with_elements));        \
  }

SEIRA_TEST(DropInViews, CopiesResizeAndRealloc) {
  using Grid = Kokkos::View<int**, Exec>;
  const auto a = make_instance<Exec>("a");
  const auto make = [] { return filled(Grid("v", 3, 4)); };
  const auto reals = filled(Kokkos::View<double**, Kokkos::LayoutLeft, Exec>("reals", 3, 4));
  EXPECT_SAME_CHANGE(true, deep_copy, view, reals)
  EXPECT_SAME_CHANGE(true, deep_copy, Exec(), view, 7)
  EXPECT_SAME_CHANGE(true, resize, view, 5.0, 2)
  EXPECT_SAME_CHANGE(true, resize, view, typename Grid::array_layout(2, 6))
  EXPECT_SAME_CHANGE(true, resize, view_alloc(Exec(), WithoutInitializing), view, 2, 3)
  EXPECT_SAME_CHANGE(true, realloc, view, 3, 4)
  EXPECT_SAME_CHANGE(true, realloc, view_alloc(Exec()), view, 1, 9)
  EXPECT_SAME_CHANGE(true, realloc, WithoutInitializing, view, 3, 4)
}

SEIRA_TEST(DropInViews, DynRankViews) {
  using Dyn = Kokkos::DynRankView<int, Exec>;
  const auto a = make_instance<Exec>("a");
  const auto make = [] { return filled(Dyn("v", 3, 4)); };
  EXPECT_TRUE(alike(make_view<Dyn>(a, "v", 3, 4, 2), Dyn("v", 3, 4, 2)));
  EXPECT_TRUE(
      alike(make_view<Dyn>(a, view_alloc("v"), typename Dyn::array_layout(5)), Dyn("v", 5)));
  EXPECT_TRUE(alike(make_view<Dyn>(a, "v"), Dyn("v")));
  expect_same_mirrors(a, make());
  const Kokkos::View<int**, Exec> plain("plain", 3, 4);
  EXPECT_SAME_CHANGE(true, deep_copy, view, 7)
  EXPECT_SAME_CHANGE(true, deep_copy, view, plain)
  EXPECT_SAME_CHANGE(true, realloc, view, 2, 2, 2)

  Dyn view = make();
  Seira::deep_copy(a, plain, view);
  Seira::resize(a, view, 3, 4, 1);
  EXPECT_EQ(view.rank(), 3U);
  EXPECT_EQ(appearance(view).elements, appearance(plain).elements);
  EXPECT_THAT(error_of([&] { Seira::deep_copy(a, plain, view); }),
              HasSubstr("(3 x 4) from \"v\" (3 x 4 x 1)"));
  Seira::resize(a, view, 1);
  EXPECT_THAT(appearance(view).elements, ElementsAre(1));
  int value = 0;
  Seira::deep_copy(a, value, filled(Dyn("scalar")));
  EXPECT_EQ(value, 1);
}

SEIRA_TEST(DropInViews, OffsetViews) {
  using Offset = Kokkos::Experimental::OffsetView<int**, Exec>;
  const auto a = make_instance<Exec>("a");
  const std::size_t last = 3;
  const Offset wanted("v", std::pair(-1, 1), std::pair(2, 3));
  for (const Offset& view :
       {make_view<Offset>(a, "v", {-1, 1}, {2, last}),
        make_view<Offset>(a, view_alloc("v"), {-1, 1}, {2, 3}),
        make_view<Offset>(a, "v", std::pair(-1, 1), std::pair(2, 3)),
        make_view<Offset>(a, view_alloc("v"), typename Offset::array_layout(3, 2), {-1, 2})}) {
    EXPECT_TRUE(alike(view, wanted));
  }
  EXPECT_THAT(error_of([&] { (void)make_view<Offset>(a, "v", {0, 1}); }), HasSubstr("rank is 2"));
  EXPECT_THAT(error_of([&] { (void)make_view<Offset>(a, "v", {0, 1}, {5, 2}); }),
              HasSubstr("negative"));
  const auto make = [] { return filled(Offset("v", std::pair(-1, 1), std::pair(2, 3))); };
  const Offset source = make();
  const auto host = Seira::create_mirror_view_and_copy(a, Kokkos::HostSpace(), source);
  EXPECT_EQ(appearance(host), appearance(source));
  EXPECT_SAME_MIRROR(true, create_mirror, source)
  EXPECT_SAME_MIRROR(true, create_mirror_view, source)
  EXPECT_SAME_CHANGE(true, deep_copy, view, 7)
  EXPECT_SAME_CHANGE(true, deep_copy, view, wanted)
}

template <class Dual>
auto state_of(const Dual& dual) {
  // With one device the flags mean nothing, and Kokkos 4 and 5 leave them differently.
  const bool two = !Impl::DualParts<Dual>::one_device;
  // Kokkos's resize on the host adds "_mirror_mirror" to the label, which Seira's does not.
  Appearance device = appearance(dual.view_device());
  device.label = device.label.substr(0, device.label.find("_mirror"));
  return std::tuple(device, appearance(dual.view_host()).elements, two && dual.need_sync_host(),
                    two && dual.need_sync_device());
}

SEIRA_TEST(DropInViews, DualViewsKeepKokkossFlagsWithNoGlobalFence) {
  using Dual = Kokkos::DualView<int**, Exec>;
  const auto a = make_instance<Exec>("a");
  Dual seira;
  Dual kokkos;
  Dual seira_copy;
  Dual kokkos_copy;
  const auto both = [&](const std::function<void()>& with_seira,
                        const std::function<void()>& with_kokkos) {
    EXPECT_THAT(observe(with_seira).global_fences, IsEmpty());
    with_kokkos();
    EXPECT_EQ(state_of(seira), state_of(kokkos));
    EXPECT_EQ(state_of(seira_copy), state_of(kokkos_copy));
  };
  const auto modify = [&](bool host) {
    for (Dual* const dual : {&seira, &kokkos}) {
      host ? (void)filled(dual->view_host()) : (void)filled(dual->view_device());
      host ? dual->modify_host() : dual->modify_device();
    }
  };
  both([&] { seira = make_view<Dual>(a, "v", 3, 4); }, [&] { kokkos = Dual("v", 3, 4); });
  modify(true);
  both([&] { sync_host(a, seira); }, [&] { kokkos.sync_host(); });
  both([&] { sync_device(a, seira); }, [&] { kokkos.sync_device(); });
  both([&] { Seira::resize(a, seira, 4, 2); }, [&] { Kokkos::resize(kokkos, 4, 2); });
  both([&] { Seira::sync<Exec>(a, seira); }, [&] { kokkos.template sync<Exec>(); });
  both([&] { sync_host(a, seira); }, [&] { kokkos.sync_host(); });
  modify(true);
  both([&] { Seira::resize(a, seira, 5, 3); }, [&] { Kokkos::resize(kokkos, 5, 3); });
  both([&] { Seira::realloc(a, seira_copy, 5, 3); }, [&] { Kokkos::realloc(kokkos_copy, 5, 3); });
  both([&] { Seira::deep_copy(a, seira_copy, seira); },
       [&] { Kokkos::deep_copy(kokkos_copy, kokkos); });
  both([&] { Seira::sync<Exec>(a, seira); }, [&] { kokkos.template sync<Exec>(); });
  modify(false);
  both([&] { Seira::sync<Kokkos::HostSpace>(a, seira); },
       [&] { kokkos.template sync<Kokkos::HostSpace>(); });
  both([&] { Seira::realloc(a, seira, 5, 3); }, [&] { Kokkos::realloc(kokkos, 5, 3); });
  both([&] { Seira::realloc(a, seira, 2, 2); }, [&] { Kokkos::realloc(kokkos, 2, 2); });
  both([&] { seira = Dual(); }, [&] { kokkos = Dual(); });
}

/// Takes a View of such elements through every call, and expects the value that it was given.
template <class Space, class Exec, class T, class... Properties>
void expect_elements_survive(const Instance<Exec>& a, const T& value,
                             const Properties&... properties) {
  using View = Kokkos::View<T*, Space>;
  auto view = make_view<View>(a, view_alloc("v", properties...), 3);
  Seira::deep_copy(a, view, value);
  Seira::resize(a, view_alloc(properties...), view, 5);
  const auto copy = Seira::create_mirror(a, view_alloc(properties...), view);
  Seira::deep_copy(a, copy, view);
  T read_back{};
  Seira::deep_copy(a, read_back, Kokkos::subview(view, 1));
  EXPECT_TRUE(read_back == value);
  EXPECT_TRUE(copy(2) == value);
  EXPECT_TRUE(copy(4) == T());
  Seira::realloc(a, view_alloc(properties...), view, 5);
  Seira::deep_copy(a, read_back, Kokkos::subview(view, 1));
  EXPECT_TRUE(read_back == T());
}

/// Its default is not zero, and it converts to nothing.
struct alignas(32) Particle {
  int kind = 7;
  friend bool operator==(const Particle&, const Particle&) = default;
};

struct WithoutDefault {
  explicit KOKKOS_FUNCTION WithoutDefault(int number) : value(number) {}
  int value;
};

SEIRA_TEST(DropInViews, ElementsOfAnyType) {
  using Row = Kokkos::View<int*, Exec>;
  const auto a = make_instance<Exec>("a");
  expect_elements_survive<Exec>(a, Kokkos::complex<float>(1, 2));
  expect_elements_survive<Exec>(a, Particle{3});
  expect_elements_survive<Kokkos::HostSpace>(a, std::string(100, 'x'), Kokkos::SequentialHostInit);
  const Row row("row", 2);
  expect_elements_survive<Kokkos::HostSpace>(a, row, Kokkos::SequentialHostInit);
  fence();
  EXPECT_EQ(row.use_count(), 1);

  auto bare = make_view<WithoutDefault*>(a, WithoutInitializing, "bare", 2);
  Seira::deep_copy(a, bare, WithoutDefault(5));
  Seira::resize(a, WithoutInitializing, bare, 3);
  const auto host = Seira::create_mirror_view_and_copy(a, Kokkos::HostSpace(), bare);
  WithoutDefault first(0);
  Seira::deep_copy(a, first, Kokkos::subview(bare, 0));
  EXPECT_EQ(first.value + host(1).value, 10);
}

}  // namespace Seira::Test
