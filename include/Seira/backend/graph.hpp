// SPDX-License-Identifier: Apache-2.0
#pragma once

// Kernels with branches and loops between them, which the GPU runs without the host. Only CUDA has
// them, from version 12.4 on.

#include <Seira/backend/gpu/launch.hpp>
#include <Seira/backend/host/launch.hpp>

#include <functional>
#include <memory>
#include <string>

#if defined(KOKKOS_ENABLE_CUDA) && CUDART_VERSION >= 12040
#define SEIRA_IMPL_HAS_GRAPHS
#endif

namespace Seira::Impl {

template <class Exec>
inline constexpr bool has_graphs = false;

/// What a kernel sets to steer a branch or loop of a graph. One that no graph made ignores `set`.
struct Condition {
  unsigned long long handle = 0;
  bool exists = false;

  KOKKOS_FORCEINLINE_FUNCTION void set([[maybe_unused]] bool value) const {
#if defined(SEIRA_IMPL_HAS_GRAPHS) && defined(__CUDA_ARCH__)
    if (exists) cudaGraphSetConditional(handle, value ? 1 : 0);
#endif
  }
};

/// A graph that is built from front to back. Each node follows the one added before it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  virtual ~Graph() = default;

  /// Copies the call's kernel object.
  virtual void add_kernel(const KernelCall& call) = 0;
  /// For one `add_if` or `add_while` at the present depth.
  [[nodiscard]] virtual Condition make_condition() = 0;
  /// `body` adds the nodes within.
  virtual void add_if(Condition condition, const std::function<void()>& body) = 0;
  virtual void add_while(Condition condition, const std::function<void()>& body) = 0;
  /// Once, after all nodes. The graph may be destroyed while it runs.
  virtual void launch(const std::string& label) = 0;
};

#ifdef SEIRA_IMPL_HAS_GRAPHS
template <>
inline constexpr bool has_graphs<Gpu::Exec> = true;

/// `kept` starts empty, and holds what the instance's graphs reuse. Dropping it waits for them.
std::unique_ptr<Graph> make_graph(const Gpu::Exec& exec, std::shared_ptr<void>& kept);
#endif

}  // namespace Seira::Impl
