// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/impl/wavefront.hpp>
#include <Seira/algorithms/tile.hpp>
#include <Seira/algorithms/wavefront_options.hpp>
#include <Seira/ordered/parallel_for.hpp>

#include <concepts>

namespace Seira {

/// Sweeps a grid in tiles, each after its upstream neighbours, as one launch after the work already
/// on the instance. The host does not wait for a GPU. `body` takes a cell's indices, and then runs
/// after that cell's upstream neighbours; or it takes a team and a `Tile`. Tiles start at cell 0.
template <OrderedSpace Exec, std::copy_constructible Body>
void wavefront(const Instance<Exec>& instance, const Label& label, const Extents<2>& extents,
               const Extents<2>& tile, const Body& body, const WavefrontOptions& options = {}) {
  Impl::launch_wavefront(instance, {"wavefront", label}, extents, tile, body, options);
}

template <OrderedSpace Exec, std::copy_constructible Body>
void wavefront(const Instance<Exec>& instance, const Label& label, const Extents<3>& extents,
               const Extents<3>& tile, const Body& body, const WavefrontOptions& options = {}) {
  Impl::launch_wavefront(instance, {"wavefront", label}, extents, tile, body, options);
}

/// The same sweep as a stage of a program. The default tile depends on the instance, so `run` is
/// what refuses bad extents.
template <std::copy_constructible Body>
[[nodiscard]] auto wavefront_stage(const Label& label, const Extents<2>& extents,
                                   const Extents<2>& tile, const Body& body,
                                   const WavefrontOptions& options = {}) {
  return Impl::WavefrontStage<2, Body>{{}, label, extents, tile, body, options};
}

template <std::copy_constructible Body>
[[nodiscard]] auto wavefront_stage(const Label& label, const Extents<3>& extents,
                                   const Extents<3>& tile, const Body& body,
                                   const WavefrontOptions& options = {}) {
  return Impl::WavefrontStage<3, Body>{{}, label, extents, tile, body, options};
}

}  // namespace Seira
