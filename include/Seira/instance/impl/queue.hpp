// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/openmp/queue.hpp>
#include <Seira/instance/impl/failure_log.hpp>
#include <Seira/instance/impl/stream_clock.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace Seira::Impl {

namespace Check {
/// What the checker knows of an instance, and of a point in its order.
struct Track;
struct Point;
}  // namespace Check

class Recording;

/// The launches that a point in an instance's order follows: the latest of each instance.
class Coverage {
 public:
  void add(const std::shared_ptr<FailureLog>& log, std::uint64_t launch);
  void add(const Coverage& other);
  /// To join very many: `append` each, and then `compact` once.
  void append(const Coverage& other);
  void compact();
  /// Throws the covered failures that no wait had thrown at time `since`.
  void throw_failures(Time since) const;

 private:
  struct Entry {
    std::shared_ptr<FailureLog> log;
    std::uint64_t launch;
  };
  std::vector<Entry> m_entries;
};

enum class Origin : std::uint8_t {
  Made,     ///< by `make_instance`
  Wrapped,  ///< the application's
  Default,  ///< Kokkos's default instance
  Service,  ///< Seira's own, for calls without an instance that can do the work
  Private,  ///< Seira's own too, but for one user at a time
};

/// What kernels keep on a queue from one launch to the next. The ordered layer defines it.
class QueueWorkspace {
 public:
  QueueWorkspace() = default;
  QueueWorkspace(const QueueWorkspace&) = delete;
  QueueWorkspace& operator=(const QueueWorkspace&) = delete;
  virtual ~QueueWorkspace() = default;
};

/// All that Seira keeps for one Kokkos instance; every handle to that instance shares it.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(std::unique_ptr<Stream> stream, Origin origin);

  [[nodiscard]] Stream& stream() const noexcept { return *m_stream; }
  [[nodiscard]] Origin origin() const noexcept { return m_origin; }
  /// Whether it is one of Seira's own, not a user's.
  [[nodiscard]] bool internal() const noexcept {
    return m_origin == Origin::Service || m_origin == Origin::Private;
  }
  /// Differs between all queues that a process ever has, and is never 0.
  [[nodiscard]] std::uint64_t id() const noexcept { return m_id; }
  [[nodiscard]] StreamClock& clock() noexcept { return m_clock; }
  [[nodiscard]] FailureLog& failures() const noexcept { return *m_failures; }

  /// Notes that the application can launch on the Kokkos instance directly.
  void expose() noexcept;

  /// What messages call it, such as `instance "compute"`.
  [[nodiscard]] std::string name() const;
  void set_label(const std::string& label);

  /// Under the checker's own lock.
  [[nodiscard]] std::shared_ptr<Check::Track>& track() noexcept { return m_track; }

  /// These need an `Operation` on this queue.
  [[nodiscard]] Coverage& coverage() noexcept { return m_coverage; }
  std::uint64_t count_launch();
  [[nodiscard]] std::unique_ptr<QueueWorkspace>& workspace() noexcept { return m_workspace; }
  std::uint64_t count_event() noexcept { return ++m_events; }
  /// Null unless the stream is being captured into a graph.
  [[nodiscard]] const std::shared_ptr<Recording>& recording() const noexcept { return m_recording; }
  /// Throws if it is.
  void refuse_capture(const Call& call) const;
  /// Notes that a capture may begin.
  void expect_capture() noexcept { m_may_capture = true; }

  /// A graph that points into the queue's memory holds a copy of this.
  [[nodiscard]] const std::shared_ptr<int>& graph_token() const noexcept { return m_graph_token; }

  /// The local fence.
  void fence(const Call& call);

  /// Call before waiting for this queue. An OpenMP worker cannot tell whose region it is in, so it
  /// waits some seconds for a plain Kokkos kernel here, and then throws as if it were inside it.
  void refuse_if_inside_kernel(const Call& call);

  /// Frees the memory that its kernels used, once all its work is complete for good.
  void close();

 private:
  friend class Operation;

  void look_for_capture();

  std::unique_ptr<Stream> m_stream;
  Origin m_origin;
  std::uint64_t m_id;
  StreamClock m_clock;
  std::shared_ptr<FailureLog> m_failures = std::make_shared<FailureLog>();

  mutable std::mutex m_label_mutex;
  std::string m_label;
  /// The thread whose plain kernel a worker has already waited for in vain.
  std::atomic<ThreadNumber> m_overdue_launcher{0};

  std::shared_ptr<Check::Track> m_track;
  std::mutex m_order;
  Coverage m_coverage;
  std::uint64_t m_launches = 0;
  std::uint64_t m_events = 0;
  std::unique_ptr<QueueWorkspace> m_workspace;

  /// Only the application's code begins a capture, so without it there is no need to ask.
  bool m_may_capture = false;
  int m_open_ended = 0;
  std::shared_ptr<Recording> m_recording;
  std::shared_ptr<int> m_graph_token = std::make_shared<int>();
};

/// The queue whose order the calling thread holds, or null.
Queue* current_operation() noexcept;
/// Whether the caller runs inside a host kernel, as far as Seira can tell.
bool inside_kernel() noexcept;

/// Throws if the threading model forbids the calling thread a fundamental operation: on `queue`,
/// or on no queue in particular if that is null.
void check_callable(const Queue* queue, const Call& call);

/// Holds a queue's order for one fundamental operation. It nests on the same queue.
class Operation {
 public:
  /// An `Observes` operation submits nothing that could use memory. An `OpenEnded` one hands the
  /// instance to the application's code.
  enum class Kind : std::uint8_t { Submits, Observes, OpenEnded };

  Operation(Queue& queue, const Call& call, Kind kind = Kind::Submits);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation() { end(); }

 private:
  void end() noexcept;

  Queue& m_queue;
  Queue* m_outer;
  Kind m_kind;
  std::shared_ptr<void> m_beside_capture;
};

/// Marks the calling thread, and the OpenMP threads that it starts, as running a kernel.
class KernelScope {
 public:
  KernelScope() noexcept;
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  ~KernelScope();

 private:
  RegionMark m_mark;
};

}  // namespace Seira::Impl
