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

template <class In, class Out, class Keep>
auto copy_if_functor(const Call& call, const In& in, const Out& out, const Keep& keep) {
  if (Region::of(in).intersects(Region::of(out))) {
    call.fail("the output \"" + out.label() + "\" overlaps the input");
  }
  return CopyIf<typename In::non_const_value_type, typename Out::value_type, Keep>{
      const_vector_of(in), vector_of(out), static_cast<std::int64_t>(out.extent(0)), keep};
}

template <class Exec, class In, class Out, class Keep, class Count>
void copy_kept(const Instance<Exec>& instance, const Call& call, const In& in, const Out& out,
               const Keep& keep, Count& count) {
  const auto functor = copy_if_functor(call, in, out, keep);
  const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
    uses.read(in);
    uses.write(out);
    uses.search(keep);
    use_result<Exec>(uses, count, keep);
  });
  Seira::parallel_scan(instance, call.label, in.extent(0), functor, count);
}

/// What `copy_if_stage` returns: a scan stage that owns its Views, and knows exactly what it
/// touches.
template <class Scan, class In, class Out>
struct CopyIfStage : ProgramPart {
  Scan scan;
  In in;
  Out out;

  void impl_describe(Uses& uses) const {
    uses.read(in);
    uses.write(out);
    uses.write(std::get<0>(scan.total));
    uses.search(scan.functor.keep, &scan.label);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    require_reachable<Exec, In, Out>();
    return scan.impl_bind(binding);
  }
};

template <class In, class Out, class Keep, class Count>
auto make_copy_if_stage(const Call& call, const In& in, const Out& out, const Keep& keep,
                        const Count& count) {
  if (count.data() == nullptr) call.fail("the count is a View without memory");
  auto scan = make_scan_stage(call, in.extent(0), copy_if_functor(call, in, out, keep), count);
  return CopyIfStage<decltype(scan), In, Out>{{}, scan, in, out};
}

}  // namespace Seira::Impl
