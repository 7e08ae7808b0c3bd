// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/generic/queue.hpp>

#include <mutex>

namespace Seira::Impl {

/// An OpenMP or Serial instance. Kokkos holds the instance's mutex for the length of a kernel.
template <class Exec>
class HostStream final : public CountedStream<Exec> {
 public:
  using CountedStream<Exec>::CountedStream;

  [[nodiscard]] Glance glance() override { return {!may_be_running()}; }
  [[nodiscard]] bool may_be_running() noexcept override {
    return runs_caller() || !std::unique_lock(mutex(), std::try_to_lock).owns_lock();
  }
  [[nodiscard]] bool runs_caller() noexcept override { return held_by_caller(mutex()); }
  [[nodiscard]] ThreadNumber launcher() noexcept override { return holder_of(mutex()); }

 private:
  [[nodiscard]] std::mutex& mutex() const noexcept { return this->internal().m_instance_mutex; }
};

template <class Exec>
struct HostBackend {
  using stream_type = HostStream<Exec>;
  static constexpr bool asynchronous = false;
  static constexpr bool catches = false;

  static const char* launch_obstacle(const Exec& /*exec*/, bool /*teams*/) { return nullptr; }
  static void finish(const Exec& /*exec*/, const Label& /*label*/) {}
};

}  // namespace Seira::Impl
