// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <cstdio>
#include <future>

#include "soak/workloads.hpp"
#include "support/arguments.hpp"
#include "support/output.hpp"

namespace {

using namespace Seira::Perf;

constexpr const char* usage = R"(usage: seira_soak [--blocks N]

Runs ordered kernels, programs, scans and solves on four instances at once, and checks every result,
until the kernels alone have run N blocks (default 1000000000). Start it twice to make two processes
compete. The exit status is 0 if all results are right, 1 if one is wrong, and 2 on an error.
)";

int soak(std::int64_t blocks) {
  constexpr int instances = 4;
  const std::int64_t rounds = (blocks - 1) / Workloads::kernel_blocks + 1;
  const Csr grid = grid_matrix(27, Workloads::gpu ? 48 : 16);
  std::atomic<std::int64_t> started = 0;
  const auto work = [&] {
    const Workloads own(Seira::make_instance("soak"), grid);
    std::int64_t wrong = 0;
    for (std::int64_t round = ++started; round <= rounds; round = ++started) {
      wrong += own.kernel(round) + own.program(round) + own.scan(round) + own.solve(round);
    }
    return wrong;
  };
  const Kokkos::Timer timer;
  std::future<std::int64_t> threads[instances];
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  long long wrong = 0;
  for (auto& thread : threads) wrong += thread.get();
  const long long done = rounds;
  std::printf(
      "%lld blocks of kernels, %lld of programs, %lld scans and %lld solves in %.1f s: %lld wrong "
      "results\n",
      done * Workloads::kernel_blocks, done * Workloads::program_blocks, done, done,
      timer.seconds(), wrong);
  return wrong == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  std::int64_t blocks = 1'000'000'000;
  for (Arguments argument(argc, argv); argument.next();) {
    if (argument.is("--help") || argument.is("-h"))
      return Seira::Perf::after_output(std::fputs(usage, stdout) < 0 ? 2 : 0);
    if (!argument.is("--blocks")) throw InputError("unexpected argument " + argument.operand());
    blocks = argument.integer(1, std::int64_t{1} << 50);
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Seira::Perf::after_output(soak(blocks));
} catch (const std::exception& error) {
  std::fprintf(stderr, "seira_soak: %s\n", error.what());
  return 2;
}
