// SPDX-License-Identifier: Apache-2.0
#include "nccl.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "butterfly.hpp"
#include "mpi_calls.hpp"
#include "nccl_comm.hpp"

namespace Seira::Impl {

#ifdef SEIRA_WITH_NCCL
namespace {

ncclDataType_t nccl_type(const Job& job) {
  const std::int64_t bytes = job.in.element / (job.number == Number::Complex ? 2 : 1);
  if (job.number == Number::Signed)
    return bytes == 1 ? ncclInt8 : bytes == 4 ? ncclInt32 : ncclInt64;
  if (job.number == Number::Unsigned)
    return bytes == 1 ? ncclUint8 : bytes == 4 ? ncclUint32 : ncclUint64;
  return bytes == 4 ? ncclFloat32 : ncclFloat64;
}

/// Adds or multiplies reals. Both commute, so it does not matter which rank is the lower.
struct MergeReals {
  void* own;
  const void* other;
  bool doubles;
  bool sums;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    doubles ? merge<double>(i) : merge<float>(i);
  }

  template <class T>
  KOKKOS_FUNCTION void merge(std::int64_t i) const {
    T& value = static_cast<T*>(own)[i];
    value =
        sums ? value + static_cast<const T*>(other)[i] : value * static_cast<const T*>(other)[i];
  }
};

/// The messages of a job that NCCL has no one call for.
std::vector<Hop> hops_of(const Job& job, int ranks, char* in, char* out) {
  if (job.kind == Job::PointToPoint)
    return {{true, job.to, in, job.in.bytes()}, {false, job.from, out, job.out.bytes()}};
  std::vector<Hop> hops;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::int64_t even = job.in.count / ranks;
    const std::int64_t sent = job.kind == Job::Alltoall    ? even
                              : job.kind == Job::Alltoallv ? job.sent[rank]
                                                           : job.in.count;
    const std::int64_t received = job.kind == Job::Alltoall ? even : job.received[rank];
    hops.push_back({true, rank, in, sent * job.in.element});
    hops.push_back({false, rank, out, received * job.out.element});
    if (job.kind != Job::Allgatherv) in += sent * job.in.element;
    out += received * job.out.element;
  }
  return hops;
}

class Nccl final : public StreamTransport {
 public:
  Nccl(const Instance<TransferExec>& line, const ncclUniqueId& id, const ConnectionFacts& its_facts,
       std::uint64_t timeout_ns, const Call& call)
      : comm(line, id, its_facts, timeout_ns, call),
        facts(its_facts),
        name(static_cast<std::int64_t>(
            std::hash<std::string_view>()({id.internal, sizeof(id.internal)}) / 2 + 1)),
        m_token(allocate_pooled(working_place(queue().stream()), 1, nullptr, call)) {}

  NcclComm comm;
  const ConnectionFacts facts;
  /// The same on all its ranks, and above 0.
  const std::int64_t name;

  [[nodiscard]] Queue& queue() const override { return comm.queue(); }
  [[nodiscard]] const Word* fault_word() const override { return comm.fault_word(); }

  void check(const Job& job, const Call& call) const override {
    const auto require = [&](bool possible, const char* what) {
      if (!possible)
        call.fail(std::string("NCCL ") + what +
                  "; use a communicator with Transport::Mpi for this");
    };
    require(!job.one_sided, "would deadlock on a lone isend or irecv, and needs sendrecv");
    require(job.tag == 0, "has no tags");
    require(!job.at_most && job.from != any_source, "must know a message's size and source");
    require(job.in.on_device() == (job.in.count > 0) && job.out.on_device() == (job.out.count > 0),
            "takes device memory alone");
    require(job.kind != Job::PointToPoint || (job.to == facts.rank) == (job.from == facts.rank),
            "needs both sides of a message to the same rank in one call");
    if (job.kind == Job::PointToPoint && job.to == facts.rank && job.in.bytes() != job.out.bytes())
      call.fail(wrong_size(job, job.from, job.in.bytes()));
    if (job.kind != Job::Allreduce) return;
    require(job.number != Number::Located, "cannot reduce values with a location");
    require(job.in.element != 2, "cannot reduce 16-bit integers");
    require(job.number != Number::Complex || job.reduction == Reduction::Sum,
            "can only sum complex numbers");
  }

  void enqueue(std::span<const Hop> hops, const Call& call) override {
    const auto calls = [&](ncclComm_t handle, Gpu::NativeStream stream) {
      for (const Hop& hop : hops) {
        if (hop.bytes == 0) continue;
        const ncclResult_t result =
            hop.sends ? ncclSend(hop.data, hop.bytes, ncclChar, hop.peer, handle, stream)
                      : ncclRecv(hop.data, hop.bytes, ncclChar, hop.peer, handle, stream);
        if (result != ncclSuccess && result != ncclInProgress) return result;
      }
      return ncclSuccess;
    };
    comm.enqueue(calls, call);
  }

  void enqueue(const Job& job, const void* in, void* out, const Call& call) override {
    char* const from = static_cast<char*>(const_cast<void*>(in));
    if (job.kind == Job::PointToPoint || job.kind == Job::Alltoall || !job.received.empty())
      return enqueue(hops_of(job, facts.size, from, static_cast<char*>(out)), call);
    // NCCL's order of ranks differs between elements, which matters only where it rounds.
    const bool rounds =
        job.kind == Job::Allreduce && job.number >= Number::Real && job.reduction < Reduction::Min;
    if (rounds && job.in.count > 1 && facts.size > 2)
      return reduce_by_butterfly(job, from, static_cast<char*>(out), call);

    const auto calls = [&](ncclComm_t handle, Gpu::NativeStream stream) {
      constexpr ncclRedOp_t operators[] = {ncclSum, ncclProd, ncclMin, ncclMax};
      if (job.kind == Job::Allreduce) {
        return ncclAllReduce(in, out, job.in.count * (job.number == Number::Complex ? 2 : 1),
                             nccl_type(job), operators[static_cast<int>(job.reduction)], handle,
                             stream);
      }
      if (job.kind == Job::Broadcast)
        return ncclBcast(job.from == facts.rank ? from : out, job.in.bytes() + job.out.bytes(),
                         ncclChar, job.from, handle, stream);
      if (job.kind == Job::Allgather)
        return ncclAllGather(in, out, job.in.bytes(), ncclChar, handle, stream);
      return ncclAllReduce(m_token.data(), m_token.data(), 1, ncclChar, ncclMax, handle, stream);
    };
    comm.enqueue(calls, call);
  }

 private:
  void reduce_by_butterfly(const Job& job, const char* in, char* out, const Call& call) {
    const std::int64_t element = job.in.element;
    const std::int64_t reals = job.number == Number::Complex ? 2 : 1;
    const PooledMemory incoming =
        allocate_local(working_place(queue().stream()), job.in.bytes(), queue(), call);
    if (in != out) copy_bytes(queue().stream(), out, in, job.in.bytes());
    for (const Swap& swap : butterfly(facts.rank, facts.size, job.in.count, element)) {
      char* const own = out + swap.received.first * element;
      const Hop hops[] = {
          {true, swap.peer, out + swap.sent.first * element, swap.sent.count * element},
          {false, swap.peer, swap.merges ? static_cast<char*>(incoming.data()) : own,
           swap.received.count * element}};
      enqueue(hops, call);
      if (!swap.merges) continue;
      launch_on(
          queue(), "Seira::Communicator::merge", swap.received.count * reals,
          MergeReals{own, incoming.data(), element == 8 * reals, job.reduction == Reduction::Sum},
          call);
    }
  }

  PooledMemory m_token;
};

/// All of NCCL that the process has.
struct NcclStock {
  /// Never destroyed, so that static handles can be dropped in any order.
  static NcclStock& get() {
    static auto* const stock = new NcclStock;
    return *stock;
  }

  /// The newest sound one that no communicator is using, and that has this place for this rank.
  std::shared_ptr<Nccl> spare(const ConnectionFacts& facts, int device) {
    const std::lock_guard lock(mutex);
    const auto found =
        std::ranges::find_if(comms.rbegin(), comms.rend(), [&](const std::shared_ptr<Nccl>& each) {
          return each.use_count() == 1 && each->fault() == 0 && each->facts.rank == facts.rank &&
                 each->facts.size == facts.size && each->queue().stream().device() == device;
        });
    return found != comms.rend() ? *found : nullptr;
  }

  Instance<TransferExec> line(int device, const Call& call) {
    const std::lock_guard lock(mutex);
    if (!lines.contains(device)) lines.emplace(device, open_private_instance(device, call));
    return lines.at(device);
  }

  std::mutex mutex;
  std::vector<std::shared_ptr<Nccl>> comms;
  /// By device.
  std::map<int, Instance<TransferExec>> lines;
};

/// Whether all ranks pass the same number, and that is not 0.
bool all_have(MPI_Comm comm, std::int64_t number, const Call& call) {
  std::int64_t most[] = {number, -number};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT64_T, MPI_MAX, comm), call);
  return most[0] == -most[1] && number != 0;
}

}  // namespace

bool has_nccl() { return true; }
std::string nccl_error_text(int result) {
  return ncclGetErrorString(static_cast<ncclResult_t>(result));
}

std::shared_ptr<StreamTransport> open_nccl(MPI_Comm comm, const ConnectionFacts& facts, int device,
                                           std::uint64_t timeout_ns, const Call& call) {
  const Unchecked unchecked;
  NcclStock& stock = NcclStock::get();
  std::shared_ptr<Nccl> nccl = stock.spare(facts, device);
  if (!all_have(comm, nccl ? nccl->name : 0, call)) {
    ncclUniqueId id{};
    const Gpu::DeviceScope scope(device);
    if (!all_have(comm, facts.rank != 0 || ncclGetUniqueId(&id) == ncclSuccess ? 1 : 0, call))
      return nullptr;
    check_mpi(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, comm), call);
    // NCCL takes seconds to start, which a short timeout is not meant for.
    const std::uint64_t start_ns =
        std::max<std::uint64_t>(timeout_ns, std::chrono::nanoseconds(default_timeout).count());
    nccl = std::make_shared<Nccl>(stock.line(device, call), id, facts, start_ns, call);
    if (!all_have(comm, nccl->fault() == 0 ? 1 : 0, call)) {
      nccl->comm.fail(word_of(TransferFault::Finalized));
      return nullptr;
    }
    const std::lock_guard lock(stock.mutex);
    stock.comms.push_back(nccl);
  }
  nccl->comm.set_timeout(timeout_ns);
  return nccl;
}

void close_nccl() {
  NcclStock& stock = NcclStock::get();
  const std::lock_guard lock(stock.mutex);
  for (const auto& each : std::exchange(stock.comms, {})) each->comm.close();
  stock.lines.clear();
}

#else

bool has_nccl() { return false; }
std::string nccl_error_text(int /*result*/) { return ""; }
std::shared_ptr<StreamTransport> open_nccl(MPI_Comm /*comm*/, const ConnectionFacts& /*facts*/,
                                           int /*device*/, std::uint64_t /*timeout_ns*/,
                                           const Call& /*call*/) {
  return nullptr;
}
void close_nccl() {}

#endif

}  // namespace Seira::Impl
