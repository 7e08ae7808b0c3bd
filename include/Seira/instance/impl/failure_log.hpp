// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/stream_clock.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace Seira::Impl {

/// A launch that failed on the device.
struct Failure {
  std::uint64_t launch = 0;  ///< counted from 1 on each instance
  std::string message;
  Time reported = 0;  ///< when a host wait first threw it
};

/// Where kernels leave their failures.
class FailureSource {
 public:
  FailureSource() = default;
  FailureSource(const FailureSource&) = delete;
  FailureSource& operator=(const FailureSource&) = delete;
  virtual ~FailureSource() = default;

  /// Moves the failures that have arrived so far to the end of `failures`.
  virtual void drain(std::vector<Failure>& failures) = 0;
};

/// The failures of one instance, until a host wait throws them.
class FailureLog {
 public:
  /// Set and read by the thread that holds the instance's order.
  [[nodiscard]] FailureSource* source() const noexcept { return m_source.load(); }
  void set_source(std::unique_ptr<FailureSource> source);

  /// Appends to `text` the failures of launches up to `last_launch` that no wait had thrown at
  /// time `since`, and marks them as thrown.
  void report(std::uint64_t last_launch, Time since, std::string& text);
  [[nodiscard]] bool has_unreported();
  /// Takes the last failures from the source and destroys it.
  void close();

 private:
  void drain();

  std::mutex m_mutex;
  std::unique_ptr<FailureSource> m_owned_source;
  std::atomic<FailureSource*> m_source{nullptr};
  std::vector<Failure> m_failures;
};

}  // namespace Seira::Impl
