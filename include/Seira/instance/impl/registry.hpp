// SPDX-License-Identifier: Apache-2.0
#pragma once

// The process's list of queues, from Seira's first use to Kokkos's finalize.

#include <Seira/instance/impl/queue.hpp>

#include <functional>
#include <memory>
#include <typeindex>
#include <vector>

namespace Seira::Impl {

/// Keeps a queue in use. A made queue with no handle left is kept for a later `make_instance`,
/// since destroying a Kokkos instance would wait for all the others.
using QueueHandle = std::shared_ptr<Queue>;
using QueueList = std::shared_ptr<const std::vector<std::shared_ptr<Queue>>>;
using StreamFactory = std::function<std::unique_ptr<Stream>()>;

/// Starts the registry on first use. Throws outside Kokkos's initialize and finalize.
void start(const Call& call);
bool finalized() noexcept;

/// Every queue that may have work in flight.
QueueList known_queues();

/// A `Made` queue that nobody else uses, or the shared `Service` queue for these options.
QueueHandle open_queue(Origin origin, std::type_index exec, const InstanceOptions& options,
                       const StreamFactory& create, const Call& call);

/// The queue whose stream `claim` accepts, or else a new `Wrapped` one.
QueueHandle wrap_queue(const std::function<bool(Stream&)>& claim, const StreamFactory& create,
                       const Call& call);

/// Does what releases left undone because they must not wait.
void run_deferred_work();

}  // namespace Seira::Impl
