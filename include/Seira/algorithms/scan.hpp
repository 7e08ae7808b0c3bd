// SPDX-License-Identifier: Apache-2.0
#pragma once

// Scans of rank-1 Views. Each is one launch after the work already on the instance, and the host
// does not wait for a GPU.
//
// Values have the type of `out`'s elements: trivially copyable, and at most 256 bytes. `op` must be
// associative, but need not be commutative or have an identity. `out` may be `in` itself, but may
// not overlap it otherwise. The same input on the same instance gives the same bits.

#include <Seira/algorithms/concepts.hpp>
#include <Seira/algorithms/impl/scan.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/ordered/plus.hpp>

namespace Seira {

/// `out(i)` joins `in(0)` to `in(i)`.
template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out,
          OperatorFor<Out> Op = Plus>
void inclusive_scan(const Instance<Exec>& instance, const In& in, const Out& out, const Op& op = {},
                    const Label& label = "Seira::inclusive_scan") {
  Impl::scan_views<false>(instance, {"inclusive_scan", label}, in, out, {}, op, Impl::Unchanged());
}

/// `out(i)` joins `init`, and `in(0)` to `in(i - 1)`.
template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out,
          OperatorFor<Out> Op = Plus>
void exclusive_scan(const Instance<Exec>& instance, const In& in, const Out& out,
                    const typename Out::value_type& init, const Op& op = {},
                    const Label& label = "Seira::exclusive_scan") {
  Impl::scan_views<true>(instance, {"exclusive_scan", label}, in, out, init, op, Impl::Unchanged());
}

/// The same over `transform(in(i))`, which may be called more than once for an element.
template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out, OperatorFor<Out> Op,
          CallableOn<In> Transform>
void transform_inclusive_scan(const Instance<Exec>& instance, const In& in, const Out& out,
                              const Op& op, const Transform& transform,
                              const Label& label = "Seira::transform_inclusive_scan") {
  Impl::scan_views<false>(instance, {"transform_inclusive_scan", label}, in, out, {}, op,
                          transform);
}

template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out, OperatorFor<Out> Op,
          CallableOn<In> Transform>
void transform_exclusive_scan(const Instance<Exec>& instance, const In& in, const Out& out,
                              const typename Out::value_type& init, const Op& op,
                              const Transform& transform,
                              const Label& label = "Seira::transform_exclusive_scan") {
  Impl::scan_views<true>(instance, {"transform_exclusive_scan", label}, in, out, init, op,
                         transform);
}

}  // namespace Seira
