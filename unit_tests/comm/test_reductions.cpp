// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <cmath>
#include <deque>
#include <map>

#include "../../src/comm/butterfly.hpp"
#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(CommReductions);

SEIRA_TEST(CommReductions, OfVariablesAndWithALocation) {
  using Located = Kokkos::ValLocScalar<float, std::int64_t>;
  const Ring<Exec> ring;
  double sum = ring.rank + 1;
  ring.comm.allreduce(sum, sum);
  EXPECT_EQ(sum, ring.size * (ring.size + 1) / 2);

  // Ranks 2 and 3 share the greatest value, and the higher rank has the lower location.
  const Located own{static_cast<float>(std::min(ring.rank, 2)),
                    (std::int64_t{1} << 40) - ring.rank};
  Located best{};
  ring.comm.allreduce(own, best, Reduction::Max);
  EXPECT_EQ(best.val, std::min(ring.size - 1, 2));
  EXPECT_EQ(best.loc, (std::int64_t{1} << 40) - (ring.size - 1));
  const auto view = to_view<Exec, Located>(
      "located", std::vector{own, Located{ring.rank == 0 ? NAN : 5, ring.rank}});
  ring.comm.allreduce(view, view, Reduction::Min).wait();
  EXPECT_EQ(to_vector(view)[0].loc, std::int64_t{1} << 40);
  EXPECT_EQ(to_vector(view)[1].loc, ring.size > 1 ? 1 : 0);
  EXPECT_THAT(error_of([&] { ring.comm.allreduce(own, best); }), HasSubstr("only a minimum"));
}

SEIRA_TEST(CommReductions, AnUncheckedVariableKeepsItsPlaceAmongTheCollectives) {
  const Ring<Exec> ring({.check_collectives = false});
  const auto view = ring.late(1, 5);
  const Request earlier = ring.comm.allreduce(view, view);
  // The other ranks still have that one pending.
  if (ring.rank == 0) earlier.wait();
  for (int round = 0; round < 2; ++round) {
    int sum = 0;
    ring.comm.allreduce(round, sum);
    EXPECT_EQ(sum, round * ring.size);
  }
  EXPECT_THAT(ring.after(earlier, view), ElementsAre(5 * ring.size));
}

template <class Exec, class T>
std::vector<T> reduced(const Ring<Exec>& ring, const std::vector<T>& own, Reduction reduction) {
  const auto view = to_view<Exec, T>("own", own);
  ring.comm.allreduce(view, view, reduction).wait();
  return to_vector(view);
}

SEIRA_TEST(CommReductions, IntegersWrapAlikeInEveryElement) {
  const Ring<Exec> ring;
  EXPECT_THAT(reduced(ring, std::vector<std::uint8_t>(67, 200), Reduction::Sum),
              Each(200 * ring.size % 256));
  EXPECT_THAT(reduced(ring, std::vector<std::int8_t>(67, 100), Reduction::Sum),
              Each(static_cast<std::int8_t>(100 * ring.size)));
  EXPECT_THAT(reduced(ring, std::vector<std::uint16_t>(67, 40000), Reduction::Sum),
              Each(40000 * ring.size % 65536));
  EXPECT_THAT(reduced(ring, std::vector(67, ring.rank == 0 ? 0UL : ~0UL), Reduction::Min), Each(0));
}

SEIRA_TEST(CommReductions, ItDoesNotMatterWhichRankHoldsANanOrASignedZero) {
  for (const CommunicatorOptions& options : both_transports) {
    const Ring<Exec> ring(options);
    for (int holder = 0; holder < ring.size && ring.size > 1; ++holder) {
      const bool holds = ring.rank == holder;
      const std::vector<double> own{holds ? NAN : 3.0, holds ? -0.0 : 0.0, holds ? 0.0 : -0.0, NAN};
      for (const Reduction reduction : {Reduction::Min, Reduction::Max}) {
        const std::vector<double> result = reduced(ring, own, reduction);
        EXPECT_EQ(result[0], 3);
        EXPECT_EQ(std::signbit(result[1]), reduction == Reduction::Min);
        EXPECT_EQ(std::signbit(result[2]), reduction == Reduction::Min);
        EXPECT_TRUE(std::isnan(result[3]));
      }
    }
  }
}

SEIRA_TEST(CommReductions, ASumRoundsAlikeAtEveryPositionAndLength) {
  const Ring<Exec> world;
  MPI_Comm three = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank / 3, 0, &three);
  for (const CommunicatorOptions& options : both_transports) {
    for (MPI_Comm ranks : {MPI_Comm{MPI_COMM_WORLD}, three}) {
      const Ring<Exec> ring(options, ranks);
      // These give 0, 1, 2 or more, by the order in which they are added.
      const double own = std::array{1e16, 1.0, -1e16, 1.5}[ring.rank % 4];
      double alone = 0;
      ring.comm.allreduce(own, alone);
      for (const std::size_t count : {5, 100'003})
        EXPECT_TRUE(same(reduced(ring, std::vector(count, own), Reduction::Sum),
                         std::vector(count, alone)));
    }
  }
  MPI_Comm_free(&three);
}

/// Plays an allreduce of formulas, and returns each rank's.
inline std::vector<std::vector<std::string>> played_butterfly(int ranks, int count,
                                                              std::int64_t element_bytes) {
  using Formulas = std::vector<std::string>;
  std::vector<Formulas> values;
  std::vector<std::deque<Impl::Swap>> swaps;
  for (int rank = 0; rank < ranks; ++rank) {
    values.emplace_back(count, std::to_string(rank));
    const auto own = Impl::butterfly(rank, ranks, count, element_bytes);
    swaps.emplace_back(own.begin(), own.end());
  }
  std::map<std::pair<int, int>, std::deque<Formulas>> mail;
  for (int turn = 0; turn < 30 * ranks; ++turn) {
    const int rank = turn % ranks;
    if (swaps[rank].empty()) continue;
    auto& [peer, sent, received, merges] = swaps[rank].front();
    const auto first = values[rank].begin();
    if (sent.count > 0)
      mail[{rank, peer}].emplace_back(first + sent.first, first + sent.first + sent.count);
    sent = {};
    auto& box = mail[{peer, rank}];
    if (received.count > 0 && box.empty()) continue;
    for (std::int64_t i = 0; i < received.count; ++i) {
      std::string& own = first[received.first + i];
      const std::string& other = box.front().at(i);
      own = merges ? "(" + (peer < rank ? other : own) + " " + (peer < rank ? own : other) + ")"
                   : other;
    }
    if (received.count > 0) box.pop_front();
    swaps[rank].pop_front();
  }
  return values;
}

TEST(Butterfly, EveryElementOnEveryRankHasOneTreeOfAllRanks) {
  EXPECT_EQ(played_butterfly(5, 1, 8)[0][0], "(((0 1) 2) (3 4))");
  for (int ranks = 1; ranks <= 19; ++ranks) {
    const std::string tree = played_butterfly(ranks, 1, 8)[0][0];
    std::string leaves = tree;
    std::erase_if(leaves, [](char each) { return each == '(' || each == ')'; });
    std::string all = "0";
    for (int rank = 1; rank < ranks; ++rank) all += " " + std::to_string(rank);
    EXPECT_EQ(leaves, all);
    for (const std::int64_t element_bytes : {8, 1 << 20})
      EXPECT_THAT(played_butterfly(ranks, 21, element_bytes), Each(Each(tree)));
  }
}

}  // namespace Seira::Test
