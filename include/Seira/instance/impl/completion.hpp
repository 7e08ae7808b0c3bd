// SPDX-License-Identifier: Apache-2.0
#pragma once

// One thread watches all events and requests that have a callback, and calls those.

#include <Seira/impl/call.hpp>

#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

namespace Seira::Impl {

struct Completion {
  /// Those of one `line` complete in the order of their `place`, so only the first is tested.
  const void* line;
  std::uint64_t place;
  /// Whether it is complete. It throws a failure, and never waits.
  std::function<bool()> test;
  std::function<void(std::exception_ptr)> callback;
};

/// Throws once finalize has begun to finish them.
void watch(Completion completion, const Call& call);
/// Returns when the last callback has.
void finish_completions();

/// What `co_await` makes of an event or a request.
template <class Source>
class Awaiter {
 public:
  explicit Awaiter(Source source) : m_source(std::move(source)) {}

  [[nodiscard]] static bool await_ready() noexcept { return false; }

  template <class Handle>
  void await_suspend(Handle coroutine) {
    // The coroutine may resume, and so destroy this, before the call returns.
    const Source source = m_source;
    source.on_completion([this, coroutine](std::exception_ptr failure) {
      m_failure = std::move(failure);
      coroutine.resume();
    });
  }

  void await_resume() const {
    if (m_failure) std::rethrow_exception(m_failure);
  }

 private:
  Source m_source;
  std::exception_ptr m_failure;
};

}  // namespace Seira::Impl
