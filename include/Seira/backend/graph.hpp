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

/// What a capture has made of foreign work.
using Fragment = std::shared_ptr<void>;

/// A graph that is built from front to back. Each node follows the one added before it.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  virtual ~Graph() = default;

  /// Copies the call's kernel object.
  virtual void add_kernel(const KernelCall& call) = 0;
  /// Copies it too.
  virtual void add_fragment(const Fragment& fragment) = 0;
  /// For one `add_if` or `add_while` at the present depth.
  [[nodiscard]] virtual Condition make_condition() = 0;
  /// `body` adds the nodes within.
  virtual void add_if(Condition condition, const std::function<void()>& body) = 0;
  virtual void add_while(Condition condition, const std::function<void()>& body) = 0;
  /// One of these two follows all nodes, once. The graph may be destroyed while it runs. If its
  /// stream is being captured, it becomes a part of that capture.
  virtual void launch(const std::string& label) = 0;
  /// The result launches it, any number of times. Dropping the result waits for those launches.
  [[nodiscard]] virtual std::function<void()> instantiate(const std::string& label) = 0;
};

#ifdef SEIRA_IMPL_HAS_GRAPHS
template <>
inline constexpr bool has_graphs<Gpu::Exec> = true;

/// `kept` starts empty, and holds what the instance's graphs reuse. Dropping it waits for them.
std::unique_ptr<Graph> make_graph(const Gpu::Exec& exec, std::shared_ptr<void>& kept);

/// Captures what `work` launches on `exec`, which no other thread may use meanwhile. If that cannot
/// be done, the result is null and `obstacle` says why. Other exceptions of `work` pass through.
Fragment capture_fragment(const Gpu::Exec& exec, const std::function<void()>& work,
                          std::string& obstacle);
#endif

}  // namespace Seira::Impl
