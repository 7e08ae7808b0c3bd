// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/completion.hpp>
#include <Seira/instance/impl/event.hpp>

#include <exception>
#include <functional>
#include <memory>

namespace Seira {

/// Gets null, or the exception that a wait would have thrown. It runs on Seira's one callback
/// thread, and may call Seira. It must not throw, or wait for another callback.
using Callback = std::function<void(std::exception_ptr)>;

/// A point in one instance's order. Copies stand for the same point, and may outlive the instance.
/// A default-made event is empty: it is ready, and waiting on it does nothing.
class Event {
 public:
  Event() = default;

  [[nodiscard]] bool empty() const noexcept { return m_state == nullptr; }

  /// Whether all work before the event is complete and visible. The host does not wait.
  [[nodiscard]] bool ready() const;

  /// The host waits for all work before the event. Throws if a launch before it failed, unless
  /// that failure had been thrown when the event was recorded.
  void wait(const Label& label = "Seira::Event::wait") const;

  /// Has `callback` called once, when all work before the event is complete.
  void on_completion(Callback callback) const;

  /// A coroutine goes on in the same way, and a failure is thrown into it.
  [[nodiscard]] Impl::Awaiter<Event> operator co_await() const { return Impl::Awaiter(*this); }

  [[nodiscard]] const std::shared_ptr<const Impl::Check::Point>& impl_point() const noexcept {
    return m_point;
  }

 private:
  friend Event Impl::record_event(Impl::Queue&, const Impl::Call&);
  friend void Impl::wait_event(Impl::Queue&, const Event&, const Impl::Call&);

  std::shared_ptr<const Impl::EventState> m_state;
  std::shared_ptr<const Impl::Check::Point> m_point;
};

}  // namespace Seira
