// SPDX-License-Identifier: Apache-2.0
#include "contents.hpp"

#include <Seira/instance/impl/launch.hpp>
#include <cstring>

namespace Seira::Impl::Check {
namespace {

/// One to one for each place, so that a change of any one word changes the sum.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t scramble(std::uint64_t word, std::uint64_t place) {
  word = (word ^ word >> 32) * (2 * place + 0x9E3779B97F4A7C15);
  return word ^ word >> 29;
}

/// The share of the words `first`, `first + step` and so on. Allocations are aligned.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t sum_words(std::uintptr_t address, std::size_t bytes,
                                                    std::size_t first, std::size_t step) {
  const auto* const data =
      reinterpret_cast<const unsigned char*>(address);  // NOLINT(performance-no-int-to-ptr)
  std::uint64_t sum = 0;
  for (std::size_t i = first; i < bytes / 8; i += step) {
    std::uint64_t word = 0;
    memcpy(&word, __builtin_assume_aligned(data + 8 * i, 8), 8);
    sum += scramble(word, i);
  }
  for (std::size_t i = bytes / 8 * 8; first == 0 && i < bytes; ++i) sum += scramble(data[i], i);
  return sum;
}

struct SumAllocations {
  static constexpr int most = 32;
  static constexpr std::int64_t threads = 8192;

  std::uintptr_t first[most];
  std::size_t bytes[most];
  std::uint64_t* sums;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t which = i / threads;
    const std::size_t used = Kokkos::min<std::size_t>(threads, bytes[which] / 64 + 1);
    const std::size_t thread = i % threads;
    if (thread < used)
      Kokkos::atomic_add(sums + which, sum_words(first[which], bytes[which], thread, used));
  }
};

/// How many words after its data's address a View keeps its first extent.
std::size_t distance_to_extent() {
  using Probe = Kokkos::View<std::uintptr_t*, Kokkos::HostSpace>;
  constexpr std::uintptr_t extent = 0x5E1A5E1A;
  std::uintptr_t words[sizeof(Probe) / sizeof(std::uintptr_t)] = {};
  const Probe probe(words, extent);
  std::memcpy(words, static_cast<const void*>(&probe), sizeof(words));
  return std::ranges::find(words, extent) -
         std::ranges::find(words, reinterpret_cast<std::uintptr_t>(+words));
}

}  // namespace

void find_captures(const Ledger& ledger, std::span<const std::byte> closure, bool on_gpu,
                   std::vector<Known>& captures) {
  constexpr std::size_t small = 64;
  // Kokkos reports an empty View with the size of its header.
  constexpr std::size_t perhaps_empty = 128;
  static const std::size_t distance = distance_to_extent();
  std::vector<std::uintptr_t> words(closure.size() / sizeof(std::uintptr_t));
  if (words.empty()) return;
  std::memcpy(words.data(), closure.data(), words.size() * sizeof(std::uintptr_t));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Known* const known = ledger.find(words[i]);
    if (known == nullptr || std::ranges::count(captures, known->first, &Known::first) > 0) continue;
    const bool device = known->space == "Cuda" || known->space == "HIP";
    if (on_gpu ? known->space == "Host" : device) continue;
    // A View is the address of its record, that of its data, and then its extents.
    const bool after_record =
        i > 0 && words[i - 1] > 0xFFFFFFFF && ledger.find(words[i - 1]) == nullptr;
    const auto zero = [&](std::size_t axis) {
      return i + distance + axis < words.size() && words[i + distance + axis] == 0;
    };
    const bool empty = after_record && known->bytes > small &&
                       (zero(0) || (known->bytes == perhaps_empty && (zero(1) || zero(2))));
    if (!empty) captures.push_back(*known);
  }
}

std::uint64_t checksum(const Known& allocation) {
  return sum_words(allocation.first, allocation.bytes, 0, 1);
}

void enqueue_checksums(Queue& queue, std::span<const Known> allocations, std::uint64_t* sums) {
  using Exec = Kokkos::DefaultExecutionSpace;
  const Exec& exec = static_cast<StreamOn<Exec>&>(queue.stream()).exec();
  for (std::size_t done = 0; done < allocations.size();) {
    SumAllocations kernel{{}, {}, sums + done};
    int count = 0;
    for (; count < SumAllocations::most && done < allocations.size(); ++count, ++done) {
      kernel.first[count] = allocations[done].first;
      kernel.bytes[count] = allocations[done].bytes;
    }
    Kokkos::parallel_for(
        "Seira::check",
        without_constant_buffer(LongRange<Exec>(exec, 0, count * SumAllocations::threads)), kernel);
  }
}

}  // namespace Seira::Impl::Check
