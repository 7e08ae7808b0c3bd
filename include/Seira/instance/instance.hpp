// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/access.hpp>
#include <Seira/instance/event.hpp>
#include <Seira/instance/fence.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/instance_access.hpp>
#include <Seira/instance_options.hpp>

#include <concepts>
#include <memory>
#include <string>
#include <utility>

namespace Seira {

/// What an instance can wait for besides an event: a `Request`.
template <class T>
concept Awaitable = requires(const T& each, Impl::Queue& queue, const Impl::Call& call) {
  each.impl_order_before(queue, call);
};

/// An execution space instance whose operations run in one order, whichever threads call them.
/// Copies share that order and compare equal.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Instance {
 public:
  using execution_space = Exec;
  using memory_space = typename Exec::memory_space;

  /// Wraps Kokkos's default instance.
  Instance() : Instance(default_exec()) {}

  /// Wraps an instance of the application's. All its wrappers share one order, and Seira goes on
  /// protecting Views against its work for as long as it lives, even with no wrapper left.
  explicit Instance(const Exec& exec, const Label& label = Exec::name())
      : Instance(Impl::wrap_queue([&](Impl::Stream& stream) { return claim(stream, exec); },
                                  [&] { return make_stream(exec); }, {"Instance", label}),
                 label) {}

  // There is no move, so that no handle is ever empty.
  Instance(const Instance&) = default;
  Instance& operator=(const Instance&) = default;
  ~Instance() = default;

  [[nodiscard]] const std::string& label() const noexcept { return m_state->label; }

  /// The Kokkos instance, to keep. Launches made directly on it bypass the serialized dispatch,
  /// and from now on every released View waits for this instance; prefer `submit`.
  [[nodiscard]] Exec exec() const {
    if (Impl::finalized()) Impl::Call{"Instance::exec", label()}.fail("Kokkos has been finalized");
    queue().expose();
    return borrowed_exec();
  }

  /// The local fence: the host waits for all that was submitted here so far, and for nothing else.
  /// Throws the failures of those launches that no earlier wait has thrown.
  void fence(const Label& label = "Seira::Instance::fence") const {
    queue().fence({"Instance::fence", label});
  }

  /// An event that follows all that was submitted here so far. The host does not wait for a GPU.
  [[nodiscard]] Event record(const Label& label = "") const {
    return Impl::record_event(queue(), {"Instance::record", label});
  }

  /// Later work here follows the event. The host waits only if this is a host instance.
  void wait(const Event& event, const Label& label = "Seira::Instance::wait") const {
    Impl::wait_event(queue(), event, {"Instance::wait", label});
  }

  /// Later work here follows the transfer of a `Request`. The host waits for it, unless this is a
  /// GPU instance and the communicator has `device_wait` or uses NCCL.
  template <Awaitable Request>
  void wait(const Request& request, const Label& label = "Seira::Instance::wait") const {
    request.impl_order_before(queue(), {"Instance::wait", label});
  }

  /// Calls `work(exec)` on this thread as one operation, after the work already here, and returns
  /// its result. The host waits only where `work` does. `exec` is valid for that call alone. An
  /// exception passes through and leaves the instance usable.
  template <std::invocable<const Exec&> Work>
  decltype(auto) submit(const Label& label, Work&& work) const {
    const Impl::Call call{"Instance::submit", label};
    const Impl::Operation operation(queue(), call, Impl::Operation::Kind::OpenEnded);
    const Impl::CheckScope checked(
        Impl::checking ? Impl::Check::begin_operation(queue(), call, {}, false) : nullptr);
    const Submission submission(borrowed_exec(), label);
    return std::forward<Work>(work)(borrowed_exec());
  }

  friend bool operator==(const Instance& left, const Instance& right) noexcept {
    return &left.queue() == &right.queue();
  }

 private:
  friend struct Impl::InstanceAccess;

  struct State {
    Impl::QueueHandle queue;
    std::string label;
  };

  class Submission {
   public:
    Submission(const Exec& exec, const Label& label) : m_exec(exec), m_label(label) {
      Kokkos::Profiling::pushRegion(label.text());
    }
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;
    ~Submission() {
      const Impl::CheckScope checked(Impl::checking ? Impl::Check::begin_silence() : nullptr);
      Impl::Backend<Exec>::finish(m_exec, m_label);
      Kokkos::Profiling::popRegion();
    }

   private:
    const Exec& m_exec;
    const Label& m_label;
    Impl::RegionMark m_mark;
  };

  Instance(Impl::QueueHandle queue, const Label& label)
      : m_state(std::make_shared<const State>(State{std::move(queue), label.text()})) {}

  static Exec default_exec() {
    Impl::start({"Instance", ""});
    return Exec();
  }

  static std::unique_ptr<Impl::Stream> make_stream(const Exec& exec) {
    return std::make_unique<typename Impl::Backend<Exec>::stream_type>(exec);
  }

  static bool claim(Impl::Stream& stream, const Exec& exec) {
    auto* const typed = dynamic_cast<Impl::StreamOn<Exec>*>(&stream);
    if (typed == nullptr || !typed->is(exec)) return false;
    typed->attach(exec);
    return true;
  }

  [[nodiscard]] Impl::Queue& queue() const noexcept { return *m_state->queue; }
  [[nodiscard]] const Exec& borrowed_exec() const noexcept {
    return static_cast<const Impl::StreamOn<Exec>&>(queue().stream()).exec();
  }

  std::shared_ptr<const State> m_state;
};

/// A new instance, independent of all others. Making one may wait for a whole GPU. Dropping its
/// last copy loses none of its work.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
[[nodiscard]] Instance<Exec> make_instance(const Label& label,
                                           const InstanceOptions& options = {}) {
  return Impl::InstanceAccess::open<Exec>(Impl::Origin::Made, options, {"make_instance", label});
}

}  // namespace Seira
