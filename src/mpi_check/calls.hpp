// SPDX-License-Identifier: Apache-2.0
#pragma once

// Tells the checker of the application's MPI calls, and follows their requests.

#include <Seira/instance/impl/check_hooks.hpp>
#include <concepts>
#include <span>

#include "buffers.hpp"

/// The call that the enclosing function stands for, and the address that it was made from.
#define SEIRA_IMPL_MPI_CALL \
  Seira::Impl::MpiCheck::Caller { __func__, __builtin_return_address(0) }

namespace Seira::Impl::MpiCheck {

struct Caller {
  const char* name;
  const void* address;
};

/// What a request stands for while it runs.
using Running = std::shared_ptr<const Check::Point>;

/// Checks a call's accesses, which end with the call unless `lasts`.
Running begin(const Caller& caller, const Buffers& buffers, bool lasts);
/// `request` is null if the call has failed.
void keep_running(const MPI_Request* request, Running running);
/// For a persistent request, whose accesses begin at each start.
void keep_for_starts(MPI_Request request, Buffers buffers);
void start_again(const Caller& caller, std::span<const MPI_Request> requests);
/// What a handle stands for now. MPI may give the handle to another thread as soon as it has
/// completed it, so a call that may do so asks before it is made.
std::vector<Running> running_under(const MPI_Request* request);
void complete(MPI_Request request, std::span<const Running> ended);
void forget(const MPI_Request* request);

/// Makes a call whose accesses are what `describe(buffers)` adds. They last until `*request` is
/// complete, or if that is null, until the call returns.
template <std::invocable<Buffers&> Describe, std::invocable Forward>
int checked(const Caller& caller, MPI_Request* request, const Describe& describe,
            const Forward& forward) {
  if (!checking) return forward();
  Buffers buffers;
  describe(buffers);
  Running running = begin(caller, buffers, request != nullptr);
  const int code = forward();
  if (request != nullptr) keep_running(code == MPI_SUCCESS ? request : nullptr, std::move(running));
  return code;
}

}  // namespace Seira::Impl::MpiCheck
