// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/graph.hpp>
#include <Seira/backend/lifetime.hpp>
#include <Seira/error.hpp>

#include <exception>
#include <mutex>
#include <string>
#include <vector>

#ifdef SEIRA_IMPL_HAS_GRAPHS
namespace Seira::Impl {

namespace {

/// In this mode the runtime refuses the thread's waits and allocations, and Kokkos then throws.
class ForeignCapture final : public FenceFilter {
 public:
  ForeignCapture(const Gpu::Exec& exec, std::string& obstacle)
      : m_scope(Gpu::device_of(exec)), m_stream(Gpu::stream_of(exec)), m_obstacle(obstacle) {
    begin();
  }

  /// Null if the capture has failed.
  Fragment end() {
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(m_stream, &graph) == cudaSuccess) return {graph, cudaGraphDestroy};
    (void)cudaGetLastError();
    return nullptr;
  }

  /// Freeing a host View fences globally, and an exception there would end the program. So the
  /// capture pauses for such a fence, and what follows it is captured only to keep it from running.
  void before(const std::string& label) override {
    if (std::uncaught_exceptions() == m_exceptions) {
      if (m_obstacle.empty()) m_obstacle = "it calls a global fence, \"" + label + '"';
      if (label.find("deallocate") == std::string::npos) throw Error(m_obstacle);
    }
    if (!end()) m_failed = true;
    m_paused = true;
  }
  void after() override { begin(); }

  [[nodiscard]] bool failed() const { return m_failed; }
  [[nodiscard]] bool paused() const { return m_paused; }

 private:
  void begin() {
    Gpu::check(cudaStreamBeginCapture(m_stream, cudaStreamCaptureModeThreadLocal),
               "begin a capture");
  }

  Gpu::DeviceScope m_scope;
  cudaStream_t m_stream;
  std::string& m_obstacle;
  bool m_failed = false;
  bool m_paused = false;
  int m_exceptions = std::uncaught_exceptions();
};

/// Such memory is often a variable that is gone by the first replay.
bool copies_pageable_memory(cudaGraph_t graph) {
  std::size_t count = 0;
  Gpu::check(cudaGraphGetNodes(graph, nullptr, &count), "count a graph's nodes");
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) Gpu::check(cudaGraphGetNodes(graph, nodes.data(), &count), "list a graph's nodes");
  for (const cudaGraphNode_t node : nodes) {
    auto type = cudaGraphNodeTypeEmpty;
    Gpu::check(cudaGraphNodeGetType(node, &type), "look at a node");
    if (type != cudaGraphNodeTypeMemcpy) continue;
    cudaMemcpy3DParms copy = {};
    Gpu::check(cudaGraphMemcpyNodeGetParams(node, &copy), "look at a node");
    for (const void* const side : {copy.srcPtr.ptr, copy.dstPtr.ptr}) {
      if (side != nullptr && Gpu::attributes_of(side).devicePointer == nullptr) return true;
    }
  }
  return false;
}

}  // namespace

Fragment capture_fragment(const Gpu::Exec& exec, const std::function<void()>& work,
                          std::string& obstacle) {
  const std::string refused = "it fences, allocates or returns a result to the host";
  // A capture can pause for its own thread's fence, but not for another's.
  static std::recursive_mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const Gpu::BesideCapture strict(false);
  ForeignCapture capture(exec, obstacle);
  try {
    work();
  } catch (const std::exception& error) {
    const bool sound = capture.end() && !capture.failed();
    const bool by_seira = dynamic_cast<const Error*>(&error) != nullptr;
    if (sound && !by_seira && obstacle.empty()) throw;
    if (obstacle.empty()) obstacle = (sound ? "it failed" : refused) + " (" + error.what() + ')';
    return nullptr;
  } catch (...) {
    (void)capture.end();
    throw;
  }
  Fragment fragment = capture.end();
  if ((!fragment || capture.paused()) && obstacle.empty()) obstacle = refused;
  if (obstacle.empty() && copies_pageable_memory(static_cast<cudaGraph_t>(fragment.get())))
    obstacle = "it copies pageable host memory";
  return obstacle.empty() ? fragment : nullptr;
}

}  // namespace Seira::Impl
#endif
