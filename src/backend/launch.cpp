// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/graph.hpp>

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl {

namespace {

/// Shows Kokkos Tools what is submitted during its life as one kernel.
class KernelEvent {
 public:
  KernelEvent(const Gpu::Exec& exec, const std::string& label)
      : m_raised(Kokkos::Tools::profileLibraryLoaded()) {
    if (m_raised)
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &m_id);
  }
  KernelEvent(const KernelEvent&) = delete;
  KernelEvent& operator=(const KernelEvent&) = delete;
  ~KernelEvent() {
    if (m_raised) Kokkos::Tools::endParallelFor(m_id);
  }

 private:
  bool m_raised;
  std::uint64_t m_id = 0;
};

const SEIRA_IMPL_GPU(FuncAttributes) & attributes_of(const Gpu::Exec& exec, const void* entry) {
  thread_local std::map<std::pair<int, const void*>, SEIRA_IMPL_GPU(FuncAttributes)> known;
  const std::pair key(Gpu::device_of(exec), entry);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  const Gpu::DeviceScope scope(key.first);
  SEIRA_IMPL_GPU(FuncAttributes) attributes{};
  Gpu::check(SEIRA_IMPL_GPU(FuncGetAttributes)(&attributes, entry), "load a kernel");
  return known[key] = attributes;
}

dim3 block_of(const KernelCall& call) {
  return {static_cast<unsigned>(call.shape.vector_length), static_cast<unsigned>(call.shape.size)};
}

}  // namespace

int TeamLaunch<Gpu::Exec>::most_threads(const Gpu::Exec& exec, const void* entry) {
  return attributes_of(exec, entry).maxThreadsPerBlock;
}

std::size_t TeamLaunch<Gpu::Exec>::room(const Gpu::Exec& exec, const void* entry, TeamShape shape) {
  const std::size_t fixed = (attributes_of(exec, entry).sharedSizeBytes + 15) / 16 * 16;
  const std::size_t taken = fixed + TeamBackend<Gpu::Exec>::reduction_bytes(shape.size);
  return std::max(taken, Gpu::properties(exec).sharedMemPerBlock) - taken;
}

int TeamLaunch<Gpu::Exec>::resident_teams(const Gpu::Exec& exec, const KernelCall& call) {
  thread_local std::map<std::tuple<int, const void*, int, std::size_t>, int> known;
  const int threads = call.shape.threads();
  int& teams = known[{Gpu::device_of(exec), call.entry, threads, Gpu::shared_bytes(call)}];
  if (teams == 0) {
    const Gpu::DeviceScope scope(Gpu::device_of(exec));
    int each = 0;
    Gpu::check(SEIRA_IMPL_GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(&each, call.entry, threads,
                                                                         Gpu::shared_bytes(call)),
               "compute a kernel's occupancy");
    teams = std::max(1, each) * Gpu::properties(exec).multiProcessorCount;
  }
  return teams;
}

void TeamLaunch<Gpu::Exec>::launch(const Gpu::Exec& exec, const std::string& label,
                                   const KernelCall& call) {
  const KernelEvent event(exec, label);
  const Gpu::DeviceScope scope(Gpu::device_of(exec));
  void* arguments[] = {const_cast<void*>(call.kernel)};
  Gpu::check(SEIRA_IMPL_GPU(LaunchKernel)(call.entry, dim3(call.teams), block_of(call), arguments,
                                          Gpu::shared_bytes(call), Gpu::stream_of(exec)),
             "launch a kernel");
}

#ifdef SEIRA_IMPL_HAS_GRAPHS
namespace {

/// The latest graphs of an instance, ready to launch. Destroying one waits until it has run, and
/// giving it new arguments costs a tenth of making another.
class ReadyGraphs {
 public:
  /// The kernels and the conditional nodes of a graph, in order.
  using Outline = std::vector<std::uintptr_t>;

  cudaGraphExec_t ready(cudaGraph_t graph, const Outline& outline) {
    const auto found = std::ranges::find(m_latest, outline, &Entry::outline);
    if (found != m_latest.end()) {
      m_latest.splice(m_latest.begin(), m_latest, found);
      cudaGraphExecUpdateResultInfo result{};
      // Launches that are already queued keep their arguments.
      if (cudaGraphExecUpdate(found->ready.get(), graph, &result) == cudaSuccess)
        return found->ready.get();
      (void)cudaGetLastError();
    }
    cudaGraphExec_t made = nullptr;
    Gpu::check(cudaGraphInstantiate(&made, graph), "instantiate a graph");
    m_latest.push_front({outline, {made, cudaGraphExecDestroy}});
    if (m_latest.size() > most_kept) m_latest.pop_back();
    return made;
  }

 private:
  static constexpr std::size_t most_kept = 64;

  struct Entry {
    Outline outline;
    std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> ready;
  };

  std::list<Entry> m_latest;
};

// Nodes are added by hand. Capture would break whenever another thread fenced the device.
class CudaGraph final : public Graph {
 public:
  CudaGraph(const Gpu::Exec& exec, ReadyGraphs& kept)
      : m_exec(exec), m_kept(kept), m_scope(Gpu::device_of(exec)) {
    Gpu::check(cudaGraphCreate(&m_whole, 0), "make a graph");
    m_open = m_whole;
  }
  ~CudaGraph() override { (void)cudaGraphDestroy(m_whole); }

  void add_kernel(const KernelCall& call) override {
    void* arguments[] = {const_cast<void*>(call.kernel)};
    cudaGraphNodeParams node = {};
    node.type = cudaGraphNodeTypeKernel;
    node.kernel.func = const_cast<void*>(call.entry);
    node.kernel.gridDim = dim3(call.teams);
    node.kernel.blockDim = block_of(call);
    node.kernel.sharedMemBytes = static_cast<unsigned>(Gpu::shared_bytes(call));
    node.kernel.kernelParams = arguments;
    add(node);
    m_outline.push_back(reinterpret_cast<std::uintptr_t>(call.entry));
  }

  Condition make_condition() override {
    cudaGraphConditionalHandle handle = 0;
    Gpu::check(cudaGraphConditionalHandleCreate(&handle, m_open), "make a graph's condition");
    return {handle, true};
  }

  void add_if(Condition condition, const std::function<void()>& body) override {
    add_conditional(cudaGraphCondTypeIf, condition, body);
  }
  void add_while(Condition condition, const std::function<void()>& body) override {
    add_conditional(cudaGraphCondTypeWhile, condition, body);
  }

  void launch(const std::string& label) override {
    const cudaGraphExec_t ready = m_kept.ready(m_whole, m_outline);
    const KernelEvent event(m_exec, label);
    Gpu::check(cudaGraphLaunch(ready, Gpu::stream_of(m_exec)), "launch a graph");
  }

 private:
  void add(cudaGraphNodeParams& node) {
    cudaGraphNode_t before = m_last;
    const std::size_t count = before != nullptr ? 1 : 0;
#if CUDART_VERSION >= 13000
    Gpu::check(cudaGraphAddNode(&m_last, m_open, &before, nullptr, count, &node), "add a node");
#else
    Gpu::check(cudaGraphAddNode(&m_last, m_open, &before, count, &node), "add a node");
#endif
  }

  void add_conditional(cudaGraphConditionalNodeType type, Condition condition,
                       const std::function<void()>& body) {
    cudaGraphNodeParams node = {};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = condition.handle;
    node.conditional.type = type;
    node.conditional.size = 1;
    add(node);
    const cudaGraph_t outer = std::exchange(m_open, node.conditional.phGraph_out[0]);
    const cudaGraphNode_t last = std::exchange(m_last, nullptr);
    m_outline.push_back(type + 1);
    body();
    m_outline.push_back(0);
    m_open = outer;
    m_last = last;
  }

  const Gpu::Exec& m_exec;
  ReadyGraphs& m_kept;
  ReadyGraphs::Outline m_outline;
  Gpu::DeviceScope m_scope;
  cudaGraph_t m_whole = nullptr;
  /// The graph or body that gets the next node, and its last node so far.
  cudaGraph_t m_open = nullptr;
  cudaGraphNode_t m_last = nullptr;
};

}  // namespace

std::unique_ptr<Graph> make_graph(const Gpu::Exec& exec, std::shared_ptr<void>& kept) {
  if (!kept) kept = std::make_shared<ReadyGraphs>();
  return std::make_unique<CudaGraph>(exec, *static_cast<ReadyGraphs*>(kept.get()));
}
#endif

}  // namespace Seira::Impl
#endif
