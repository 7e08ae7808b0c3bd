// SPDX-License-Identifier: Apache-2.0
#pragma once

// Wavefronts whose values Seira keeps. docs/recurrences.md is their manual.

#include <Seira/algorithms/impl/recurrence.hpp>
#include <Seira/algorithms/sweep_box.hpp>

#include <concepts>

namespace Seira {

/// The rule of a recurrence over values of a trivially copyable type `T`. Its const members are:
///
/// - `T boundary(SweepCell)`: the value of a cell just outside the box, on its upstream side.
/// - `T operator()(SweepCell, T, T, T)`: a cell's value from those of its upstream neighbours along
///   i, j and k. In two dimensions the third is the diagonal neighbour, and without `load` may be
///   left out.
/// - `Input load(SweepCell)`, optional: a cell's data, which `operator()` then takes last.
/// - `void store(SweepCell, T)`, optional: called once for each cell. It alone may write to memory,
///   because Seira may call the others again with the same arguments.
/// - `void reduce(SweepCell, T, R& partial)`, if the call has a result of type `R`.
///
/// In three dimensions, `static constexpr bool sweeps_are_adjacent = true` says that the sweep is
/// the fastest index of the body's arrays. It affects speed alone.
template <class Body>
concept RecurrenceBody = std::copy_constructible<Body> &&
                         requires(const Body& body, SweepCell cell) { body.boundary(cell); };

/// Where a reduction over each sweep's cells goes, in memory that the instance can reach. A Kokkos
/// reducer of a View, or a rank-0 View, serves one sweep. A rank-1 View has an element for each
/// sweep. As in Kokkos, a View gets a sum unless the body has `init` and `join`.
template <class T>
concept RecurrenceResult = Kokkos::is_reducer_v<T> || (WritableView<T> && T::rank() <= 1);

/// Computes every cell of every box, as one launch after the work already on the instance. The
/// host does not wait for a GPU.
template <OrderedSpace Exec, SweepBoxes Boxes, RecurrenceBody Body>
void recurrence(const Instance<Exec>& instance, const Label& label, const Boxes& boxes,
                const Body& body, const RecurrenceOptions& options = {}) {
  Impl::make_recurrence({"recurrence", label}, boxes, body, Impl::NoResult(), options)
      .impl_launch_alone(instance);
}

template <OrderedSpace Exec, SweepBoxes Boxes, RecurrenceBody Body, RecurrenceResult Result>
void recurrence(const Instance<Exec>& instance, const Label& label, const Boxes& boxes,
                const Body& body, const Result& result, const RecurrenceOptions& options = {}) {
  Impl::make_recurrence({"recurrence", label}, boxes, body, result, options)
      .impl_launch_alone(instance);
}

/// The same as a stage of a program, with the same bits.
template <SweepBoxes Boxes, RecurrenceBody Body>
[[nodiscard]] auto recurrence_stage(const Label& label, const Boxes& boxes, const Body& body,
                                    const RecurrenceOptions& options = {}) {
  return Impl::make_recurrence({"recurrence_stage", label}, boxes, body, Impl::NoResult(), options);
}

template <SweepBoxes Boxes, RecurrenceBody Body, RecurrenceResult Result>
[[nodiscard]] auto recurrence_stage(const Label& label, const Boxes& boxes, const Body& body,
                                    const Result& result, const RecurrenceOptions& options = {}) {
  return Impl::make_recurrence({"recurrence_stage", label}, boxes, body, result, options);
}

}  // namespace Seira
