// SPDX-License-Identifier: Apache-2.0
// An operation or a wait of the host's, from its beginning to its end.
#include <exception>
#include <optional>

#include "checker.hpp"
#include "contents.hpp"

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
    m_before = take_checksums(0);
    m_start.time = m_checker.trace.now();
  }

  void end() override {
    std::vector<std::uint64_t> after;
    if (!failed()) after = take_checksums(1);
    if (!failed() && m_sums.size() > 0) {
      after.resize(m_sums.size());
      copy_bytes(m_queue.stream(), after.data(), m_sums.data(),
                 after.size() * sizeof(std::uint64_t));
      m_queue.stream().fence("Seira::check");
      m_before.assign(after.begin(), after.begin() + std::ssize(m_captures));
      after.erase(after.begin(), after.begin() + std::ssize(m_captures));
    }
    const std::lock_guard lock(m_checker.mutex);
    Track& track = *m_checker.track_of(m_queue);
    m_checker.trace.slice(m_start, "operation", m_site);
    std::vector<Record> records;
    for (std::size_t i = 0; !failed() && i < m_captures.size(); ++i) {
      const Known& known = m_captures[i];
      const Region whole{known.first, {{static_cast<std::int64_t>(known.bytes), 1}}};
      if (alive(known))
        records.push_back({{whole, m_before[i] != after[i], known.label}, true, m_site});
    }
    if (!records.empty()) m_checker.admit(std::move(records), track);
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
    const bool searches = m_checker.mode != Mode::Off && !m_queue.stream().capturing();
    for (const Uses::Closure& closure : uses.closures) {
      // Those of earlier closures stay, whatever this one's label declares.
      const std::ptrdiff_t earlier = std::ssize(m_captures);
      if (searches) find_captures(m_checker.ledger, closure.bytes, track.asynchronous, m_captures);
      if (closure.label != nullptr) take_declarations(*closure.label, earlier, uses);
    }
    take_declarations(m_call.label, 0, uses);
    m_checker.admit(exact_records(std::move(uses.exact), m_site), track);
  }

  /// Puts what a label declares in place of the captures, from `first` on, of the same allocations.
  void take_declarations(const Label& label, std::ptrdiff_t first, Uses& uses) {
    for (const Accesses& declared : label.impl_accesses()) {
      if (!declared.impl_list) continue;
      for (const Access& access : declared.impl_list->items) {
        const auto holds_it = [&](const Known& known) {
          return access.region.first - known.first < known.bytes;
        };
        m_captures.erase(std::remove_if(m_captures.begin() + first, m_captures.end(), holds_it),
                         m_captures.end());
        uses.exact.push_back(access);
      }
    }
  }

  [[nodiscard]] bool alive(const Known& known) const {
    const Known* const now = m_checker.ledger.find(known.first);
    return now != nullptr && now->serial == known.serial;
  }

  /// A GPU's stay in `m_sums`, those of round 0 first.
  std::vector<std::uint64_t> take_checksums(std::size_t round) {
    std::vector<std::uint64_t> sums;
    std::unique_lock lock(m_checker.mutex);
    for (Known& known : m_captures) {
      if (!alive(known)) known.bytes = 0;
      if (!m_queue.stream().asynchronous()) sums.push_back(checksum(known));
    }
    lock.unlock();
    if (sums.size() == m_captures.size()) return sums;
    if (round == 0) {
      m_sums = {m_queue, 2 * m_captures.size(), m_call};
      zero_bytes(m_queue.stream(), m_sums.data(), m_sums.size() * sizeof(std::uint64_t));
    }
    enqueue_checksums(m_queue, m_captures, m_sums.data() + round * m_captures.size());
    return sums;
  }

  Operation m_operation;
  Queue& m_queue;
  Call m_call;
  Site m_site;
  bool m_fences;
  Trace::Spot m_start;
  std::vector<Known> m_captures;
  std::vector<std::uint64_t> m_before;
  Buffer<std::uint64_t> m_sums;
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

void end(Activity* activity) { std::unique_ptr<Activity>(activity)->end(); }

}  // namespace Seira::Impl::Check
