// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/impl/worker.hpp>

#include <cstdint>
#include <string>

namespace Seira::Impl {

/// The faults that only a program has. In each, `detail` is the code, the count or the limit.
enum class ProgramFault : std::uint8_t {
  StageAborted = static_cast<std::uint8_t>(Fault::FirstOfOthers),
  BadCount,
  TripLimit,
  ImpurePredicate,
  /// Of a stage that a layer above has made. `other` is the `Explain` that takes `detail`.
  Explained,
};

/// Gives the cause of such a stage's fault, on the host.
using Explain = std::string (*)(Word detail);

[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION FaultDetails details_of(ProgramFault fault,
                                                                  std::int64_t block,
                                                                  std::int64_t detail) {
  return {static_cast<Fault>(fault), block, 0, detail};
}

/// Fails the run in the stage or loop that has this label.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void fail_in(Worker<Exec>& worker, const ShortText& label,
                                         const FaultDetails& details) {
  if (worker.health != Health::Ok) return;
  worker.fail(details);
  worker.protocol.name_part(label, worker.health);
}

/// What went wrong in the stage or loop that has this label.
std::string cause_in(const ShortText& label, const FaultDetails& details);
/// The whole message for a `run`.
std::string describe_run_failure(const FailureRecord& record);

}  // namespace Seira::Impl
