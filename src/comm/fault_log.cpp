// SPDX-License-Identifier: Apache-2.0
#include "fault_log.hpp"

#include "nccl.hpp"

namespace Seira::Impl {
namespace {

class FaultReader final : public FailureSource {
 public:
  FaultReader(const Word* word, const Call& call)
      : m_word(word), m_name(call.name), m_label(call.label) {}

  void drain(std::vector<Failure>& failures) override {
    const Word fault = Device::load_acquire_system(m_word);
    if (fault == 0 || std::exchange(m_drained, true)) return;
    failures.push_back({1, Call{m_name, m_label}.describe(explain_transfer_fault(fault))});
  }

 private:
  const Word* m_word;
  const char* m_name;
  Label m_label;
  bool m_drained = false;
};

}  // namespace

std::shared_ptr<FailureLog> log_of_fault(const Word* word, const Call& call) {
  auto log = std::make_shared<FailureLog>();
  log->set_source(std::make_unique<FaultReader>(word, call));
  return log;
}

std::string explain_transfer_fault(Word word) {
  const auto detail = static_cast<int>((word & ~fault_bit) >> 8);
  switch (static_cast<TransferFault>(word & 0xFF)) {
    case TransferFault::StartedTwice:
      return "the exchange was started again before a wait for its last start";
    case TransferFault::NotStarted:
      return "a wait_stage has no start_stage of its exchange before it; a start by the host needs "
             "a wait for its request";
    case TransferFault::FailedBefore:
      return "the transfer has failed before, which left the ranks out of step; plan a new one";
    case TransferFault::TimedOut:
      return "the wait for " +
             (detail > 0 ? "rank " + std::to_string(detail - 1) : "the other ranks") + " timed out";
    case TransferFault::MpiFailed:
      return "MPI failed with an error of class " + std::to_string(detail);
    case TransferFault::NcclFailed:
      return "NCCL failed: " + nccl_error_text(detail);
    case TransferFault::NcclTimedOut:
      return "NCCL timed out waiting for another rank, so its communicator was aborted";
    case TransferFault::OutOfStep:
      return "another rank is out of step: its run has failed, or it starts its transfers in "
             "another order, which NCCL does not allow";
    case TransferFault::WrongThread:
      return "MPI was initialized for its main thread alone; ask for MPI_THREAD_MULTIPLE";
    case TransferFault::Finalized:
      break;
  }
  return "MPI or Kokkos has been finalized";
}

}  // namespace Seira::Impl
