// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/view_record.hpp>

#include <cstdint>
#include <string_view>
#include <typeinfo>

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

ViewRecord* ViewRecord::at(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return dynamic_cast<ViewRecord*>(reinterpret_cast<Base*>(address));
}

// The header holds the address of the record and then the label. The record's type ends with its
// device and its elements. In a mangled name, the device's memory space is a reference that ends
// with an underscore, each E closes a list of template arguments, and an arithmetic type is one
// letter.
std::size_t element_size_in(const void* data, std::uintptr_t record, const std::string& label) {
  const Header* const header = header_before(const_cast<void*>(data));
  const Base* own = nullptr;
  std::memcpy(static_cast<void*>(&own), header, sizeof(std::uintptr_t));
  if (reinterpret_cast<std::uintptr_t>(own) != record ||
      std::strncmp(header->label(), label.c_str(), Base::maximum_label_length - 1) != 0) {
    return 0;
  }
  const std::string_view name = typeid(*own).name();
  const std::size_t last = name.find_last_not_of('E');
  if (!name.substr(0, last).ends_with("_EE")) return 0;
  const auto among = [&](std::string_view letters) {
    return letters.find(name[last]) != std::string_view::npos;
  };
  return among("abch") ? 1 : among("st") ? 2 : among("fij") ? 4 : among("dlmxy") ? 8 : 0;
}

}  // namespace Seira::Impl
