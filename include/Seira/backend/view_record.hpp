// SPDX-License-Identifier: Apache-2.0
#pragma once

// Makes a plain, reference-counted Kokkos::View over memory that Kokkos did not allocate.

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

/// Whether a View is built as it was before Kokkos moved to `mdspan`.
#if defined(KOKKOS_ENABLE_IMPL_VIEW_LEGACY) || KOKKOS_VERSION < 40700
#define SEIRA_IMPL_LEGACY_VIEWS
#endif

namespace Seira::Impl {

/// A View that is built on `mdspan` has empty members that take up whole words. Those words keep
/// what the memory held before, which may be the address of another View's data.
#ifdef SEIRA_IMPL_LEGACY_VIEWS
inline constexpr bool views_are_padded = false;
#else
inline constexpr bool views_are_padded = sizeof(Kokkos::View<int*>) > 3 * sizeof(void*);
#endif

/// The owner of a View's memory. The last View to let go deletes it, and Kokkos adds no fence.
class ViewRecord : public Kokkos::Impl::SharedAllocationRecord<void, void> {
 public:
  ViewRecord(const char* space, const std::string& label, void* data, std::size_t bytes);
  ViewRecord(const ViewRecord&) = delete;
  ViewRecord& operator=(const ViewRecord&) = delete;
  ~ViewRecord() override;

  [[nodiscard]] std::string get_label() const override { return m_label; }

  /// The record at an address from `record_of`, or null if there is none or it is Kokkos's.
  [[nodiscard]] static ViewRecord* at(std::uintptr_t address);

  /// Keeps the count above zero for good. Kokkos aborts if it reaches zero after finalize.
  void immortalize() { increment(this); }

 private:
  const char* m_space;
};

/// Kokkos's switch that makes new Views non-owning. It can be off on any thread of a past
/// OpenMP region, so a new record is attached with it on.
class TrackingScope {
 public:
  TrackingScope() : m_was_enabled(ViewRecord::tracking_enabled() != 0) {
    ViewRecord::tracking_enable();
  }
  TrackingScope(const TrackingScope&) = delete;
  TrackingScope& operator=(const TrackingScope&) = delete;
  ~TrackingScope() {
    if (!m_was_enabled) ViewRecord::tracking_disable();
  }

 private:
  bool m_was_enabled;
};

/// A View of the same memory and shape as `unmanaged` that owns `record`.
template <class View>
View adopt(const View& unmanaged, ViewRecord* record) {
  const TrackingScope tracking;
  Kokkos::Impl::SharedAllocationTracker tracker;
  tracker.assign_allocated_record_to_uninitialized(record);
#ifdef SEIRA_IMPL_LEGACY_VIEWS
  return View(tracker, unmanaged.impl_map());
#else
  using Handle = typename View::data_handle_type;
  return View(Handle(tracker, unmanaged.data()), unmanaged.mapping());
#endif
}

/// A View's first word is the address of its record, with a flag in the lowest bit.
constexpr std::uintptr_t record_in(std::uintptr_t word) { return word & ~std::uintptr_t{1}; }

/// The address of a View's record, or 0 if it has none.
template <class View>
std::uintptr_t record_of(const View& view) {
  std::uintptr_t word = 0;
  if (view.use_count() > 0) std::memcpy(&word, static_cast<const void*>(&view), sizeof(word));
  return record_in(word);
}

/// For host memory that Kokkos has allocated: the size of its elements, if `record` is its record
/// and they are of an arithmetic type, or else 0.
std::size_t element_size_in(const void* data, std::uintptr_t record, const std::string& label);

}  // namespace Seira::Impl
