// SPDX-License-Identifier: Apache-2.0
#include "nccl_comm.hpp"

#ifdef SEIRA_WITH_NCCL
#include <Seira/backend/device_identity.hpp>
#include <chrono>

namespace Seira::Impl {
namespace {

struct MarkProgress {
  Word* word;
  Word value;

  KOKKOS_FUNCTION void operator()(std::int64_t /*index*/) const {
    Device::store_release_system(word, value);
  }
};

}  // namespace

NcclComm::NcclComm(const Instance<TransferExec>& line, const ncclUniqueId& id,
                   const ConnectionFacts& facts, std::uint64_t timeout_ns, const Call& call)
    : m_line(line),
      m_queue(&queue_of(line)),
      m_device(m_queue->stream().device()),
      m_timeout_ns(timeout_ns),
      m_words(allocate_pooled({MemoryKind::Pinned}, 2 * sizeof(Word), nullptr, call)) {
  *fault_word() = *progress_word() = 0;
  const DeviceBinding binding(m_device);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  complete(ncclCommInitRankConfig(&m_comm, facts.size, id, facts.rank, &config));
  m_watcher = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void NcclComm::enqueue(const Calls& calls, const Call& call) {
  const Gpu::NativeStream stream =
      Gpu::stream_of(static_cast<GpuStream&>(m_queue->stream()).exec());
  if (fault() == 0) {
    mark_progress(call);
    {
      const std::lock_guard lock(m_mutex);
      const DeviceBinding binding(m_device);
      if (fault() == 0 && complete(ncclGroupStart())) {
        const ncclResult_t added = calls(m_comm, stream);
        const ncclResult_t ended = ncclGroupEnd();
        complete(added == ncclSuccess || added == ncclInProgress ? ended : added);
      }
    }
    mark_progress(call);
  }
  if (fault() != 0) call.fail(explain_transfer_fault(fault()));
}

void NcclComm::mark_progress(const Call& call) {
  launch_on(*m_queue, "Seira::Communicator::progress", 1, MarkProgress{progress_word(), ++m_marks},
            call);
}

bool NcclComm::complete(ncclResult_t result) {
  const std::uint64_t since = Device::nanoseconds();
  for (unsigned polls = 1; result == ncclInProgress && fault() == 0; ++polls) {
    if (const ncclResult_t asked = ncclCommGetAsyncError(m_comm, &result); asked != ncclSuccess)
      result = asked;
    if (result == ncclInProgress && Device::nanoseconds() > since + m_timeout_ns)
      fail(word_of(TransferFault::NcclTimedOut));
    Device::back_off(polls);
  }
  if (result != ncclSuccess) fail(word_of(TransferFault::NcclFailed, result));
  return fault() == 0;
}

void NcclComm::fail(Word fault) {
  Word none = 0;
  std::atomic_ref(*fault_word()).compare_exchange_strong(none, fault);
}

void NcclComm::watch(const std::stop_token& stop) {
  Word last = 0;
  std::uint64_t since = 0;
  while (!stop.stop_requested() && fault() == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const Word progress = Device::load_acquire_system(progress_word());
    const std::uint64_t now = Device::nanoseconds();
    if (std::exchange(last, progress) != progress || progress % 2 == 0) {
      since = now;
    } else if (now > since + m_timeout_ns) {
      fail(word_of(TransferFault::NcclTimedOut));
    } else if (const std::unique_lock lock(m_mutex, std::try_to_lock); lock) {
      complete(ncclInProgress);
    }
  }
  abort_if_failed();
}

void NcclComm::abort_if_failed() {
  const std::lock_guard lock(m_mutex);
  if (fault() == 0 || m_comm == nullptr) return;
  const DeviceBinding binding(m_device);
  ncclCommAbort(std::exchange(m_comm, nullptr));
}

void NcclComm::close() noexcept {
  if (!m_line) return;
  m_watcher = {};
  if (fault() == 0) {
    const DeviceBinding binding(m_device);
    if (complete(ncclCommFinalize(m_comm))) ncclCommDestroy(std::exchange(m_comm, nullptr));
  }
  abort_if_failed();
  fail(word_of(TransferFault::Finalized));
  m_line.reset();
}

}  // namespace Seira::Impl
#endif
