// SPDX-License-Identifier: Apache-2.0
#pragma once

// Pool memory for the library's own use, without the cost of a View type for each element type.

#include <Seira/instance/impl/pool.hpp>

#include <cstddef>
#include <type_traits>
#include <vector>

namespace Seira::Impl {

/// An uninitialised array in the memory of a queue's kernels, ordered on that queue.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  Buffer(Queue& queue, std::size_t size, const Call& call)
      : m_block(allocate_pooled(working_place(queue.stream()), size * sizeof(T), &queue, call)),
        m_size(size) {}

  /// A copy of `host`, which may be dropped on return: a GPU stages pageable memory at the call.
  Buffer(Queue& queue, const std::vector<T>& host, const Call& call)
      : Buffer(queue, host.size(), call) {
    const Operation operation(queue, call);
    queue.refuse_capture(call);
    copy_bytes(queue.stream(), data(), host.data(), m_size * sizeof(T));
  }

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(m_block.data()); }
  [[nodiscard]] std::size_t size() const noexcept { return m_size; }

  /// A local fence.
  [[nodiscard]] std::vector<T> to_host(Queue& queue, const Call& call) const {
    return to_host(queue, 0, m_size, call);
  }
  [[nodiscard]] std::vector<T> to_host(Queue& queue, std::size_t first, std::size_t count,
                                       const Call& call) const {
    std::vector<T> host(count);
    {
      const Operation operation(queue, call);
      queue.refuse_capture(call);
      copy_bytes(queue.stream(), host.data(), data() + first, count * sizeof(T));
    }
    queue.fence(call);
    return host;
  }

 private:
  PooledMemory m_block;
  std::size_t m_size = 0;
};

}  // namespace Seira::Impl
