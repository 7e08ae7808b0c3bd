// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/view_record.hpp>

#include <cstdint>

namespace Seira::Impl {

namespace {

using Base = Kokkos::Impl::SharedAllocationRecord<void, void>;
using Header = Kokkos::Impl::SharedAllocationHeader;

/// Kokkos and its tools derive the data's address from that of a header just before it. Only the
/// address is needed, so no memory is set aside.
Header* header_before(void* data) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<Header*>(reinterpret_cast<std::uintptr_t>(data) - sizeof(Header));
}

void destroy(Base* record) { delete static_cast<ViewRecord*>(record); }

#ifdef KOKKOS_ENABLE_DEBUG
Base* root_record() {
  struct Root : Base {};
  static auto* const root = new Root;
  return root;
}
#endif

}  // namespace

ViewRecord::ViewRecord(const char* space, const std::string& label, void* data, std::size_t bytes)
    : Base(
#ifdef KOKKOS_ENABLE_DEBUG
          root_record(),
#endif
          header_before(data), bytes + sizeof(Header), &destroy, label),
      m_space(space) {
  if (Kokkos::Tools::profileLibraryLoaded()) {
    Kokkos::Tools::allocateData(Kokkos::Tools::make_space_handle(space), label, m_alloc_ptr, bytes);
  }
}

ViewRecord::~ViewRecord() {
  if (Kokkos::Tools::profileLibraryLoaded()) {
    Kokkos::Tools::deallocateData(Kokkos::Tools::make_space_handle(m_space), m_label, m_alloc_ptr,
                                  size());
  }
}

}  // namespace Seira::Impl
