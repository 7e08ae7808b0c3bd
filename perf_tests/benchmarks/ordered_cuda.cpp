// SPDX-License-Identifier: Apache-2.0
// The same hops in bare CUDA: no tickets and no checks, on a grid that is known to be resident.

#include <cuda/atomic>

#include "benchmarks/hop.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

using Word = unsigned long long;
using Atomic = cuda::atomic_ref<Word, cuda::thread_scope_device>;

__global__ void value_chain(Word* slots, Word epoch) {
  for (int i = static_cast<int>(blockIdx.x); i < hops; i += static_cast<int>(gridDim.x)) {
    Word word = epoch << 32;
    if (i > 0) {
      do {
        word = Atomic(slots[i - 1]).load(cuda::memory_order_relaxed);
      } while (word >> 32 != epoch);
    }
    Atomic(slots[i]).store(word + 1, cuda::memory_order_relaxed);
  }
}

__global__ void flag_chain(Word* flags, float* data, Word epoch) {
  for (int i = static_cast<int>(blockIdx.x); i < hops; i += static_cast<int>(gridDim.x)) {
    if (i > 0 && threadIdx.x == 0) {
      while (Atomic(flags[i - 1]).load(cuda::memory_order_acquire) != epoch) {
      }
    }
    __syncthreads();
    data[(i + 1) * hop_payload + threadIdx.x] = data[i * hop_payload + threadIdx.x] + 1;
    __syncthreads();
    if (threadIdx.x == 0) Atomic(flags[i]).store(epoch, cuda::memory_order_release);
  }
}

int resident_grid(const benchmark::State& state) {
  return std::min(static_cast<int>(state.range(0)), Exec().cuda_device_prop().multiProcessorCount);
}

void hop_by_value_in_cuda(benchmark::State& state) {
  const Vector<Exec, Word> slots("slots", hops);
  const int grid = resident_grid(state);
  const cudaStream_t stream = Exec().cuda_stream();
  Word epoch = 0;
  time_steps(state, hops, [&] { value_chain<<<grid, 1, 0, stream>>>(slots.data(), ++epoch); });
  require(state, to_vector(slots).back() == (epoch << 32) + hops);
}
BENCHMARK(hop_by_value_in_cuda)->Apply(hop_arguments);

void hop_by_flag_in_cuda(benchmark::State& state) {
  const Vector<Exec, Word> flags("flags", hops);
  const Vector<Exec, float> payload("payload", std::size_t{hops + 1} * hop_payload);
  const int grid = resident_grid(state);
  const cudaStream_t stream = Exec().cuda_stream();
  Word epoch = 0;
  time_steps(state, hops, [&] {
    flag_chain<<<grid, hop_payload, 0, stream>>>(flags.data(), payload.data(), ++epoch);
  });
  require(state, to_vector(payload).back() == hops);
}
BENCHMARK(hop_by_flag_in_cuda)->Apply(hop_arguments);

}  // namespace

}  // namespace Seira::Perf
