// SPDX-License-Identifier: Apache-2.0
// The protocol driven by plain threads over plain memory, so that ThreadSanitizer checks that every
// wait orders what it promises.

#include <Seira/ordered/impl/protocol.hpp>
#include <Seira/ordered/impl/subteam.hpp>
#include <atomic>
#include <random>

#include "support/test.hpp"

namespace Seira::Test {

namespace {

using Impl::Fault;
using Impl::Health;
using Impl::Phase;

/// A small ring, so that every flag changes hands many times.
class Rig {
 public:
  using Body = std::function<bool(const Impl::Protocol& team, std::int64_t block, Health& health)>;

  explicit Rig(std::uint32_t ring_size) {
    protocol.control = &m_control;
    protocol.ring_size = ring_size;
    m_words.resize(protocol.word_count());
    protocol.words = m_words.data();
  }

  /// Returns how many threads claim to have failed first.
  int launch(int threads, std::int64_t blocks, const Body& body) {
    ++protocol.launch;
    protocol.blocks = blocks;
    protocol.teams = threads;
    std::atomic<int> first_failures{0};
    on_threads(threads, [&](int thread) {
      Impl::Protocol team = protocol;
      team.team = thread;
      const Impl::Arrival arrival = team.arrive();
      team.join(arrival);
      Health health = Health::Ok;
      auto block = static_cast<std::int64_t>(arrival.ticket);
      for (; block < blocks && body(team, block, health);
           block = static_cast<std::int64_t>(team.draw())) {
        team.publish(block, Phase::Returned, health);
      }
      if (team.release == Impl::Release::Deferred) team.release_before(blocks);
      if (health == Health::FailedFirst) ++first_failures;
    });
    return first_failures;
  }

  [[nodiscard]] const Impl::FaultDetails& details() const { return m_control.details; }

  Impl::Protocol protocol;

 private:
  Impl::Control m_control;
  std::vector<Impl::Word> m_words;
};

void expect_right_chain(Rig& rig, int threads) {
  constexpr int blocks = 2000;
  std::vector<int> values(blocks);
  const int failures =
      rig.launch(threads, blocks, [&](const auto& team, std::int64_t i, Health& health) {
        if (i > 0 && !team.await(i, i - 1, Phase::Signalled, health)) return false;
        std::this_thread::yield();
        values[i] = (i > 0 ? values[i - 1] : 0) + 1;
        return true;
      });
  EXPECT_EQ(failures, 0);
  EXPECT_TRUE(same(values, counting(blocks, 1)));
}

TEST(Protocol, ChainsAreOrderedLaunchAfterLaunch) {
  for (const std::uint32_t ring_size : {1, 4, 4096}) {
    Rig rig(ring_size);
    for (const int threads : {1, 2, 8}) expect_right_chain(rig, threads);
  }
}

TEST(Protocol, AFlagVouchesForItsEarlierHolders) {
  constexpr int blocks = 3000;
  std::mt19937 random(3);
  std::vector<int> parent(blocks);
  std::vector<int> expected(blocks);
  for (int i = 1; i < blocks; ++i) {
    parent[i] = std::max(0, i - 1 - static_cast<int>(random() % 12));
    expected[i] = expected[parent[i]] + 1;
  }
  Rig rig(4);
  std::vector<int> depth(blocks);
  rig.launch(8, blocks, [&](const auto& team, std::int64_t i, Health& health) {
    if (i % 3 == 0) std::this_thread::yield();
    if (i > 0 && !team.await(i, parent[i], Phase::Signalled, health)) return false;
    if (i > 0) depth[i] = depth[parent[i]] + 1;
    if (i % 2 == 0) team.publish(i, Phase::Signalled, health);
    return health == Health::Ok;
  });
  EXPECT_TRUE(same(depth, expected));
}

TEST(Protocol, WaitingForAPlaceInTheRingIsNoTimeout) {
  Rig rig(4);
  rig.protocol.timeout_ns = 1'000'000;
  const int failures = rig.launch(2, 100, [](const auto& /*team*/, std::int64_t i, Health&) {
    if (i == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return true;
  });
  EXPECT_EQ(failures, 0);
}

/// Not a lambda, which nvcc would take for host code alone.
struct HasEnded {
  const Impl::Protocol& team;
  std::int64_t block;

  KOKKOS_FUNCTION bool operator()() const { return team.has_ended(block); }
};

// The values are plain memory, and the flags that name their teams are not released.
TEST(Protocol, ABlockHasEndedOnlyOnceItsWritesAreReleased) {
  constexpr int blocks = 24;
  Rig rig(64);
  rig.protocol.release = Impl::Release::Deferred;
  for (int launch = 0; launch < 5; ++launch) {
    std::vector<int> values(blocks);
    rig.launch(4, blocks, [&](const auto& team, std::int64_t i, Health& health) {
      if (i > 0 && !team.spin(HasEnded{team, i - 1}, i, i - 1, health, 0)) return false;
      values[i] = (i > 0 ? values[i - 1] : 0) + 1;
      return true;
    });
    EXPECT_TRUE(same(values, counting(blocks, 1)));
  }
}

TEST(Protocol, ASubteamsBarrierOrdersItsThreadsAndCountsTheirVotes) {
  constexpr int threads = 3;
  Impl::Subteam::Shared shared{};
  int values[threads] = {};
  on_threads(threads, [&](int rank) {
    const Impl::Subteam subteam(&shared, threads, rank);
    for (int round = 1; round <= 500; ++round) {
      values[rank] = round;
      const auto votes = subteam.barrier(rank < round % 4, rank == 0);
      EXPECT_EQ(votes.against, round % 4U);
      EXPECT_EQ(votes.leaving, 1U);
      EXPECT_EQ(values[(rank + 1) % threads], round);
      (void)subteam.barrier(false, false);
    }
    // One thread fails and returns while the others still have barriers ahead.
    for (int round = 0; round < 3 * rank; ++round)
      EXPECT_GE(subteam.barrier(false, false).leaving, 1U);
    EXPECT_FALSE(subteam.leave(rank != 0));
  });
}

TEST(Protocol, OneFailureEndsAllWaitsAndSparesTheNextLaunch) {
  Rig rig(4);
  std::atomic<int> drawn{0};
  const int failures = rig.launch(8, 100000, [&](const auto& team, std::int64_t i, Health& health) {
    ++drawn;
    if (i > 0 && !team.await(i, i - 1, Phase::Signalled, health)) return false;
    if (i == 50) team.fail({Fault::Aborted, i, 0, 9}, health);
    return i != 50;
  });
  EXPECT_EQ(failures, 1);
  EXPECT_EQ(rig.details().block, 50);
  EXPECT_LE(drawn, 50 + 8);
  expect_right_chain(rig, 8);
}

}  // namespace

}  // namespace Seira::Test
