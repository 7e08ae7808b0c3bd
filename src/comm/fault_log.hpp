// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/handshake.hpp>
#include <Seira/instance/impl/failure_log.hpp>
#include <memory>

namespace Seira::Impl {

/// A log that has one failure, of launch 1, once the word holds a `TransferFault`. It must be
/// closed before the word is freed.
std::shared_ptr<FailureLog> log_of_fault(const Word* word, const Call& call);

}  // namespace Seira::Impl
