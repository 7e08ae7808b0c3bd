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

  [[nodiscard]] bool idle() override {
    return std::unique_lock(this->internal().m_instance_mutex, std::try_to_lock).owns_lock();
  }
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
