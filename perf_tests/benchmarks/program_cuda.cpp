// SPDX-License-Identifier: Apache-2.0
// The same workloads with a cooperative launch and with CUDA graphs.

#include <cooperative_groups.h>

#include <cub/block/block_reduce.cuh>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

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

/// The phases of conjugate gradients for a grid that is resident at once. A phase leaves a partial
/// sum for each block, and each block of the next phase adds them up.
template <int Threads>
struct GridCg {
  Example::ConjugateGradients cg;
  double* p_q_parts;
  double* r_r_parts;

  /// Every thread gets the block's sum of `term(i)` over its share of `count` indices.
  template <class Term>
  __device__ static double sum(int first, int step, int count, const Term& term) {
    using Reduce = cub::BlockReduce<double, Threads>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ double result;
    double own = 0;
    for (int i = first + static_cast<int>(threadIdx.x); i < count; i += step) own += term(i);
    own = Reduce(storage).Sum(own);
    if (threadIdx.x == 0) result = own;
    __syncthreads();
    return result;
  }
  template <class Term>
  __device__ void sum_rows(double* parts, const Term& term) const {
    const double part = sum(blockIdx.x * Threads, gridDim.x * Threads, cg.rows, term);
    if (threadIdx.x == 0) parts[blockIdx.x] = part;
  }
  __device__ static double total(const double* parts) {
    return sum(0, Threads, gridDim.x, [&](int block) { return __ldcg(parts + block); });
  }

  __device__ void product() const {
    sum_rows(p_q_parts, [&](int i) { return cg.multiply(i); });
  }
  __device__ void step(double last) const {
    const double alpha = last / total(p_q_parts);
    sum_rows(r_r_parts, [&](int i) { return cg.advance(i, alpha); });
  }
  __device__ double direction(double last) const {
    const double r_r = total(r_r_parts);
    for (unsigned i = blockIdx.x * Threads + threadIdx.x; i < cg.rows; i += gridDim.x * Threads)
      cg.turn(static_cast<int>(i), r_r / last);
    return r_r;
  }
  __device__ void start() const {
    for (unsigned i = blockIdx.x * Threads + threadIdx.x; i < cg.rows; i += gridDim.x * Threads)
      (void)cg.start(static_cast<int>(i));
  }
};

__device__ bool is_first_thread() { return blockIdx.x == 0 && threadIdx.x == 0; }

template <int Threads>
__global__ __launch_bounds__(Threads) void whole_cg(const GridCg<Threads> phases) {
  const auto grid = cooperative_groups::this_grid();
  phases.start();
  grid.sync();
  int count = 0;
  for (double r_r = phases.cg.rows; r_r > phases.cg.tolerance; ++count) {
    phases.product();
    grid.sync();
    phases.step(r_r);
    grid.sync();
    r_r = phases.direction(r_r);
    grid.sync();
  }
  if (is_first_thread()) phases.cg.iterations() = count;
}

template <int Threads, int Which>
__global__ __launch_bounds__(Threads) void cg_phase(const GridCg<Threads> phases,
                                                    cudaGraphConditionalHandle again) {
  const auto& cg = phases.cg;
  if constexpr (Which == 0) {
    phases.start();
    if (is_first_thread()) cg.r_r() = cg.rows, cg.iterations() = 0;
  } else if constexpr (Which == 1) {
    phases.product();
    if (is_first_thread()) cg.last_r_r() = cg.r_r();
  } else if constexpr (Which == 2) {
    phases.step(cg.last_r_r());
  } else {
    const double r_r = phases.direction(cg.last_r_r());
    if (!is_first_thread()) return;
    cg.r_r() = r_r;
    ++cg.iterations();
    cudaGraphSetConditional(again, r_r > cg.tolerance);
  }
}

template <int Threads, bool AsGraph>
void cg_in_cuda(benchmark::State& state) {
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, whole_cg<Threads>, Threads, 0));
  const int resident = each * Exec().cuda_device_prop().multiProcessorCount;
  const Vector<Exec, double> parts("parts", 2 * resident);
  const Exec helper = make_instance<Exec>("capture").exec();
  std::function<void()> graph;
  time_conjugate_gradients(state, [&](const Instance<Exec>& instance, const auto& cg) {
    GridCg<Threads> phases{cg, parts.data(), parts.data() + resident};
    const int grid = std::min((cg.rows - 1) / Threads + 1, resident);
    const cudaStream_t stream = instance.exec().cuda_stream();
    if constexpr (AsGraph) {
      const cudaStream_t inner = helper.cuda_stream();
      const auto enqueue = [&] {
        cg_phase<Threads, 0><<<grid, Threads, 0, stream>>>(phases, 0);
        capture_loop(stream, inner, [&](cudaGraphConditionalHandle again) {
          cg_phase<Threads, 1><<<grid, Threads, 0, inner>>>(phases, again);
          cg_phase<Threads, 2><<<grid, Threads, 0, inner>>>(phases, again);
          cg_phase<Threads, 3><<<grid, Threads, 0, inner>>>(phases, again);
        });
      };
      if (!graph) graph = capture(stream, enqueue);
      graph();
    } else {
      void* arguments[] = {&phases};
      check(cudaLaunchCooperativeKernel(whole_cg<Threads>, grid, Threads, arguments, 0, stream));
    }
  });
}

/// The block size comes after the side in the names, so that the report takes the best.
template <int Threads>
bool register_cg_in_cuda() {
  for (const int side : conjugate_gradients_sides) {
    const std::string size =
        "/side:" + std::to_string(side) + "/threads:" + std::to_string(Threads);
    benchmark::RegisterBenchmark(("cg_cooperative" + size).c_str(), cg_in_cuda<Threads, false>)
        ->Apply(manual_time)
        ->Arg(side);
    benchmark::RegisterBenchmark(("cg_cuda_graph" + size).c_str(), cg_in_cuda<Threads, true>)
        ->Apply(manual_time)
        ->Arg(side);
  }
  return true;
}
[[maybe_unused]] const bool cg_registered =
    register_cg_in_cuda<256>() && register_cg_in_cuda<512>() && register_cg_in_cuda<1024>() &&
    register_cg_in_cuda<768>();

}  // namespace

}  // namespace Seira::Perf
