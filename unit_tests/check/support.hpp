// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira.hpp>

#include "support/test.hpp"

namespace Seira::Test {

/// Two instances and three Views that are ready for both. The tests run under SEIRA_CHECK=throw.
template <class Exec>
struct Scene {
  using View = Vector<Exec, int>;
  static constexpr int size = 200;

  static void set(const Instance<Exec>& on, const View& view, int value) {
    parallel_for(on, "set", view.size(), KOKKOS_LAMBDA(int i) { view(i) = value; });
  }
  static void increment(const Instance<Exec>& on, const View& view,
                        const Label& label = "increment") {
    parallel_for(on, label, view.size(), KOKKOS_LAMBDA(int i) { view(i) += 1; });
  }
  static void consume(const Instance<Exec>& on, const View& to, const View& from) {
    parallel_for(on, "consume", to.size(), KOKKOS_LAMBDA(int i) { to(i) += from(i) + 1; });
  }
  template <class Result>
  static void sum(const Instance<Exec>& on, const View& view, Result&& result) {
    parallel_reduce(
        on, "sum", view.size(), KOKKOS_LAMBDA(int i, int& part) { part += view(i); }, result);
  }
  [[nodiscard]] View part(int begin, int end) const {
    return Kokkos::subview(x, std::pair(begin, end));
  }

  Instance<Exec> a = make_instance<Exec>("a");
  Instance<Exec> b = make_instance<Exec>("b");
  View x = make_view<int*, typename Exec::device_type>("x", size);
  View y = make_view<int*, typename Exec::device_type>("y", size);
  View z = make_view<int*, typename Exec::device_type>("z", size);
};

/// The report on a program, or "nothing was thrown".
template <class Exec>
std::string verdict_on(const std::function<void(Scene<Exec>&)>& program) {
  Scene<Exec> scene;
  const std::string verdict = error_of([&] { program(scene); });
  Seira::fence();
  return verdict;
}

inline constexpr const char* no_report = "nothing was thrown";

}  // namespace Seira::Test
