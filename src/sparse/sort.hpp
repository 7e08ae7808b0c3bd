// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <bit>
#include <cstdint>

#include "passes.hpp"

namespace Seira::Impl {

/// One digit of a radix sort. A subgroup moves one chunk, in order, to where its counters point.
template <class Exec>
struct DigitPass {
  static constexpr int chunk = is_gpu<Exec> ? 512 : 1 << 15;

  const std::int64_t* keys;
  const std::int64_t* from;  ///< null in the first pass
  std::int64_t* to;
  std::int64_t* counters;
  std::int64_t size;
  std::int64_t chunks;
  int shift;
  int bits;

  /// Counts. A GPU has a thread for each key, and a CPU one for each chunk.
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if constexpr (is_gpu<Exec>) {
      Kokkos::atomic_add(counters + digit(item(i)) * chunks + i / chunk, std::int64_t{1});
    } else {
      for (std::int64_t k = i * chunk; k < Kokkos::min(size, (i + 1) * chunk); ++k)
        ++counters[digit(item(k)) * chunks + i];
    }
  }

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    using Lanes = Subgroup<Exec>;
    const int lane = block.team_rank();
    const std::int64_t end = Kokkos::min(size, (block.index() + 1) * chunk);
    for (std::int64_t first = block.index() * chunk; first < end; first += Lanes::size) {
      const bool present = first + lane < end;
      const std::int64_t moved = present ? item(first + lane) : 0;
      const std::int64_t own = digit(moved);
      std::uint64_t equals = Lanes::ballot(present);
      for (int bit = 0; Lanes::size > 1 && bit < bits; ++bit) {
        const bool set = (own >> bit & 1) != 0;
        const std::uint64_t ones = Lanes::ballot(set);
        equals &= set ? ones : ~ones;
      }
      const int rank = Kokkos::popcount(equals & ((std::uint64_t{1} << lane) - 1));
      std::int64_t* const counter = counters + own * chunks + block.index();
      const std::int64_t place = *counter + rank;
      Lanes::barrier();
      if (present) to[place] = moved;
      if (present && rank + 1 == Kokkos::popcount(equals)) *counter = place + 1;
      Lanes::barrier();
    }
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t item(std::int64_t i) const {
    return from != nullptr ? from[i] : i;
  }
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t digit(std::int64_t of) const {
    return keys[of] >> shift & ((1 << bits) - 1);
  }
};

/// The places of `keys`, which are below `limit`, in stable ascending order of all but their lowest
/// bits. Kokkos's own sorts allocate and free, which waits for the whole device.
template <class Exec>
Buffer<std::int64_t> sorted_order(const Passes<Exec>& on, const Buffer<std::int64_t>& keys,
                                  std::int64_t limit, int ignored_bits = 0) {
  constexpr int most_bits = 10;
  const std::int64_t size = std::ssize(keys);
  const std::int64_t chunks = (size + DigitPass<Exec>::chunk - 1) / DigitPass<Exec>::chunk;
  const int all_bits = std::max(
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(limit - 1))), ignored_bits + 1);
  const int passes = (all_bits - ignored_bits + most_bits - 1) / most_bits;
  const int bits = (all_bits - ignored_bits + passes - 1) / passes;
  Buffer<std::int64_t> order;
  for (int shift = ignored_bits; size > 0 && shift < all_bits; shift += bits) {
    const auto counters = on.template zeros<std::int64_t>(chunks << bits);
    auto next = on.template array<std::int64_t>(size);
    const DigitPass<Exec> pass{keys.data(), order.data(), next.data(), counters.data(),
                               size,        chunks,       shift,       bits};
    on.each("Seira::sparse::count_digits", is_gpu<Exec> ? size : chunks, pass);
    on.accumulate(counters);
    parallel_for(on.instance, "Seira::sparse::move_by_digit",
                 OrderedPolicy<Exec, FilledMailboxesOnly>(chunks, Subgroup<Exec>::size), pass);
    order = std::move(next);
  }
  return order;
}

}  // namespace Seira::Impl
