// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/lifetime.hpp>

#include <Kokkos_Core.hpp>

// Kokkos's own back ends include this header in the same way.
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>

namespace Seira::Impl {

namespace {

std::atomic<void (*)()> last_work{nullptr};
/// If Seira is loaded after Kokkos's initialize, the thread that loads it stands in.
std::thread::id initial_thread = std::this_thread::get_id();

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
  void static_fence(const std::string& /*label*/) override {}
  void print_configuration(std::ostream& /*out*/, bool /*verbose*/) override {}
};

/// The address tells apart two copies of Seira in one process.
bool register_first_backend() {
  Kokkos::Impl::ExecSpaceManager::get_instance().register_space_factory(
      "000_Seira_" + std::to_string(reinterpret_cast<std::uintptr_t>(&last_work)),
      std::make_unique<FirstBackend>());
  return true;
}

/// A static object of the application's may call Seira before this file's are made.
void ensure_first_backend() { [[maybe_unused]] static const bool done = register_first_backend(); }
[[maybe_unused]] const bool registered_at_load = (ensure_first_backend(), true);

}  // namespace

void after_finalize_hooks(void (*work)()) noexcept {
  ensure_first_backend();
  last_work = work;
}

bool on_initial_thread() noexcept {
  return initial_thread == std::this_thread::get_id() || initial_thread == std::thread::id();
}

}  // namespace Seira::Impl
