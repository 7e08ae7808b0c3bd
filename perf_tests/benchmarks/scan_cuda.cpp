// SPDX-License-Identifier: Apache-2.0
#include <cub/device/device_scan.cuh>

#include "benchmarks/scan.hpp"

namespace Seira::Perf {

namespace {

template <class T>
void scan_cub(benchmark::State& state) {
  time_scan<T>(state, [](const ScanData<T>& data) {
    const auto call = [&data, stream = Exec().cuda_stream()](void* storage, std::size_t& bytes) {
      cub::DeviceScan::InclusiveSum(storage, bytes, data.in.data(), data.out.data(),
                                    data.in.extent_int(0), stream);
    };
    std::size_t needed = 0;
    call(nullptr, needed);
    return [call, storage = Kokkos::View<char*>("storage", needed)] {
      std::size_t bytes = storage.size();
      call(storage.data(), bytes);
    };
  });
}
SEIRA_SCAN_BENCHMARKS(scan_cub);

}  // namespace

}  // namespace Seira::Perf
