// SPDX-License-Identifier: Apache-2.0

// MPI's sends and receives, through its profiling interface.

#include "calls.hpp"

namespace Seira::Impl::MpiCheck {
namespace {

/// Describes a send or a receive.
struct Transmission {
  bool receives;
  const void* data;
  int count;
  MPI_Datatype type;
  int peer = 0;

  void operator()(Buffers& buffers) const {
    if (peer != MPI_PROC_NULL) buffers.add(receives, data, count, type);
  }
};

int keep_persistent(int code, const MPI_Request* request, const Transmission& message) {
  if (!checking || Check::silent() || code != MPI_SUCCESS) return code;
  Buffers buffers;
  message(buffers);
  keep_for_starts(*request, std::move(buffers));
  return code;
}

}  // namespace

// The blocking, the non-blocking and the persistent call of one mode of sending.
#define SEIRA_IMPL_MPI_SENDS(Blocking, Started)                                                \
  int MPI_##Blocking(const void* data, int count, MPI_Datatype type, int to, int tag,          \
                     MPI_Comm comm) {                                                          \
    return checked(SEIRA_IMPL_MPI_CALL, nullptr, Transmission{false, data, count, type, to},   \
                   [&] { return PMPI_##Blocking(data, count, type, to, tag, comm); });         \
  }                                                                                            \
  int MPI_##Started(const void* data, int count, MPI_Datatype type, int to, int tag,           \
                    MPI_Comm comm, MPI_Request* request) {                                     \
    return checked(SEIRA_IMPL_MPI_CALL, request, Transmission{false, data, count, type, to},   \
                   [&] { return PMPI_##Started(data, count, type, to, tag, comm, request); }); \
  }                                                                                            \
  int MPI_##Blocking##_init(const void* data, int count, MPI_Datatype type, int to, int tag,   \
                            MPI_Comm comm, MPI_Request* request) {                             \
    return keep_persistent(PMPI_##Blocking##_init(data, count, type, to, tag, comm, request),  \
                           request, {false, data, count, type, to});                           \
  }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

SEIRA_IMPL_MPI_SENDS(Send, Isend)
SEIRA_IMPL_MPI_SENDS(Ssend, Issend)
SEIRA_IMPL_MPI_SENDS(Rsend, Irsend)
SEIRA_IMPL_MPI_SENDS(Bsend, Ibsend)

int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status* status) {
  return checked(SEIRA_IMPL_MPI_CALL, nullptr, Transmission{true, data, count, type, from},
                 [&] { return PMPI_Recv(data, count, type, from, tag, comm, status); });
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return checked(SEIRA_IMPL_MPI_CALL, request, Transmission{true, data, count, type, from},
                 [&] { return PMPI_Irecv(data, count, type, from, tag, comm, request); });
}

int MPI_Recv_init(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                  MPI_Request* request) {
  return keep_persistent(PMPI_Recv_init(data, count, type, from, tag, comm, request), request,
                         {true, data, count, type, from});
}

int MPI_Mrecv(void* data, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  return checked(SEIRA_IMPL_MPI_CALL, nullptr,
                 Transmission{true, data, *message == MPI_MESSAGE_NO_PROC ? 0 : count, type},
                 [&] { return PMPI_Mrecv(data, count, type, message, status); });
}

int MPI_Imrecv(void* data, int count, MPI_Datatype type, MPI_Message* message,
               MPI_Request* request) {
  return checked(SEIRA_IMPL_MPI_CALL, request,
                 Transmission{true, data, *message == MPI_MESSAGE_NO_PROC ? 0 : count, type},
                 [&] { return PMPI_Imrecv(data, count, type, message, request); });
}

int MPI_Sendrecv(const void* in, int sent, MPI_Datatype in_type, int to, int in_tag, void* out,
                 int received, MPI_Datatype out_type, int from, int out_tag, MPI_Comm comm,
                 MPI_Status* status) {
  const auto describe = [&](Buffers& buffers) {
    Transmission{false, in, sent, in_type, to}(buffers);
    Transmission{true, out, received, out_type, from}(buffers);
  };
  return checked(SEIRA_IMPL_MPI_CALL, nullptr, describe, [&] {
    return PMPI_Sendrecv(in, sent, in_type, to, in_tag, out, received, out_type, from, out_tag,
                         comm, status);
  });
}

int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int to, int in_tag, int from,
                         int out_tag, MPI_Comm comm, MPI_Status* status) {
  const bool receives = from != MPI_PROC_NULL;
  return checked(SEIRA_IMPL_MPI_CALL, nullptr,
                 Transmission{receives, data, count, type, receives ? from : to}, [&] {
                   return PMPI_Sendrecv_replace(data, count, type, to, in_tag, from, out_tag, comm,
                                                status);
                 });
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace Seira::Impl::MpiCheck
