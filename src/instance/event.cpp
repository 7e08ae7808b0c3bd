// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/event.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/recording.hpp>

namespace Seira {

namespace Impl {

struct EventState {
  explicit EventState(Queue& source)
      : queue(source.shared_from_this()),
        recorded(current_time()),
        place(source.count_event()),
        capture(source.recording() ? source.recording()->capture() : 0),
        coverage(source.coverage()),
        native(source.stream().record()) {}
  EventState(const EventState&) = delete;
  EventState& operator=(const EventState&) = delete;
  ~EventState() {
    if (native != nullptr) queue->stream().recycle(native);
  }

  void refuse_captured(const Call& call) const {
    if (capture == 0) return;
    call.fail(
        "the event was recorded in a graph capture, so only GPU instances can wait for it, and "
        "only during that capture");
  }

  std::shared_ptr<Queue> queue;
  Time recorded;
  std::uint64_t place;
  /// The capture in which it was recorded, or 0.
  std::uint64_t capture;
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
  const EventState& state = *event.m_state;
  if (state.capture != 0) {
    if (state.queue->stream().capture_id() != state.capture) state.refuse_captured(call);
    if (queue.recording() && queue.recording()->capture() != state.capture)
      call.fail("the event and the instance are in different graph captures");
    // The stream joins the capture.
    const PollingPause pause;
    queue.stream().enqueue_wait(state.native);
    queue.expect_capture();
  } else if (state.native != nullptr && queue.recording()) {
    // A graph cannot wait for work outside it, but every replay follows what is complete now.
    state.queue->stream().host_wait(state.native, call.label.text());
  } else if (state.native != nullptr) {
    queue.stream().enqueue_wait(state.native);
  }
  queue.coverage().add(state.coverage);
}

}  // namespace Impl

bool Event::ready() const {
  if (empty()) return true;
  if (Impl::finalized()) Impl::Call{"Event::ready", ""}.fail("Kokkos has been finalized");
  m_state->refuse_captured({"Event::ready", ""});
  const bool complete =
      m_state->native == nullptr || m_state->queue->stream().ready(m_state->native);
  if (complete && Impl::checking) Impl::Check::reached(m_point);
  return complete;
}

void Event::wait(const Label& label) const {
  if (empty()) return;
  const Impl::Call call{"Event::wait", label};
  Impl::check_callable(nullptr, call);
  m_state->refuse_captured(call);
  const Impl::CheckScope checked(
      Impl::checking ? Impl::Check::begin_wait(m_state->queue.get(), m_point, call) : nullptr);
  if (m_state->native != nullptr) m_state->queue->stream().host_wait(m_state->native, label.text());
  m_state->coverage.throw_failures(m_state->recorded);
}

void Event::on_completion(Callback callback) const {
  const Label label = "";
  const Impl::Call call{"Event::on_completion", label};
  if (!empty()) m_state->refuse_captured(call);
  const auto test = [event = *this] {
    if (!event.ready()) return false;
    event.wait("Seira::Event::on_completion");
    return true;
  };
  Impl::watch({empty() ? nullptr : m_state->queue.get(), empty() ? 0 : m_state->place, test,
               std::move(callback)},
              call);
}

}  // namespace Seira
