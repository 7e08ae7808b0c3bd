// SPDX-License-Identifier: Apache-2.0
#include "mpi_calls.hpp"

#include <dlfcn.h>

#include <bit>
#include <cstdlib>
#include <map>

namespace Seira::Impl {
namespace {

/// Well within an `int`, also where MPI counts bytes in one.
constexpr std::int64_t piece_bytes = 1 << 30;

MPI_Datatype mpi_type(const Job& job) {
  const int log2 = std::countr_zero(static_cast<unsigned>(job.in.element));
  const MPI_Datatype signed_types[] = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T};
  const MPI_Datatype unsigned_types[] = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
  if (job.number == Number::Signed) return signed_types[log2];
  if (job.number == Number::Unsigned) return unsigned_types[log2];
  if (job.number == Number::Real) return job.in.element == 4 ? MPI_FLOAT : MPI_DOUBLE;
  return job.in.element == 8 ? MPI_C_FLOAT_COMPLEX : MPI_C_DOUBLE_COMPLEX;
}

/// Reduces with the job's own function. MPI keeps the type until the transfer is over, but not
/// every version does so for an operator, so those stay. The engine's lock guards them.
int start_own_reduction(MPI_Comm comm, const Job& job, void* in, void* out, int count,
                        MPI_Request* request) {
  static std::map<MPI_User_function*, MPI_Op> operators;
  const auto [entry, first] = operators.try_emplace(job.join);
  if (first) MPI_Op_create(job.join, 1, &entry->second);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(job.in.element), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  const int code = MPI_Iallreduce(in, out, count, type, entry->second, comm, request);
  MPI_Type_free(&type);
  return code;
}

}  // namespace

std::string mpi_error_text(int code) {
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  return std::string("MPI failed: ") + text;
}

void check_mpi(int code, const Call& call) {
  if (code != MPI_SUCCESS) call.fail(mpi_error_text(code));
}

std::string wrong_size(const Job& job, const std::string& actual) {
  return "the message from rank " + std::to_string(job.from) + " with tag " +
         std::to_string(job.tag) + " has " + actual + " bytes, but the View has " +
         std::to_string(job.out.bytes());
}

// The queries are extensions of Open MPI and MPICH, and the variable is Cray's switch.
bool mpi_takes_device_memory(const std::string& back_end) {
  const char* const cray = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  if (cray != nullptr && dlsym(RTLD_DEFAULT, "mpix_gtl_init") != nullptr)
    return std::string_view(cray) == "1";
  const auto says_yes = [](const char* name) {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name));
    return query != nullptr && query() == 1;
  };
  return back_end == "Cuda"
             ? says_yes("MPIX_Query_cuda_support")
             : says_yes("MPIX_Query_rocm_support") || says_yes("MPIX_Query_hip_support");
}

Bytes::Bytes(std::int64_t bytes) {
  if (bytes <= piece_bytes) {
    count = static_cast<int>(bytes);
    return;
  }
  MPI_Datatype parts[] = {MPI_BYTE, MPI_BYTE};
  MPI_Type_contiguous(piece_bytes, MPI_BYTE, &parts[0]);
  const int counts[] = {static_cast<int>(bytes / piece_bytes),
                        static_cast<int>(bytes % piece_bytes)};
  const MPI_Aint offsets[] = {0, bytes - counts[1]};
  MPI_Type_create_struct(2, counts, offsets, parts, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&parts[0]);
}

Bytes::~Bytes() {
  if (type != MPI_BYTE) MPI_Type_free(&type);
}

int start_collective(MPI_Comm comm, int rank, int ranks, const Job& job, void* in, void* out,
                     std::vector<MPI_Request>& requests) {
  const auto next = [&] { return &requests.emplace_back(MPI_REQUEST_NULL); };
  const std::int64_t bytes = std::max(job.in.bytes(), job.out.bytes());
  if (bytes == 0) return MPI_SUCCESS;
  if (job.kind == Job::Allgather || job.kind == Job::Alltoall) {
    const Bytes part(bytes / ranks);
    return (job.kind == Job::Allgather ? MPI_Iallgather : MPI_Ialltoall)(
        in, part.count, part.type, out, part.count, part.type, comm, next());
  }
  const MPI_Op operators[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  int code = MPI_SUCCESS;
  for (std::int64_t at = 0; at < bytes && code == MPI_SUCCESS; at += piece_bytes) {
    const auto piece = static_cast<int>(std::min(piece_bytes, bytes - at));
    if (job.kind == Job::Broadcast) {
      code = MPI_Ibcast(static_cast<char*>(rank == job.from ? in : out) + at, piece, MPI_BYTE,
                        job.from, comm, next());
      continue;
    }
    char* const from = static_cast<char*>(in) + at;
    char* const to = static_cast<char*>(out) + at;
    const int count = piece / static_cast<int>(job.in.element);
    code = job.join != nullptr
               ? start_own_reduction(comm, job, from, to, count, next())
               : MPI_Iallreduce(from, to, count, mpi_type(job),
                                operators[static_cast<int>(job.reduction)], comm, next());
  }
  return code;
}

}  // namespace Seira::Impl
