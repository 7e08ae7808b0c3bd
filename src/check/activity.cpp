// SPDX-License-Identifier: Apache-2.0
// An operation or a wait of the host's, from its beginning to its end.
#include <Seira/instance/impl/buffer.hpp>
#include <exception>

#include "captures.hpp"
#include "checker.hpp"

namespace Seira::Impl::Check {

/// By itself it only keeps the thread silent.
struct Activity {
  explicit Activity(int silent = 1) : m_silent(silent) { silence += m_silent; }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  virtual ~Activity() { silence -= m_silent; }

  virtual void end() {}

 protected:
  [[nodiscard]] bool failed() const { return std::uncaught_exceptions() > m_exceptions; }

  Checker& m_checker = Checker::get();

 private:
  int m_silent;
  int m_exceptions = std::uncaught_exceptions();
};

namespace {

class Work final : public Activity {
 public:
  Work(Queue& queue, const Call& call, Uses uses, bool covers_inner_calls)
      : Activity(covers_inner_calls ? 1 : 0),
        m_operation(queue, call),
        m_queue(queue),
        m_call(call),
        m_site(site_of(call)),
        m_fences(uses.fences) {
    admit_exact(uses);
    for (const Capture& capture : m_captures) capture.list_watches(m_checker.most_bytes, m_watches);
    m_sums.resize(2 * m_watches.size());
    take_checksums(0);
    m_start.time = m_checker.trace.now();
  }

  void end() override {
    if (!failed()) take_checksums(1);
    if (!failed() && m_gpu_sums.size() > 0) {
      copy_bytes(m_queue.stream(), m_sums.data(), m_gpu_sums.data(),
                 m_sums.size() * sizeof(std::uint64_t));
      m_queue.stream().fence("Seira::check");
    }
    const std::lock_guard lock(m_checker.mutex);
    Track& track = *m_checker.track_of(m_queue);
    m_checker.trace.slice(m_start, "operation", m_site);
    if (std::vector<Record> records = inferred_records(); !failed() && !records.empty())
      m_checker.admit(std::move(records), track);
    m_checker.refresh_mirrors();
    if (!m_fences) return;
    m_checker.trace.slice({m_start.row, m_checker.trace.now()}, "fence", m_site);
    track.clock.complete();
  }

 private:
  void admit_exact(Uses& uses) {
    const std::lock_guard lock(m_checker.mutex);
    m_checker.verify_callbacks();
    Track& track = *m_checker.track_of(m_queue);
    m_start.row = m_checker.row_of(track);
    const bool searches = m_checker.mode != Mode::Off && !m_queue.recording();
    for (const Uses::Closure& closure : uses.closures) {
      // Those of earlier closures stay, whatever this one's label declares.
      const std::ptrdiff_t earlier = std::ssize(m_captures);
      if (searches) find_captures(m_checker.ledger, closure, track.asynchronous, m_captures);
      if (closure.label != nullptr) take_declarations(*closure.label, earlier, uses);
    }
    take_declarations(m_call.label, 0, uses);
    m_checker.admit(exact_records(std::move(uses.exact), m_site), track);
  }

  /// Puts what a label declares in place of the captures, from `first` on, of the same allocations,
  /// or of all if the declaration is complete.
  void take_declarations(const Label& label, std::ptrdiff_t first, Uses& uses) {
    const AccessList* const declared = label.impl_accesses();
    if (declared == nullptr) return;
    const auto settled = [&](const Capture& capture) {
      return declared->complete || std::ranges::any_of(declared->items, [&](const Access& access) {
               return access.region.first - capture.allocation.first < capture.allocation.bytes;
             });
    };
    m_captures.erase(std::remove_if(m_captures.begin() + first, m_captures.end(), settled),
                     m_captures.end());
    uses.exact.insert(uses.exact.end(), declared->items.begin(), declared->items.end());
  }

  [[nodiscard]] bool alive(const Known& known) const {
    const Known* const now = m_checker.ledger.find(known.first);
    return now != nullptr && now->serial == known.serial;
  }

  /// Round 0 is before the kernel, and round 1 after it. A GPU's stay in `m_gpu_sums`.
  void take_checksums(std::size_t round) {
    if (m_watches.empty()) return;
    std::unique_lock lock(m_checker.mutex);
    auto watch = m_watches.begin();
    for (const Capture& capture : m_captures) {
      // A kernel may hold the address of a View that has been freed meanwhile.
      if (!alive(capture.allocation)) std::fill_n(watch, capture.watch_count(), Watch());
      watch += static_cast<std::ptrdiff_t>(capture.watch_count());
    }
    if (!m_queue.stream().asynchronous()) {
      std::ranges::transform(m_watches, m_sums.data() + round * m_watches.size(),
                             [](const Watch& each) { return each.sum(); });
      return;
    }
    lock.unlock();
    if (round == 0) {
      m_gpu_sums = {m_queue, m_sums.size(), m_call};
      zero_bytes(m_queue.stream(), m_gpu_sums.data(), m_sums.size() * sizeof(std::uint64_t));
    }
    enqueue_checksums(m_queue, m_watches, m_gpu_sums.data() + round * m_watches.size());
  }

  [[nodiscard]] std::vector<Record> inferred_records() const {
    std::vector<std::uint64_t> changes(m_watches.size());
    for (std::size_t i = 0; i < changes.size(); ++i)
      changes[i] = m_sums[changes.size() + i] - m_sums[i];
    std::span<const std::uint64_t> rest = changes;
    std::vector<Record> records;
    for (const Capture& capture : m_captures) {
      for (Access& access : capture.accesses(rest.first(capture.watch_count()))) {
        if (alive(capture.allocation)) records.push_back({std::move(access), true, m_site});
      }
      rest = rest.subspan(capture.watch_count());
    }
    return records;
  }

  Operation m_operation;
  Queue& m_queue;
  Call m_call;
  Site m_site;
  bool m_fences;
  Trace::Spot m_start;
  std::vector<Capture> m_captures;
  std::vector<Watch> m_watches;
  /// Those of round 0, and then those of round 1.
  std::vector<std::uint64_t> m_sums;
  Buffer<std::uint64_t> m_gpu_sums;
};

/// It covers what had been submitted when it began, even if it ends by throwing a launch's failure.
class HostWait final : public Activity {
 public:
  HostWait(Queue* queue, const std::shared_ptr<const Point>& point, const Call& call)
      : m_site(site_of(call)) {
    const std::lock_guard lock(m_checker.mutex);
    m_start = {Trace::host_row, m_checker.trace.now()};
    if (point) {
      m_covered = *point;
    } else if (queue == nullptr) {
      for (const auto& track : m_checker.tracks) m_covered.clock.join(track->clock);
    } else if (Track* const track = m_checker.track_of(*queue)) {
      m_covered.clock = track->clock;
      m_start.row = m_checker.row_of(*track);
    }
  }

  void end() override {
    const std::lock_guard lock(m_checker.mutex);
    m_covered.clock.complete();
    m_checker.trace.slice(m_start, "fence", m_site);
    if (m_covered.spot.row != 0) m_checker.trace.arrow(m_covered.spot, m_start);
  }

 private:
  Site m_site;
  Point m_covered;
  Trace::Spot m_start;
};

}  // namespace

Activity* begin_operation(Queue& queue, const Call& call, Uses uses, bool covers_inner_calls) {
  if (silence > 0 || queue.internal()) return begin_silence();
  return new Work(queue, call, std::move(uses), covers_inner_calls);
}

Activity* begin_wait(Queue* queue, const std::shared_ptr<const Point>& point, const Call& call) {
  if (silence > 0 || (queue != nullptr && queue->internal())) return begin_silence();
  return new HostWait(queue, point, call);
}

Activity* begin_silence() { return new Activity; }

bool silent() { return silence > 0; }

void end(Activity* activity) { std::unique_ptr<Activity>(activity)->end(); }

}  // namespace Seira::Impl::Check
