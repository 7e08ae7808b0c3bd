// SPDX-License-Identifier: Apache-2.0
#include "nccl.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "mpi_calls.hpp"

#ifdef SEIRA_WITH_NCCL
#include <nccl.h>
#endif

namespace Seira::Impl {
namespace {

bool all_agree(MPI_Comm comm, bool vote, const Call& call) {
  int all = vote ? 1 : 0;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm), call);
  return all != 0;
}

#ifdef SEIRA_WITH_NCCL

const Gpu::Exec& gpu_of(Stream& stream) { return static_cast<GpuStream&>(stream).exec(); }

ncclDataType_t nccl_type(const Job& job) {
  const std::int64_t bytes = job.in.element / (job.number == Number::Complex ? 2 : 1);
  if (job.number == Number::Signed)
    return bytes == 1 ? ncclInt8 : bytes == 4 ? ncclInt32 : ncclInt64;
  if (job.number == Number::Unsigned)
    return bytes == 1 ? ncclUint8 : bytes == 4 ? ncclUint32 : ncclUint64;
  return bytes == 4 ? ncclFloat32 : ncclFloat64;
}

class Nccl final : public StreamTransport {
 public:
  Nccl(ncclComm_t comm, const ConnectionFacts& facts, PooledMemory token)
      : m_comm(comm), m_facts(facts), m_token(std::move(token)) {}
  ~Nccl() override {
    if (m_comm != nullptr) ncclCommDestroy(m_comm);
  }

  void check(const Job& job, const Call& call) const override {
    const auto require = [&](bool possible, const char* what) {
      if (!possible)
        call.fail(std::string("NCCL ") + what +
                  "; use a communicator with Transport::Mpi for this");
    };
    require(!job.one_sided, "would deadlock on a lone isend or irecv, and needs sendrecv");
    require(job.tag == 0, "has no tags");
    require(job.in.on_device() == (job.in.count > 0) && job.out.on_device() == (job.out.count > 0),
            "takes device memory alone");
    require(job.kind != Job::Exchange || (job.to == m_facts.rank) == (job.from == m_facts.rank),
            "needs both sides of a message to the same rank in one call");
    if (job.kind == Job::Exchange && job.to == m_facts.rank && job.in.bytes() != job.out.bytes()) {
      call.fail(wrong_size(job, std::to_string(job.in.bytes())));
    }
    if (job.kind != Job::Allreduce) return;
    require(job.number != Number::Located, "cannot reduce values with a location");
    require(job.in.element != 2, "cannot reduce 16-bit integers");
    require(job.number != Number::Complex || job.reduction == Reduction::Sum,
            "can only sum complex numbers");
  }

  void enqueue(Queue& queue, const Job& job, const void* in, void* out, const Call& call) override {
    const std::lock_guard lock(m_mutex);
    if (m_comm == nullptr) call.fail(m_failure);
    const Gpu::DeviceScope scope(queue.stream().device());
    ncclResult_t result = ncclGroupStart();
    if (result == ncclSuccess) {
      result = add(job, static_cast<const char*>(in), static_cast<char*>(out),
                   Gpu::stream_of(gpu_of(queue.stream())));
      result = std::max(result, ncclGroupEnd());
    }
    if (result != ncclSuccess) call.fail(std::string("NCCL failed: ") + ncclGetErrorString(result));
  }

  [[nodiscard]] std::string failure() override {
    const std::unique_lock lock(m_mutex, std::try_to_lock);
    if (!lock) return "";
    ncclResult_t result = ncclSuccess;
    if (m_comm != nullptr) ncclCommGetAsyncError(m_comm, &result);
    if (result != ncclSuccess && result != ncclInProgress)
      m_failure = std::string("NCCL failed: ") + ncclGetErrorString(result);
    return m_failure;
  }

  void abort() override {
    const std::lock_guard lock(m_mutex);
    if (m_failure.empty()) m_failure = "NCCL has been shut down";
    if (m_comm != nullptr) ncclCommAbort(std::exchange(m_comm, nullptr));
  }

 private:
  ncclResult_t exchange(const char* in, std::size_t sent, int to, char* out, std::size_t received,
                        int from, Gpu::NativeStream stream) {
    return std::max(
        to == MPI_PROC_NULL ? ncclSuccess : ncclSend(in, sent, ncclChar, to, m_comm, stream),
        from == MPI_PROC_NULL ? ncclSuccess
                              : ncclRecv(out, received, ncclChar, from, m_comm, stream));
  }

  ncclResult_t add(const Job& job, const char* in, char* out, Gpu::NativeStream stream) {
    constexpr ncclRedOp_t operators[] = {ncclSum, ncclProd, ncclMin, ncclMax};
    const std::size_t bytes = job.in.bytes();
    switch (job.kind) {
      case Job::Exchange:
        return exchange(in, bytes, job.to, out, job.out.bytes(), job.from, stream);
      case Job::Allreduce:
        return ncclAllReduce(in, out, job.in.count * (job.number == Number::Complex ? 2 : 1),
                             nccl_type(job), operators[static_cast<int>(job.reduction)], m_comm,
                             stream);
      case Job::Broadcast:
        return ncclBcast(job.from == m_facts.rank ? const_cast<char*>(in) : out,
                         bytes + job.out.bytes(), ncclChar, job.from, m_comm, stream);
      case Job::Allgather:
        return ncclAllGather(in, out, bytes, ncclChar, m_comm, stream);
      case Job::Barrier:
        return ncclAllReduce(m_token.data(), m_token.data(), 1, ncclChar, ncclMax, m_comm, stream);
      case Job::Alltoall:
        break;
    }
    const std::size_t part = bytes / m_facts.size;
    ncclResult_t result = ncclSuccess;
    for (int rank = 0; rank < m_facts.size; ++rank) {
      result = std::max(
          result, exchange(in + rank * part, part, rank, out + rank * part, part, rank, stream));
    }
    return result;
  }

  std::mutex m_mutex;
  ncclComm_t m_comm;
  ConnectionFacts m_facts;
  PooledMemory m_token;
  std::string m_failure;
};

bool gpus_are_distinct(MPI_Comm comm, int ranks, const Gpu::Exec& exec, const Call& call) {
  using Identity = std::array<char, 16>;
  const auto own = std::bit_cast<Identity>(Gpu::properties(exec).uuid);
  std::vector<Identity> all(ranks);
  check_mpi(MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, comm),
            call);
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

#endif

}  // namespace

std::unique_ptr<StreamTransport> open_nccl(MPI_Comm comm,
                                           [[maybe_unused]] const ConnectionFacts& facts,
                                           [[maybe_unused]] Stream& stream,
                                           [[maybe_unused]] bool wanted, const Call& call) {
#ifdef SEIRA_WITH_NCCL
  if (!all_agree(comm, wanted && stream.asynchronous(), call) ||
      !gpus_are_distinct(comm, facts.size, gpu_of(stream), call))
    return nullptr;
  const Gpu::DeviceScope scope(stream.device());
  ncclUniqueId id{};
  if (!all_agree(comm, facts.rank != 0 || ncclGetUniqueId(&id) == ncclSuccess, call))
    return nullptr;
  check_mpi(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, comm), call);
  ncclComm_t made = nullptr;
  std::unique_ptr<StreamTransport> nccl;
  if (ncclCommInitRank(&made, facts.size, id, facts.rank) == ncclSuccess) {
    nccl = std::make_unique<Nccl>(made, facts,
                                  allocate_pooled(working_place(stream), 1, nullptr, call));
  }
  if (all_agree(comm, nccl != nullptr, call)) return nccl;
  if (nccl) nccl->abort();
#else
  all_agree(comm, false, call);
#endif
  return nullptr;
}

}  // namespace Seira::Impl
