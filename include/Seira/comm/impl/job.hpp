// SPDX-License-Identifier: Apache-2.0
#pragma once

// A communication call with its types erased.

#include <mpi.h>

#include <Seira/comm/concepts.hpp>
#include <Seira/comm/options.hpp>
#include <Seira/instance/deep_copy.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>

namespace Seira::Impl {

/// One View's elements, in the order of their indices, the last one fastest.
struct Message {
  char* data = nullptr;
  /// From the View to a dense buffer.
  Box box;
  std::int64_t count = 0;
  std::int64_t element = 1;
  std::int64_t span = 0;
  MemoryKind kind = MemoryKind::Host;
  std::string label;
  std::shared_ptr<const void> owner;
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

  [[nodiscard]] std::int64_t bytes() const { return count * element; }
  [[nodiscard]] bool on_device() const {
    return count > 0 && (kind == MemoryKind::Device || kind == MemoryKind::Managed);
  }
};

enum class Number : std::uint8_t { Signed, Unsigned, Real, Complex, Located };

template <class T>
inline constexpr Number number_of = std::signed_integral<T>  ? Number::Signed
                                    : std::integral<T>       ? Number::Unsigned
                                    : std::floating_point<T> ? Number::Real
                                    : ValueWithLocation<T>   ? Number::Located
                                                             : Number::Complex;

/// MPI's own `MPI_MINLOC` takes an `int` as the location and nothing else. Of equal values the one
/// with the lower location wins, and a NaN loses to any number, so the ranks' order does not
/// matter.
template <class T, Reduction Which>
void join_located(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    const T& other = static_cast<const T*>(from)[i];
    T& own = static_cast<T*>(to)[i];
    const auto beats = [](const T& one, const T& two) {
      return (Which == Reduction::Min ? one.val < two.val : one.val > two.val) ||
             (std::isnan(two.val) && !std::isnan(one.val));
    };
    if (beats(other, own) || (!beats(own, other) && other.loc < own.loc)) own = other;
  }
}

/// Null where MPI has the operator.
template <class T>
MPI_User_function* join_of([[maybe_unused]] Reduction reduction) {
  if constexpr (ValueWithLocation<T>) {
    return reduction == Reduction::Min ? join_located<T, Reduction::Min>
                                       : join_located<T, Reduction::Max>;
  } else {
    return nullptr;
  }
}

struct Job {
  enum Kind : std::uint8_t { Exchange, Allreduce, Broadcast, Allgather, Alltoall, Barrier };

  const char* name;
  Kind kind;
  Message in = {};
  Message out = {};
  /// Of an exchange; a broadcast's root is `from`.
  int to = MPI_PROC_NULL;
  int from = MPI_PROC_NULL;
  int tag = 0;
  /// An `isend` or `irecv`.
  bool one_sided = false;
  Reduction reduction = Reduction::Sum;
  Number number = Number::Real;
  MPI_User_function* join = nullptr;
};

}  // namespace Seira::Impl
