// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/generic/queue.hpp>
#include <Seira/backend/lifetime.hpp>
#include <Seira/backend/memory.hpp>

#ifdef KOKKOS_ENABLE_THREADS
namespace Seira::Impl {

/// All instances of `Kokkos::Threads` are one pool. Only the thread that initialized Kokkos can
/// launch on it, and a fence from another can wipe out a kernel that is starting.
class ThreadsStream final : public StreamOn<Kokkos::Threads> {
 public:
  using StreamOn::StreamOn;

  [[nodiscard]] bool is(const Kokkos::Threads& /*exec*/) const noexcept override { return true; }
  [[nodiscard]] Glance glance() override { return {!may_be_running()}; }

  /// The thread of the highest rank is the last to leave a kernel.
  [[nodiscard]] bool may_be_running() noexcept override {
    auto* const root = Kokkos::Impl::ThreadsInternal::get_thread(pool_size() - 1);
    return root->state() == Kokkos::Impl::ThreadState::Active;
  }
  [[nodiscard]] bool runs_caller() noexcept override {
    if (on_initial_thread()) return may_be_running();
    return Kokkos::Threads::impl_thread_pool_rank() < pool_size();
  }
  [[nodiscard]] const char* obstacle() const noexcept override {
    if (on_initial_thread()) return nullptr;
    return "Kokkos::Threads can be used only by the thread that initialized Kokkos; call from "
           "that thread, or use OpenMP or Serial instances";
  }

 private:
  static int pool_size() noexcept { return Kokkos::Threads::impl_thread_pool_size(); }
};

template <>
struct Backend<Kokkos::Threads> : GenericBackend<Kokkos::Threads> {
  using stream_type = ThreadsStream;

  /// Each thread allocates and touches a team's scratch, and Kokkos aborts if a worker cannot.
  static std::size_t most_team_scratch() {
    static const std::size_t bytes = capacity(Place()) / Kokkos::Threads().concurrency();
    return bytes;
  }
};

}  // namespace Seira::Impl
#endif
