// SPDX-License-Identifier: Apache-2.0

// MPI's collectives, through its profiling interface.

#include "calls.hpp"

namespace Seira::Impl::MpiCheck {
namespace {

/// The calling rank's place in a collective.
struct Role {
  /// The ranks that it exchanges data with: on an intercommunicator, those of the other group.
  int peers = 0;
  bool is_root = false;
  /// Whether it has a part of its own in a collective with a root.
  bool takes_part = true;

  explicit Role(MPI_Comm comm, int root = 0) {
    int inter = 0;
    int rank = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &rank);
    (inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &peers);
    is_root = root == (inter != 0 ? MPI_ROOT : rank);
    takes_part = root != MPI_ROOT && root != MPI_PROC_NULL;
  }

  /// The items of all peers, or of none on a rank that is not the root.
  [[nodiscard]] std::int64_t at_root(int each) const { return is_root ? all(each) : 0; }
  [[nodiscard]] std::int64_t all(int each) const { return std::int64_t{each} * peers; }
  [[nodiscard]] int own(int count) const { return takes_part ? count : 0; }
};

}  // namespace

#define SEIRA_IMPL_UNPACK(...) __VA_ARGS__

// The blocking and the non-blocking call of one collective. What follows their arguments adds the
// accesses to `buffers`.
#define SEIRA_IMPL_MPI_COLLECTIVE(Blocking, Started, parameters, arguments, ...)         \
  int MPI_##Blocking(SEIRA_IMPL_UNPACK parameters, MPI_Comm comm) {                      \
    return checked(                                                                      \
        SEIRA_IMPL_MPI_CALL, nullptr, [&](Buffers& buffers) { __VA_ARGS__; },            \
        [&] { return PMPI_##Blocking(SEIRA_IMPL_UNPACK arguments, comm); });             \
  }                                                                                      \
  int MPI_##Started(SEIRA_IMPL_UNPACK parameters, MPI_Comm comm, MPI_Request* request) { \
    return checked(                                                                      \
        SEIRA_IMPL_MPI_CALL, request, [&](Buffers& buffers) { __VA_ARGS__; },            \
        [&] { return PMPI_##Started(SEIRA_IMPL_UNPACK arguments, comm, request); });     \
  }

#define SEIRA_IMPL_MPI_REDUCTION(Blocking, Started)                                            \
  SEIRA_IMPL_MPI_COLLECTIVE(                                                                   \
      Blocking, Started, (const void* in, void* out, int count, MPI_Datatype type, MPI_Op op), \
      (in, out, count, type, op), buffers.add(false, in, count, type).add(true, out, count, type))

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

SEIRA_IMPL_MPI_REDUCTION(Allreduce, Iallreduce)
SEIRA_IMPL_MPI_REDUCTION(Scan, Iscan)

// clang-format off
SEIRA_IMPL_MPI_COLLECTIVE(Exscan, Iexscan,
    (const void* in, void* out, int count, MPI_Datatype type, MPI_Op op),
    (in, out, count, type, op),
    const bool first = Role(comm, 0).is_root;
    buffers.add(false, in, count, type)
        .add(!first, out, first && in != MPI_IN_PLACE ? 0 : count, type))

SEIRA_IMPL_MPI_COLLECTIVE(Bcast, Ibcast,
    (void* data, int count, MPI_Datatype type, int root),
    (data, count, type, root),
    buffers.add(!Role(comm, root).is_root, data, root == MPI_PROC_NULL ? 0 : count, type))

SEIRA_IMPL_MPI_COLLECTIVE(Reduce, Ireduce,
    (const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, int root),
    (in, out, count, type, op, root),
    const Role role(comm, root);
    buffers.add(false, in, role.own(count), type).add(true, out, role.is_root ? count : 0, type))

SEIRA_IMPL_MPI_COLLECTIVE(Gather, Igather,
    (const void* in, int sent, MPI_Datatype in_type, void* out, int each, MPI_Datatype type,
     int root),
    (in, sent, in_type, out, each, type, root),
    const Role role(comm, root);
    buffers.gather_from(in, role.own(sent), in_type).add(true, out, role.at_root(each), type))

SEIRA_IMPL_MPI_COLLECTIVE(Gatherv, Igatherv,
    (const void* in, int sent, MPI_Datatype in_type, void* out, const int* counts,
     const int* firsts, MPI_Datatype type, int root),
    (in, sent, in_type, out, counts, firsts, type, root),
    const Role role(comm, root);
    buffers.gather_from(in, role.own(sent), in_type)
        .add_parts(true, out, role.is_root ? role.peers : 0, counts, firsts, type))

SEIRA_IMPL_MPI_COLLECTIVE(Scatter, Iscatter,
    (const void* in, int each, MPI_Datatype type, void* out, int count, MPI_Datatype out_type,
     int root),
    (in, each, type, out, count, out_type, root),
    const Role role(comm, root);
    buffers.add(false, in, role.at_root(each), type).add(true, out, role.own(count), out_type))

SEIRA_IMPL_MPI_COLLECTIVE(Scatterv, Iscatterv,
    (const void* in, const int* counts, const int* firsts, MPI_Datatype type, void* out, int count,
     MPI_Datatype out_type, int root),
    (in, counts, firsts, type, out, count, out_type, root),
    const Role role(comm, root);
    buffers.add_parts(false, in, role.is_root ? role.peers : 0, counts, firsts, type)
        .add(true, out, role.own(count), out_type))

SEIRA_IMPL_MPI_COLLECTIVE(Allgather, Iallgather,
    (const void* in, int sent, MPI_Datatype in_type, void* out, int each, MPI_Datatype type),
    (in, sent, in_type, out, each, type),
    buffers.gather_from(in, sent, in_type).add(true, out, Role(comm).all(each), type))

SEIRA_IMPL_MPI_COLLECTIVE(Allgatherv, Iallgatherv,
    (const void* in, int sent, MPI_Datatype in_type, void* out, const int* counts,
     const int* firsts, MPI_Datatype type),
    (in, sent, in_type, out, counts, firsts, type),
    buffers.gather_from(in, sent, in_type)
        .add_parts(true, out, Role(comm).peers, counts, firsts, type))

SEIRA_IMPL_MPI_COLLECTIVE(Alltoall, Ialltoall,
    (const void* in, int sent, MPI_Datatype in_type, void* out, int each, MPI_Datatype type),
    (in, sent, in_type, out, each, type),
    const Role role(comm);
    buffers.add(false, in, role.all(sent), in_type).add(true, out, role.all(each), type))

SEIRA_IMPL_MPI_COLLECTIVE(Alltoallv, Ialltoallv,
    (const void* in, const int* sent, const int* in_firsts, MPI_Datatype in_type, void* out,
     const int* counts, const int* firsts, MPI_Datatype type),
    (in, sent, in_firsts, in_type, out, counts, firsts, type),
    const Role role(comm);
    buffers.add_parts(false, in, role.peers, sent, in_firsts, in_type)
        .add_parts(true, out, role.peers, counts, firsts, type))
// clang-format on
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace Seira::Impl::MpiCheck
