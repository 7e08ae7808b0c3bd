// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/event.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/registry.hpp>

namespace Seira {

namespace Impl {

struct EventState {
  explicit EventState(Queue& source)
      : queue(source.shared_from_this()),
        recorded(current_time()),
        coverage(source.coverage()),
        native(source.stream().record()) {}
  EventState(const EventState&) = delete;
  EventState& operator=(const EventState&) = delete;
  ~EventState() {
    if (native != nullptr) queue->stream().recycle(native);
  }

  std::shared_ptr<Queue> queue;
  Time recorded;
  Coverage coverage;
  NativeEvent native;
};

Event record_event(Queue& queue, const Call& call) {
  const Operation operation(queue, call, Operation::Kind::Observes);
  Event event;
  event.m_state = std::make_shared<const EventState>(queue);
  if (checking) event.m_point = Check::mark(queue, &call);
  return event;
}

void wait_event(Queue& queue, const Event& event, const Call& call) {
  check_callable(&queue, call);
  if (event.empty()) return;
  if (checking) {
    const Operation operation(queue, call, Operation::Kind::Observes);
    Check::follow(queue, event.m_point, &call);
  }
  if (!queue.clock().asynchronous()) {
    // To the checker this is no wait of the host's, since on a GPU it would be none.
    const CheckScope checked(checking ? Check::begin_silence() : nullptr);
    event.wait(call.label);
    return;
  }
  const Operation operation(queue, call, Operation::Kind::Observes);
  if (event.m_state->native != nullptr) queue.stream().enqueue_wait(event.m_state->native);
  queue.coverage().add(event.m_state->coverage);
}

}  // namespace Impl

bool Event::ready() const {
  if (empty()) return true;
  if (Impl::finalized()) Impl::Call{"Event::ready", ""}.fail("Kokkos has been finalized");
  const bool complete =
      m_state->native == nullptr || m_state->queue->stream().ready(m_state->native);
  if (complete && Impl::checking) Impl::Check::reached(m_point);
  return complete;
}

void Event::wait(const Label& label) const {
  if (empty()) return;
  const Impl::Call call{"Event::wait", label};
  Impl::check_callable(nullptr, call);
  const Impl::CheckScope checked(
      Impl::checking ? Impl::Check::begin_wait(m_state->queue.get(), m_point, call) : nullptr);
  if (m_state->native != nullptr) m_state->queue->stream().host_wait(m_state->native, label.text());
  m_state->coverage.throw_failures(m_state->recorded);
}

}  // namespace Seira
