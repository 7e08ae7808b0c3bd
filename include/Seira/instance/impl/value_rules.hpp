// SPDX-License-Identifier: Apache-2.0
#pragma once

// How the values of a reduction or a scan begin, join and end. The rules are Kokkos's: each is a
// member of the reducer, or else of the functor, and without such a member the value is a sum.

#include <Kokkos_Core.hpp>
#include <Seira/backend/device.hpp>

#include <type_traits>
#include <utility>

namespace Seira::Impl {

// Inside a member function, nvcc finds such expressions invalid when they are not.
template <class Owner, class... Arguments>
concept HasInit = requires(const Owner& owner) { owner.init(std::declval<Arguments>()...); };
template <class Owner, class... Arguments>
concept HasJoin = requires(const Owner& owner) { owner.join(std::declval<Arguments>()...); };
template <class Owner, class... Arguments>
concept HasFinal = requires(const Owner& owner) { owner.final(std::declval<Arguments>()...); };

template <class Owner, class Value>
concept HasExactInit = requires { static_cast<void (Owner::*)(Value&) const>(&Owner::init); };

/// For one value, or for an array of them if `Declared` is one.
template <class Owner, class Tag = void, class Declared = typename Owner::value_type>
struct ValueRules {
  static constexpr bool is_array = std::is_array_v<Declared>;
  using Value = std::remove_extent_t<Declared>;
  using Ref = std::conditional_t<is_array, Value*, Value&>;
  using ConstRef = std::conditional_t<is_array, const Value*, const Value&>;

  const Owner& owner;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int length() const {
    if constexpr (is_array)
      return static_cast<int>(owner.value_count);
    else
      return 1;
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void init(Ref value) const {
    if constexpr (HasInit<Owner, Tag, Ref>) {
      owner.init(Tag(), value);
    } else if constexpr (untagged && HasInit<Owner, Ref> && !has_unrelated_init) {
      owner.init(value);
    } else {
      for (int i = 0; i < length(); ++i) at(value, i) = Value();
    }
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void join(Ref to, ConstRef from) const {
    if constexpr (HasJoin<Owner, Tag, Ref, ConstRef>) {
      owner.join(Tag(), to, from);
    } else if constexpr (untagged && HasJoin<Owner, Ref, ConstRef>) {
      owner.join(to, from);
    } else {
      for (int i = 0; i < length(); ++i) at(to, i) += at(from, i);
    }
  }

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void final([[maybe_unused]] Ref value) const {
    if constexpr (HasFinal<Owner, Tag, Ref>) {
      owner.final(Tag(), value);
    } else if constexpr (untagged && HasFinal<Owner, Ref>) {
      owner.final(value);
    }
  }

 private:
  /// Under a tag, a functor's members without one belong to its other reductions.
  static constexpr bool untagged = Kokkos::is_reducer_v<Owner> || std::is_void_v<Tag>;
  /// An application's class may have an `init(int)` that has nothing to do with reductions.
  static constexpr bool has_unrelated_init =
      !is_array && HasInit<Owner, Value> && !HasExactInit<Owner, Value>;

  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION auto& at(T& value, [[maybe_unused]] int i) {
    if constexpr (is_array)
      return value[i];
    else
      return value;
  }
};

}  // namespace Seira::Impl
