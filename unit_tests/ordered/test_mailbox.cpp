// SPDX-License-Identifier: Apache-2.0
#include <Seira/instance/make_view.hpp>
#include <bit>
#include <cstring>
#include <limits>

#include "ordered/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Mailboxes);

/// Passes `first` down a chain that reuses four slots, and keeps what each block received.
template <class Exec, class T>
struct Relay {
  Mailbox<T> box;
  T first;
  Vector<Exec, T> received;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const std::int64_t i = block.index();
    T value = first;
    if (i > 0) value = T{};
    if (i > 0 && !box.get(block, (i - 1) % 4, i - 1, value)) return;
    box.put(block, i % 4, value);
    received(i) = value;
  }
};

template <class Exec, class T>
void expect_relayed(const Instance<Exec>& instance, const Mailbox<T>& box, const T& value,
                    int blocks = 100) {
  const Relay<Exec, T> relay{box, value, Vector<Exec, T>("received", blocks)};
  parallel_for(instance, "relay", OrderedPolicy<Exec>(blocks, 1), relay);
  instance.fence();
  using Bytes = std::array<unsigned char, sizeof(T)>;
  for (const T& each : to_vector(relay.received)) {
    ASSERT_EQ(std::bit_cast<Bytes>(each), std::bit_cast<Bytes>(value));
  }
}

struct Odd {
  char text[19];
};

SEIRA_TEST(Mailboxes, EveryBitPatternAndSizeArrives) {
  const auto instance = busy_instance<Exec>();
  const Mailbox<double> doubles(instance, "doubles", 4);
  for (const double value : {0.0, -0.0, std::numeric_limits<double>::quiet_NaN(),
                             std::bit_cast<double>(~std::uint64_t{0}), 1.5}) {
    expect_relayed(instance, doubles, value);
  }
  expect_relayed(instance, Mailbox<char>(instance, "chars", 4), 'x');
  expect_relayed(instance, Mailbox<Odd>(instance, "odd", 4), Odd{"eighteen letters.."});
}

SEIRA_TEST(Mailboxes, OldValuesAndFlagsDoNotSurviveTheEpochsWrap) {
  const auto instance = busy_instance<Exec>();
  const Mailbox<double> box(instance, "box", 4);
  const Mailbox<double> other(instance, "other", 4);
  end_epoch_in(instance, 0);
  expect_relayed(instance, box, 1.0, 4);
  // The last launch of an epoch leaves the largest flags there can be.
  end_epoch_in(instance, 3000);
  expect_right_chain(instance, OrderedPolicy<Exec>(3000));
  expect_right_chain(instance, OrderedPolicy<Exec>(3000));

  // Block 0 of a new epoch has the tag that slot 0 still held, but this time it fills nothing.
  end_epoch_in(instance, 0);
  expect_relayed(instance, other, 2.0, 4);
  end_epoch_in(instance, 0);
  const auto read_only = KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
    double value = 0;
    if (block.index() == 1) (void)other.get(block, 0, 0, value);
  };
  EXPECT_THAT(error_of([&] {
                parallel_for(instance, "stale", OrderedPolicy<Exec>(2, 1), read_only);
                instance.fence();
              }),
              HasSubstr("unfilled"));
}

SEIRA_TEST(Mailboxes, SeveralValuesAtOnce) {
  constexpr int blocks = 40;
  const auto instance = busy_instance<Exec>();
  const Mailbox<int> box(instance, "box", blocks);
  const Vector<Exec, int> last("last", 1);
  parallel_for(
      instance, "fibonacci", OrderedPolicy<Exec>(blocks, 1),
      KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
        const int i = block.league_rank();
        const int slots[2] = {i - 1, i - 2};
        int values[2] = {1, 0};
        if (!box.get(block, slots, slots, values)) return;
        box.put(block, i, values[0] + values[1]);
        if (i == blocks - 1) last(0) = values[0] + values[1];
      });
  instance.fence();
  EXPECT_THAT(to_vector(last), ElementsAre(102334155));
}

SEIRA_TEST(Mailboxes, ADroppedOneIsReleasedAtOnceAndNeverClearedAgain) {
  using Space = typename Exec::memory_space;
  constexpr int slots = 1 << 16;
  const auto instance = busy_instance<Exec>();
  const std::size_t before = pool_stats<Space>().used_bytes;
  expect_relayed(instance, Mailbox<int>(instance, "box", slots), 1);
  EXPECT_EQ(pool_stats<Space>().used_bytes, before);

  // This View gets the mailbox's memory.
  const auto heir = make_view<std::int64_t*>(instance, "heir", slots);
  Seira::deep_copy(instance, heir, 7);
  end_epoch_in(instance, 0);
  expect_right_chain(instance, OrderedPolicy<Exec>(10));
  EXPECT_THAT(to_vector(heir), Each(7));
}

SEIRA_TEST(Mailboxes, AbsurdSizesAreRefused) {
  const auto instance = make_instance<Exec>("a");
  EXPECT_THAT(error_of([&] { Mailbox<int>(instance, "box", -1); }), HasSubstr("-1 slots"));
  EXPECT_THAT(error_of([&] { Mailbox<int>(instance, "box", std::int64_t{1} << 50); }),
              HasSubstr("out of memory"));
}

/// Blocks 0 and 1 fill the same slot in turn, the second one late, and block 2 must get its value.
template <class Exec>
struct TakesTheLaterValue {
  Mailbox<double> box;
  Vector<Exec, double> received;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    if (block.index() == 1) {
      if (!block.wait(0)) return;
      dawdle(20000);
    }
    if (block.index() < 2) return box.put(block, 0, 5.0 + static_cast<double>(block.index()));
    double values[] = {-1, -1};
    if (!box.get_since(block, {0, -1}, 1, values)) return;
    received(0) = values[0];
    received(1) = values[1];
  }
};

SEIRA_TEST(Mailboxes, GetSincePassesOverTheValuesOfEarlierBlocks) {
  const auto instance = busy_instance<Exec>();
  const TakesTheLaterValue<Exec> body{{instance, "box", 1}, Vector<Exec, double>("received", 2)};
  parallel_for(instance, "since", OrderedPolicy<Exec>(3, 1), body);
  instance.fence();
  EXPECT_THAT(to_vector(body.received), ElementsAre(6, 0));
}

}  // namespace Seira::Test
