// SPDX-License-Identifier: Apache-2.0

// The calls that start, complete and free MPI's requests, through its profiling interface.

#include "calls.hpp"

namespace Seira::Impl::MpiCheck {
namespace {

/// Keeps the handles, which MPI overwrites as it completes them.
class Handles {
 public:
  Handles(int count, const MPI_Request* requests) {
    // Seira's own transfers may share a handle with the application's, and must not end those.
    if (!checking || Check::silent()) return;
    for (int i = 0; i < count; ++i) m_before.push_back({requests[i], running_under(requests + i)});
  }

  /// These return `code`. After an error, nothing is known of the requests, so all count as
  /// complete.
  [[nodiscard]] int all_done(int code, const int* flag = nullptr) const {
    if (code != MPI_SUCCESS || flag == nullptr || *flag != 0) {
      for (const Handle& each : m_before) complete(each.request, each.running);
    }
    return code;
  }
  /// `count` is null for one. It and the index may be `MPI_UNDEFINED`.
  [[nodiscard]] int some_done(int code, const int* count, const int* indices) const {
    if (code != MPI_SUCCESS || m_before.empty()) return all_done(code);
    const int done = count == nullptr ? 1 : *count == MPI_UNDEFINED ? 0 : *count;
    for (const int index : std::span(indices, done)) {
      if (index != MPI_UNDEFINED) complete(m_before[index].request, m_before[index].running);
    }
    return code;
  }

 private:
  struct Handle {
    MPI_Request request;
    std::vector<Running> running;
  };

  std::vector<Handle> m_before;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Start(MPI_Request* request) {
  if (checking && !Check::silent()) start_again(SEIRA_IMPL_MPI_CALL, std::span(request, 1));
  return PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request* requests) {
  if (checking && count > 0) start_again(SEIRA_IMPL_MPI_CALL, std::span(requests, count));
  return PMPI_Startall(count, requests);
}

int MPI_Request_free(MPI_Request* request) {
  if (checking && !Check::silent()) forget(request);
  return PMPI_Request_free(request);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  const Handles handles(1, request);
  return handles.all_done(PMPI_Wait(request, status));
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  const Handles handles(1, request);
  return handles.all_done(PMPI_Test(request, flag, status), flag);
}

int MPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  const Handles handles(1, &request);
  return handles.all_done(PMPI_Request_get_status(request, flag, status), flag);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  const Handles handles(count, requests);
  return handles.all_done(PMPI_Waitall(count, requests, statuses));
}

int MPI_Testall(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  const Handles handles(count, requests);
  return handles.all_done(PMPI_Testall(count, requests, flag, statuses), flag);
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  const Handles handles(count, requests);
  return handles.some_done(PMPI_Waitany(count, requests, index, status), nullptr, index);
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  const Handles handles(count, requests);
  return handles.some_done(PMPI_Testany(count, requests, index, flag, status), nullptr, index);
}

int MPI_Waitsome(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  const Handles handles(count, requests);
  return handles.some_done(PMPI_Waitsome(count, requests, done, indices, statuses), done, indices);
}

int MPI_Testsome(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
  const Handles handles(count, requests);
  return handles.some_done(PMPI_Testsome(count, requests, done, indices, statuses), done, indices);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace Seira::Impl::MpiCheck
