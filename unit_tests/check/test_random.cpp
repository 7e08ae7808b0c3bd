// SPDX-License-Identifier: Apache-2.0
#include <bitset>
#include <random>

#include "check/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(CheckerModel);

/// Happens-before by brute force: each step keeps the set of all steps before it.
class Closure {
 public:
  static constexpr int most_steps = 64;
  using Steps = std::bitset<most_steps>;
  using Cells = std::bitset<144>;

  /// False, with nothing done, if it races. Instance -1 is the host.
  bool access(int instance, const Cells& cells, bool writes) {
    const Steps before = host | (instance < 0 ? Steps() : instances[instance]);
    for (std::size_t step = 0; step < m_done.size(); ++step) {
      if (!before[step] && (writes || m_done[step].second) && (cells & m_done[step].first).any())
        return false;
    }
    (instance < 0 ? host : instances[instance]).set(m_done.size());
    m_done.emplace_back(cells, writes);
    return true;
  }

  Steps host;
  Steps instances[3];

 private:
  std::vector<std::pair<Cells, bool>> m_done;
};

SEIRA_TEST(CheckerModel, RandomProgramsGetTheVerdictsOfABruteForceClosure) {
  using Strided = Kokkos::View<int**, Kokkos::LayoutStride, typename Exec::memory_space>;
  int verdicts[2] = {0, 0};
  for (unsigned seed = 0; seed < 150; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    const Scene<Exec> s;
    const std::vector instances{s.a, s.b, make_instance<Exec>("c")};
    Closure model;
    std::vector<std::pair<Event, Closure::Steps>> events(1);
    for (int step = 0; step < Closure::most_steps; ++step) {
      const int on = below(3);
      const auto [event, recorded] = events[below(static_cast<int>(events.size()))];
      const int action = below(40);
      if (action < 6) {
        events.emplace_back(instances[on].record(), model.instances[on]);
      } else if (action < 14) {
        instances[on].wait(event);
        model.instances[on] |= recorded;
      } else if (action == 14) {
        event.wait();
        model.host |= recorded;
      } else if (action == 15) {
        instances[on].fence();
        model.host |= model.instances[on];
      } else {
        const int first = below(60);
        const int shape[] = {below(5), 1 + below(20), 1 + below(4), 1 + below(7)};
        const Strided part(s.x.data() + first,
                           Kokkos::LayoutStride(shape[0], shape[1], shape[2], shape[3]));
        Closure::Cells cells;
        for (int n = 0; n < shape[0] * shape[2]; ++n)
          cells.set(first + n / shape[2] * shape[1] + n % shape[2] * shape[3]);
        const bool writing = below(2) == 0;
        const bool host = action < 19;
        const bool sound = model.access(host ? -1 : on, cells, writing);
        const std::string report = error_of([&] {
          if (host) return host_access(part, writing ? HostUse::Write : HostUse::Read);
          instances[on].submit({"step", writing ? writes(part) : reads(part)}, [](const Exec&) {});
        });
        ASSERT_EQ(report == no_report, sound)
            << "seed " << seed << ", step " << step << ": " << report;
        ++verdicts[sound ? 1 : 0];
      }
    }
  }
  EXPECT_GT(std::min(verdicts[0], verdicts[1]), 500);
}

SEIRA_TEST(CheckerModel, ItsMemoryDoesNotGrowWithTheRun) {
  const Scene<Exec> s;
  // Nothing is ever fenced, and every round has a new label, instance and View.
  std::size_t most[2] = {0, 0};
  for (int round = 0; round < 1200; ++round) {
    const auto passing = make_instance<Exec>("passing");
    s.increment(s.a, s.x, "step " + std::to_string(round));
    passing.wait(s.a.record());
    s.consume(passing, make_view<int*>(passing, "temporary", s.size), s.x);
    s.a.wait(passing.record());
    std::size_t& so_far = most[round < 300 ? 0 : 1];
    so_far = std::max(so_far, Impl::Check::retained());
  }
  EXPECT_LE(most[1], most[0] + 10);
}

}  // namespace Seira::Test
