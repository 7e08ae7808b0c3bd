// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/instance.hpp>

#include <mutex>

namespace Seira::Impl {

/// Orders the uses of one object that holds memory, on whichever instances they happen.
template <class Exec>
class UseOrder {
 public:
  explicit UseOrder(const Instance<Exec>& first) : m_last(first) {}

  /// Runs `use` as one operation on `instance`, after all earlier uses.
  template <class Use>
  void run(const Instance<Exec>& instance, const Call& call, const Use& use) {
    // The instance's order comes first, as it does for a caller inside `submit`.
    const Operation operation(queue_of(instance), call);
    const std::lock_guard lock(m_mutex);
    if (m_last != instance) {
      // The last use is all enqueued, so this needs no operation on the other instance.
      Stream& last = queue_of(m_last).stream();
      if (NativeEvent event = last.record()) {
        queue_of(instance).stream().enqueue_wait(event);
        last.recycle(event);
      }
      m_last = instance;
    }
    if (checking) Check::follow(queue_of(instance), m_point);
    use();
    if (checking) m_point = Check::mark(queue_of(instance));
  }

 private:
  std::mutex m_mutex;
  Instance<Exec> m_last;
  std::shared_ptr<const Check::Point> m_point;
};

}  // namespace Seira::Impl
