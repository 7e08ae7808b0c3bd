// SPDX-License-Identifier: Apache-2.0
// The pool and the instances under load, beside themselves in a fresh process. The benchmarks run
// in the order of this file, so that the fresh ones come first.

#include <Seira/instance/make_view.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

#include "benchmarks/spin.hpp"
#include "benchmarks/timing.hpp"

namespace Seira::Perf {

namespace {

using Bytes = Kokkos::View<char*>;

Bytes uninitialised(const Instance<Exec>& instance, std::size_t size) {
  return make_view<char*>(instance, Kokkos::WithoutInitializing, "bytes", size);
}

struct Nothing {
  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& /*block*/) const {}
};

/// What the process has been through.
enum class Past : std::uint8_t { Fresh, Dropped, Fragmented };

/// Each dropped instance has a workspace. It happens once, and nothing is trimmed after it.
void drop_instances_once() {
  [[maybe_unused]] static const bool done = [] {
    std::vector<Instance<Exec>> all;
    for (int i = 0; i < 2000; ++i) {
      all.push_back(make_instance<Exec>("many", {.threads = 1}));
      parallel_for(all.back(), "nothing", OrderedPolicy<Exec>(2, 1), Nothing());
    }
    return true;
  }();
}

/// Leaves one live View in each 16 of 100,000.
std::vector<Bytes> fragment(const Instance<Exec>& instance) {
  std::vector<Bytes> all(100'000);
  for (Bytes& each : all) each = uninitialised(instance, 1024);
  std::vector<Bytes> survivors;
  for (std::size_t i = 0; i < all.size(); i += 16) survivors.push_back(all[i]);
  return survivors;
}

void view_after(benchmark::State& state, Past past) {
  constexpr int views = 2000;
  const auto instance = make_instance<Exec>("views");
  const std::size_t usual_cap = pool_stats().cap_bytes;
  set_pool_cap(std::size_t{64} << 20);
  if (past == Past::Dropped) drop_instances_once();
  const std::vector<Bytes> survivors =
      past == Past::Fragmented ? fragment(instance) : std::vector<Bytes>();
  time_steps(state, views, [&] {
    for (int i = 0; i < views; ++i) benchmark::DoNotOptimize(uninitialised(instance, 100'000));
  });
  const Bytes last = uninitialised(instance, 100'000);
  const PoolStats stats = pool_stats();
  require(state, stats.reserved_bytes - stats.used_bytes <= stats.cap_bytes);
  set_pool_cap(usual_cap);
}

void fence_after(benchmark::State& state, Past past) {
  constexpr int fences = 200;
  if (past == Past::Dropped) drop_instances_once();
  time_steps(state, fences, [] {
    for (int i = 0; i < fences; ++i) Seira::fence();
  });
}

void ten_iterations(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->Iterations(10);
}
BENCHMARK_CAPTURE(view_after, , Past::Fresh)->Name("view/fresh")->Apply(ten_iterations);
BENCHMARK_CAPTURE(fence_after, , Past::Fresh)->Name("fence/fresh")->Apply(ten_iterations);
BENCHMARK_CAPTURE(view_after, , Past::Dropped)->Name("view/dropped")->Apply(ten_iterations);
BENCHMARK_CAPTURE(fence_after, , Past::Dropped)->Name("fence/dropped")->Apply(ten_iterations);
BENCHMARK_CAPTURE(view_after, , Past::Fragmented)->Name("view/fragmented")->Apply(ten_iterations);

enum class Beside : std::uint8_t { Made, Default, Promised };

/// 200 temporaries of 128 MiB, of which a kernel touches one byte each. It is wrong if they have
/// taken as long as the other instance's kernel.
void temporaries_beside(benchmark::State& state, Beside beside) {
  constexpr int views = 200;
  const auto instance = make_instance<Exec>("views", {.threads = 1});
  const auto other = beside == Beside::Made ? make_instance<Exec>("busy") : Instance<Exec>();
  const auto temporary = [&] {
    const Bytes view = uninitialised(instance, std::size_t{128} << 20);
    if (beside == Beside::Promised) promise_local(instance, view);
    Seira::deep_copy(instance, Kokkos::subview(view, std::pair(0, 1)), 'x');
  };
  temporary();
  for ([[maybe_unused]] auto iteration : state) {
    Seira::fence();
    trim_pool();
    const Kokkos::Timer since_launch;
    const std::jthread spinner([&] { parallel_for(other, "1.5 s", 1, Spin{1500}); });
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const Kokkos::Timer timer;
    for (int i = 0; i < views; ++i) temporary();
    instance.fence();
    state.SetIterationTime(timer.seconds());
    require(state, since_launch.seconds() < 1.5);
  }
  count_steps(state, views);
  state.counters["peak_reserved"] = static_cast<double>(pool_stats().peak_reserved_bytes);
  trim_pool();
}

void once(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->Iterations(1);
}
BENCHMARK_CAPTURE(temporaries_beside, , Beside::Made)->Name("temporaries/made")->Apply(once);
BENCHMARK_CAPTURE(temporaries_beside, , Beside::Default)->Name("temporaries/default")->Apply(once);
BENCHMARK_CAPTURE(temporaries_beside, , Beside::Promised)
    ->Name("temporaries/promised")
    ->Apply(once);

/// Drops so many small Views, and has the process print how long its finalize takes.
void leave_views_to_finalize(std::int64_t count) {
  static Kokkos::Timer timer;
  const auto instance = make_instance<Exec>("views");
  std::vector<Bytes> all(count);
  for (Bytes& each : all) each = uninitialised(instance, 64);
  Kokkos::push_finalize_hook([] { timer.reset(); });
  std::atexit([] { std::printf("finalized in %g\n", timer.seconds()); });
}

/// A process finalizes once, so each iteration starts this program again.
void finalize_after(benchmark::State& state) {
  const std::string command =
      "SEIRA_BENCH_CHILD=1 '" + std::filesystem::read_symlink("/proc/self/exe").string() +
      "' --benchmark_filter=^finalize/" + std::to_string(state.range(0)) + "/ 2>&1";
  for ([[maybe_unused]] auto iteration : state) {
    if (std::getenv("SEIRA_BENCH_CHILD") != nullptr) {
      leave_views_to_finalize(state.range(0));
      continue;
    }
    std::FILE* const child = popen(command.c_str(), "r");
    double seconds = 0;
    for (char line[256]; child != nullptr && std::fgets(line, sizeof(line), child) != nullptr;)
      std::sscanf(line, "finalized in %lg", &seconds);
    state.SetIterationTime(seconds);
    require(state, child != nullptr && pclose(child) == 0 && seconds > 0);
  }
  count_steps(state, 1);
}
BENCHMARK(finalize_after)->Name("finalize")->Arg(40'000)->Arg(400'000)->Apply(once);

}  // namespace

}  // namespace Seira::Perf
