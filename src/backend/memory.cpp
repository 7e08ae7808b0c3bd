// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/direct_launch.hpp>
#include <Seira/backend/gpu/queue.hpp>
#include <Seira/backend/memory.hpp>

#include <unistd.h>

#include <cstring>
#include <new>

namespace Seira::Impl {

#ifdef SEIRA_IMPL_HAS_GPU
namespace {

struct ZeroWords {
  struct alignas(16) Words {
    std::uint64_t of[2];
  };
  Words* data;

  KOKKOS_FUNCTION void operator()(unsigned i) const { data[i] = {}; }
};

/// A launch takes the host less time than the runtime's memset.
template <class Exec>
bool zero_by_kernel(const Exec& exec, void* data, std::size_t bytes) {
  using Launch = DirectLaunch<Exec, ZeroWords>;
  if constexpr (Launch::possible) {
    if ((reinterpret_cast<std::uintptr_t>(data) | bytes) % 16 != 0 || bytes > std::size_t{1} << 26)
      return false;
    Launch::template launch<void>(exec, 0U, static_cast<unsigned>(bytes / 16),
                                  {static_cast<ZeroWords::Words*>(data)});
  }
  return Launch::possible;
}

}  // namespace
#endif

Place working_place(const Stream& stream) {
  return stream.asynchronous() ? Place{MemoryKind::Device, stream.device()} : Place{};
}

Place shared_place(const Stream& stream) {
  return stream.asynchronous() ? Place{MemoryKind::Pinned} : Place{};
}

int default_device() {
#ifdef SEIRA_IMPL_HAS_GPU
  static const int device = Gpu::device_of(Gpu::Exec());
  return device;
#else
  return 0;
#endif
}

int device_count() {
#ifdef SEIRA_IMPL_HAS_GPU
  static const int count = [] {
    int seen = 0;
    Gpu::check(SEIRA_IMPL_GPU(GetDeviceCount)(&seen), "count the devices");
    return seen;
  }();
  return count;
#else
  return 0;
#endif
}

const char* space_name([[maybe_unused]] Place place) {
#ifdef SEIRA_IMPL_HAS_GPU
  if (place.kind == MemoryKind::Device) return Gpu::DeviceSpace::name();
  if (place.kind == MemoryKind::Pinned) return Gpu::PinnedSpace::name();
  if (place.kind == MemoryKind::Managed) return Gpu::ManagedSpace::name();
#endif
  return Kokkos::HostSpace::name();
}

std::size_t capacity([[maybe_unused]] Place place) {
#ifdef SEIRA_IMPL_HAS_GPU
  if (place.kind == MemoryKind::Device) {
    const Gpu::DeviceScope scope(place.device);
    const Gpu::BesideCapture exempt;
    std::size_t available = 0;
    std::size_t total = 0;
    Gpu::check(SEIRA_IMPL_GPU(MemGetInfo)(&available, &total), "report its memory");
    return total;
  }
#endif
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

bool host_reaches([[maybe_unused]] Place place) {
#ifdef SEIRA_IMPL_HAS_GPU
  using FromHost = Kokkos::SpaceAccessibility<Kokkos::HostSpace, Gpu::DeviceSpace>;
  if (place.kind == MemoryKind::Device) return FromHost::accessible;
#endif
  return true;
}

bool is_pinned([[maybe_unused]] const void* data) {
#ifdef SEIRA_IMPL_HAS_GPU
  return Gpu::attributes_of(data).devicePointer == data;
#else
  return false;
#endif
}

int device_holding([[maybe_unused]] const void* data) {
#ifdef SEIRA_IMPL_HAS_GPU
  return Gpu::attributes_of(data).device;
#else
  return 0;
#endif
}

void* raw_allocate([[maybe_unused]] Place place, std::size_t bytes) {
#ifdef SEIRA_IMPL_HAS_GPU
  if (place.kind != MemoryKind::Host) {
    const int device = place.kind == MemoryKind::Device ? place.device : default_device();
    const Gpu::DeviceScope scope(device);
    const Gpu::BesideCapture exempt;
    void* data = nullptr;
    const Gpu::Status status =
        place.kind == MemoryKind::Device   ? Gpu::allocate_on_device(&data, bytes, device)
        : place.kind == MemoryKind::Pinned ? Gpu::allocate_pinned(&data, bytes)
                                           : Gpu::allocate_managed(&data, bytes, device);
    if (status == SEIRA_IMPL_GPU(ErrorMemoryAllocation)) {
      (void)SEIRA_IMPL_GPU(GetLastError)();
      return nullptr;
    }
    Gpu::check(status, "allocate memory");
    return data;
  }
#endif
  return ::operator new(bytes, std::align_val_t{memory_alignment}, std::nothrow);
}

void raw_free([[maybe_unused]] Place place, void* data) noexcept {
#ifdef SEIRA_IMPL_HAS_GPU
  if (place.kind != MemoryKind::Host) {
    const Gpu::BesideCapture exempt;
    (void)(place.kind == MemoryKind::Pinned ? Gpu::free_pinned(data) : SEIRA_IMPL_GPU(Free)(data));
    return;
  }
#endif
  ::operator delete(data, std::align_val_t{memory_alignment});
}

void zero_bytes([[maybe_unused]] Stream& stream, void* data, std::size_t bytes) {
  if (bytes == 0) return;
#ifdef SEIRA_IMPL_HAS_GPU
  if (stream.asynchronous()) {
    if (zero_by_kernel(static_cast<GpuStream&>(stream).exec(), data, bytes)) return;
    const Gpu::DeviceScope scope(stream.device());
    const auto native = Gpu::stream_of(static_cast<GpuStream&>(stream).exec());
    Gpu::check(SEIRA_IMPL_GPU(MemsetAsync)(data, 0, bytes, native), "zero memory");
    return;
  }
#endif
  std::memset(data, 0, bytes);
}

void zero_bytes_once(Stream& stream, void* data, std::size_t bytes) {
  if (stream.capture_id() == 0) return zero_bytes(stream, data, bytes);
#ifdef SEIRA_IMPL_HAS_GPU
  const Gpu::DeviceScope scope(stream.device());
  const Gpu::BesideCapture exempt;
  Gpu::NativeStream other = nullptr;
  Gpu::check(SEIRA_IMPL_GPU(StreamCreateWithPriority)(&other, SEIRA_IMPL_GPU(StreamNonBlocking), 0),
             "create a stream");
  const std::shared_ptr<void> at_end(other, SEIRA_IMPL_GPU(StreamDestroy));
  Gpu::check(SEIRA_IMPL_GPU(MemsetAsync)(data, 0, bytes, other), "zero memory");
  Gpu::check(SEIRA_IMPL_GPU(StreamSynchronize)(other), "zero memory");
#endif
}

void copy_bytes([[maybe_unused]] Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
#ifdef SEIRA_IMPL_HAS_GPU
  if (stream.asynchronous()) {
    const Gpu::DeviceScope scope(stream.device());
    const auto native = Gpu::stream_of(static_cast<GpuStream&>(stream).exec());
    Gpu::check(SEIRA_IMPL_GPU(MemcpyAsync)(to, from, bytes, SEIRA_IMPL_GPU(MemcpyDefault), native),
               "copy memory");
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace Seira::Impl
