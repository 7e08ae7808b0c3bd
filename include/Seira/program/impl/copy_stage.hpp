// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/deep_copy.hpp>
#include <Seira/program/impl/unbound_stage.hpp>

#include <cstdint>

namespace Seira::Impl {

/// The functor of a `copy_stage`. `From` is `To` for a fill.
template <class To, class From, class Action>
struct CopyElements {
  static constexpr bool is_seira_functor = true;

  To to;
  From from;
  StripKernel<Action, 1> kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t element) const {
    if (kernel.box.rank == 1) {
      kernel.action(element * kernel.box.axes[0].to, element * kernel.box.axes[0].from);
    } else {
      kernel(element);
    }
  }

  void impl_describe(Uses& uses) const {
    uses.write(to);
    if (static_cast<const void*>(from.data()) != to.data()) uses.read(from);
  }

  template <class Exec>
  static constexpr void impl_require() {
    static_assert(reaches<Exec, To> && reaches<Exec, From>,
                  "Seira: a copy stage's Views must be in memory that the instance can reach");
  }
};

/// The policy of a `copy_stage`, which names no execution space.
struct LongCount : NoPolicy {
  using index_type = std::int64_t;
};

template <class To, class From, class Action>
auto make_copy_stage(const Call& call, const To& to, const From& from, const Action& action,
                     bool has_work) {
  const Box box = Box::common(to, from);
  return make_stage(call, has_work ? box.size() : 0, RangeSpace<LongCount>(),
                    hold_functor(CopyElements<To, From, Action>{to, from, {box, action}}));
}

}  // namespace Seira::Impl
