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

/// The capture that is open on a stream. One that has failed has a number, but no graph.
struct Capture {
  unsigned long long id = 0;
  SEIRA_IMPL_GPU(Graph_t) graph = nullptr;
};
Capture capture_of(NativeStream stream) noexcept;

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

/// While any thread captures a graph in the default mode, the runtime takes a query or an
/// allocation by any other for a mistake, and spoils that capture. This scope exempts the caller.
class BesideCapture {
 public:
  /// Unless `exempt`, it undoes an outer one.
  explicit BesideCapture(bool exempt = true) noexcept
      : m_mode(exempt ? SEIRA_IMPL_GPU(StreamCaptureModeRelaxed)
                      : SEIRA_IMPL_GPU(StreamCaptureModeGlobal)) {
    (void)SEIRA_IMPL_GPU(ThreadExchangeStreamCaptureMode)(&m_mode);
  }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;
  ~BesideCapture() { (void)SEIRA_IMPL_GPU(ThreadExchangeStreamCaptureMode)(&m_mode); }

 private:
  SEIRA_IMPL_GPU(StreamCaptureMode) m_mode;
};

}  // namespace Seira::Impl::Gpu
#endif
