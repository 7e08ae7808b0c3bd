// SPDX-License-Identifier: Apache-2.0
#pragma once

// Scans of rank-1 Views. Each is one launch after the work already on the instance, and the host
// does not wait for a GPU.
//
// Values have the type of `out`'s elements: trivially copyable, and at most 256 bytes. `op` must be
// associative, but need not be commutative or have an identity. `out` may be `in` itself, but may
// not overlap it otherwise. The same input on the same instance gives the same bits.

#include <Seira/algorithms/view_scan.hpp>
#include <concepts>
#include <string>

namespace Seira {

/// A callable that joins two elements of a View.
template <class Op, class View>
concept OperatorFor =
    std::invocable<const Op&, typename View::const_value_type&, typename View::const_value_type&>;

/// A callable that takes an element of a View.
template <class F, class View>
concept CallableOn = std::invocable<const F&, typename View::const_value_type&>;

namespace Impl {

inline constexpr std::size_t max_scan_value = 256;

template <bool Exclusive, class Exec, class In, class Out, class Op, class Transform>
void scan_views(const Instance<Exec>& instance, const Call& call, const In& in, const Out& out,
                const typename Out::value_type& init, const Op& op, const Transform& transform) {
  using T = typename Out::value_type;
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_scan_value,
                "Seira: a scan's values are trivially copyable, and at most 256 bytes");
  check_callable(&queue_of(instance), call);
  if (in.extent(0) != out.extent(0)) {
    call.fail("the input \"" + in.label() + "\" has " + std::to_string(in.extent(0)) +
              " elements, but the output \"" + out.label() + "\" has " +
              std::to_string(out.extent(0)));
  }
  if (Region::of(in).intersects_partly(Region::of(out))) {
    call.fail("the output \"" + out.label() +
              "\" overlaps the input without being the same vector");
  }
  const Watched watched(queue_of(instance), call, [&](Uses& uses) {
    uses.read(in);
    uses.write(out);
    uses.search(op);
    uses.search(transform);
  });
  const auto launch = [&]<bool Large>(std::bool_constant<Large>) {
    launch_scan(instance, call.label, static_cast<std::int64_t>(in.extent(0)),
                ViewScan<typename In::non_const_value_type, T, Op, Transform, Exclusive, Large>{
                    const_vector_of(in), vector_of(out), op, transform, init});
  };
  // Small tiles spread a short scan over more multiprocessors.
  constexpr std::size_t short_scan = std::size_t{2} << 20;
  if (in.extent(0) * sizeof(T) <= short_scan) {
    launch(std::false_type());
  } else {
    launch(std::bool_constant<(Subgroup<Exec>::size > 1 && sizeof(T) <= 8)>());
  }
}

}  // namespace Impl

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
