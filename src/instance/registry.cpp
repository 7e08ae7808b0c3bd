// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/fence.hpp>
#include <Seira/instance/impl/allocation.hpp>
#include <Seira/instance/impl/registry.hpp>

#include <Seira/instance/impl/check_hooks.hpp>
#include <algorithm>
#include <iostream>
#include <limits>
#include <list>

namespace Seira::Impl {

namespace {

constexpr Time forever = std::numeric_limits<Time>::max();

std::atomic<bool> started_flag{false};
std::atomic<bool> finalized_flag{false};

struct Entry {
  std::shared_ptr<Queue> queue;
  std::type_index exec = typeid(void);
  InstanceOptions options = {};
  int handles = 0;
  bool hooked = false;  ///< Kokkos tells when the application destroys the instance
  bool gone = false;    ///< it has done so
};

class Registry {
 public:
  /// Never destroyed, so that static handles can be dropped in any order.
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void start(const Call& call) {
    const std::lock_guard lock(m_mutex);
    if (started_flag) return;
    if (checking) Check::start(call);
    for (auto& stream : default_streams()) add(std::move(stream), Origin::Default);
    (void)default_device();  // known from now on, even after finalize
    Kokkos::push_finalize_hook([this] { finalize(); });
    started_flag = true;
  }

  QueueList list() {
    const std::lock_guard lock(m_list_mutex);
    return m_list;
  }

  QueueHandle open(Origin origin, std::type_index exec, const InstanceOptions& options,
                   const StreamFactory& create) {
    {
      const std::lock_guard lock(m_mutex);
      // Every release waits for an exposed queue, so those that are no longer in use stop being so.
      for (Entry& entry : m_entries) {
        if (entry.queue->origin() == Origin::Made && entry.queue->clock().exposed()) reclaim(entry);
      }
      for (Entry& entry : m_entries) {
        if (entry.queue->origin() != origin || entry.exec != exec || entry.options != options) {
          continue;
        }
        if (origin == Origin::Service || reclaim(entry)) return handle(entry);
      }
    }
    std::unique_ptr<Stream> stream;
    {
      const std::lock_guard lock(m_creation_mutex);  // Kokkos does not guard its own tables
      stream = create();
    }
    const std::lock_guard lock(m_mutex);
    Entry& entry = add(std::move(stream), origin);
    entry.exec = exec;
    entry.options = options;
    return handle(entry);
  }

  QueueHandle wrap(const std::function<bool(Stream&)>& claim, const StreamFactory& create) {
    const std::lock_guard lock(m_mutex);
    for (Entry& entry : m_entries) {
      if (entry.gone || !claim(entry.queue->stream())) continue;
      entry.queue->clock().set_exposed(true);
      return handle(entry);
    }
    Entry& entry = add(create(), Origin::Wrapped);
    Queue* const queue = entry.queue.get();
    entry.hooked = queue->stream().on_destruction(
        {.before = [this, queue] { forget(queue); }, .after = [this, queue] { retire(queue); }});
    return handle(entry);
  }

  Coverage retired_coverage() {
    const std::lock_guard lock(m_mutex);
    return m_retired;
  }

 private:
  Entry& add(std::unique_ptr<Stream> stream, Origin origin) {
    m_entries.push_back({.queue = std::make_shared<Queue>(std::move(stream), origin)});
    publish();
    return m_entries.back();
  }

  void publish() {
    auto queues = std::make_shared<std::vector<std::shared_ptr<Queue>>>();
    for (const Entry& entry : m_entries) queues->push_back(entry.queue);
    const std::lock_guard lock(m_list_mutex);
    m_list = std::move(queues);
  }

  auto find(const Queue* queue) {
    return std::ranges::find(m_entries, queue, [](const Entry& each) { return each.queue.get(); });
  }

  QueueHandle handle(Entry& entry) {
    ++entry.handles;
    return {entry.queue.get(), [this, keep = entry.queue](Queue* queue) { drop(queue); }};
  }

  /// Whether a dropped queue is as good as new.
  static bool reclaim(Entry& entry) {
    Queue& queue = *entry.queue;
    if (entry.handles > 0) return false;
    if (queue.clock().exposed() && !queue.stream().sole_owner()) return false;
    const Time now = current_time();
    if (!queue.stream().idle() || queue.failures().has_unreported()) return false;
    queue.clock().completed(now);
    queue.clock().set_exposed(false);
    return true;
  }

  /// After its last wrapper, an instance lives as long as the application's copies do.
  void drop(Queue* queue) {
    std::shared_ptr<void> exec;  // dropped after the lock, since that may call `forget`
    const std::lock_guard lock(m_mutex);
    if (finalized_flag) return;
    Entry& entry = *find(queue);
    if (--entry.handles > 0 || !entry.hooked) return;
    // Kokkos fences when it destroys an instance, which would deadlock inside a kernel.
    if (!inside_kernel()) exec = queue->stream().detach();
  }

  void forget(Queue* queue) {
    const std::lock_guard lock(m_mutex);
    if (finalized_flag) return;
    find(queue)->gone = true;
    queue->clock().stop_polling();
  }

  /// Kokkos has waited for the instance's work while destroying it.
  void retire(Queue* queue) {
    std::shared_ptr<Queue> keep;
    {
      const std::lock_guard lock(m_mutex);
      if (finalized_flag) return;
      keep = find(queue)->queue;
    }
    queue->clock().completed(forever);
    queue->close();
    queue->stream().close();
    const std::lock_guard lock(m_mutex);
    m_retired.add(queue->coverage());
    m_entries.erase(find(queue));
    publish();
  }

  void finalize() {
    try {
      Seira::fence("Seira::finalize");
    } catch (const Error& error) {
      std::cerr << "Seira: no wait saw this failure before finalize:\n" << error.what() << '\n';
    }
    const QueueList queues = list();
    for (const auto& queue : *queues) queue->close();
    close_pools();
    if (checking) Check::finish();
    std::vector<std::shared_ptr<void>> execs;
    const std::lock_guard lock(m_mutex);
    finalized_flag = true;
    for (const Entry& entry : m_entries) {
      entry.queue->clock().stop_polling();
      entry.queue->clock().completed(forever);
      entry.queue->stream().close();
      execs.push_back(entry.queue->stream().detach());
    }
    m_entries.clear();
    publish();
  }

  std::mutex m_mutex;
  std::mutex m_creation_mutex;
  std::list<Entry> m_entries;
  Coverage m_retired;

  /// A leaf lock: the pool reads the list while it holds its own.
  std::mutex m_list_mutex;
  QueueList m_list;
};

}  // namespace

void start(const Call& call) {
  if (finalized_flag || Kokkos::is_finalized()) call.fail("Kokkos has been finalized");
  if (started_flag) return;
  if (!Kokkos::is_initialized()) call.fail("Kokkos is not initialized; call Kokkos::initialize");
  Registry::get().start(call);
}

bool finalized() noexcept { return finalized_flag.load(std::memory_order_acquire); }

QueueList known_queues() { return Registry::get().list(); }

QueueHandle open_queue(Origin origin, std::type_index exec, const InstanceOptions& options,
                       const StreamFactory& create, const Call& call) {
  start(call);
  check_callable(nullptr, call);
  const CheckScope checked(checking ? Check::begin_silence() : nullptr);
  QueueHandle queue = Registry::get().open(origin, exec, options, create);
  if (checking) Check::name_queue(*queue, call.label, true);
  return queue;
}

QueueHandle wrap_queue(const std::function<bool(Stream&)>& claim, const StreamFactory& create,
                       const Call& call) {
  start(call);
  QueueHandle queue = Registry::get().wrap(claim, create);
  if (checking) Check::name_queue(*queue, call.label, false);
  return queue;
}

void run_deferred_work() { destroy_released_elements(); }

}  // namespace Seira::Impl

void Seira::fence(const Label& label) {
  using namespace Impl;
  const Call call{"fence", label};
  start(call);
  check_callable(nullptr, call);
  if (current_operation() != nullptr) {
    call.fail("a global fence is not allowed inside submit; fence the instance instead");
  }
  const CheckScope checked(checking ? Check::begin_wait(nullptr, nullptr, call) : nullptr);
  const Time begin = current_time();
  const QueueList queues = known_queues();
  Coverage covered = Registry::get().retired_coverage();
  for (const auto& queue : *queues) {
    const Operation operation(*queue, call, Operation::Kind::Observes);
    covered.add(queue->coverage());
  }
  Kokkos::fence(label.text());
  for (const auto& queue : *queues) queue->clock().completed(begin);
  run_deferred_work();
  covered.throw_failures(current_time());
}
