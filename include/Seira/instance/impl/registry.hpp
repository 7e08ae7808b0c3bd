// SPDX-License-Identifier: Apache-2.0
#pragma once

// The process's list of queues, from Seira's first use to Kokkos's finalize.

#include <Seira/backend/memory.hpp>
#include <Seira/instance/impl/queue.hpp>

#include <functional>
#include <memory>
#include <span>
#include <typeindex>
#include <vector>

namespace Seira::Impl {

/// Keeps a queue in use. A made queue with no handle left is *dropped*, and *spare* once its work
/// is complete. A few spare ones are kept for `make_instance`. The rest go when no instance is
/// busy, since destroying a Kokkos instance waits for all the others.
using QueueHandle = std::shared_ptr<Queue>;
using QueueList = std::shared_ptr<const std::vector<std::shared_ptr<Queue>>>;
using StreamFactory = std::function<std::unique_ptr<Stream>()>;

/// Starts the registry on first use. Throws outside Kokkos's initialize and finalize.
void start(const Call& call);
bool finalized() noexcept;

/// Every queue that may have work in flight.
QueueList known_queues();
/// It grows after each change of that list, and is never 0 once the registry has started.
std::uint64_t known_queues_version() noexcept;
/// Those of Kokkos's default host instances. It takes no lock, and is valid until finalize.
std::span<Stream* const> default_host_streams() noexcept;
/// The failures that no wait has thrown, of queues that are gone.
Coverage retired_coverage();

/// A `Made` queue that nobody else uses, or the shared `Service` queue for these options.
QueueHandle open_queue(Origin origin, std::type_index exec, const InstanceOptions& options,
                       const StreamFactory& create, const Call& call);

/// The queue whose stream `claim` accepts, or else a new `Wrapped` one.
QueueHandle wrap_queue(const std::function<bool(Stream&)>& claim, const StreamFactory& create,
                       const Call& call);

/// Takes dropped queues that have become spare off the list, in amortised constant time.
void collect_dropped_queues_when_due();
/// The same for all of them. It then destroys all but a few, if no instance is busy.
void shed_spare_queues();
/// Destroys the spare queues of a GPU whose memory `place` is, and all if no instance is busy.
/// False if it has destroyed none.
bool destroy_spare_queues(Place place);
/// For tests.
std::size_t spare_queue_count();

/// Has finalize call `work` while Seira can still be used, after the application's hooks.
void before_finalize(std::function<void()> work);

}  // namespace Seira::Impl
