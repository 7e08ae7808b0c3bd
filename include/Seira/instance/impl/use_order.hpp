// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/check_hooks.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace Seira::Impl {

/// Orders the uses of one object that holds memory, such as a solver, on whichever instances they
/// happen. A use follows the one before it, and nothing else on that use's instance.
class UseOrder {
 public:
  /// Whether the work of all uses so far is complete. It never waits.
  [[nodiscard]] bool is_idle();

 private:
  friend class OrderedUse;

  /// The end of a use.
  struct Mark;

  /// A program's foreign stage may use an object of that program.
  std::recursive_mutex m_mutex;
  std::shared_ptr<const Mark> m_last;
  std::uint64_t m_changes = 0;
};

/// One use of some objects, as one operation of a queue. What is submitted during its life follows
/// all earlier uses of those objects.
class OrderedUse {
 public:
  /// An object may be listed more than once. A use that `changes` them may move their memory.
  OrderedUse(Queue& queue, std::vector<UseOrder*> objects, const Call& call, bool changes = false);
  OrderedUse(const OrderedUse&) = delete;
  OrderedUse& operator=(const OrderedUse&) = delete;
  ~OrderedUse() noexcept(false);

  /// How often the objects have been changed in all.
  [[nodiscard]] std::uint64_t changes() const noexcept { return m_changes; }

 private:
  Queue& m_queue;
  /// The instance's order comes before the objects' locks, as it does for a caller inside `submit`.
  Operation m_operation;
  std::vector<UseOrder*> m_objects;
  std::vector<std::unique_lock<std::recursive_mutex>> m_locks;
  std::uint64_t m_changes = 0;
  int m_exceptions = std::uncaught_exceptions();
};

}  // namespace Seira::Impl
