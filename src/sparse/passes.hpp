// SPDX-License-Identifier: Apache-2.0
#pragma once

// The parallel passes from which every analysis is made.

#include <Seira/algorithms/impl/view_scan.hpp>
#include <Seira/instance/impl/buffer.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <bit>
#include <cstdint>
#include <vector>

namespace Seira::Impl {

template <class Exec>
struct Passes {
  const Instance<Exec>& instance;
  const Call& call;

  [[nodiscard]] Queue& queue() const { return queue_of(instance); }

  template <class T>
  [[nodiscard]] Buffer<T> array(std::int64_t size) const {
    return {queue(), static_cast<std::size_t>(size), call};
  }

  template <class T>
  [[nodiscard]] Buffer<T> zeros(std::int64_t size) const {
    Buffer<T> buffer = array<T>(size);
    const Operation operation(queue(), call);
    zero_bytes(queue().stream(), buffer.data(), buffer.size() * sizeof(T));
    return buffer;
  }

  template <class T>
  [[nodiscard]] Buffer<T> upload(const std::vector<T>& host) const {
    return {queue(), host, call};
  }

  /// A local fence.
  template <class T>
  [[nodiscard]] T fetch(const Buffer<T>& buffer, std::int64_t index) const {
    return buffer.to_host(queue(), index, 1, call).front();
  }

  template <class Body>
  void each(const Label& label, std::int64_t count, const Body& body) const {
    if (count > 0) parallel_for(instance, label, LongRange<Exec>(0, count), body);
  }

  /// Each element becomes the sum of those before it.
  void accumulate(const Buffer<std::int64_t>& counts) const {
    using Sum = ViewScan<std::int64_t, std::int64_t, Plus, Unchanged, true, false>;
    execute_by_launch(
        instance, "Seira::sparse::accumulate",
        scan_work(instance, std::ssize(counts), Sum{{counts.data()}, {counts.data()}, {}, {}, 0}));
  }
};

/// One digit of a radix sort. A subgroup moves one chunk, in order, to where its counters point.
template <class Exec>
struct DigitPass {
  static constexpr int chunk = 512;

  const std::int64_t* keys;
  const std::int64_t* from;  ///< null in the first pass
  std::int64_t* to;
  std::int64_t* counters;
  std::int64_t size;
  std::int64_t chunks;
  int shift;
  int bits;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    Kokkos::atomic_add(counters + digit(item(i)) * chunks + i / chunk, std::int64_t{1});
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
      for (int bit = 0; bit < bits; ++bit) {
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

/// The places of `keys`, which are below `limit`, in stable ascending order. Kokkos's own sorts
/// allocate and free, which waits for the whole device.
template <class Exec>
Buffer<std::int64_t> sorted_order(const Passes<Exec>& on, const Buffer<std::int64_t>& keys,
                                  std::int64_t limit) {
  constexpr int most_bits = 10;
  const std::int64_t size = std::ssize(keys);
  const std::int64_t chunks = (size + DigitPass<Exec>::chunk - 1) / DigitPass<Exec>::chunk;
  const int all_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(limit - 1) | 1));
  const int passes = (all_bits + most_bits - 1) / most_bits;
  const int bits = (all_bits + passes - 1) / passes;
  Buffer<std::int64_t> order;
  for (int shift = 0; size > 0 && shift < all_bits; shift += bits) {
    const auto counters = on.template zeros<std::int64_t>(chunks << bits);
    auto next = on.template array<std::int64_t>(size);
    const DigitPass<Exec> pass{keys.data(), order.data(), next.data(), counters.data(),
                               size,        chunks,       shift,       bits};
    on.each("Seira::sparse::count_digits", size, pass);
    on.accumulate(counters);
    parallel_for(on.instance, "Seira::sparse::move_by_digit",
                 OrderedPolicy<Exec, FilledMailboxesOnly>(chunks, Subgroup<Exec>::size), pass);
    order = std::move(next);
  }
  return order;
}

}  // namespace Seira::Impl
