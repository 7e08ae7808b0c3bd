// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/concepts.hpp>

#include <concepts>

namespace Seira {

/// A number from 0 to 2^31 - 1, or a rank-0 View from which the device reads one when it gets
/// there.
template <class T>
concept ProgramCount = std::integral<T> || (Kokkos::is_view_v<T> && T::rank() == 0 &&
                                            std::integral<typename T::non_const_value_type>);

/// What a stage iterates over: such a count, or a Kokkos policy.
template <class T>
concept StageRange = ProgramCount<T> || CountOrPolicy<T>;

/// What `stage`, `sequence`, `if_` and their kin return.
template <class T>
concept Program = T::is_seira_program;

}  // namespace Seira
