// SPDX-License-Identifier: Apache-2.0
// The same workloads with a cooperative launch and with CUDA graphs.

#include <cooperative_groups.h>

#include <memory>
#include <stdexcept>

#include "benchmarks/program.hpp"

namespace Seira::Perf {

namespace {

using Example::Jacobi;
using Rules = Example::TournamentRules;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__global__ void shift_loop(Shift even, Shift odd) {
  const auto grid = cooperative_groups::this_grid();
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  for (int pair = 0; pair < Shift::stages / 2; ++pair) {
    even(i);
    grid.sync();
    odd(i);
    grid.sync();
  }
}

void stages_grid_sync(benchmark::State& state) {
  time_shifts(state, [](Shift even, Shift odd) {
    return [=] {
      Shift shifts[] = {even, odd};
      void* arguments[] = {shifts, shifts + 1};
      check(cudaLaunchCooperativeKernel(shift_loop, Shift::blocks, Shift::width, arguments, 0,
                                        Exec().cuda_stream()));
    };
  });
}
BENCHMARK(stages_grid_sync)->Apply(manual_time);

/// A callable that launches the graph of what `enqueue` puts on a stream.
template <class Enqueue>
auto capture(cudaStream_t stream, const Enqueue& enqueue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  enqueue();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&ready, graph));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> owner(ready, cudaGraphExecDestroy);
  return [=] { check(cudaGraphLaunch(owner.get(), stream)); };
}

__global__ void jacobi_step(const Jacobi::Step step) {
  step(static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y),
       static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x));
}

void jacobi_cuda_graph(benchmark::State& state) {
  const auto side = static_cast<unsigned>(state.range(0));
  time_jacobi(state, [&](const Instance<Exec>& instance, const Jacobi& jacobi) {
    const cudaStream_t stream = instance.exec().cuda_stream();
    const dim3 tile(32, 8);
    return capture(stream, [&] {
      for (int i = 0; i < 2 * jacobi_pairs; ++i) {
        jacobi_step<<<dim3(side / tile.x, side / tile.y), tile, 0, stream>>>(
            i % 2 == 0 ? jacobi.even : jacobi.odd);
      }
    });
  });
}
BENCHMARK(jacobi_cuda_graph)->Apply(jacobi_arguments);

/// A warp as a block of the rules.
struct WarpBlock {
  static constexpr int per_cuda_block = 8;
  int width;

  __device__ int index() const {
    return static_cast<int>(blockIdx.x * per_cuda_block + threadIdx.y);
  }
  __device__ void barrier() const { __syncwarp(); }
  template <class F>
  __device__ void for_each(const F& f) const {
    if (static_cast<int>(threadIdx.x) < width) f(static_cast<int>(threadIdx.x));
  }
  template <class F>
  __device__ void reduce(const F& f, int& sum) const {
    int own = 0;
    for_each([&](int i) { f(i, own); });
    for (int step = 1; step < 32; step *= 2) own += __shfl_xor_sync(~0U, own, step);
    sum = own;
  }
  template <class F>
  __device__ void single(const F& f) const {
    if (threadIdx.x == 0) f();
  }
};

enum class Phase { Act, Map, Fight, Reward };

template <Phase Which>
__global__ void play(const Rules game, int* live) {
  __shared__ int scratch[WarpBlock::per_cuda_block][Rules::units];
  const WarpBlock block{Which == Phase::Act || Which == Phase::Reward ? Rules::agents
                                                                      : Rules::units};
  if (block.index() >= (Which == Phase::Act ? game.seeds.extent_int(0) : game.boards())) return;
  if (Which == Phase::Act) game.act(block);
  if (Which == Phase::Map) game.map(block);
  if (Which == Phase::Fight && game.fight(block, scratch[threadIdx.y])) *live = 1;
  if (Which == Phase::Reward) game.reward(block);
}

__global__ void test_live(cudaGraphConditionalHandle handle, int* live) {
  cudaGraphSetConditional(handle, *live);
  *live = 0;
}

/// Adds a loop over what `enqueue(stream, handle)` captures; it runs at least once.
template <class Enqueue>
void capture_loop(cudaStream_t outer, cudaStream_t inner, const Enqueue& enqueue) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* last = nullptr;
  std::size_t count = 0;
  check(cudaStreamGetCaptureInfo(outer, &status, nullptr, &graph, &last, nullptr, &count));
  cudaGraphNodeParams loop = {};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph, last, nullptr, count, &loop));
  check(cudaStreamUpdateCaptureDependencies(outer, &node, nullptr, 1,
                                            cudaStreamSetCaptureDependencies));
  check(cudaStreamBeginCaptureToGraph(inner, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  enqueue(loop.conditional.handle);
  check(cudaStreamEndCapture(inner, nullptr));
}

void tournament_cuda_graph(benchmark::State& state) {
  const Vector<Exec, int> live("live", 1);
  const Exec helper = make_instance<Exec>("capture").exec();
  time_tournament(state, [&](const Instance<Exec>& instance, const Rules& game) {
    const cudaStream_t stream = instance.exec().cuda_stream();
    const cudaStream_t inner = helper.cuda_stream();
    const dim3 warps(32, WarpBlock::per_cuda_block);
    const unsigned grid = (game.seeds.extent(0) + warps.y - 1) / warps.y;
    return capture(stream, [&] {
      for (int turn = 0; turn < tournament_turns; ++turn) {
        play<Phase::Act><<<grid, warps, 0, stream>>>(game, nullptr);
        play<Phase::Map><<<grid, warps, 0, stream>>>(game, nullptr);
        capture_loop(stream, inner, [&](cudaGraphConditionalHandle handle) {
          play<Phase::Fight><<<grid, warps, 0, inner>>>(game, live.data());
          test_live<<<1, 1, 0, inner>>>(handle, live.data());
        });
        play<Phase::Reward><<<grid, warps, 0, stream>>>(game, nullptr);
        check(cudaMemsetAsync(game.boards.data(), 0, sizeof(int), stream));
      }
    });
  });
}
BENCHMARK(tournament_cuda_graph)->Apply(manual_time);

}  // namespace

}  // namespace Seira::Perf
