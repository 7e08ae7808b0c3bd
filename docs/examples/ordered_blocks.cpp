// SPDX-License-Identifier: Apache-2.0
// Running totals of a table's rows in one launch: each block sums its row at once, then takes the
// total so far from the block before it.

#include <Seira.hpp>
#include <cstdio>

using Exec = Kokkos::DefaultExecutionSpace;

bool running_totals(int rows, int columns) {
  const auto instance = Seira::make_instance<Exec>("compute");
  const Kokkos::View<long*> totals("totals", rows);
  const Seira::Mailbox<long> carried(instance, "carried", rows);

  Seira::parallel_for(
      instance, "running totals", Seira::OrderedPolicy<Exec>(rows),
      KOKKOS_LAMBDA(const Seira::OrderedMember<Exec>& block) {
        const auto row = block.index();
        long sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(block, columns),
            [=](int column, long& part) { part += row * columns + column; }, sum);
        if (block.thread_rank() != 0) return;
        long before = 0;
        if (row > 0 && !carried.get(block, row - 1, row - 1, before)) return;
        carried.put(block, row, before + sum);
        totals(row) = before + sum;
      });
  instance.fence();  // throws Seira::Error if the launch failed

  long total = 0;
  Kokkos::deep_copy(total, Kokkos::subview(totals, rows - 1));
  std::printf("total: %ld\n", total);
  const long cells = long{rows} * columns;
  return total == cells * (cells - 1) / 2;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return running_totals(1000, 4096) ? 0 : 1;
}
