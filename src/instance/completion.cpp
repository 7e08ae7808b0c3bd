// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/completion.hpp>
#include <Seira/instance/impl/registry.hpp>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace Seira::Impl {

namespace {

class Watcher {
 public:
  /// Never destroyed, since its thread is still there if the process ends without a finalize.
  static Watcher& get() {
    static auto* const watcher = new Watcher;
    return *watcher;
  }

  bool add(Completion&& completion) {
    const std::lock_guard lock(m_mutex);
    if (m_closing) return false;
    if (!m_thread.joinable()) m_thread = std::thread([this] { run(); });
    m_new.push_back(std::move(completion));
    m_wake.notify_one();
    return true;
  }

  void finish() {
    {
      const std::lock_guard lock(m_mutex);
      m_closing = true;
      m_wake.notify_one();
    }
    if (m_thread.joinable()) m_thread.join();
  }

 private:
  using Line = std::multimap<std::uint64_t, Completion>;
  using Clock = std::chrono::steady_clock;

  /// It polls without a pause only shortly after something has happened.
  void run() {
    constexpr std::chrono::microseconds eager(200);
    constexpr std::chrono::microseconds nap(50);
    for (auto last_change = Clock::now();;) {
      std::unique_lock lock(m_mutex);
      if (m_lines.empty()) {
        m_wake.wait(lock, [this] { return m_closing || !m_new.empty(); });
        if (m_new.empty()) return;
      } else if (m_new.empty() && Clock::now() - last_change > eager) {
        m_wake.wait_for(lock, nap);
      }
      std::vector<Completion> fresh = std::exchange(m_new, {});
      lock.unlock();
      bool changed = !fresh.empty();
      for (Completion& each : fresh) m_lines[each.line].emplace(each.place, std::move(each));
      for (auto line = m_lines.begin(); line != m_lines.end();) {
        while (!line->second.empty() && complete_first(line->second)) changed = true;
        line = line->second.empty() ? m_lines.erase(line) : std::next(line);
      }
      if (changed) last_change = Clock::now();
      if (!changed) std::this_thread::yield();
    }
  }

  static bool complete_first(Line& line) {
    std::exception_ptr failure;
    try {
      if (!line.begin()->second.test()) return false;
    } catch (...) {
      failure = std::current_exception();
    }
    line.extract(line.begin()).mapped().callback(failure);
    return true;
  }

  std::mutex m_mutex;
  std::condition_variable m_wake;
  std::vector<Completion> m_new;
  bool m_closing = false;
  std::thread m_thread;
  /// The thread's own.
  std::map<const void*, Line> m_lines;
};

}  // namespace

void watch(Completion completion, const Call& call) {
  start(call);
  check_callable(nullptr, call);
  if (!completion.callback) call.fail("the callback is empty");
  if (!Watcher::get().add(std::move(completion))) call.fail("Kokkos is being finalized");
}

void finish_completions() { Watcher::get().finish(); }

}  // namespace Seira::Impl
