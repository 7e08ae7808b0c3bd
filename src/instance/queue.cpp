// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/recording.hpp>

#include <Seira/instance/impl/check_hooks.hpp>
#include <algorithm>
#include <chrono>
#include <thread>
#include <unordered_map>

namespace Seira::Impl {

namespace {

struct ThreadState {
  Queue* operation = nullptr;
  bool in_kernel = false;
};
thread_local ThreadState thread_state;

std::atomic<std::uint64_t> queue_count{0};
/// Whether plain kernels can run on a known host instance other than the default ones.
std::atomic<bool> exposed_host_queues{false};

constexpr const char* in_a_kernel =
    "called inside a kernel, where dropping a View is the only operation allowed";

bool inside_plain_kernel() {
  if (finalized()) return false;
  for (Stream* const stream : default_host_streams()) {
    if (stream->runs_caller()) return true;
  }
  Queue* const own = thread_state.operation;
  if (own != nullptr && !own->clock().asynchronous() && own->clock().runs_caller()) return true;
  if (!exposed_host_queues.load(std::memory_order_relaxed)) return false;
  const QueueList queues = known_queues();
  return std::ranges::any_of(*queues, [](const auto& queue) {
    StreamClock& clock = queue->clock();
    return queue->origin() != Origin::Default && !clock.asynchronous() && clock.exposed() &&
           clock.runs_caller();
  });
}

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

void Coverage::append(const Coverage& other) {
  m_entries.insert(m_entries.end(), other.m_entries.begin(), other.m_entries.end());
}

void Coverage::compact() {
  std::unordered_map<const FailureLog*, std::size_t> places;
  for (Entry& entry : std::exchange(m_entries, {})) {
    const auto [place, is_new] = places.try_emplace(entry.log.get(), m_entries.size());
    if (is_new) {
      m_entries.push_back(std::move(entry));
    } else {
      m_entries[place->second].launch = std::max(m_entries[place->second].launch, entry.launch);
    }
  }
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

void Queue::expose() noexcept {
  m_clock.set_exposed(true);
  if (!m_clock.asynchronous() && m_origin != Origin::Default) exposed_host_queues = true;
}

std::string Queue::name() const {
  if (m_origin == Origin::Default) return "Kokkos's default instance";
  if (internal()) return "an instance of Seira's own";
  const std::lock_guard lock(m_label_mutex);
  return "instance \"" + m_label + '"';
}

void Queue::set_label(const std::string& label) {
  const std::lock_guard lock(m_label_mutex);
  m_label = label;
}

void Queue::refuse_if_inside_kernel(const Call& call) {
  if (m_clock.asynchronous() || !m_clock.exposed() || !is_openmp_worker()) return;
  constexpr std::chrono::seconds patience(5);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const ThreadNumber launcher = m_clock.launcher();
  // A kernel that holds the order too is Seira's, whose workers are marked.
  while (launcher != 0 && launcher == m_clock.launcher() && launcher != holder_of(m_order)) {
    if (m_overdue_launcher == launcher || std::chrono::steady_clock::now() > deadline) {
      m_overdue_launcher = launcher;
      call.fail("a plain Kokkos kernel on " + name() + " has not ended in " +
                std::to_string(patience.count()) + " s, so this seems to be " + in_a_kernel);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  m_overdue_launcher = 0;
}

std::uint64_t Queue::count_launch() {
  m_coverage.add(m_failures, ++m_launches);
  return m_launches;
}

void Queue::look_for_capture() {
  const std::uint64_t capture = m_stream->capture_id();
  m_may_capture = capture != 0 || m_open_ended > 0;
  if (m_recording && m_recording->capture() != capture)
    std::exchange(m_recording, nullptr)->set_watching(false);
  if (capture == 0) return;
  if (!m_recording) m_recording = Recording::of_capture(*this, capture);
  m_recording->set_watching(true);
}

void Queue::refuse_capture(const Call& call) const {
  if (m_recording) call.fail("it cannot be part of the graph that " + name() + " is capturing");
}

void Queue::fence(const Call& call) {
  Coverage covered;
  std::optional<Operation> operation(std::in_place, *this, call, Operation::Kind::Observes);
  refuse_capture(call);
  const CheckScope checked(checking ? Check::begin_wait(this, nullptr, call) : nullptr);
  covered = m_coverage;
  const Time start = current_time();
  operation.reset();
  // The order is free again, so other threads submit while this one waits.
  {
    const auto exempt = Recording::any() ? m_stream->beside_capture(true) : nullptr;
    m_stream->fence(call.label.text());
  }
  if (current_operation() != this) m_clock.completed(start);
  destroy_released_elements();
  covered.throw_failures(current_time());
}

void Queue::close() {
  m_failures->close();
  m_workspace.reset();
}

Queue* current_operation() noexcept { return thread_state.operation; }

bool inside_kernel() noexcept {
  return thread_state.in_kernel || RegionMark::inside_marked_region() || inside_plain_kernel();
}

void check_callable(const Queue* queue, const Call& call) {
  if (finalized()) call.fail("Kokkos has been finalized");
  if (inside_kernel()) call.fail(in_a_kernel);
  if (const char* const obstacle = queue != nullptr ? queue->stream().obstacle() : nullptr)
    call.fail(obstacle);
  const Queue* const outer = thread_state.operation;
  // Seira's own queues never call another, so holding both orders cannot deadlock.
  if (queue != nullptr && outer != nullptr && outer != queue && !queue->internal()) {
    call.fail("called inside submit on another instance; call it before or after the submit");
  }
}

Operation::Operation(Queue& queue, const Call& call, Kind kind)
    : m_queue(queue), m_outer(thread_state.operation), m_kind(kind) {
  check_callable(&queue, call);
  const bool outermost = m_outer != &queue;
  if (outermost) {
    queue.refuse_if_inside_kernel(call);
    queue.m_order.lock();
    thread_state.operation = &queue;
    if (kind != Kind::Observes) queue.m_clock.begin_operation(kind == Kind::OpenEnded);
  }
  if (!queue.m_clock.asynchronous()) return;
  const bool looks =
      outermost ? queue.m_may_capture || queue.m_clock.exposed() : queue.m_open_ended > 0;
  if (kind == Kind::OpenEnded) ++queue.m_open_ended;
  try {
    if (looks) queue.look_for_capture();
    // What the application's code does must still be refused by the runtime.
    const bool own = kind != Kind::OpenEnded;
    if (queue.m_recording && (own ? looks : !outermost))
      m_beside_capture = queue.m_stream->beside_capture(own);
  } catch (...) {
    end();
    throw;
  }
}

void Operation::end() noexcept {
  if (m_kind == Kind::OpenEnded && m_queue.m_clock.asynchronous()) {
    --m_queue.m_open_ended;
    m_queue.m_may_capture = true;
  }
  if (m_outer == &m_queue) return;
  if (m_queue.m_recording) m_queue.m_recording->set_watching(false);
  if (m_kind != Kind::Observes) m_queue.m_clock.end_operation();
  thread_state.operation = m_outer;
  m_queue.m_order.unlock();
}

KernelScope::KernelScope() noexcept { thread_state.in_kernel = true; }
KernelScope::~KernelScope() { thread_state.in_kernel = false; }

}  // namespace Seira::Impl
