// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/host/threads.hpp>
#include <Seira/backend/version.hpp>
#include <Seira/impl/call.hpp>
#include <Seira/instance_options.hpp>

#include <Kokkos_Core.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace Seira::Impl {

/// A back end's own event; null stands for work that is already complete.
using NativeEvent = void*;

struct Glance {
  bool idle = false;
  NativeEvent marker = nullptr;
};

/// What to run around the destruction of a Kokkos instance.
struct DestructionHooks {
  std::function<void()> before;
  std::function<void()> after;
};

/// One Kokkos instance with its type erased. The defaults describe a synchronous back end.
/// Apart from `detach` and `close`, every member may be called from any thread without a lock.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  [[nodiscard]] virtual bool asynchronous() const noexcept { return false; }
  [[nodiscard]] virtual int device() const noexcept { return 0; }
  /// What its kernels pass to `Device::nanoseconds`.
  [[nodiscard]] virtual unsigned tick_nanoseconds() const noexcept { return 1; }
  /// The number by which Kokkos Tools know the instance.
  [[nodiscard]] virtual std::uint32_t tools_id() const noexcept = 0;

  /// Whether the application is recording the stream's work into a graph.
  [[nodiscard]] virtual bool capturing() const { return false; }
  /// The runtime's number for that capture, or 0 if there is none.
  [[nodiscard]] virtual std::uint64_t capture_id() const noexcept { return 0; }
  /// Has some thread call `work`, which must not call the runtime, once the graph of that capture,
  /// its copies and their launches are all gone.
  virtual void after_captured_graph(const std::function<void()>& work) { work(); }
  /// While the result lives, the calling thread's waits and allocations spoil no capture, or
  /// unless `exempt`, they do again.
  [[nodiscard]] virtual std::shared_ptr<void> beside_capture(bool /*exempt*/) const {
    return nullptr;
  }
  /// Whether all work so far is complete, the application's direct launches included. If not, an
  /// asynchronous stream may give an event that follows that work.
  [[nodiscard]] virtual Glance glance() = 0;
  /// False only if no kernel is running on a host instance. Unlike `glance`, it never waits.
  [[nodiscard]] virtual bool may_be_running() noexcept { return true; }
  /// True only if the caller is inside a kernel of this instance, whoever launched it.
  [[nodiscard]] virtual bool runs_caller() noexcept { return false; }
  /// The thread that has launched the running host kernel, or 0 if none is known.
  [[nodiscard]] virtual ThreadNumber launcher() noexcept { return 0; }
  /// Why the calling thread can never use this instance, or null if it can.
  [[nodiscard]] virtual const char* obstacle() const noexcept { return nullptr; }
  /// A Kokkos fence, which Kokkos Tools see. Needs the Kokkos instance, so not after `detach`.
  virtual void fence(const std::string& label) = 0;

  [[nodiscard]] virtual NativeEvent record() { return nullptr; }
  [[nodiscard]] virtual bool ready(NativeEvent /*event*/) { return true; }
  virtual void host_wait(NativeEvent /*event*/, const std::string& /*label*/) {}
  /// Orders later work on this stream after an event of an asynchronous stream.
  virtual void enqueue_wait(NativeEvent /*event*/) {}
  virtual void recycle(NativeEvent /*event*/) noexcept {}

  /// Whether the application is known to hold no copy of the Kokkos instance.
  [[nodiscard]] virtual bool sole_owner() const noexcept { return false; }
  /// Arranges for `hooks` to run when the Kokkos instance is destroyed; false where it cannot.
  virtual bool on_destruction(const DestructionHooks& /*hooks*/) { return false; }
  /// Gives up this stream's copy of the Kokkos instance, for the caller to drop outside its locks.
  [[nodiscard]] virtual std::shared_ptr<void> detach() = 0;
  /// Frees native resources; nothing but `recycle` may follow.
  virtual void close() noexcept {}
};

template <class Exec>
class StreamOn : public Stream {
 public:
  explicit StreamOn(const Exec& exec) : m_id(Kokkos::Tools::Experimental::device_id(exec)) {
    attach(exec);
  }

  [[nodiscard]] std::uint32_t tools_id() const noexcept override { return m_id; }

  [[nodiscard]] const Exec& exec() const noexcept { return *m_exec; }
  [[nodiscard]] virtual bool is(const Exec& exec) const noexcept = 0;

  void attach(const Exec& exec) {
    if (!m_exec) m_exec = std::make_shared<Exec>(exec);
  }
  [[nodiscard]] std::shared_ptr<void> detach() override { return std::move(m_exec); }
  void fence(const std::string& label) override { m_exec->fence(label); }

 private:
  std::uint32_t m_id;
  std::shared_ptr<Exec> m_exec;
};

/// Defined for the execution spaces that keep their state behind one counted pointer.
template <class Exec>
int use_count(const Exec& exec) noexcept;
template <class Exec>
void hook_destruction(const Exec& exec, const DestructionHooks& hooks);

/// A stream that knows its Kokkos instance by address, and so still knows it after `detach`.
template <class Exec>
class CountedStream : public StreamOn<Exec> {
 public:
  explicit CountedStream(const Exec& exec)
      : StreamOn<Exec>(exec), m_internal(exec.impl_internal_space_instance()) {}

  [[nodiscard]] bool is(const Exec& exec) const noexcept override {
    return exec.impl_internal_space_instance() == m_internal;
  }
  [[nodiscard]] bool sole_owner() const noexcept override { return use_count(this->exec()) == 1; }
  bool on_destruction(const DestructionHooks& hooks) override {
    hook_destruction(this->exec(), hooks);
    return true;
  }

 protected:
  [[nodiscard]] auto& internal() const noexcept { return *m_internal; }

 private:
  decltype(std::declval<Exec>().impl_internal_space_instance()) m_internal;
};

/// A stream for the default instance of each enabled back end.
std::vector<std::unique_ptr<Stream>> default_streams();

}  // namespace Seira::Impl
