// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage whose blocks do not wait on each other. part.hpp describes the members.

#include <Seira/instance/impl/reducers.hpp>
#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/part.hpp>
#include <Seira/program/impl/tasks.hpp>

#include <cstdint>
#include <type_traits>

namespace Seira {
template <class Count, class Work, class Needs>
struct Stage;
}  // namespace Seira

namespace Seira::Impl {

template <class Count, class Work, class Needs>
struct BlockStage : ProgramPart {
  static constexpr PartTraits impl_traits{.overlaps = !std::is_same_v<Needs, NeedsAll>,
                                          .has_team_stage = Work::whole_team};

  StageShape impl_shape;
  Count impl_count;
  Work impl_work;
  Needs impl_needs = {};

  void impl_describe(Uses& uses) const { uses.search(*this); }

  template <class Exec>
  [[nodiscard]] BlockStage impl_bind(Binding<Exec>& /*binding*/) const {
    return *this;
  }

  template <class Visit>
  void impl_visit(const Visit& visit) {
    visit(*this);
  }

  [[nodiscard]] TeamNeed impl_team() const {
    if (!Work::whole_team || impl_shape.width < 0) return {};
    return {TeamNeed::AtLeast, impl_shape.width};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return peek_count(impl_count);
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    int blocks = 0;
    if (!read_count(crew, impl_count, impl_shape.label, blocks)) return false;
    if (blocks == 0) {
      if constexpr (requires { impl_work.reducer; }) return impl_work.finish(crew, 0);
      if constexpr (Report) crew.end_reported_stage(0, 1);
      return true;
    }
    const Tasks<Exec, Needs> tasks(crew, impl_shape, impl_needs, blocks);
    return crew.begin_stage(tasks.count, !std::is_same_v<Needs, NeedsAll>) &&
           impl_work.template run<Report>(tasks);
  }
};

template <class Count, class Width, class Work>
Stage<CountType<Count>, Work, NeedsAll> make_stage(const Call& call, const Count& blocks,
                                                   Width width, const Work& work) {
  return {{{},
           {text_or_place(call.label), positive_size(call, "width", width, -1), {}},
           checked_count(blocks, "the block count", call),
           work}};
}

}  // namespace Seira::Impl
