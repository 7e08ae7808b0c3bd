// SPDX-License-Identifier: Apache-2.0

#include "gpu_model/machine.hpp"

#include <Seira/backend/team.hpp>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <list>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

namespace Seira::Impl::Gpu {
alignas(16) thread_local char seira_shared_memory[GpuModel::shared_bytes];
}  // namespace Seira::Impl::Gpu

namespace GpuModel {
namespace {

enum class Stop : std::uint8_t { Free, Load, BackOff, Active, Shuffle, Ballot, Barrier, Ended };

struct Lane {
  boost::context::fiber fiber;
  boost::context::fiber scheduler;
  Stop stop = Stop::Free;
  const void* site = nullptr;
  std::uint64_t mask = 0;
  std::uint64_t value = 0;
  int source = 0;
  /// The lanes that made its last load with it, and the polls of the wait that it is in.
  std::uint64_t loaded_with = 0;
  unsigned polls = 0;
};

thread_local Lane* current = nullptr;
thread_local std::uint64_t rounds_without_progress = 0;

std::uint64_t stop_at(Stop stop, std::uint64_t value = 0, const void* site = nullptr) {
  Lane& lane = *current;
  lane.stop = stop;
  lane.value = value;
  lane.site = site;
  if (stop != Stop::Load && stop != Stop::BackOff) lane.polls = 0;
  lane.scheduler = std::move(lane.scheduler).resume();
  return lane.value;
}

template <class Test>
std::uint64_t lanes_where(std::span<Lane> lanes, const Test& test) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) mask |= std::uint64_t{test(lanes[i])} << i;
  return mask;
}

bool has(std::uint64_t mask, std::size_t lane) { return (mask >> lane) % 2 == 1; }

/// Completes the shuffles and ballots at which all their lanes have arrived.
void complete_collectives(std::span<Lane> lanes) {
  const std::uint64_t alive = lanes_where(lanes, [](Lane& l) { return l.stop != Stop::Ended; });
  std::uint64_t seen = 0;
  for (std::size_t first = 0; first < lanes.size(); ++first) {
    const Stop stop = lanes[first].stop;
    if ((stop != Stop::Shuffle && stop != Stop::Ballot) || has(seen, first)) continue;
    const std::uint64_t given = lanes[first].mask;
    const std::uint64_t mask = given != 0 ? given : alive;
    const auto here =
        lanes_where(lanes, [&](Lane& l) { return l.stop == stop && l.mask == given; });
    seen |= here;
    if ((here & ~mask) != 0) throw std::runtime_error("a lane is not in its collective's mask");
    if ((mask & ~alive) != 0) throw std::runtime_error("a lane has missed a collective");
    if (here != mask) continue;
    std::uint64_t values[width] = {};
    for (std::size_t i = 0; i < lanes.size(); ++i) values[i] = has(mask, i) ? lanes[i].value : ~0U;
    const auto votes = mask & lanes_where(lanes, [](Lane& l) { return l.value != 0; });
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      if (!has(mask, i)) continue;
      lanes[i].value = stop == Stop::Ballot ? votes : values[lanes[i].source % width];
      lanes[i].stop = Stop::Free;
    }
  }
}

class Team {
 public:
  Team(int rank, std::size_t scratch, const std::function<void(int)>& thread)
      : m_lanes(std::size_t{blockDim.x} * blockDim.y),
        m_shared{
            std::as_writable_bytes(std::span(&Seira::Impl::Gpu::shared_value(), 1)),
            std::as_writable_bytes(std::span(&Seira::Impl::Gpu::parked_value(), 1)),
            std::as_writable_bytes(std::span(Seira::Impl::Gpu::seira_shared_memory, scratch))} {
    for (const auto& part : m_shared) m_saved.emplace_back(part.size(), std::byte{0xA5});
    thread_local boost::context::pooled_fixedsize_stack stacks(std::size_t{64} << 10);
    for (Lane& lane : m_lanes) {
      lane.fiber = {std::allocator_arg, stacks, [&, rank](boost::context::fiber&& scheduler) {
                      lane.scheduler = std::move(scheduler);
                      thread(rank);
                      lane.stop = Stop::Ended;
                      rounds_without_progress = 0;
                      return std::move(lane.scheduler);
                    }};
    }
  }

  [[nodiscard]] bool ended() const {
    return std::ranges::all_of(m_lanes, [](const Lane& lane) { return lane.stop == Stop::Ended; });
  }

  /// All teams have their shared memory at the same address, so it is swapped in and out.
  void run_for_a_while(std::mt19937& random, bool lock_step) {
    for (std::size_t k = 0; k < 3; ++k) std::ranges::copy(m_saved[k], m_shared[k].begin());
    const std::size_t subgroups = (m_lanes.size() + width - 1) / width;
    for (std::size_t turns = 1 + random() % (2 * subgroups); turns > 0; --turns) {
      const std::size_t first = random() % subgroups * width;
      for (unsigned rounds = 1U << random() % 6; rounds > 0; --rounds) {
        // A quarter of the rounds leave out lanes.
        const bool all = lock_step || random() % 4 != 0;
        if (!advance(first, all ? all_lanes : random() * 0x9E3779B97F4A7C15, lock_step)) break;
      }
      complete_barrier();
    }
    for (std::size_t k = 0; k < 3; ++k) std::ranges::copy(m_shared[k], m_saved[k].begin());
  }

  [[nodiscard]] bool waits_at_a_collective() const {
    return std::ranges::any_of(m_lanes, [](const Lane& lane) {
      return lane.stop == Stop::Shuffle || lane.stop == Stop::Ballot;
    });
  }

 private:
  /// Takes the `chosen` lanes of one subgroup to their next stop. False if none could go on.
  bool advance(std::size_t first, std::uint64_t chosen, bool lock_step) {
    const auto lanes =
        std::span(m_lanes).subspan(first, std::min<std::size_t>(width, m_lanes.size() - first));
    ++rounds_without_progress;
    const std::uint64_t waiting = lanes_where(lanes, [](Lane& l) { return l.polls > 0; });
    chosen &= lanes_where(lanes, [&](Lane& l) {
      const bool held = lock_step && l.polls == 0 && (l.loaded_with & waiting) != 0;
      return l.stop <= Stop::Active && !held;
    });
    std::uint64_t together = 0;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Lane& lane = lanes[i];
      if (!has(chosen, i)) continue;
      if (lane.site != nullptr && !has(together, i))
        together = chosen & lanes_where(lanes, [&](Lane& l) { return l.site == lane.site; });
      if (lane.stop == Stop::Active) lane.value = together;
      if (lane.stop != Stop::BackOff) lane.loaded_with = lane.stop == Stop::Load ? together : 0;
    }
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      if (!has(chosen, i)) continue;
      const auto thread = static_cast<unsigned>(first + i);
      threadIdx = {thread % blockDim.x, thread / blockDim.x};
      current = &lanes[i];
      current->fiber = std::move(current->fiber).resume();
    }
    current = nullptr;
    complete_collectives(lanes);
    return chosen != 0;
  }

  void complete_barrier() {
    unsigned votes = 0;
    for (const Lane& lane : m_lanes) {
      if (lane.stop < Stop::Barrier) return;
      if (lane.stop == Stop::Barrier) votes += static_cast<unsigned>(lane.value);
    }
    for (Lane& lane : m_lanes) {
      if (lane.stop == Stop::Ended) continue;
      lane.stop = Stop::Free;
      lane.value = votes;
    }
  }

  std::vector<Lane> m_lanes;
  std::array<std::span<std::byte>, 3> m_shared;
  std::vector<std::vector<std::byte>> m_saved;
};

}  // namespace

std::string run_teams(const Schedule& how, int teams, dim3 shape, std::size_t scratch,
                      const std::function<void(int)>& thread) {
  constexpr std::uint64_t patience = 400'000;
  std::mt19937 random(how.seed);
  blockDim = shape;
  rounds_without_progress = 0;
  std::list<Team> resident;
  std::string failure;
  try {
    // The hardware promises no order, and the last teams come first more often than not.
    const bool ascending = random() % 3 == 0;
    for (int started = 0; started < teams || !resident.empty();) {
      if (started < teams && std::ssize(resident) < how.resident_teams &&
          (resident.empty() || random() % 4 == 0)) {
        resident.emplace_back(ascending ? started : teams - 1 - started, scratch, thread);
        ++started;
      }
      const auto team = std::next(resident.begin(), static_cast<int>(random() % resident.size()));
      team->run_for_a_while(random, how.lock_step);
      if (team->ended()) resident.erase(team);
      if (rounds_without_progress < patience) continue;
      throw std::runtime_error(std::ranges::any_of(resident, &Team::waits_at_a_collective)
                                   ? "deadlock, with lanes at a collective that others have missed"
                                   : "deadlock");
    }
  } catch (const std::runtime_error& error) {
    failure = std::string(error.what()) + ", with seed " + std::to_string(how.seed);
  }
  threadIdx = {0, 0};
  blockDim = {};
  return failure;
}

[[gnu::noinline]] void before_load() {
  if (current != nullptr) stop_at(Stop::Load, 0, __builtin_return_address(0));
}

void before_store() {
  if (current != nullptr) stop_at(Stop::Free);
  rounds_without_progress = 0;
}

void back_off(unsigned polls) {
  if (current == nullptr) return std::this_thread::yield();
  // A count that starts again is another wait, for which the lanes of the last one do not stay.
  current->polls = polls > current->polls ? polls : 0;
  stop_at(Stop::BackOff);
}

void look_outside() { rounds_without_progress = 0; }

[[gnu::noinline]] std::uint64_t active_lanes() {
  return current != nullptr ? stop_at(Stop::Active, 0, __builtin_return_address(0)) : 1;
}

std::uint32_t shuffle(std::uint64_t mask, std::uint32_t value, int source) {
  if (current == nullptr) return value;
  current->mask = mask;
  current->source = source;
  return static_cast<std::uint32_t>(stop_at(Stop::Shuffle, value));
}

std::uint64_t ballot(std::uint64_t mask, bool vote) {
  if (current == nullptr) return vote ? 1 : 0;
  current->mask = mask;
  return stop_at(Stop::Ballot, vote ? 1 : 0);
}

unsigned barrier(bool vote) {
  const unsigned own = vote ? 1 : 0;
  return current != nullptr ? static_cast<unsigned>(stop_at(Stop::Barrier, own)) : own;
}

}  // namespace GpuModel
