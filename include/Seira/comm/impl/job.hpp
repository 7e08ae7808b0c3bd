// SPDX-License-Identifier: Apache-2.0
#pragma once

// A communication call with its types erased.

#include <mpi.h>

#include <Seira/comm/impl/join.hpp>
#include <Seira/instance/deep_copy.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace Seira::Impl {

/// One View's elements, in the order of their indices, the last one fastest.
struct Message {
  char* data = nullptr;
  /// From the View to a dense buffer.
  Box box = {};
  std::int64_t count = 0;
  std::int64_t element = 1;
  std::int64_t span = 0;
  MemoryKind kind = MemoryKind::Host;
  std::string label = {};
  std::shared_ptr<const void> owner = {};
  /// Takes the owner.
  Region (*region)(const void*) = nullptr;

  template <class View>
  static Message of(const View& view) {
    using T = typename View::non_const_value_type;
    const bool empty = view.data() == nullptr;
    return {reinterpret_cast<char*>(const_cast<T*>(view.data())),
            Box::flattening(view),
            empty ? 0 : static_cast<std::int64_t>(view.size()),
            sizeof(T),
            static_cast<std::int64_t>(view.span()),
            kind_of<View>,
            view.label(),
            std::make_shared<const View>(view),
            [](const void* own) { return Region::of(*static_cast<const View*>(own)); }};
  }

  /// Of plain host memory, which `values` owns.
  template <class T>
  static Message of_values(std::shared_ptr<T> values, std::int64_t count) {
    return {.data = reinterpret_cast<char*>(values.get()),
            .box = {1, {{count, 1, 1}}},
            .count = count,
            .element = sizeof(T),
            .span = count,
            .owner = std::move(values)};
  }

  [[nodiscard]] std::int64_t bytes() const { return count * element; }
  [[nodiscard]] bool on_device() const {
    return count > 0 && (kind == MemoryKind::Device || kind == MemoryKind::Managed);
  }
};

struct Job {
  enum Kind : std::uint8_t {
    PointToPoint,
    Allreduce,
    Broadcast,
    Allgather,
    Alltoall,
    Barrier,
    Allgatherv,
    Alltoallv
  };

  const char* name;
  Kind kind;
  Message in = {};
  Message out = {};
  /// Of a send and of a receive; a broadcast's root is `from`.
  int to = MPI_PROC_NULL;
  int from = MPI_PROC_NULL;
  int tag = 0;
  /// An `isend` or `irecv`.
  bool one_sided = false;
  /// See `TransferOptions`.
  bool at_most = false;
  Reduction reduction = Reduction::Sum;
  Number number = Number::Real;
  Join join = nullptr;
  /// By rank, where the ranks' parts differ: the elements that go to it, and that come from it.
  std::vector<std::int64_t> sent = {};
  std::vector<std::int64_t> received = {};

  template <class T>
  static Job reducing(const char* name, Message in, Message out, Reduction reduction) {
    return {.name = name,
            .kind = Allreduce,
            .in = std::move(in),
            .out = std::move(out),
            .reduction = reduction,
            .number = number_of<T>,
            .join = join_of<T>(reduction)};
  }
};

template <class Counts>
std::vector<std::int64_t> widened(const Counts& counts) {
  return {std::ranges::begin(counts), std::ranges::end(counts)};
}

}  // namespace Seira::Impl
