// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agreement.hpp"
#include "connection.hpp"
#include "route.hpp"

namespace Seira::Impl {

/// What all ranks must have alike in a collective.
Agreement agreement_on(const Job& job, int rank);
/// From all ranks' agreements, joined: how they differ, or empty.
std::string disagreement(const Agreement& joined, Job::Kind kind);

/// One collective through MPI. Ranks that disagree would hang there, so unless the communicator
/// has switched it off, they first compare their calls. That is a barrier too.
class Collective {
 public:
  /// `in` and `out` are dense host memory.
  Collective(const Connection& connection, const Job& job, void* in, void* out);

  /// True once it is complete or has failed. It never waits.
  [[nodiscard]] bool advance();
  [[nodiscard]] const std::string& error() const { return m_error; }
  /// At a finalize.
  void abandon() noexcept;

 private:
  void start();
  void start_uneven();
  void note(int code);

  const Connection& m_connection;
  const Job& m_job;
  void* m_in;
  void* m_out;
  Agreement m_agreement;
  bool m_comparing = false;
  std::optional<Route> m_route;
  std::vector<MPI_Request> m_requests;
  /// The counts and offsets of uneven parts, which MPI reads until the end.
  std::vector<int> m_parts;
  std::string m_error;
};

}  // namespace Seira::Impl
