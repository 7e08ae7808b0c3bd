// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/cuda/runtime.hpp>
#include <Seira/backend/hip/runtime.hpp>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl::Gpu {

using Status = SEIRA_IMPL_GPU(Error_t);
using NativeStream = SEIRA_IMPL_GPU(Stream_t);

/// Throws `Seira::Error` unless the runtime reported success.
void check(Status status, const char* action);

/// Makes a device the calling thread's current one for a scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int m_device;
  int m_previous = 0;
};

}  // namespace Seira::Impl::Gpu
#endif
