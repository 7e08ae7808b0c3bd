// SPDX-License-Identifier: Apache-2.0
#include "mpi_calls.hpp"

namespace Seira::Impl {

std::string mpi_error_text(int code) {
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  return std::string("MPI failed: ") + text;
}

void check_mpi(int code, const Call& call) {
  if (code != MPI_SUCCESS) call.fail(mpi_error_text(code));
}

std::string wrong_size(const Job& job, int source, std::int64_t bytes) {
  const bool ragged = job.at_most && bytes < job.out.bytes();
  return "the message from rank " + std::to_string(source) + " with tag " +
         std::to_string(job.tag) + " has " + std::to_string(bytes) + " bytes, but the View " +
         (ragged ? "has elements of " + std::to_string(job.out.element)
                 : "has " + std::to_string(job.out.bytes())) +
         (!job.at_most && bytes < job.out.bytes() ? "; a receive with at_most takes a shorter one"
                                                  : "");
}

Bytes::Bytes(std::int64_t bytes) {
  if (bytes <= most_at_once) {
    count = static_cast<int>(bytes);
    return;
  }
  MPI_Datatype parts[] = {MPI_BYTE, MPI_BYTE};
  MPI_Type_contiguous(most_at_once, MPI_BYTE, &parts[0]);
  const int counts[] = {static_cast<int>(bytes / most_at_once),
                        static_cast<int>(bytes % most_at_once)};
  const MPI_Aint offsets[] = {0, bytes - counts[1]};
  MPI_Type_create_struct(2, counts, offsets, parts, &type);
  MPI_Type_commit(&type);
  MPI_Type_free(&parts[0]);
}

Bytes::~Bytes() {
  if (type != MPI_BYTE) MPI_Type_free(&type);
}

}  // namespace Seira::Impl
