// SPDX-License-Identifier: Apache-2.0
// The protocol driven by plain threads over plain memory, so that ThreadSanitizer checks that every
// wait orders what it promises.

#include <Seira/ordered/impl/protocol.hpp>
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
  using Body = std::function<bool(std::int64_t block, Health& health)>;

  explicit Rig(std::uint32_t ring_size) : m_flags(ring_size) {
    protocol.control = &m_control;
    protocol.flags = m_flags.data();
    protocol.ring_size = ring_size;
  }

  /// Returns how many threads claim to have failed first.
  int launch(int threads, std::int64_t blocks, const Body& body) {
    ++protocol.launch;
    protocol.blocks = blocks;
    std::atomic<int> first_failures{0};
    on_threads(threads, [&](int thread) {
      if (thread == 0) protocol.prepare_next_launch();
      Health health = Health::Ok;
      for (auto block = next(); block < blocks && body(block, health); block = next()) {
        protocol.publish(block, Phase::Returned, health);
      }
      if (health == Health::FailedFirst) ++first_failures;
    });
    protocol.first_serial += blocks;
    protocol.turn ^= 1;
    return first_failures;
  }

  [[nodiscard]] const Impl::FaultDetails& details() const { return m_control.details; }

  Impl::Protocol protocol;

 private:
  [[nodiscard]] std::int64_t next() const { return static_cast<std::int64_t>(protocol.draw()); }

  std::vector<Impl::Word> m_flags;
  Impl::Control m_control;
};

void expect_right_chain(Rig& rig, int threads) {
  constexpr int blocks = 2000;
  std::vector<int> values(blocks);
  const int failures = rig.launch(threads, blocks, [&](std::int64_t i, Health& health) {
    if (i > 0 && !rig.protocol.await(i, i - 1, Phase::Signalled, health)) return false;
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
  rig.launch(8, blocks, [&](std::int64_t i, Health& health) {
    if (i % 3 == 0) std::this_thread::yield();
    if (i > 0 && !rig.protocol.await(i, parent[i], Phase::Signalled, health)) return false;
    if (i > 0) depth[i] = depth[parent[i]] + 1;
    if (i % 2 == 0) rig.protocol.publish(i, Phase::Signalled, health);
    return health == Health::Ok;
  });
  EXPECT_TRUE(same(depth, expected));
}

TEST(Protocol, WaitingForAPlaceInTheRingIsNoTimeout) {
  Rig rig(4);
  rig.protocol.timeout_ns = 1'000'000;
  const int failures = rig.launch(2, 100, [](std::int64_t i, Health&) {
    if (i == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return true;
  });
  EXPECT_EQ(failures, 0);
}

TEST(Protocol, OneFailureEndsAllWaitsAndSparesTheNextLaunch) {
  Rig rig(4);
  std::atomic<int> drawn{0};
  const int failures = rig.launch(8, 100000, [&](std::int64_t i, Health& health) {
    ++drawn;
    if (i > 0 && !rig.protocol.await(i, i - 1, Phase::Signalled, health)) return false;
    if (i == 50) rig.protocol.fail({Fault::Aborted, i, 0, 9}, health);
    return i != 50;
  });
  EXPECT_EQ(failures, 1);
  EXPECT_EQ(rig.details().block, 50);
  EXPECT_LE(drawn, 50 + 8);
  expect_right_chain(rig, 8);
}

}  // namespace

}  // namespace Seira::Test
