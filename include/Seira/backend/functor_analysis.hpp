// SPDX-License-Identifier: Apache-2.0
#pragma once

// What Kokkos makes of a functor, so that a wrapper around it can behave in the same way.

#include <Kokkos_Core.hpp>

#include <type_traits>

namespace Seira::Impl {

/// These two name a kind of dispatch, with the type of its result, or void if it has none.
/// `Analysis::Reducer` holds a copy of the functor, and applies its `init`, `join` and `final`.
template <class Given>
struct ReducedValues {
  template <class Policy, class Functor>
  using Analysis = Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::REDUCE,
                                                 Policy, Functor, Given>;
};

template <class Given>
struct ScannedValues {
  template <class Policy, class Functor>
  using Analysis = Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::SCAN,
                                                 Policy, Functor, Given>;
};

/// What a scan functor updates; a pointer for an array.
template <class Policy, class Functor, class Given>
using ScanValue = std::remove_reference_t<
    typename ScannedValues<Given>::template Analysis<Policy, Functor>::reference_type>;

/// A `T` whose Views are not counted, as those in Kokkos's own copy of a functor are not.
template <class T, class... Arguments>
T make_uncounted(const Arguments&... arguments) {
  const Kokkos::Impl::SharedAllocationDisableTrackingGuard untracked;
  return T(arguments...);
}

}  // namespace Seira::Impl
