// SPDX-License-Identifier: Apache-2.0
#pragma once

// Which GPU a process or a thread is using, for the libraries that move messages.

#include <Seira/backend/stream.hpp>

#include <array>

namespace Seira::Impl {

/// The same in all processes that use one GPU. It is all zeros for a host.
using DeviceIdentity = std::array<char, 16>;
DeviceIdentity identity_of(const Stream& stream);

/// Makes a GPU's context the calling thread's current one for a scope; -1 is no GPU. A thread that
/// has not called the runtime has no context, even for device 0, and libraries that use the driver
/// directly, such as UCX, then fail on a pointer to device memory.
class DeviceBinding {
 public:
  explicit DeviceBinding(int device) noexcept;
  DeviceBinding(const DeviceBinding&) = delete;
  DeviceBinding& operator=(const DeviceBinding&) = delete;
  ~DeviceBinding();

 private:
  /// The device to go back to, or -1.
  [[maybe_unused]] int m_previous = -1;
};

}  // namespace Seira::Impl
