// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/check_hooks.hpp>

#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace Seira::Impl {

/// Orders the uses of one object that holds memory, such as a solver, on whichever instances they
/// happen. A use follows the one before it, and nothing else on that use's instance.
class UseOrder {
  friend class OrderedUse;

  /// The end of a use.
  struct Mark;

  std::mutex m_mutex;
  std::shared_ptr<const Mark> m_last;
};

/// One use of some objects, as one operation of a queue. What is submitted during its life follows
/// all earlier uses of those objects.
class OrderedUse {
 public:
  /// An object may be listed more than once.
  OrderedUse(Queue& queue, std::vector<UseOrder*> objects, const Call& call);
  OrderedUse(const OrderedUse&) = delete;
  OrderedUse& operator=(const OrderedUse&) = delete;
  ~OrderedUse() noexcept(false);

 private:
  Queue& m_queue;
  /// The instance's order comes before the objects' locks, as it does for a caller inside `submit`.
  Operation m_operation;
  std::vector<UseOrder*> m_objects;
  std::vector<std::unique_lock<std::mutex>> m_locks;
  int m_exceptions = std::uncaught_exceptions();
};

}  // namespace Seira::Impl
