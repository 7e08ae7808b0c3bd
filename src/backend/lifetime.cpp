// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/lifetime.hpp>

#include <Kokkos_Core.hpp>

// Kokkos's own back ends include this header in the same way.
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <utility>

namespace Seira::Impl {

namespace {

std::atomic<void (*)()> last_work{nullptr};
/// If Seira is loaded after Kokkos's initialize, the thread that loads it stands in.
std::thread::id initial_thread = std::this_thread::get_id();

std::atomic<int> fence_filters{0};
std::atomic<int> running_fences{0};
thread_local FenceFilter* own_filter = nullptr;
thread_local bool in_fence = false;

/// The other side may be waiting for the caller, so no wait here is for ever.
void wait_for_none(const std::atomic<int>& count, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (count > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

void end_global_fence() {
  if (std::exchange(in_fence, false)) --running_fences;
}

void begin_global_fence() {
  constexpr std::chrono::seconds patience(10);
  end_global_fence();  // of one that threw
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (++running_fences; fence_filters > 0 && std::chrono::steady_clock::now() < deadline;
       ++running_fences) {
    --running_fences;
    wait_for_none(fence_filters, patience);
  }
  in_fence = true;
}

/// Kokkos runs its hooks from the latest to the earliest, so no hook can be sure to be the last.
/// After them it finalizes its back ends in the order of their names, and this poses as the first.
class FirstBackend final : public Kokkos::Impl::ExecSpaceBase {
 public:
  void initialize(const Kokkos::InitializationSettings& /*settings*/) override {
    initial_thread = std::this_thread::get_id();
  }
  void finalize() override {
    if (const auto work = last_work.exchange(nullptr)) work();
  }
  void static_fence(const std::string& label) override {
    own_filter != nullptr ? own_filter->before(label) : begin_global_fence();
  }
  void print_configuration(std::ostream& /*out*/, bool /*verbose*/) override {}
};

/// A global fence takes the back ends in that order too, and this poses as the last.
class LastBackend final : public Kokkos::Impl::ExecSpaceBase {
 public:
  void initialize(const Kokkos::InitializationSettings& /*settings*/) override {}
  void finalize() override {}
  void static_fence(const std::string& /*label*/) override {
    own_filter != nullptr ? own_filter->after() : end_global_fence();
  }
  void print_configuration(std::ostream& /*out*/, bool /*verbose*/) override {}
};

/// The address tells apart two copies of Seira in one process.
bool register_backends() {
  auto& manager = Kokkos::Impl::ExecSpaceManager::get_instance();
  const std::string name = "_Seira_" + std::to_string(reinterpret_cast<std::uintptr_t>(&last_work));
  manager.register_space_factory("000" + name, std::make_unique<FirstBackend>());
  manager.register_space_factory("999" + name, std::make_unique<LastBackend>());
  return true;
}

/// A static object of the application's may call Seira before this file's are made.
void ensure_backends() { [[maybe_unused]] static const bool done = register_backends(); }
[[maybe_unused]] const bool registered_at_load = (ensure_backends(), true);

}  // namespace

void after_finalize_hooks(void (*work)()) noexcept {
  ensure_backends();
  last_work = work;
}

// A fence that lasts longer is already inside the runtime, where a new capture does it no harm.
FenceFilter::FenceFilter() : m_outer(std::exchange(own_filter, this)) {
  end_global_fence();
  ++fence_filters;
  wait_for_none(running_fences, std::chrono::milliseconds(100));
}

FenceFilter::~FenceFilter() {
  own_filter = m_outer;
  --fence_filters;
}

bool on_initial_thread() noexcept {
  return initial_thread == std::this_thread::get_id() || initial_thread == std::thread::id();
}

}  // namespace Seira::Impl
