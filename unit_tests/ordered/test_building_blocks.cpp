// SPDX-License-Identifier: Apache-2.0
// Subgroup reductions and scans, flags and packets, as a user's kernel has them.

#include <Seira/ordered/prefetch.hpp>

#include "ordered/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(BuildingBlocks);

/// Lanes `first` to `last`. Joining anything but neighbours in their order spoils it.
struct LaneSpan {
  int first;
  int last;

  friend bool operator==(const LaneSpan&, const LaneSpan&) = default;
};

struct JoinSpans {
  KOKKOS_FUNCTION LaneSpan operator()(const LaneSpan& left, const LaneSpan& right) const {
    return left.last + 1 == right.first ? LaneSpan{left.first, right.last} : LaneSpan{-9, -9};
  }
};

/// Groups of 1, 1, 2, 4, 8 and so on, each at a multiple of its width.
KOKKOS_INLINE_FUNCTION int width_at(int lane) {
  return Kokkos::max(1, static_cast<int>(Kokkos::bit_floor(static_cast<unsigned>(lane))));
}

SEIRA_TEST(BuildingBlocks, SubgroupsReduceAndScanInTheOrderOfTheirLanes) {
  using Lanes = Subgroup<Exec>;
  constexpr int size = Lanes::size;
  const auto instance = make_instance<Exec>("a");
  const Vector<Exec, LaneSpan> out("out", 4 * size);
  parallel_for(
      instance, "lanes", OrderedPolicy<Exec>(1, size), KOKKOS_LAMBDA(const OrderedMember<Exec>&) {
        const int lane = Lanes::lane();
        const LaneSpan own{lane, lane};
        prefetch(&out(4 * lane));
        out(4 * lane) = Lanes::reduce(own, JoinSpans());
        out(4 * lane + 1) = Lanes::inclusive_scan(own, JoinSpans());
        const LaneSpan group = Lanes::reduce_to_first(own, JoinSpans(), width_at(lane), size);
        out(4 * lane + 2) = lane % width_at(lane) == 0 ? group : own;
        // Only one group makes this call.
        out(4 * lane + 3) = lane / 4 == 1 ? Lanes::reduce(own, JoinSpans(), 4) : own;
      });
  instance.fence();
  std::vector<LaneSpan> expected;
  for (int lane = 0; lane < size; ++lane) {
    const int last = lane % width_at(lane) == 0 ? lane + width_at(lane) - 1 : lane;
    expected.insert(expected.end(), {{0, size - 1},
                                     {0, lane},
                                     {lane, last},
                                     lane / 4 == 1 ? LaneSpan{4, 7} : LaneSpan{lane, lane}});
  }
  EXPECT_TRUE(same(to_vector(out), expected));
}

SEIRA_TEST(BuildingBlocks, FlagsAndPacketsStreamRowsFromBlockToBlock) {
  constexpr int blocks = 20;
  constexpr int steps = 50;
  constexpr int words = Packet<double>::size;
  const auto instance = busy_instance<Exec>();
  const Vector<Exec, std::uint64_t> done("done", blocks);
  const Vector<Exec, std::uint64_t> packets("packets", blocks * words);
  const Vector<Exec, int> table("table", blocks * steps);
  const Vector<Exec, double> halves("halves", blocks);
  parallel_for(
      instance, "stream", OrderedPolicy<Exec>(blocks, 1),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const int i = block.league_rank();
        const Flags flags(done.data());
        for (unsigned step = 0; step < steps; ++step) {
          if (i > 0 && !block.poll([&] { return flags.value(i - 1) > step; })) return;
          if (i == 0) dawdle(20);
          table(i * steps + step) = 1 + (i > 0 ? table((i - 1) * steps + step) : 0);
          flags.raise(i, step + 1);
        }
        Packet<double> packet(5, 0.0);
        if (i > 0 && !block.poll([&] {
              return (packet = Packet<double>::load(&packets((i - 1) * words))).has(5);
            }))
          return;
        packet.open(halves(i));
        Packet<double>(5, halves(i) + 0.5).store(&packets(i * words));
      });
  instance.fence();
  const std::vector<int> rows = to_vector(table);
  for (int n = 0; n < blocks * steps; ++n) ASSERT_EQ(rows[n], n / steps + 1);
  EXPECT_EQ(to_vector(halves).back(), 0.5 * (blocks - 1));
}

}  // namespace Seira::Test
