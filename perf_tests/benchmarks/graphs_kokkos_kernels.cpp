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
      const Example::LibraryCg calls{problem};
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

/// The two updates, with the scalars that they need.
struct Turn {
  Example::LibraryCg::Vector p, z;
  Example::CgScalars scalars;
  KOKKOS_FUNCTION void operator()(int i) const { p(i) += scalars.factor() * z(i); }
};
struct Advance {
  Example::LibraryCg::Pair x_g, p_q;
  Kokkos::View<double> p_dot_q;
  KOKKOS_FUNCTION void operator()(int i, double& g_g) const {
    const double step = 1 / p_dot_q();
    x_g(i, 0) += step * p_q(i, 0);
    const double g = x_g(i, 1) += step * p_q(i, 1);
    g_g += g * g;
  }
};

/// Only the product and its dot are the library's.
void library_cg_own_updates(benchmark::State& state) {
  time_library_cg(state, [](const Instance<Exec>& instance, const Example::LibraryCg& calls) {
    const auto begin = submit_stage("begin", [calls](const Exec& exec) {
      calls.begin(exec);
      calls.measure(exec);
    });
    const auto product = submit_stage("product", [calls](const Exec& exec) {
      KokkosSparse::spmv(exec, calls.handle.get(), "N", 1.0, calls.a, calls.p, 0.0, calls.q);
      KokkosBlas::dot(exec, calls.scalars.p_q, calls.p, calls.q);
    });
    const auto trip =
        sequence(stage("turn", calls.cg.rows, Turn{calls.p, calls.z, calls.scalars}), product,
                 reduce_stage("advance", calls.cg.rows,
                              Advance{calls.x_g, calls.p_q, calls.scalars.p_q}, calls.scalars.g_z));
    const auto end = submit_stage("end", [calls](const Exec& exec) { calls.end(exec); });
    const auto program =
        sequence(begin, while_(Example::LibraryCg::GoesOn{calls.scalars}, trip), end);
    return [prepared = prepare(instance, "cg", program)] { prepared.run(); };
  });
}
BENCHMARK(library_cg_own_updates)->Apply(conjugate_gradients_arguments);

void library_cg_host_loop(benchmark::State& state) {
  time_conjugate_gradients(state, solve_by_kokkos_kernels);
}
BENCHMARK(library_cg_host_loop)->Apply(conjugate_gradients_arguments);

#ifdef SEIRA_IMPL_HAS_GRAPHS
__global__ void find_step(Example::CgScalars scalars) { scalars.find_step(); }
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
      find_step<<<1, 1, 0, stream>>>(calls.scalars);
      calls.advance(exec);
      measure();
    });
    cudaGraphExec_t made = nullptr;
    cudaGraphInstantiate(&made, graph);
    cudaGraphDestroy(graph);
    return [calls, exec, ready = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
      cudaGraphLaunch(ready.get(), exec.cuda_stream());
      calls.end(exec);
    };
  });
}
BENCHMARK(library_cg_by_hand)->Apply(conjugate_gradients_arguments);
#endif

}  // namespace

}  // namespace Seira::Perf
