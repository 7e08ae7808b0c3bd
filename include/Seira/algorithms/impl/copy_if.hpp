// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/parallel_scan.hpp>

#include <cstdint>

namespace Seira::Impl {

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
  const CheckScope checked(queue_of(instance), call, [&](Uses& uses) {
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

}  // namespace Seira::Impl
