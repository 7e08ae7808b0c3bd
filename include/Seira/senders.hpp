// SPDX-License-Identifier: Apache-2.0
#pragma once

// Events and requests as senders, and an instance as a scheduler, for std::execution (P2300).
// Include your library first. For another one than the standard's, define SEIRA_EXECUTION as its
// namespace, such as stdexec. Without either, this header declares nothing.

#include <Seira/instance/instance.hpp>

#include <concepts>
#include <exception>
#include <utility>
#include <version>

#if !defined(SEIRA_EXECUTION) && defined(__cpp_lib_senders)
#include <execution>
#define SEIRA_EXECUTION std::execution
#endif

#ifdef SEIRA_EXECUTION
namespace Seira {

/// An `Event` or a `Request`.
template <class T>
concept Completing =
    requires(const T& source, Callback callback) { source.on_completion(callback); };

/// A sender that has been connected. `find()` gives what it waits for.
template <std::invocable Find, class Receiver>
class SenderOperation {
 public:
  using operation_state_concept = SEIRA_EXECUTION::operation_state_tag;

  SenderOperation(Find find, Receiver receiver)
      : m_find(std::move(find)), m_receiver(std::move(receiver)) {}
  SenderOperation(const SenderOperation&) = delete;
  SenderOperation& operator=(const SenderOperation&) = delete;
  ~SenderOperation() = default;

  void start() & noexcept try {
    m_find().on_completion([this](std::exception_ptr failure) {
      failure ? SEIRA_EXECUTION::set_error(std::move(m_receiver), std::move(failure))
              : SEIRA_EXECUTION::set_value(std::move(m_receiver));
    });
  } catch (...) {
    SEIRA_EXECUTION::set_error(std::move(m_receiver), std::current_exception());
  }

 private:
  Find m_find;
  Receiver m_receiver;
};

/// It completes on Seira's callback thread, with no value or with an `std::exception_ptr`.
template <std::invocable Find>
struct Sender {
  using sender_concept = SEIRA_EXECUTION::sender_tag;
  using completion_signatures =
      SEIRA_EXECUTION::completion_signatures<SEIRA_EXECUTION::set_value_t(),
                                             SEIRA_EXECUTION::set_error_t(std::exception_ptr)>;

  template <class Self, class... Environment>
  static consteval completion_signatures get_completion_signatures() {
    return {};
  }

  template <SEIRA_EXECUTION::receiver Receiver>
  [[nodiscard]] SenderOperation<Find, Receiver> connect(Receiver receiver) const {
    return {impl_find, std::move(receiver)};
  }

  Find impl_find;
};

template <Completing Source>
[[nodiscard]] auto as_sender(const Source& source) {
  const auto find = [source] { return source; };
  return Sender<decltype(find)>{find};
}

/// What is scheduled on it runs once all that the instance had at its start is complete.
template <ExecutionSpace Exec>
class Scheduler {
 public:
  using scheduler_concept = SEIRA_EXECUTION::scheduler_tag;

  explicit Scheduler(const Instance<Exec>& instance) noexcept : m_instance(instance) {}

  [[nodiscard]] auto schedule() const noexcept { return Scheduled{{Here{*this}}}; }
  friend bool operator==(const Scheduler&, const Scheduler&) = default;

 private:
  struct Here {
    Scheduler scheduler;

    Event operator()() const { return scheduler.m_instance.record(); }
    [[nodiscard]] Scheduler query(
        SEIRA_EXECUTION::get_completion_scheduler_t<SEIRA_EXECUTION::set_value_t> /*query*/)
        const noexcept {
      return scheduler;
    }
  };
  struct Scheduled : Sender<Here> {
    [[nodiscard]] Here get_env() const noexcept { return this->impl_find; }
  };

  Instance<Exec> m_instance;
};

}  // namespace Seira
#endif
