// SPDX-License-Identifier: Apache-2.0
#pragma once

// Reads what `Kokkos::view_alloc` returns, which has no public members.

#include <Seira/concepts.hpp>
#include <Seira/label.hpp>

#include <cstdint>
#include <type_traits>

namespace Seira::Impl {

/// How the elements of a new View begin their lives.
enum class Init : std::uint8_t { None, OnInstance, OnHost };

/// Properties as they are, or a single one as properties.
template <class Argument>
auto as_properties(const Argument& argument) {
  if constexpr (ViewProperties<Argument>) {
    return argument;
  } else {
    return Kokkos::view_alloc(argument);
  }
}

template <class Argument>
using PropertiesOf = decltype(as_properties(std::declval<const Argument&>()));

/// Kokkos 4.5 does not have the member in all properties.
template <class Properties>
concept InitOnHost = requires {
  requires bool { Properties::sequential_host_init };
};

template <class Argument>
inline constexpr Init init_of = InitOnHost<PropertiesOf<Argument>>   ? Init::OnHost
                                : PropertiesOf<Argument>::initialize ? Init::OnInstance
                                                                     : Init::None;

/// The memory space that the properties name, or void.
template <class Argument>
using MemorySpaceIn = typename PropertiesOf<Argument>::memory_space;

template <ViewProperties Properties>
Label label_in([[maybe_unused]] const Properties& properties) {
  static_assert(!Properties::has_pointer,
                "Seira: a View over existing memory needs no instance; construct it with Kokkos");
  if constexpr (Properties::has_label) {
    return Kokkos::Impl::get_property<Kokkos::Impl::LabelTag>(properties);
  } else {
    return "";
  }
}

/// False for a View with a mapping of its own, such as one of Sacado's numbers.
template <class View>
concept OrdinaryElements = std::is_void_v<typename View::traits::specialize> &&
                           !requires { requires View::traits::impl_is_customized; };

}  // namespace Seira::Impl
