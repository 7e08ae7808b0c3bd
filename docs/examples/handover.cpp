// SPDX-License-Identifier: Apache-2.0
// Two instances hand buffers back and forth by events. Its trace is the picture in checker.md.
#include <Seira/instance/parallel_reduce.hpp>

#include "common.hpp"

namespace {

bool sums_all_batches(int size, int batches) {
  const auto producer = Seira::make_instance("producer");
  const auto consumer = Seira::make_instance("consumer");
  const auto buffer = Seira::make_view<double*>(producer, "buffer", size);
  const auto sums = Seira::make_view<double*>(consumer, "sums", batches);
  for (int batch = 0; batch < batches; ++batch) {
    producer.wait(consumer.record());
    Seira::parallel_for(
        producer, "fill", size,
        KOKKOS_LAMBDA(int i) { buffer(i) = Kokkos::sqrt(1.0 * i * i) + batch; });
    consumer.wait(producer.record());
    Seira::parallel_reduce(
        consumer, "sum", size, KOKKOS_LAMBDA(int i, double& sum) { sum += buffer(i) - i; },
        Kokkos::subview(sums, batch));
  }
  return Example::read(consumer, sums).back() == 1.0 * size * (batches - 1);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Example::verdict(sums_all_batches(1 << 20, 3));
}
