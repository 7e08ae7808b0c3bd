// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kokkos takes a property that it does not know for a work tag, so Seira's own are kept from it.

#include <Kokkos_Core.hpp>

#include <tuple>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class... Kept>
Kokkos::TeamPolicy<Kept...> team_policy_of(std::tuple<std::type_identity<Kept>...>);

template <class Own, class... Properties>
using TeamPolicyWithout = decltype(team_policy_of(std::tuple_cat(
    std::declval<std::conditional_t<std::is_same_v<Properties, Own>, std::tuple<>,
                                    std::tuple<std::type_identity<Properties>>>>()...)));

}  // namespace Seira::Impl
