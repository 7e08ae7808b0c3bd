// SPDX-License-Identifier: Apache-2.0
// Two instances, each driven by a coroutine that decides on the host whether to go on. No thread
// waits for either meanwhile.
#include <Seira/instance/make_view.hpp>
#include <Seira/instance/parallel_reduce.hpp>
#include <coroutine>
#include <future>

#include "common.hpp"

namespace {

/// The least that a coroutine needs. A task runtime has a type of its own for this.
struct Task {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    std::promise<int> result;

    Task get_return_object() { return {result.get_future()}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(int value) { result.set_value(value); }
    void unhandled_exception() { result.set_exception(std::current_exception()); }
  };

  std::future<int> result;
};

struct Halve {
  Kokkos::View<double*> v;

  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += v(i) /= 2; }
};

/// How often `n` ones must be halved until their sum is below 1.
// NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine outlives its caller's arguments
Task halvings(Example::Instance a, int n) {
  const auto v = Seira::make_view<double*>(a, "v", n);
  const auto sum = Seira::make_view<double, Kokkos::SharedHostPinnedSpace>(a, "sum");
  Seira::deep_copy(a, v, 1);
  for (int count = 1;; ++count) {
    Seira::parallel_reduce(a, "halve", n, Halve{v}, sum);
    co_await a.record();  // a failure on a GPU would be thrown here
    if (sum() < 1) co_return count;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Task small = halvings(Seira::make_instance("small"), 1000);
  Task large = halvings(Seira::make_instance("large"), 100000);
  return Example::verdict(small.result.get() == 10 && large.result.get() == 17);
}
