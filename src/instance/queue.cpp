// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/queue.hpp>
#include <Seira/instance/impl/registry.hpp>

#include <Seira/instance/impl/check_hooks.hpp>
#include <algorithm>

namespace Seira::Impl {

namespace {

struct ThreadState {
  Queue* operation = nullptr;
  bool in_kernel = false;
};
thread_local ThreadState thread_state;

std::atomic<std::uint64_t> queue_count{0};

}  // namespace

void Coverage::add(const std::shared_ptr<FailureLog>& log, std::uint64_t launch) {
  for (Entry& entry : m_entries) {
    if (entry.log != log) continue;
    entry.launch = std::max(entry.launch, launch);
    return;
  }
  // A log without a source belongs to an instance that is gone.
  std::erase_if(m_entries, [](const Entry& entry) {
    return entry.log->source() == nullptr && !entry.log->has_unreported();
  });
  m_entries.push_back({log, launch});
}

void Coverage::add(const Coverage& other) {
  for (const Entry& entry : other.m_entries) add(entry.log, entry.launch);
}

void Coverage::throw_failures(Time since) const {
  std::string text;
  for (const Entry& entry : m_entries) entry.log->report(entry.launch, since, text);
  if (!text.empty()) throw Error(text);
}

Queue::Queue(std::unique_ptr<Stream> stream, Origin origin)
    : m_stream(std::move(stream)),
      m_origin(origin),
      m_id(++queue_count),
      m_clock(*m_stream, origin == Origin::Wrapped || origin == Origin::Default) {}

std::uint64_t Queue::count_launch() {
  m_coverage.add(m_failures, ++m_launches);
  return m_launches;
}

void Queue::fence(const Call& call) {
  Coverage covered;
  std::optional<Operation> operation(std::in_place, *this, call, Operation::Kind::Observes);
  const CheckScope checked(checking ? Check::begin_wait(this, nullptr, call) : nullptr);
  covered = m_coverage;
  const Time start = current_time();
  operation.reset();
  // The order is free again, so other threads submit while this one waits.
  m_stream->fence(call.label.text());
  if (current_operation() != this) m_clock.completed(start);
  run_deferred_work();
  covered.throw_failures(current_time());
}

void Queue::close() {
  m_failures->close();
  m_workspace.reset();
}

Queue* current_operation() noexcept { return thread_state.operation; }

bool inside_kernel() noexcept {
  return thread_state.in_kernel || RegionMark::inside_marked_region();
}

void check_callable(const Queue* queue, const Call& call) {
  if (finalized()) call.fail("Kokkos has been finalized");
  if (inside_kernel()) {
    call.fail("called inside a kernel, where dropping a View is the only operation allowed");
  }
  const Queue* const outer = thread_state.operation;
  // Seira's own queues never call another, so holding both orders cannot deadlock.
  if (queue != nullptr && outer != nullptr && outer != queue && !queue->internal()) {
    call.fail("called inside submit on another instance; call it before or after the submit");
  }
}

Operation::Operation(Queue& queue, const Call& call, Kind kind)
    : m_queue(queue), m_outer(thread_state.operation), m_kind(kind) {
  check_callable(&queue, call);
  if (m_outer == &queue) return;
  queue.m_order.lock();
  thread_state.operation = &queue;
  if (kind == Kind::Submits) queue.m_clock.begin_operation();
}

Operation::~Operation() {
  if (m_outer == &m_queue) return;
  if (m_kind == Kind::Submits) m_queue.m_clock.end_operation();
  thread_state.operation = m_outer;
  m_queue.m_order.unlock();
}

KernelScope::KernelScope() noexcept { thread_state.in_kernel = true; }
KernelScope::~KernelScope() { thread_state.in_kernel = false; }

}  // namespace Seira::Impl
