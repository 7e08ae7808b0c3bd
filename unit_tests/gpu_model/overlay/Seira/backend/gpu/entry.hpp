// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/gpu/team.hpp>

namespace Seira::Impl::Gpu {

template <class Kernel, class Bounds>
const void* entry() {
  return &GpuModel::kernel_of<Kernel>;
}

}  // namespace Seira::Impl::Gpu
