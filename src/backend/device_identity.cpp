// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/device_identity.hpp>
#include <Seira/backend/gpu/runtime.hpp>

#include <bit>

namespace Seira::Impl {

#ifdef SEIRA_IMPL_HAS_GPU

DeviceIdentity identity_of(const Stream& stream) {
  if (!stream.asynchronous()) return {};
  const Gpu::Exec& exec = static_cast<const StreamOn<Gpu::Exec>&>(stream).exec();
  return std::bit_cast<DeviceIdentity>(Gpu::properties(exec).uuid);
}

// If the GPU has faulted, the library's own call reports that.
DeviceBinding::DeviceBinding(int device) noexcept {
  if (device < 0) return;
  (void)SEIRA_IMPL_GPU(GetDevice)(&m_previous);
  (void)SEIRA_IMPL_GPU(SetDevice)(device);
  if (m_previous == device) m_previous = -1;
}

DeviceBinding::~DeviceBinding() {
  if (m_previous >= 0) (void)SEIRA_IMPL_GPU(SetDevice)(m_previous);
}

#else

DeviceIdentity identity_of(const Stream& /*stream*/) { return {}; }
DeviceBinding::DeviceBinding(int /*device*/) noexcept {}
DeviceBinding::~DeviceBinding() = default;

#endif

}  // namespace Seira::Impl
