// SPDX-License-Identifier: Apache-2.0
// Rule 11 inside kernels that Seira has not launched.

#include "instance/pool_support.hpp"

namespace Seira::Test {

SEIRA_SUITE(PlainKernels);

template <class Exec>
void expect_every_call_refused(const Exec& exec, const Instance<Exec>& same) {
  const auto other = make_instance<Exec>("other");
  const std::vector<std::function<void()>> calls{
      [&] { same.fence(); },
      [&] { parallel_for(same, "inner", 1, [](int) {}); },
      [&] { (void)make_view<int*>(other, "v", 1); },
      [] { (void)make_view<int*, Exec>("v", 1); },
      [] { fence(); },
      [] { trim_pool<Kokkos::HostSpace>(); }};
  auto dropped = bytes(other, 1);
  std::vector<std::string> errors;
  Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(exec, 0, 1), [&](int) {
    dropped = {};
    for (const auto& call : calls) errors.push_back(error_of(call));
  });
  EXPECT_THAT(errors, Each(HasSubstr("inside a kernel")));
  EXPECT_EQ(error_of(calls.front()), "nothing was thrown");
}

SEIRA_TEST(PlainKernels, TheLaunchingThreadIsRefusedAtOnce) {
  if constexpr (!on_gpu<Exec>) {
    expect_every_call_refused(Exec(), Instance<Exec>());
    const auto made = make_instance<Exec>("made", {.threads = 1});
    std::string error;
    made.submit("submit", [&](const Exec& exec) {
      Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(exec, 0, 1),
                           [&](int) { error = error_of([&] { made.fence(); }); });
    });
    EXPECT_THAT(error, HasSubstr("inside a kernel"));
    expect_every_call_refused(made.exec(), made);
  } else {
    GTEST_SKIP() << "a GPU's kernel cannot call Seira";
  }
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST(PlainOpenMpKernels, AWorkerIsRefusedAfterOneBoundedWait) {
  const Kokkos::OpenMP exec(2);
  const Instance<Kokkos::OpenMP> same(exec);
  std::vector<std::string> errors(100);
  Kokkos::parallel_for(Kokkos::RangePolicy<Kokkos::OpenMP>(exec, 0, 100), [&](int i) {
    errors[i] = error_of([&] { i % 2 == 0 ? same.fence() : fence(); });
  });
  EXPECT_THAT(errors, Each(HasSubstr("inside a kernel")));
}

TEST(PlainOpenMpKernels, AWorkerOfTheApplicationsOwnRegionWaitsForThem) {
  const Kokkos::OpenMP exec(1);
  const Instance<Kokkos::OpenMP> instance(exec);
  Gate<Kokkos::OpenMP> gate;
  gate.hold_by([&](const auto& spin) {
    Kokkos::parallel_for(Kokkos::RangePolicy<Kokkos::OpenMP>(exec, 0, 1), spin);
  });
  std::string error;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    error = error_of([&] { instance.fence(); });
  } else {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    gate.open();
  }
  EXPECT_EQ(error, "nothing was thrown");
}
#endif

}  // namespace Seira::Test
