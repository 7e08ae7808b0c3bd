// SPDX-License-Identifier: Apache-2.0
#include <Seira/impl/call.hpp>
#include <Seira/program/impl/faults.hpp>

#include <bit>

namespace Seira::Impl {

std::string cause_in(const ShortText& label, const FaultDetails& details) {
  const std::string name = '"' + label.str() + '"';
  const std::string detail = std::to_string(details.detail);
  switch (static_cast<ProgramFault>(details.fault)) {
    case ProgramFault::StageAborted:
      return "block " + std::to_string(details.block) + " of stage " + name +
             " aborted with code " + detail;
    case ProgramFault::BadCount:
      return "the count of " + name + " is " + detail + ", but must be from 0 to 2^31 - 1";
    case ProgramFault::TripLimit:
      return "loop " + name + " would pass its limit of " + detail + " trips";
    case ProgramFault::ImpurePredicate:
      return "two teams got different results from a predicate that is marked as pure, or read "
             "different counts just after it";
    case ProgramFault::Explained:
      return "in stage " + name + ", " +
             std::bit_cast<Explain>(details.other)(static_cast<Word>(details.detail));
  }
  return "in stage " + name + ", " + cause_of(details);
}

std::string describe_run_failure(const FailureRecord& record) {
  return Call{"run", record.label.str()}.describe(cause_in(record.part, record.details));
}

}  // namespace Seira::Impl
