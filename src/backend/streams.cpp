// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/queue.hpp>

#include <atomic>
#include <type_traits>

#if !SEIRA_IMPL_KNOWN_KOKKOS
#pragma message \
    "Seira has been tested with Kokkos 4.5 to 5.2, and uses private parts of it. If errors follow, this newer Kokkos has changed those. If none do, run Seira's tests before you rely on it."
#endif

namespace Seira::Impl {

// Kokkos has neither a weak reference to an instance nor a notice of its destruction. An
// application may destroy its stream as soon as its own copies of the instance are gone, so Seira
// must not keep the instance alive, yet must know it until then. The members below are private;
// an explicit instantiation may name them, and a Kokkos that renames them fails to compile here.
namespace Private {

template <class Key, auto Member>
struct Expose {
  friend auto& member(Key /*key*/, const typename Key::owner& object) { return object.*Member; }
};

template <class Exec>
using Counted = Kokkos::Impl::HostSharedPtr<
    std::remove_pointer_t<decltype(std::declval<Exec>().impl_internal_space_instance())>>;

#define SEIRA_IMPL_EXPOSE(Name, Exec)                               \
  struct Name##Pointer {                                            \
    using owner = Exec;                                             \
  };                                                                \
  struct Name##Control {                                            \
    using owner = Counted<Exec>;                                    \
  };                                                                \
  auto& member(Name##Pointer, const Exec&);                         \
  auto& member(Name##Control, const Counted<Exec>&);                \
  template struct Expose<Name##Pointer, &Exec::m_space_instance>;   \
  template struct Expose<Name##Control, &Counted<Exec>::m_control>; \
  auto& control(const Exec& exec) {                                 \
    return *member(Name##Control{}, member(Name##Pointer{}, exec)); \
  }

#ifdef KOKKOS_ENABLE_SERIAL
SEIRA_IMPL_EXPOSE(Serial, Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
SEIRA_IMPL_EXPOSE(OpenMP, Kokkos::OpenMP)
#endif
#ifdef SEIRA_IMPL_HAS_GPU
SEIRA_IMPL_EXPOSE(Gpu, Gpu::Exec)
#endif

template <class Exec>
struct Missing;
void control(Missing<void>);  // keeps the name declared where no back end above is enabled

}  // namespace Private

template <class Exec>
int use_count(const Exec& exec) noexcept {
  return std::atomic_ref(Private::control(exec).m_counter).load();
}

template <class Exec>
void hook_destruction(const Exec& exec, const DestructionHooks& hooks) {
  auto& deleter = Private::control(exec).m_deleter;
  deleter = [hooks, destroy = std::move(deleter)](auto* internal) {
    hooks.before();
    destroy(internal);
    hooks.after();
  };
}

#ifdef KOKKOS_ENABLE_SERIAL
template int use_count(const Kokkos::Serial&) noexcept;
template void hook_destruction(const Kokkos::Serial&, const DestructionHooks&);
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template int use_count(const Kokkos::OpenMP&) noexcept;
template void hook_destruction(const Kokkos::OpenMP&, const DestructionHooks&);
#endif
#ifdef SEIRA_IMPL_HAS_GPU
template int use_count(const Gpu::Exec&) noexcept;
template void hook_destruction(const Gpu::Exec&, const DestructionHooks&);
#endif

std::vector<std::unique_ptr<Stream>> default_streams() {
  std::vector<std::unique_ptr<Stream>> streams;
  const auto add = [&streams]<class Exec>(const Exec& exec) {
    streams.push_back(std::make_unique<typename Backend<Exec>::stream_type>(exec));
  };
  using Default = Kokkos::DefaultExecutionSpace;
  using Host = Kokkos::DefaultHostExecutionSpace;
  add(Default());
  if (!std::is_same_v<Host, Default>) add(Host());
#ifdef KOKKOS_ENABLE_SERIAL
  if (!std::is_same_v<Host, Kokkos::Serial>) add(Kokkos::Serial());
#endif
  return streams;
}

}  // namespace Seira::Impl
