// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/stream.hpp>

#include <vector>

namespace Seira::Impl {

/// Any execution space without a back end of its own. A fence after each operation makes it
/// synchronous.
template <class Exec>
class GenericStream final : public StreamOn<Exec> {
 public:
  using StreamOn<Exec>::StreamOn;

  [[nodiscard]] bool is(const Exec& exec) const noexcept override { return exec == this->exec(); }
  [[nodiscard]] Glance glance() override {
    this->fence("Seira::pool");
    return {true};
  }
};

/// Kokkos 4's `OpenMP::concurrency` is static, and describes the default instance unless given one.
template <class Exec>
int concurrency_of(const Exec& exec) {
  if constexpr (requires { Exec::concurrency(exec); }) {
    return Exec::concurrency(exec);
  } else {
    return exec.concurrency();
  }
}

/// What the instance layer needs to know of an execution space.
template <class Exec>
struct GenericBackend {
  using stream_type = GenericStream<Exec>;
  static constexpr bool asynchronous = false;
  /// Whether an exception from a kernel must be caught before it leaves the kernel's threads.
  static constexpr bool catches = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

  static Exec create(const InstanceOptions& /*options*/, const Call& /*call*/) {
    return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1}).front();
  }
  /// Why the calling thread cannot launch a kernel now, or null if it can.
  static const char* launch_obstacle(const Exec& /*exec*/, bool /*teams*/) { return nullptr; }
  /// Runs at the end of each operation.
  static void finish(const Exec& exec, const Label& label) { exec.fence(label.text()); }
};

template <class Exec>
struct Backend : GenericBackend<Exec> {};

}  // namespace Seira::Impl
