// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/registry.hpp>

#include <list>
#include <mutex>

namespace Seira::Impl {

/// Every queue of the process. registry.cpp has how they come and go, and spare_queues.cpp what
/// becomes of dropped ones.
class Registry {
 public:
  /// Never destroyed, so that static handles can be dropped in any order.
  static Registry& get();

  void start(const Call& call);
  QueueList list();
  QueueHandle open(Origin origin, std::type_index exec, const InstanceOptions& options,
                   const StreamFactory& create);
  QueueHandle wrap(const std::function<bool(Stream&)>& claim, const StreamFactory& create);
  Coverage retired_coverage();
  void before_finalize(std::function<void()> work);
  [[nodiscard]] std::span<Stream* const> default_hosts() const noexcept { return m_default_hosts; }

  void collect_when_due();
  void collect_now();
  /// Destroys all spare queues but `keep`, for as long as no instance is busy. False if none went.
  bool shed(std::size_t keep);
  bool shed_on_device(int device);
  [[nodiscard]] std::size_t spare_count();

  static constexpr std::size_t spares_kept = 8;

 private:
  struct Entry {
    std::shared_ptr<Queue> queue;
    std::type_index exec = typeid(void);
    InstanceOptions options = {};
    int handles = 0;
    bool hooked = false;  ///< Kokkos tells when the application destroys the instance
    bool gone = false;    ///< it has done so

    [[nodiscard]] bool reusable() const noexcept {
      return queue->origin() == Origin::Made || queue->origin() == Origin::Private;
    }
  };
  using Entries = std::list<Entry>;

  /// These five need `m_mutex`.
  Entries::iterator add(std::unique_ptr<Stream> stream, Origin origin);
  void publish();
  QueueHandle handle(Entries::iterator entry);
  /// Makes spare the dropped queues that are as good as new.
  void collect();
  static bool reclaim(Entry& entry);

  void drop(Entries::iterator entry);
  void after_drop() noexcept;
  /// Frees what a queue keeps, once its work is complete for good and nothing polls it.
  static void close(Queue& queue);
  void destroy(const Entry& spare);
  void forget(Entries::iterator entry);
  void retire(Entries::iterator entry);
  void finalize();

  std::mutex m_mutex;
  /// Kokkos does not guard its own tables of instances.
  std::mutex m_creation_mutex;
  Entries m_entries;
  /// The oldest first. They have no work, so nothing looks at them but `open`.
  Entries m_spare;
  /// How many of `m_entries` are dropped, and how many calls pass before they are polled again.
  std::atomic<std::size_t> m_dropped{0};
  std::atomic<std::ptrdiff_t> m_calls_to_pass{0};
  Coverage m_retired;
  std::vector<Stream*> m_default_hosts;
  std::vector<std::function<void()>> m_last_work;

  /// A leaf lock, since a release reads the list wherever it happens.
  std::mutex m_list_mutex;
  QueueList m_list = std::make_shared<QueueList::element_type>();
};

}  // namespace Seira::Impl
