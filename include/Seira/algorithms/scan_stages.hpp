// SPDX-License-Identifier: Apache-2.0
#pragma once

// Scans as stages of a program. Each takes a label, and then the arguments of the call that it is
// named after, without the instance. It has that call's contract and gives the same bits. A stage
// keeps its Views alive.

#include <Seira/algorithms/concepts.hpp>
#include <Seira/algorithms/impl/copy_if.hpp>
#include <Seira/program/concepts.hpp>

#include <concepts>
#include <cstdint>

namespace Seira {

/// `parallel_scan` over a count, a `RangePolicy`, or a count that the device reads from a rank-0
/// View. The total, if any, is a rank-0 View that the instance can reach. Values are trivially
/// copyable and at most 256 bytes, or 16 with a count in a View.
template <class Work, KernelFunctor Functor, WritableView... Total>
  requires(CountOrPolicy<Work> || ProgramCount<Work>) && (sizeof...(Total) <= 1) &&
          ((Total::rank() == 0) && ...)
[[nodiscard]] auto scan_stage(const Label& label, const Work& work, const Functor& functor,
                              const Total&... total) {
  const Impl::Call call{"scan_stage", label};
  return Impl::make_scan_stage(call, Impl::work_of(work, call), functor, total...);
}

template <AnyVector In, WritableVector Out, OperatorFor<Out> Op = Plus>
[[nodiscard]] auto inclusive_scan_stage(const Label& label, const In& in, const Out& out,
                                        const Op& op = {}) {
  return Impl::scan_of_views<false>({"inclusive_scan_stage", label}, in, out, {}, op,
                                    Impl::Unchanged());
}

template <AnyVector In, WritableVector Out, OperatorFor<Out> Op = Plus>
[[nodiscard]] auto exclusive_scan_stage(const Label& label, const In& in, const Out& out,
                                        const typename Out::value_type& init, const Op& op = {}) {
  return Impl::scan_of_views<true>({"exclusive_scan_stage", label}, in, out, init, op,
                                   Impl::Unchanged());
}

template <AnyVector In, WritableVector Out, OperatorFor<Out> Op, CallableOn<In> Transform>
[[nodiscard]] auto transform_inclusive_scan_stage(const Label& label, const In& in, const Out& out,
                                                  const Op& op, const Transform& transform) {
  return Impl::scan_of_views<false>({"transform_inclusive_scan_stage", label}, in, out, {}, op,
                                    transform);
}

template <AnyVector In, WritableVector Out, OperatorFor<Out> Op, CallableOn<In> Transform>
[[nodiscard]] auto transform_exclusive_scan_stage(const Label& label, const In& in, const Out& out,
                                                  const typename Out::value_type& init,
                                                  const Op& op, const Transform& transform) {
  return Impl::scan_of_views<true>({"transform_exclusive_scan_stage", label}, in, out, init, op,
                                   transform);
}

/// `count` gets the number of kept elements, those that did not fit into `out` as well.
template <AnyVector In, WritableVector Out, CallableOn<In> Keep, class... Properties>
[[nodiscard]] auto copy_if_stage(const Label& label, const In& in, const Out& out, const Keep& keep,
                                 const Kokkos::View<std::int64_t, Properties...>& count) {
  return Impl::make_copy_if_stage({"copy_if_stage", label}, in, out, keep, count);
}

}  // namespace Seira
