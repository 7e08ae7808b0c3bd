// SPDX-License-Identifier: Apache-2.0
// Conjugate gradients from Kokkos Kernels' calls: prepared, as a host loop, and as a graph by hand.

#include "benchmarks/kokkos_kernels_cg.hpp"
#include "benchmarks/program.hpp"
#include "examples/kokkos_kernels/library_cg.hpp"

namespace Seira::Perf {

namespace {

/// Times what `make(instance, calls)` returns, which solves.
template <class Make>
void time_library_cg(benchmark::State& state, const Make& make) {
  std::function<void()> solve;
  time_conjugate_gradients(state, [&](const Instance<Exec>& instance, const auto& problem) {
    if (!solve) {
      const Example::LibraryCg calls{problem, problem.r};
      calls.warm_up(instance);
      solve = make(instance, calls);
    }
    solve();
  });
}

void library_cg_prepared(benchmark::State& state) {
  time_library_cg(state, [](const Instance<Exec>& instance, const Example::LibraryCg& calls) {
    return [prepared = prepare(instance, "cg", calls.program(sequence()))] { prepared.run(); };
  });
}
BENCHMARK(library_cg_prepared)->Apply(conjugate_gradients_arguments);

void library_cg_host_loop(benchmark::State& state) {
  time_conjugate_gradients(state, solve_by_kokkos_kernels);
}
BENCHMARK(library_cg_host_loop)->Apply(conjugate_gradients_arguments);

#ifdef SEIRA_IMPL_HAS_GRAPHS
__global__ void find_alpha(Example::CgScalars scalars) { scalars.find_alpha(); }
__global__ void steer(Example::CgScalars scalars, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, scalars.goes_on() ? 1 : 0);
}

void library_cg_by_hand(benchmark::State& state) {
  time_library_cg(state, [](const Instance<Exec>& instance, const Example::LibraryCg& calls) {
    const Exec exec = instance.exec();
    const cudaStream_t stream = exec.cuda_stream();
    const auto capture = [&](cudaGraph_t into, const auto& work) {
      cudaStreamBeginCaptureToGraph(stream, into, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
      work();
      cudaStreamEndCapture(stream, &into);
    };
    cudaGraph_t graph = nullptr;
    cudaGraphCreate(&graph, 0);
    cudaGraphNodeParams loop = {};
    loop.type = cudaGraphNodeTypeConditional;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph);
    const auto measure = [&] {
      calls.measure(exec);
      steer<<<1, 1, 0, stream>>>(calls.scalars, loop.conditional.handle);
    };
    capture(graph, [&] {
      calls.begin(exec);
      measure();
    });
    std::vector<cudaGraphNode_t> nodes(16);
    std::size_t count = nodes.size();
    cudaGraphGetNodes(graph, nodes.data(), &count);
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    cudaGraphAddNode(&node, graph, nodes.data(), nullptr, count, &loop);
#else
    cudaGraphAddNode(&node, graph, nodes.data(), count, &loop);
#endif
    capture(loop.conditional.phGraph_out[0], [&] {
      calls.turn(exec);
      find_alpha<<<1, 1, 0, stream>>>(calls.scalars);
      calls.advance(exec);
      measure();
    });
    cudaGraphExec_t made = nullptr;
    cudaGraphInstantiate(&made, graph);
    cudaGraphDestroy(graph);
    return [calls, stream, ready = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
      cudaGraphLaunch(ready.get(), stream);
    };
  });
}
BENCHMARK(library_cg_by_hand)->Apply(conjugate_gradients_arguments);
#endif

}  // namespace

}  // namespace Seira::Perf
