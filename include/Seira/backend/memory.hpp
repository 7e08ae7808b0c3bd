// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/gpu/runtime.hpp>
#include <Seira/backend/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// `Foreign` is any memory space that Seira leaves to Kokkos's own allocator.
enum class MemoryKind : std::uint8_t { Host, Device, Pinned, Managed, Foreign };

template <class Space>
inline constexpr MemoryKind memory_kind =
    std::is_same_v<Space, Kokkos::HostSpace> ? MemoryKind::Host : MemoryKind::Foreign;

#ifdef SEIRA_IMPL_HAS_GPU
template <>
inline constexpr MemoryKind memory_kind<Gpu::DeviceSpace> = MemoryKind::Device;
template <>
inline constexpr MemoryKind memory_kind<Gpu::PinnedSpace> = MemoryKind::Pinned;
template <>
inline constexpr MemoryKind memory_kind<Gpu::ManagedSpace> = MemoryKind::Managed;
#endif

/// Where a piece of memory lives. Only device memory has a device; the others use 0.
struct Place {
  MemoryKind kind = MemoryKind::Host;
  int device = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// Every allocation is aligned to this many bytes.
inline constexpr std::size_t memory_alignment = 256;

/// The GPU that Kokkos chose, or 0.
int default_device();
/// How many GPUs the process sees.
int device_count();
/// The memory of a stream's kernels, and memory that they share with the host.
Place working_place(const Stream& stream);
Place shared_place(const Stream& stream);

/// The name by which Kokkos Tools know the memory space.
const char* space_name(Place place);
/// The size of the physical memory behind a place.
std::size_t capacity(Place place);
/// True for device memory too where Kokkos takes it to be unified with the host's.
bool host_reaches(Place place);
/// Whether GPU kernels can reach this host address.
bool is_pinned(const void* data);
/// The GPU that holds an address of device memory.
int device_holding(const void* data);

/// An ordinary, unordered allocation, or null when memory has run out.
void* raw_allocate(Place place, std::size_t bytes);
/// Waits for the whole GPU unless the place is the host.
void raw_free(Place place, void* data) noexcept;

/// Zero and copy memory that the stream can reach, after the work already on it.
void zero_bytes(Stream& stream, void* data, std::size_t bytes);
void copy_bytes(Stream& stream, void* to, const void* from, std::size_t bytes);
/// Zeroes memory that no work is using, once: if the stream is being captured, the host waits for
/// another stream to do it.
void zero_bytes_once(Stream& stream, void* data, std::size_t bytes);

}  // namespace Seira::Impl
