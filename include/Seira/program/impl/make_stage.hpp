// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/reducers.hpp>
#include <Seira/ordered/policy.hpp>
#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/tasks.hpp>

namespace Seira {
template <class Count, class Work, class Needs>
struct Stage;
}  // namespace Seira

namespace Seira::Impl {

template <class Count, class Width, class Work>
Stage<CountType<Count>, Work, NeedsAll> make_stage(const Call& call, const Count& blocks,
                                                   Width width, const Work& work) {
  return {{text_or_place(call.label), positive_size(call, "width", width, -1), {}},
          checked_count(blocks, "the block count", call),
          work};
}

}  // namespace Seira::Impl
