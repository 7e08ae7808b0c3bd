// SPDX-License-Identifier: Apache-2.0

#include <Seira/comm/request.hpp>

#include <algorithm>
#include <chrono>
#include <exception>

#include "engine.hpp"

namespace Seira {

Request::~Request() { Impl::Engine::get().release_cargo(); }

bool Request::test() const {
  const auto& [pending, round, end, only_the_stream] = m_posting;
  if (!pending) return true;
  const Label label = "Seira::Request::test";
  const Impl::Call call{"Request::test", label};
  if (!pending->settled(round)) {
    Impl::check_callable(nullptr, call);
    Impl::Engine::get().require_thread(call);
    bool driven = false;
    pending->poll(round, driven);
  }
  if (!pending->settled(round)) return false;
  if (Impl::checking) Impl::Check::reached(end);
  pending->conclude(round, label);
  return true;
}

void Request::wait(const Label& label) const { (void)received(label); }

Received Request::received(const Label& label) const {
  const auto& [pending, round, end, only_the_stream] = m_posting;
  if (!pending) return {MPI_PROC_NULL, 0};
  const Impl::Call call{"Request::wait", label};
  Impl::check_callable(nullptr, call);
  if (!pending->settled(round)) Impl::Engine::get().require_thread(call);
  const Impl::CheckScope checked(Impl::checking ? Impl::Check::begin_wait(nullptr, end, call)
                                                : nullptr);
  return Impl::wait_on_host(*pending, round, call);
}

void Request::on_completion(Callback callback) const {
  const Label label = "";
  const Impl::Call call{"Request::on_completion", label};
  if (m_posting.pending && !Impl::Engine::get().threaded())
    call.fail("a callback needs MPI_THREAD_MULTIPLE, since another thread drives the transfer");
  const auto test = [request = *this] {
    const Impl::Posting& own = request.m_posting;
    if (!own.pending || own.pending->settled(own.round)) return request.test();
    // One step of the engine drives all transfers, so a round over many takes only a few.
    using Clock = std::chrono::steady_clock;
    thread_local Clock::time_point next_step;
    const auto begin = Clock::now();
    const bool is_early = begin < next_step;
    bool driven = is_early;
    own.pending->poll(own.round, driven);
    if (driven && !is_early) {
      own.pending->require_sound_gpu();
      next_step = Clock::now() + (Clock::now() - begin);
    }
    return false;
  };
  Impl::watch({m_posting.pending.get(), m_posting.round, test, std::move(callback)}, call);
}

void Request::impl_order_before(Impl::Queue& queue, const Impl::Call& call) const {
  Impl::check_callable(&queue, call);
  if (!m_posting.pending) return;
  const bool only_the_stream = Impl::checking && m_posting.orders_only_the_stream;
  if (only_the_stream) {
    const Impl::Operation operation(queue, call, Impl::Operation::Kind::Observes);
    Impl::Check::follow(queue, m_posting.end, &call);
  }
  const Impl::CheckScope silent(only_the_stream ? Impl::Check::begin_silence() : nullptr);
  if (!m_posting.pending->order_before(m_posting.round, queue, call)) wait(call.label);
}

std::optional<Finished> wait_any(std::span<Request> requests, const Label& label) {
  const Impl::Call call{"wait_any", label};
  Impl::check_callable(nullptr, call);
  const auto for_each_pending = [&](const auto& work) {
    for (const Request& request : requests) {
      const Impl::Posting& posting = request.impl_posting();
      if (posting.pending) work(*posting.pending, posting.round);
    }
  };
  for (Impl::Patience patience(call);;) {
    bool any = false;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      const Impl::Posting& posting = requests[index].impl_posting();
      any = any || posting.pending;
      if (posting.pending && posting.pending->settled(posting.round))
        return Finished{index, std::exchange(requests[index], {}).received(label)};
    }
    if (!any) return {};
    Impl::Engine::get().require_thread(call);
    bool driven = false;
    for_each_pending([&](Impl::Pending& pending, auto round) { pending.poll(round, driven); });
    if (patience.pause())
      for_each_pending(
          [&](Impl::Pending& pending, auto round) { patience.review(pending, round); });
  }
}

void wait_all(std::span<const Request> requests, const Label& label) {
  std::exception_ptr first;
  for (const Request& request : requests) {
    try {
      request.wait(label);
    } catch (const Error&) {
      // A wait that has timed out ends this one, or a lost rank would cost a timeout a request.
      const Impl::Posting& posting = request.impl_posting();
      if (!posting.pending->settled(posting.round)) throw;
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

}  // namespace Seira
