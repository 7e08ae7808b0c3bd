// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/parallel_scan.hpp>
#include <cstdint>
#include <string>

namespace Seira {

namespace Impl {

template <class In, class Out, class Keep>
struct CopyIf {
  using value_type = std::int64_t;
  Vector<const In> in;
  Vector<Out> out;
  std::int64_t room;
  Keep keep;

  SEIRA_IMPL_HOST_CALLS_ALLOWED
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t& kept,
                                              bool final) const {
    const In value = in[i];
    const bool wanted = keep(value);
    if (final && wanted && kept < room) out[kept] = value;
    kept += wanted ? 1 : 0;
  }
};

template <class Exec, class In, class Out, class Keep, class Count>
void copy_kept(const Instance<Exec>& instance, const Call& call, const In& in, const Out& out,
               const Keep& keep, Count& count) {
  if (Region::of(in).intersects(Region::of(out))) {
    call.fail("the output \"" + out.label() + "\" overlaps the input");
  }
  const Watched watched(queue_of(instance), call, [&](Uses& uses) {
    uses.read(in);
    uses.write(out);
    uses.search(keep);
    use_result<Exec>(uses, count, keep);
  });
  using Functor = CopyIf<typename In::non_const_value_type, typename Out::value_type, Keep>;
  Seira::parallel_scan(
      instance, call.label, in.extent(0),
      Functor{const_vector_of(in), vector_of(out), static_cast<std::int64_t>(out.extent(0)), keep},
      count);
}

}  // namespace Impl

/// After the work already on the instance, copies the elements for which `keep` holds to the front
/// of `out`, in order, and returns their number after a local fence. `keep` may be called twice for
/// an element. The Views may not overlap. If `out` is too short it is filled, and the call throws.
template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out, CallableOn<In> Keep>
std::int64_t copy_if(const Instance<Exec>& instance, const In& in, const Out& out, const Keep& keep,
                     const Label& label = "Seira::copy_if") {
  const Impl::Call call{"copy_if", label};
  std::int64_t count = 0;
  Impl::copy_kept(instance, call, in, out, keep, count);
  if (std::cmp_greater(count, out.extent(0))) {
    call.fail(std::to_string(count) + " elements are kept, but the output \"" + out.label() +
              "\" holds " + std::to_string(out.extent(0)));
  }
  return count;
}

/// The same with the number left in a rank-0 View, so that the host need not wait. It counts the
/// elements that did not fit as well.
template <OrderedSpace Exec, VectorOn<Exec> In, WritableVectorOn<Exec> Out, CallableOn<In> Keep,
          class... Properties>
void copy_if(const Instance<Exec>& instance, const In& in, const Out& out, const Keep& keep,
             const Kokkos::View<std::int64_t, Properties...>& count,
             const Label& label = "Seira::copy_if") {
  Impl::copy_kept(instance, {"copy_if", label}, in, out, keep, count);
}

}  // namespace Seira
