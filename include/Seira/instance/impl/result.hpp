// SPDX-License-Identifier: Apache-2.0
#pragma once

// Where a GPU kernel leaves the result of a reduction or scan. Kokkos would fence while the
// instance's order is held; a result that passes through pinned memory lets the order go first.

#include <Seira/concepts.hpp>
#include <Seira/instance/impl/launch.hpp>
#include <Seira/instance/impl/pool.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace Seira::Impl {

template <class T, class Space>
using Unowned = Kokkos::View<T, Space, Kokkos::MemoryUnmanaged>;

template <class Exec, class View>
inline constexpr bool reaches =
    Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible;

/// A result as a View. An array takes its length from the functor, as in Kokkos.
template <class Result, class Functor>
auto result_view(Result& result, [[maybe_unused]] const Functor& functor) {
  using Plain = std::remove_cv_t<Result>;
  if constexpr (Kokkos::is_reducer_v<Plain>) {
    return result.view();
  } else if constexpr (Kokkos::is_view_v<Plain>) {
    return result;
  } else if constexpr (std::is_pointer_v<std::decay_t<Plain>>) {
    return Unowned<std::decay_t<Plain>, Kokkos::HostSpace>(result, functor.value_count);
  } else {
    return Unowned<Plain, Kokkos::HostSpace>(&result);
  }
}

/// Whether a result that kernels can reach is still a variable of the caller's.
template <class Result>
bool refers_to_scalar([[maybe_unused]] const Result& result) {
  if constexpr (requires { result.references_scalar(); }) {
    return result.references_scalar();
  } else {
    return Kokkos::is_reducer_v<Result>;
  }
}

/// Tells the checker of a result: a write to a View that the instance can reach, or else a fence.
template <class Exec, class Result, class Functor>
void use_result(Uses& uses, Result& result, const Functor& functor) {
  if constexpr (Kokkos::is_view_v<std::remove_cv_t<Result>> ||
                Kokkos::is_reducer_v<std::remove_cv_t<Result>>) {
    const auto view = result_view(result, functor);
    if (!refers_to_scalar(result)) uses.write(view);
    if (!refers_to_scalar(result) && reaches<Exec, std::remove_const_t<decltype(view)>>) return;
  }
  uses.fences = true;
}

/// Pinned memory that stands in for a result until the instance has been fenced.
template <class T>
class Staged {
 public:
  using Space = Kokkos::SharedHostPinnedSpace;

  Staged(Queue& queue, std::size_t count, const Call& call)
      : m_block(allocate_local(shared_place(queue.stream()), count * sizeof(T), queue, call)),
        m_count(count) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(m_block.data()); }

  template <std::size_t Rank>
  [[nodiscard]] auto view() const {
    if constexpr (Rank == 0) {
      return Unowned<T, Space>(data());
    } else {
      return Unowned<T*, Space>(data(), m_count);
    }
  }

 private:
  PooledMemory m_block;
  std::size_t m_count;
};

/// Calls `launch(view)` with a pinned stand-in for `target`, fences, and copies the result over.
template <class View, class Launch>
void deliver_to_host(Queue& queue, const View& target, const Call& call, const Launch& launch) {
  check_callable(&queue, call);
  if (!target.span_is_contiguous()) call.fail("a result View must be contiguous");
  const Staged<typename View::value_type> staged(queue, target.size(), call);
  if constexpr (!std::is_trivially_copyable_v<typename View::value_type>)
    std::uninitialized_copy_n(target.data(), target.size(), staged.data());
  launch(staged.template view<View::rank()>());
  queue.fence(call);
  std::copy_n(staged.data(), target.size(), target.data());
}

}  // namespace Seira::Impl
