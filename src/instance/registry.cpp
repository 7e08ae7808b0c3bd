// SPDX-License-Identifier: Apache-2.0

#include "registry.hpp"

#include <Seira/backend/lifetime.hpp>
#include <Seira/instance/fence.hpp>
#include <Seira/instance/impl/check_hooks.hpp>
#include <Seira/instance/impl/completion.hpp>
#include <Seira/instance/impl/recording.hpp>

#include <algorithm>
#include <iostream>

namespace Seira::Impl {

namespace {

std::atomic<bool> started_flag{false};
std::atomic<bool> finalized_flag{false};
std::atomic<std::uint64_t> list_version{0};

}  // namespace

Registry& Registry::get() {
  static auto* const registry = new Registry;
  return *registry;
}

void Registry::start(const Call& call) {
  const std::lock_guard lock(m_mutex);
  if (started_flag) return;
  if (checking) Check::start(call);
  for (auto& stream : default_streams()) {
    if (!stream->asynchronous()) m_default_hosts.push_back(stream.get());
    add(std::move(stream), Origin::Default);
  }
  (void)default_device();  // known from now on, even after finalize
  after_finalize_hooks([] { get().finalize(); });
  started_flag = true;
}

QueueList Registry::list() {
  const std::lock_guard lock(m_list_mutex);
  return m_list;
}

QueueHandle Registry::open(Origin origin, std::type_index exec, const InstanceOptions& options,
                           const StreamFactory& create) {
  const auto suits = [&](const Entry& entry) {
    return entry.queue->origin() == origin && entry.exec == exec && entry.options == options;
  };
  {
    const std::lock_guard lock(m_mutex);
    if (origin == Origin::Service) {
      const auto entry = std::ranges::find_if(m_entries, suits);
      if (entry != m_entries.end()) return handle(entry);
    } else {
      collect();
      const auto spare = std::ranges::find_if(m_spare, suits);
      if (spare != m_spare.end()) {
        m_entries.splice(m_entries.end(), m_spare, spare);
        ++m_dropped;
        publish();
        return handle(spare);
      }
    }
  }
  std::unique_ptr<Stream> stream;
  {
    const std::lock_guard lock(m_creation_mutex);
    stream = create();
  }
  const std::lock_guard lock(m_mutex);
  const auto entry = add(std::move(stream), origin);
  entry->exec = exec;
  entry->options = options;
  return handle(entry);
}

QueueHandle Registry::wrap(const std::function<bool(Stream&)>& claim, const StreamFactory& create) {
  const std::lock_guard lock(m_mutex);
  auto entry = std::ranges::find_if(
      m_entries, [&](const Entry& each) { return !each.gone && claim(each.queue->stream()); });
  if (entry == m_entries.end()) {
    entry = add(create(), Origin::Wrapped);
    entry->hooked = entry->queue->stream().on_destruction(
        {.before = [this, entry] { forget(entry); }, .after = [this, entry] { retire(entry); }});
  }
  entry->queue->expose();
  return handle(entry);
}

Coverage Registry::retired_coverage() {
  const std::lock_guard lock(m_mutex);
  return m_retired;
}

void Registry::before_finalize(std::function<void()> work) {
  const std::lock_guard lock(m_mutex);
  m_last_work.push_back(std::move(work));
}

Registry::Entries::iterator Registry::add(std::unique_ptr<Stream> stream, Origin origin) {
  m_entries.push_back({.queue = std::make_shared<Queue>(std::move(stream), origin)});
  if (m_entries.back().reusable()) ++m_dropped;
  publish();
  return std::prev(m_entries.end());
}

void Registry::publish() {
  auto queues = std::make_shared<std::vector<std::shared_ptr<Queue>>>();
  queues->reserve(m_entries.size());
  for (const Entry& entry : m_entries) queues->push_back(entry.queue);
  QueueList other = std::move(queues);
  const std::lock_guard lock(m_list_mutex);
  m_list.swap(other);
  ++list_version;
}

QueueHandle Registry::handle(Entries::iterator entry) {
  if (entry->handles++ == 0 && entry->reusable()) --m_dropped;
  return {entry->queue.get(), [this, entry, keep = entry->queue](Queue*) { drop(entry); }};
}

/// After its last wrapper, an instance lives as long as the application's copies do.
void Registry::drop(Entries::iterator entry) {
  if (finalized_flag) return;
  std::shared_ptr<void> exec;  // dropped after the lock, since that may call `forget`
  std::unique_lock lock(m_mutex);
  if (finalized_flag || --entry->handles > 0) return;
  if (entry->reusable()) {
    ++m_dropped;
    lock.unlock();
    after_drop();
  } else if (entry->hooked && !inside_kernel()) {
    // Kokkos fences when it destroys an instance, which would deadlock inside a kernel.
    exec = entry->queue->stream().detach();
  }
}

void Registry::forget(Entries::iterator entry) {
  if (finalized_flag) return;
  const std::lock_guard lock(m_mutex);
  entry->gone = true;
  entry->queue->clock().stop_polling();
}

void Registry::close(Queue& queue) {
  queue.clock().completed(forever);
  queue.close();
  queue.stream().close();
}

/// Kokkos has waited for the instance's work while destroying it.
void Registry::retire(Entries::iterator entry) {
  if (finalized_flag) return;
  const std::shared_ptr<Queue> queue = entry->queue;
  close(*queue);
  const std::lock_guard lock(m_mutex);
  m_retired.add(queue->coverage());
  m_entries.erase(entry);
  publish();
}

void Registry::finalize() {
  for (const auto& work : std::exchange(m_last_work, {})) work();
  finish_completions();
  try {
    Seira::fence("Seira::finalize");
  } catch (const Error& error) {
    std::cerr << "Seira: no wait saw this failure before finalize:\n" << error.what() << '\n';
  }
  Recording::collect(true);
  collect_now();
  shed(0);
  const QueueList queues = list();
  for (const auto& queue : *queues) queue->close();
  close_pools();
  if (checking) Check::finish();
  std::vector<std::shared_ptr<void>> execs;
  const std::lock_guard lock(m_mutex);
  finalized_flag = true;
  m_entries.splice(m_entries.end(), m_spare);
  for (const Entry& entry : m_entries) {
    entry.queue->clock().stop_polling();
    entry.queue->clock().completed(forever);
    entry.queue->stream().close();
    execs.push_back(entry.queue->stream().detach());
  }
  m_entries.clear();
  m_dropped = 0;
  publish();
}

void start(const Call& call) {
  if (finalized_flag || Kokkos::is_finalized()) call.fail("Kokkos has been finalized");
  if (started_flag) return;
  if (!Kokkos::is_initialized()) call.fail("Kokkos is not initialized; call Kokkos::initialize");
  Registry::get().start(call);
}

bool finalized() noexcept { return finalized_flag.load(std::memory_order_acquire); }

QueueList known_queues() { return Registry::get().list(); }

std::uint64_t known_queues_version() noexcept { return list_version; }

std::span<Stream* const> default_host_streams() noexcept {
  if (!started_flag) return {};
  return Registry::get().default_hosts();
}

Coverage retired_coverage() { return Registry::get().retired_coverage(); }

void before_finalize(std::function<void()> work) {
  Registry::get().before_finalize(std::move(work));
}

QueueHandle open_queue(Origin origin, std::type_index exec, const InstanceOptions& options,
                       const StreamFactory& create, const Call& call) {
  start(call);
  check_callable(nullptr, call);
  const CheckScope checked(checking ? Check::begin_silence() : nullptr);
  QueueHandle queue = Registry::get().open(origin, exec, options, create);
  if (origin == Origin::Made) queue->set_label(call.label.text());
  if (checking) Check::name_queue(*queue, call.label, true);
  return queue;
}

QueueHandle wrap_queue(const std::function<bool(Stream&)>& claim, const StreamFactory& create,
                       const Call& call) {
  start(call);
  QueueHandle queue = Registry::get().wrap(claim, create);
  if (queue->origin() == Origin::Wrapped) queue->set_label(call.label.text());
  if (checking) Check::name_queue(*queue, call.label, false);
  return queue;
}

}  // namespace Seira::Impl
