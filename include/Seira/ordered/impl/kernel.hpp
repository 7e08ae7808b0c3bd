// SPDX-License-Identifier: Apache-2.0
#pragma once

// The persistent kernel, whose teams stay and take one block after another. Each team joins the
// launch, and then does a job: one piece of ordered work, or a program or a part of one. The teams
// learn their turn and serial numbers from device memory, so the host keeps none of them.

#include <Seira/backend/gpu/launch.hpp>
#include <Seira/backend/host/launch.hpp>
#include <Seira/ordered/impl/execute.hpp>

#include <cstddef>
#include <cstdint>

namespace Seira::Impl {

/// All that a kernel has apart from its job.
template <class Exec>
struct KernelFrame {
  Protocol protocol = {};
  typename TeamBackend<Exec>::Context context = {};
  TeamScratch scratch = {};
  std::uint64_t mailbox_key = 0;
  int resident_teams = 0;
  FailureBoard* board = nullptr;
  FirstException* exception = nullptr;
  ShortText label = {};
  decltype(FailureRecord::describe) describe = nullptr;
};

/// A job whose teams never wait for each other says `unordered = true`. It takes no turn and no
/// serial numbers, and a team's ticket is its rank in the league.
template <class Job>
concept UnorderedJob = Job::unordered;

/// `job(worker, arrival)` is what a team does once it has its first ticket.
template <class Exec, class Job>
struct PersistentKernel {
  Job job;
  KernelFrame<Exec> frame = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(
      const typename TeamBackend<Exec>::Member& hardware) const {
    Worker<Exec> worker{frame.protocol,
                        {hardware, frame.context, frame.scratch},
                        frame.mailbox_key,
                        frame.resident_teams,
                        frame.exception};
    Control* const control = frame.protocol.control;
    worker.protocol.team = hardware.league_rank();

    // Join the launch. One thread draws the first ticket for its team. If a new epoch begins, the
    // old flags and mailbox values must be gone before any block runs.
    Arrival arrival{static_cast<Word>(hardware.league_rank()), 0, 0, false};
    if constexpr (UnorderedJob<Job>) {
      worker.protocol.tickets = &control->no_tickets;
    } else {
      arrival = worker.team.share([&] { return worker.protocol.arrive(); });
      worker.protocol.join(arrival);
      if (arrival.new_epoch) [[unlikely]]
        begin_epoch(worker, arrival);
    }

    if constexpr (is_gpu<Exec>) {
      job(worker, arrival);
    } else {
      KOKKOS_IF_ON_HOST((catch_into(worker, 0, [&] { job(worker, arrival); });))
    }

    // Only the thread that failed first reports to the host, since it wrote the details.
    if (worker.health == Health::FailedFirst) [[unlikely]] {
      frame.board->post(frame.protocol.launch, control->details, frame.label, control->part,
                        frame.describe);
    }
  }

 private:
  /// The holder of ticket 0 clears the flags and mailboxes, and the other teams wait for it. That
  /// wait ends, because a team that holds a ticket is running.
  KOKKOS_FORCEINLINE_FUNCTION void begin_epoch(Worker<Exec>& worker, const Arrival& arrival) const {
    const OrderedMember<Exec> member(worker, 0);
    const Protocol& protocol = frame.protocol;
    const Flags cleared(&protocol.control->turns[arrival.turn].cleared);
    if (arrival.ticket == 0) {
      protocol.clear(member.thread_rank(), member.thread_count());
      member.team_barrier();
      if (worker.is_leader()) cleared.raise(0, 1);
    } else {
      for (unsigned polls = 1; worker.is_leader() && cleared.value(0) == 0; ++polls)
        Device::back_off(polls);
      member.team_barrier();
    }
  }
};

/// Whether a job is too large for a kernel's arguments.
template <class Exec, class Job>
inline constexpr bool needs_upload =
    sizeof(PersistentKernel<Exec, Job>) > TeamLaunch<Exec>::max_kernel_bytes;

/// Stands for such a job, which is copied to the device before the launch.
template <class Job>
struct UploadedJob {
  static constexpr bool unordered = UnorderedJob<Job>;

  const Job* on_host;
  const Job* on_device = nullptr;

  [[nodiscard]] std::size_t team_shmem_size(int team_size) const {
    return functor_scratch(*on_host, team_size);
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker, const Arrival& arrival) const {
    (*on_device)(worker, arrival);
  }
};

/// The job of a launch that is one piece of ordered work.
template <class Policy, class Body>
struct BlocksJob {
  Body body;

  [[nodiscard]] std::size_t team_shmem_size(int team_size) const {
    return functor_scratch(body, team_size);
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Worker<Exec>& worker, const Arrival& arrival) const {
    execute_blocks<Policy>(worker, body, arrival.ticket);
  }
};

}  // namespace Seira::Impl
