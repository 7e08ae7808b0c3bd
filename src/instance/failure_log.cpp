// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/failure_log.hpp>

#include <algorithm>

namespace Seira::Impl {

namespace {
/// Thrown failures are kept for events that were recorded before the throw.
constexpr std::size_t max_kept = 1024;
}  // namespace

void FailureLog::set_source(std::unique_ptr<FailureSource> source) {
  const std::lock_guard lock(m_mutex);
  m_owned_source = std::move(source);
  m_source = m_owned_source.get();
}

void FailureLog::drain() {
  if (m_owned_source) m_owned_source->drain(m_failures);
  while (m_failures.size() > max_kept && m_failures.front().reported != 0) {
    m_failures.erase(m_failures.begin());
  }
}

void FailureLog::report(std::uint64_t last_launch, Time since, std::string& text) {
  const std::lock_guard lock(m_mutex);
  drain();
  for (Failure& failure : m_failures) {
    if (failure.launch > last_launch) continue;
    if (failure.reported == 0) {
      failure.reported = advance_time();
    } else if (failure.reported <= since) {
      continue;
    }
    if (!text.empty()) text += '\n';
    text += failure.message;
  }
}

bool FailureLog::has_unreported() {
  const std::lock_guard lock(m_mutex);
  drain();
  return std::ranges::any_of(m_failures, [](const Failure& each) { return each.reported == 0; });
}

void FailureLog::close() {
  std::unique_ptr<FailureSource> source;
  const std::lock_guard lock(m_mutex);
  drain();
  m_source = nullptr;
  source = std::move(m_owned_source);
}

}  // namespace Seira::Impl
