// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos copies a functor that is too large for a kernel's arguments into a buffer of the instance.
// To grow that buffer it waits for the GPU, and on HIP it always waits for the stream, under a lock
// that all instances share. So Seira uploads such a functor itself, and launches a stand-in.

#include <Seira/instance/impl/forwarding.hpp>

#include <cstddef>
#include <type_traits>

namespace Seira::Impl {

/// Of 4 KiB, Kokkos needs the rest for the policy and its own members. It copies a functor twice if
/// that has a say in the values.
template <class Values, class Functor>
inline constexpr bool is_large = (std::is_void_v<Values> ? 1 : 2) * sizeof(Functor) > 3300;

template <class Functor, class Holder>
class Uploaded {
 public:
  using source_type = Holder;

  Uploaded(const Holder& on_host, const void* on_device)
      : m_on_host(&on_host), m_on_device(static_cast<const Holder*>(on_device)) {}

  template <class... Args>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Args&&... args) const {
    m_on_device->get_functor()(static_cast<Args&&>(args)...);
  }

  [[nodiscard]] std::size_t team_shmem_size(int team_size) const {
    return functor_scratch(m_on_host->get_functor(), team_size);
  }

 protected:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Holder& holder() const {
    KOKKOS_IF_ON_DEVICE((return *m_on_device;))
    KOKKOS_IF_ON_HOST((return *m_on_host;))
  }

 private:
  const Holder* m_on_host;
  const Holder* m_on_device;
};

}  // namespace Seira::Impl
