// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage whose tasks do not wait on each other, as the user makes it. part.hpp describes the
// members.

#include <Seira/program/impl/block_spaces.hpp>
#include <Seira/program/impl/range_spaces.hpp>
#include <Seira/program/impl/task_stage.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira {
template <class Count, class Work, class Needs>
struct Stage;
}  // namespace Seira

namespace Seira::Impl {

/// `Named` is the execution space that a policy names, or void.
template <class ItsSpace, class ItsBody, class Named = void>
struct StageWork {
  using Space = ItsSpace;
  using Body = ItsBody;
  template <class Exec>
  static constexpr bool runs_on = std::is_void_v<Named> || std::is_same_v<Named, Exec>;

  Space space;
  Held<Body> body;
  bool joined_by_all = false;
};

/// A functor of Seira's, which has `impl_describe(uses)` and `impl_require<Exec>()`.
template <class Functor>
concept OwnFunctor = Functor::is_seira_functor;

template <class Count, class Work, class Needs>
struct UnboundStage : ProgramPart {
  /// See concurrent.hpp.
  static constexpr bool impl_shares_barrier =
      std::integral<Count> && !Work::Body::reduces && std::is_same_v<Needs, NeedsAll>;

  Label impl_label;
  Count impl_count;
  Work impl_work;
  Needs impl_needs = {};

  void impl_describe(Uses& uses) const {
    const auto& body = *impl_work.body;
    bool is_empty = false;
    if constexpr (std::integral<Count>) {
      is_empty = impl_count == 0;
    } else {
      uses.read(impl_count);
    }
    if constexpr (OwnFunctor<decltype(Work::Body::functor)>) {
      body.functor.impl_describe(uses);
    } else if (!is_empty) {
      uses.search(body.functor, &impl_label);
      uses.search(impl_needs);
    }
    if constexpr (Work::Body::reduces)
      body.for_result_views([&](const auto& view) { uses.write(view); });
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& /*binding*/) const {
    using Space = typename Work::Space;
    using Body = typename Work::Body;
    using Functor = decltype(Body::functor);
    constexpr bool suits = Work::template runs_on<Exec>;
    static_assert(suits, "Seira: the policy's or functor's execution space is not the instance's");
    constexpr bool callable =
        is_callable<Functor, typename Space::Tag, typename Space::template Arguments<Exec>,
                    typename Body::Results>;
    Space::template require<Exec, callable || !suits, Body::reduces>();
    if constexpr (OwnFunctor<Functor>) Functor::template impl_require<Exec>();
    if constexpr (Body::reduces) {
      impl_work.body->for_result_views([]<class View>(const View& /*view*/) {
        static_assert(
            reaches<Exec, View>,
            "Seira: a reduction stage's result is a View in memory that the instance can reach");
      });
    }
    if constexpr (suits && callable) {
      return TaskStage<Exec, Count, Space, Body, Needs>{{},
                                                        impl_count,
                                                        impl_work.space,
                                                        Borrowed<Exec, Body>(impl_work.body),
                                                        impl_needs,
                                                        impl_work.joined_by_all,
                                                        text_or_place(impl_label)};
    } else {
      return Nothing();
    }
  }
};

template <class Named = void, class Count, class Space, class Body>
Stage<Count, StageWork<Space, Body, Named>, NeedsAll> make_stage(const Call& call,
                                                                 const Count& count,
                                                                 const Space& space,
                                                                 const Held<Body>& body) {
  return {{{}, call.label, count, {space, body}}};
}

template <class Functor>
Held<PlainBody<Functor>> hold_functor(const Functor& functor) {
  return Held<PlainBody<Functor>>(std::in_place, functor);
}

template <class Work>
struct TagOf {
  using type = void;
};
template <class Work>
  requires Kokkos::is_execution_policy_v<Work>
struct TagOf<Work> {
  using type = typename Work::work_tag;
};

/// A stage over what `Kokkos::parallel_for` takes, or over a count in a View.
template <class Work, class Body>
auto stage_over(const Call& call, const Work& work, const Held<Body>& body) {
  if constexpr (SizeArgument<Work> && !std::integral<Work>) {
    return stage_over(call, whole_number(work, call), body);
  } else if constexpr (ProgramCount<Work>) {
    // Over a count, Kokkos runs a functor on the execution space that it names.
    return make_stage<typename SpaceNamedBy<decltype(Body::functor)>::type>(
        call, checked_count(work, "the count", call), RangeSpace<NoPolicy>(), body);
  } else {
    using Named = typename Work::execution_space;
    const auto checked = [&](double units) {
      if (units < 0) call.fail("the range ends before it begins");
      if (units > 0x1p52) call.fail("the range has more than 2^52 indices");
      return static_cast<std::int64_t>(units);
    };
    if constexpr (TeamPolicyType<Work>) {
      return make_stage<Named>(call, checked_count(work.league_size(), "the league size", call),
                               TeamSpace<Work>(work), body);
    } else if constexpr (BoxPolicy<Work>) {
      const BoxSpace<Work> space(work);
      return make_stage<Named>(call, checked(space.units()), space, body);
    } else {
      static_assert(RangePolicyType<Work>,
                    "Seira: a stage takes a RangePolicy, an MDRangePolicy or a TeamPolicy");
      const auto units = static_cast<long double>(work.end()) - work.begin();
      return make_stage<Named>(call, checked(static_cast<double>(units)),
                               RangeSpace<Work>(work.begin()), body);
    }
  }
}

/// The functor of a `single_stage`.
template <class F>
struct CallOnce {
  F function;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int /*index*/) const {
    if constexpr (std::invocable<const F&>) function();
  }
};

}  // namespace Seira::Impl
