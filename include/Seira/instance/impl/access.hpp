// SPDX-License-Identifier: Apache-2.0
#pragma once

// The accesses that the checker is told of.

#include <Seira/backend/view_record.hpp>
#include <Seira/instance/impl/region.hpp>
#include <Seira/label.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace Seira::Impl {

/// On a host a mirror is the View itself, where a GPU has two allocations. The checker keeps the
/// two apart, so that its verdict is the one for a GPU. Two accesses conflict only if their sides
/// share a bit. The third bit is the values, which on a host a kernel changes in the mirror too.
enum class Side : std::uint8_t {
  /// The device's side in a copy from or to its mirror, which changes no value on a host.
  DeviceInCopy = 0b001,
  Mirror = 0b010,
  Device = 0b101,
  /// What the host reads.
  MirrorAndValues = 0b110,
  Both = 0b111,
};

struct Access {
  Region region;
  bool writes = false;
  std::string label;
  Side side = Side::Both;
  /// Two atomic accesses do not conflict.
  bool atomic = false;
  /// Whether it is by a View that shares in owning its allocation.
  bool counted = false;
  /// The address of that View's record, if all its extents are run-time ones, or else 0.
  std::uintptr_t record = 0;
  /// Whether the checker has had to guess that a GPU would make this copy through a mirror.
  bool guessed = false;

  template <Declarable T>
  static Access to(const T& memory, bool writing, Side on = Side::Device) {
    if constexpr (AnyDualView<T>) {
      return to(memory.view_device(), writing, on);
    } else if constexpr (ViewLike<T>) {
      const auto& view = plain_view(memory);
      const bool readable = PlainView<T>::rank() == PlainView<T>::rank_dynamic();
      return {Region::of(view),
              writing,
              view.label(),
              on,
              false,
              view.use_count() > 0,
              readable ? record_of(view) : 0};
    } else {
      return {Region::of(memory), writing, "", Side::Both};
    }
  }
};

struct AccessList {
  std::vector<Access> items;
  /// The operation touches nothing else.
  bool complete = false;
};

/// Set before `main` if `SEIRA_CHECK` or `SEIRA_TRACE` is.
extern bool checking;

enum class DeclaredUse : std::uint8_t { Read, Write, AtomicUpdate };

template <class T>
concept HasAtomicTrait = bool{T::memory_traits::is_atomic};

template <Declarable... Memory>
Accesses declare([[maybe_unused]] DeclaredUse use, const Memory&... memory) {
  if (!checking) return {};
  AccessList list;
  ((list.items.emplace_back(Access::to(memory, use != DeclaredUse::Read)).atomic =
        use == DeclaredUse::AtomicUpdate || HasAtomicTrait<Memory>),
   ...);
  return {std::make_shared<const AccessList>(std::move(list))};
}

void check_host_access(const Access& access, const Label& label);

}  // namespace Seira::Impl
