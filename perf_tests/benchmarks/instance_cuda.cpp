// SPDX-License-Identifier: Apache-2.0
// The floors under dispatch and events: the same steps in bare CUDA.

#include "benchmarks/timing.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

__global__ void add_one(int* cell) { ++*cell; }

template <bool PingPong>
void in_cuda(benchmark::State& state) {
  constexpr int launches = 1000;
  const auto plain = Kokkos::Experimental::partition_space(Exec(), std::vector{1, 1});
  const cudaStream_t streams[] = {plain[0].cuda_stream(), plain[1].cuda_stream()};
  const Vector<Exec, int> cell("cell", 1);
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  time_steps(state, launches, [&] {
    for (int i = 0; i < launches; ++i) {
      add_one<<<1, 1, 0, streams[PingPong ? i % 2 : 0]>>>(cell.data());
      if (!PingPong) continue;
      cudaEventRecord(event, streams[i % 2]);
      cudaStreamWaitEvent(streams[1 - i % 2], event);
    }
  });
  cudaEventDestroy(event);
  require(state, to_vector(cell).front() == launches * (state.iterations() + 1));
}
BENCHMARK(in_cuda<false>)->Name("dispatch_cuda")->Apply(manual_time);
BENCHMARK(in_cuda<true>)->Name("ping_pong_cuda")->Apply(manual_time);

}  // namespace

}  // namespace Seira::Perf
