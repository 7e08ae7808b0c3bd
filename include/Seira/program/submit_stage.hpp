// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/foreign.hpp>

#include <concepts>

namespace Seira {

/// Foreign code as a stage: `work(exec)` launches on `exec`, and on nothing else. Where the program
/// runs as a CUDA graph, `work` is called once, when the graph is made, and what it launches is
/// replayed on each trip. It then must not fence, allocate or return a result to the host.
/// Otherwise it is called each time that the program comes to it.
template <std::copy_constructible Work>
[[nodiscard]] Impl::UnboundForeign<Work> submit_stage(const Label& label, const Work& work) {
  return {{}, Impl::Held<Impl::LabelledWork<Work>>(std::in_place, label, work)};
}

}  // namespace Seira
