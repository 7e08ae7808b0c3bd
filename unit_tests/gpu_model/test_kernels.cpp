// SPDX-License-Identifier: Apache-2.0
// The GPU's scans, wavefronts and programs, against serial answers.

#include "gpu_model/support.hpp"

namespace Seira::Test {

/// x -> scale * x + shift. Joining these does not commute.
struct Affine {
  unsigned scale;
  unsigned shift;

  friend Affine operator+(Affine first, Affine then) {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
  friend bool operator==(Affine, Affine) = default;
};

TEST(Kernels, ScansKeepTheOrderOfTheirValues) {
  on_schedules(6, [](const Instance<Gpu>& a) {
    for (const unsigned size : {1, 65, 40001}) {
      std::vector<Affine> maps(size);
      for (unsigned i = 0; i < size; ++i) maps[i] = {2 * i + 3, i};
      const auto view = to_view<Gpu, Affine>("maps", maps);
      Seira::inclusive_scan(a, view, view, std::plus<>());
      std::partial_sum(maps.begin(), maps.end(), maps.begin());
      EXPECT_TRUE(same(to_vector(view), maps));

      const auto numbers = to_view<Gpu, int>("numbers", counting(size, 0));
      const Vector<Gpu, int> thirds("thirds", (size + 2) / 3);
      EXPECT_EQ(Seira::copy_if(a, numbers, thirds, [](int i) { return i % 3 == 0; }),
                thirds.size());
      std::vector<int> expected = counting(size, 0);
      std::erase_if(expected, [](int i) { return i % 3 != 0; });
      EXPECT_TRUE(same(to_vector(thirds), expected));

      Seira::exclusive_scan(a, thirds, thirds, 7);
      std::exclusive_scan(expected.begin(), expected.end(), expected.begin(), 7);
      EXPECT_TRUE(same(to_vector(thirds), expected));
    }
  });
}

/// Hashes a cell's upstream neighbours in a grid of `side` cubed, which has a border.
struct Upstream {
  static constexpr int side = 20;
  unsigned* cells;

  void operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    unsigned* const own = cells + ((i + 1) * side + j + 1) * side + k + 1;
    *own = 1 + 3 * own[-1] + 5 * own[-side] + 7 * own[-side * side];
  }
};

TEST(Kernels, AWavefrontFollowsItsNeighbours) {
  constexpr int side = Upstream::side;
  std::vector<unsigned> expected(std::size_t{side} * side * side);
  for (int c = 0; c < 19 * 17 * 11; ++c)
    Upstream{expected.data()}(c / 11 / 17, c / 11 % 17, c % 11);
  on_schedules(6, [&](const Instance<Gpu>& a) {
    for (const Extents<3>& tile : {Extents<3>(Kokkos::AUTO), Extents<3>(2, 5, 3)}) {
      const Vector<Gpu, unsigned> cells("cells", expected.size());
      wavefront(a, "sweep", std::array{19, 17, 11}, tile, Upstream{cells.data()});
      EXPECT_TRUE(same(to_vector(cells), expected));
    }
  });
}

TEST(Kernels, AProgramOfEveryKindOfStageRunsOnAnyCrew) {
  constexpr int blocks = 25;
  constexpr int width = 100;
  constexpr int size = blocks * width;
  constexpr int trips = 3;
  std::vector<unsigned> expected(size, 1);
  for (int trip = 0; trip < trips; ++trip) {
    const unsigned sum = std::reduce(expected.begin(), expected.end());
    for (int i = 0; i < size; ++i) expected[i] += sum + i;
    for (auto row = expected.begin(); row != expected.end(); row += width)
      *row = std::reduce(row, row + width);
    for (int i = width; i < size; ++i) expected[i] += 3 * expected[i - width];
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
  }
  on_schedules(6, [&](const Instance<Gpu>& a) {
    for (const RunOptions& way : {fused, separate}) {
      const auto v = to_view<Gpu, unsigned>("v", std::vector(size, 1));
      const auto sum = make_view<unsigned>(a, "sum");
      const auto trip = make_view<int>(a, "trip");
      const auto add_row = [=](const StageMember<Gpu>& block) {
        unsigned row = 0;
        block.reduce([&](int k, unsigned& part) { part += v(block.index() * width + k); }, row);
        block.barrier();
        block.single([&] { v(block.index() * width) = row; });
      };
      const auto link = [=](const Block& block) {
        if (block.index() == 0 || !block.wait(block.index() - 1)) return;
        for (int k = block.team_rank(); k < width; k += block.team_size())
          v(block.index() * width + k) += 3 * v((block.index() - 1) * width + k);
      };
      const auto step = sequence(
          reduce_stage(
              "sum", size, [=](int i, unsigned& part) { part += v(i); }, sum),
          stage("stir", size, [=](int i) { v(i) += sum() + i; }),
          stage("rows", blocks, width, add_row),
          ordered_stage("links", OrderedPolicy<Gpu>(blocks, Lanes::size).set_subteams_allowed(),
                        link),
          inclusive_scan_stage("scan", v, v));
      run(a, "mixed", while_([=] { return trip()++ < trips; }, step), way);
      EXPECT_TRUE(same(to_vector(v), expected)) << name_of(way);
    }
  });
}

}  // namespace Seira::Test
