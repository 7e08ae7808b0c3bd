// SPDX-License-Identifier: Apache-2.0
#pragma once

// The persistent kernel: each team draws blocks until none is left.

#include <Seira/instance/impl/launch.hpp>
#include <Seira/ordered/member.hpp>

#include <type_traits>

namespace Seira::Impl {

template <class Exec, class Tag, class Body>
struct OrderedDriver {
  using Teams = TeamBackend<Exec>;

  Body body;
  Protocol protocol = {};
  typename Teams::Context context = {};
  TeamScratch scratch = {};
  std::uint64_t mailbox_key = 0;
  int resident_teams = 0;
  FailureBoard* board = nullptr;
  FirstException* exception = nullptr;
  ShortText label = {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Teams::Member& hardware) const {
    Worker<Exec> worker{protocol,
                        {hardware, context, scratch},
                        mailbox_key,
                        hardware.league_size(),
                        resident_teams};
    if (hardware.league_rank() == 0 && worker.team.is_leader()) protocol.prepare_next_launch();

    while (true) {
      const Word ticket = worker.team.share([this] { return protocol.draw(); });
      if (ticket >= static_cast<Word>(protocol.blocks)) break;
      const auto block = static_cast<std::int64_t>(ticket);
      if constexpr (Backend<Exec>::asynchronous) {
        run(worker, block);
      } else {
        KOKKOS_IF_ON_HOST((run_and_catch(worker, block);))
      }

      // A failed block never signals, so no later block goes on with what it left half done.
      if (!worker.team.leave(worker.health == Health::Ok)) {
        protocol.fail({Fault::Diverged, block}, worker.health);
        break;
      }
      if (worker.team.is_leader()) protocol.publish(block, Phase::Returned, worker.health);
    }
    if (worker.health == Health::FailedFirst) {
      board->post(protocol.launch, protocol.control->details, label, protocol.control->part);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void run(Worker<Exec>& worker, std::int64_t block) const {
    const OrderedMember<Exec> member(worker, block);
    if constexpr (std::is_void_v<Tag>) {
      body(member);
    } else {
      body(Tag{}, member);
    }
  }

  /// Apart from `run`, since a body for a host need not be callable on a device.
  void run_and_catch(Worker<Exec>& worker, std::int64_t block) const {
    try {
      const OrderedMember<Exec> member(worker, block);
      if constexpr (std::is_void_v<Tag>) {
        body(member);
      } else {
        body(Tag{}, member);
      }
    } catch (...) {
      exception->capture();
      protocol.fail({Fault::Exception, block}, worker.health);
    }
  }
};

}  // namespace Seira::Impl
