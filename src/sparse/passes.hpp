// SPDX-License-Identifier: Apache-2.0
#pragma once

// The parallel passes from which every analysis is made.

#include <Seira/algorithms/impl/view_scan.hpp>
#include <Seira/instance/impl/buffer.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/ordered/flags.hpp>
#include <cstdint>
#include <functional>
#include <vector>

namespace Seira::Impl {

/// The first place in `[begin, end)` whose item is not below `value`, or `end`.
template <class Item, class Value>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_not_below(const Item* items, std::int64_t begin,
                                                         std::int64_t end, Value value) {
  while (begin < end) {
    const std::int64_t middle = begin + (end - begin) / 2;
    if (items[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// Sets a word that many threads may set. Looking first keeps it in every core's cache.
KOKKOS_FORCEINLINE_FUNCTION void note_finding(std::uint64_t* word) {
  if (*static_cast<volatile std::uint64_t*>(word) == 0) Flags(word).raise_unordered(0, 1);
}

/// It stays within its arrays whatever the offsets hold.
template <int Chunk, class Body>
struct ItemsOfLists {
  const std::int64_t* offsets;
  std::int64_t lists;
  std::int64_t most;
  Body body;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk) const {
    const std::int64_t end = Kokkos::min({(chunk + 1) * Chunk, most, offsets[lists]});
    std::int64_t list = first_not_below(offsets, 1, lists, chunk * Chunk + 1) - 1;
    for (std::int64_t item = chunk * Chunk; item < end; ++item) {
      while (Chunk > 1 && list + 1 < lists && offsets[list + 1] <= item) ++list;
      body(static_cast<std::int32_t>(list), item);
    }
  }
};

struct HostTask {
  const std::function<void(std::int32_t)>* task;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] std::int32_t index) const {
    KOKKOS_IF_ON_HOST(((*task)(index);))
  }
};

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

  /// A local fence.
  template <class T>
  [[nodiscard]] std::vector<T> download(const T* data, std::int64_t size) const {
    std::vector<T> host(size);
    {
      const Operation operation(queue(), call);
      copy_bytes(queue().stream(), host.data(), data, size * sizeof(T));
    }
    queue().fence(call);
    return host;
  }

  template <class Body>
  void each(const Label& label, std::int64_t count, const Body& body) const {
    if (count > 0) parallel_for(instance, label, LongRange<Exec>(0, count), body);
  }

  /// For a CPU, and tasks of uneven size.
  void each_on_host(const Label& label, std::int64_t count,
                    const std::function<void(std::int32_t)>& task) const
    requires(!is_gpu<Exec>)
  {
    using Tasks = Kokkos::RangePolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>>;
    parallel_for(instance, label, Tasks(0, count, Kokkos::ChunkSize(1)), HostTask{&task});
  }

  /// Calls `body(list, item)` for the items of lists that lie one after another, such as a
  /// matrix's rows, but for at most `most`. The work is even however long a list is.
  template <class Body>
  void each_item(const Label& label, const std::int64_t* offsets, std::int64_t lists,
                 std::int64_t most, const Body& body) const {
    constexpr int chunk = is_gpu<Exec> ? 1 : 4096;
    each(label, lists > 0 ? (most + chunk - 1) / chunk : 0,
         ItemsOfLists<chunk, Body>{offsets, lists, most, body});
  }

  /// Each element becomes the sum of those before it.
  void accumulate(const Buffer<std::int64_t>& counts) const {
    using Sum = ViewScan<std::int64_t, std::int64_t, Plus, Unchanged, true, false>;
    execute_by_launch(
        instance, "Seira::sparse::accumulate",
        scan_work(instance, std::ssize(counts), Sum{{counts.data()}, {counts.data()}, {}, {}, 0}));
  }
};

}  // namespace Seira::Impl
