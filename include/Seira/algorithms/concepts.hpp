// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/concepts.hpp>

#include <concepts>

namespace Seira {

/// A rank-1 View. A stage takes one before its instance is known, and `run` checks its memory.
template <class T>
concept AnyVector = AnyView<T> && T::rank() == 1;

template <class T>
concept WritableVector = AnyVector<T> && WritableView<T>;

/// A callable that joins two elements of a View.
template <class Op, class View>
concept OperatorFor =
    std::invocable<const Op&, typename View::const_value_type&, typename View::const_value_type&>;

/// A callable that takes an element of a View.
template <class F, class View>
concept CallableOn = std::invocable<const F&, typename View::const_value_type&>;

}  // namespace Seira
