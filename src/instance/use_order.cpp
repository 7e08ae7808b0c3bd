// SPDX-License-Identifier: Apache-2.0
#include <Seira/instance/impl/use_order.hpp>

#include <algorithm>

namespace Seira::Impl {

struct UseOrder::Mark {
  explicit Mark(Queue& source)
      : queue(source.shared_from_this()),
        point(checking ? Check::mark(source) : nullptr),
        event(source.stream().record()) {}
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;
  ~Mark() {
    if (event != nullptr) queue->stream().recycle(event);
  }

  std::shared_ptr<Queue> queue;
  std::shared_ptr<const Check::Point> point;
  NativeEvent event;
};

bool UseOrder::is_idle() {
  const std::unique_lock lock(m_mutex, std::try_to_lock);
  return lock &&
         (!m_last || m_last->event == nullptr || m_last->queue->stream().ready(m_last->event));
}

OrderedUse::OrderedUse(Queue& queue, std::vector<UseOrder*> objects, const Call& call, bool changes)
    : m_queue(queue), m_operation(queue, call), m_objects(std::move(objects)) {
  if (changes) queue.refuse_capture(call);
  // All threads lock in the order of the addresses, so none can deadlock with another.
  std::ranges::sort(m_objects);
  m_objects.erase(std::ranges::unique(m_objects).begin(), m_objects.end());
  for (UseOrder* const object : m_objects) {
    m_locks.emplace_back(object->m_mutex);
    if (changes) ++object->m_changes;
    m_changes += object->m_changes;
    const UseOrder::Mark* const last = object->m_last.get();
    if (last == nullptr) continue;
    if (last->event != nullptr && last->queue.get() != &queue) {
      // A graph cannot wait for work outside it, but every replay follows what is complete now.
      queue.recording() ? last->queue->stream().host_wait(last->event, call.label.text())
                        : queue.stream().enqueue_wait(last->event);
    }
    if (checking) Check::follow(queue, last->point);
  }
}

// A use that ends in an exception may have submitted work too, so it is marked like any other.
OrderedUse::~OrderedUse() noexcept(false) {
  // A capture has run nothing.
  if (m_objects.empty() || m_queue.recording()) return;
  try {
    const auto mark = std::make_shared<const UseOrder::Mark>(m_queue);
    for (UseOrder* const object : m_objects) object->m_last = mark;
  } catch (const Error&) {
    if (std::uncaught_exceptions() == m_exceptions) throw;
  }
}

}  // namespace Seira::Impl
