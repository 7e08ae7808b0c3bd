// SPDX-License-Identifier: Apache-2.0
#include <mutex>
#include <random>

#include "instance/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(Stress);

/// A View that all threads share, beside its serial model: every element equals `value`.
template <class Exec>
struct Slot {
  std::mutex mutex;
  Vector<Exec, int> view;
  Event last_use;
  int value = 0;
};

template <class Exec>
void step(const Instance<Exec>& instance, Slot<Exec>& slot, std::mt19937& random) {
  const int size = 64 << (random() % 3);
  const auto choice = random() % 8;
  if (choice == 0) {
    // Whatever block the pool hands out is poisoned at once.
    Seira::deep_copy(
        instance, make_view<int*>(instance, Kokkos::WithoutInitializing, "poison", size), -1000000);
    return;
  }
  const std::lock_guard lock(slot.mutex);
  instance.wait(slot.last_use);
  if (slot.view.size() == 0 || choice == 1) {
    slot.view = make_view<int*>(instance, "fresh", size);
    slot.value = 0;
  } else if (choice <= 4) {
    const Vector<Exec, int> next =
        make_view<int*>(instance, Kokkos::WithoutInitializing, "next", slot.view.size());
    slow_add(instance, next, slot.view, 1, static_cast<int>(random() % 100));
    slot.view = next;
    ++slot.value;
  } else if (choice == 5) {
    Seira::resize(instance, slot.view, slot.view.size() / 2 + 1);
  } else if (choice == 6) {
    const auto view = slot.view;
    int sum = 0;
    parallel_reduce(
        instance, "sum", view.size(), KOKKOS_LAMBDA(int i, int& part) { part += view(i); }, sum);
    EXPECT_EQ(sum, slot.value * static_cast<int>(view.size()));
  } else {
    EXPECT_THAT(read(instance, slot.view), Each(slot.value));
  }
  slot.last_use = instance.record();
}

SEIRA_TEST(Stress, EightThreadsOverFourInstancesMatchASerialModel) {
  const std::vector instances{
      make_instance<Exec>("a", {.threads = 1}), make_instance<Exec>("b", {.threads = 2}),
      make_instance<Exec>("c", {.threads = 1}), make_instance<Exec>("exposed", {.threads = 1})};
  (void)instances.back().exec();
  std::vector<Slot<Exec>> slots(12);
  on_threads(8, [&](int thread) {
    std::mt19937 random(thread);
    for (int i = 0; i < 1000; ++i) {
      const auto& instance = instances[random() % instances.size()];
      step(instance, slots[random() % slots.size()], random);
      if (i % 250 == thread) fence();
    }
  });
  fence();
  for (const auto& slot : slots) EXPECT_THAT(read(instances.front(), slot.view), Each(slot.value));
}

/// Known from KernelAbstractions.jl: a buffer is zeroed on one stream and incremented on another.
SEIRA_TEST(Stress, ZeroOnOneInstanceAndIncrementOnAnother) {
  const auto a = make_instance<Exec>("a");
  const auto b = make_instance<Exec>("b");

  if (on_gpu<Exec>) {
    // With plain streams the increment overtakes a zeroing that is held up, and is lost.
    const auto buffer = make_view<int*, Exec>("buffer", 256);
    const auto on_plain_streams = [&] {
      Kokkos::deep_copy(a.exec(), buffer, 0);
      Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(b.exec(), 0, 256), AddOne{buffer.data()});
      b.exec().fence();
    };
    expect_independent_of(a, on_plain_streams);
    EXPECT_THAT(read(b, buffer), Each(0));
  }
  for (int run = 0; run < 10000; ++run) {
    const auto buffer = make_view<int*>(a, "buffer", 256);
    b.wait(a.record());
    parallel_for(b, "increment", 256, AddOne{buffer.data()});
    ASSERT_TRUE(same(read(b, buffer), std::vector(256, 1))) << "run " << run;
  }
}

}  // namespace Seira::Test
