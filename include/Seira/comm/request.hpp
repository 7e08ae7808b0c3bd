// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/transfer.hpp>
#include <Seira/instance/event.hpp>

#include <memory>
#include <utility>

namespace Seira {

/// The completion of a transfer, which no fence covers. `instance.wait(request)` orders an
/// instance's later work after it. Copies stand for the same transfer, and a default-made one is
/// complete. Dropping it never cancels the transfer, which keeps its Views alive until it is done.
class Request {
 public:
  Request() = default;
  explicit Request(std::shared_ptr<Impl::Transfer> transfer) : m_transfer(std::move(transfer)) {}
  Request(const Request&) = default;
  Request(Request&&) = default;
  Request& operator=(const Request&) = default;
  Request& operator=(Request&&) = default;
  ~Request();

  /// Whether the transfer is complete and visible. The host does not wait. Throws if it failed.
  [[nodiscard]] bool test() const;

  /// The host waits for the transfer. Throws if it failed, or an ordered launch before it did.
  void wait(const Label& label = "Seira::Request::wait") const;

  /// As for an `Event`. Both need MPI_THREAD_MULTIPLE, since another thread drives the transfer.
  void on_completion(Callback callback) const;
  [[nodiscard]] Impl::Awaiter<Request> operator co_await() const { return Impl::Awaiter(*this); }

  /// For `Instance::wait`.
  void impl_order_before(Impl::Queue& queue, const Impl::Call& call) const;

 private:
  std::shared_ptr<Impl::Transfer> m_transfer;
};

}  // namespace Seira
