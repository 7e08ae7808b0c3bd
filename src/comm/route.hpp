// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/job.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace Seira::Impl {

/// One message of known size, in dense memory.
struct Hop {
  bool sends;
  int peer;
  char* data;
  std::int64_t bytes;
};

/// MPI's messages of an exchange or an allreduce, in steps that follow each other. No member waits.
class Route {
 public:
  /// A `persistent` one makes its requests once, for many starts.
  Route(MPI_Comm comm, int tag, bool persistent)
      : m_comm(comm), m_tag(tag), m_persistent(persistent) {}
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route() { free_requests(); }

  void add_step(std::span<const Hop> hops);
  /// `data` holds the rank's elements at each start, and the result at the end.
  void add_allreduce(int rank, int ranks, void* data, std::int64_t count, std::int64_t element,
                     Join join);

  void start();
  /// True once all steps are complete, or one has failed.
  [[nodiscard]] bool advance();
  /// MPI's code for the first failure.
  [[nodiscard]] int error() const { return m_error; }
  /// The rank that the last `advance` was left waiting for.
  [[nodiscard]] int awaited() const { return m_legs[m_next].hop.peer; }

  /// Gives up on what is under way. MPI may still use the memory of those messages.
  void free_requests() noexcept;

 private:
  struct Leg {
    Hop hop;
    MPI_Request request = MPI_REQUEST_NULL;
    bool ends_step = false;
    /// For the last leg of a step: what is then combined with `m_incoming`.
    char* merged = nullptr;
    std::int64_t merged_count = 0;
    bool peer_is_lower = false;
  };

  void add(const Hop& hop);
  void start_step();
  void note(int code);

  MPI_Comm m_comm;
  int m_tag;
  bool m_persistent;
  std::vector<Leg> m_legs;
  /// The legs from the first of these up to the second are under way.
  std::size_t m_next = 0;
  std::size_t m_end = 0;
  int m_error = MPI_SUCCESS;
  Join m_join = nullptr;
  std::unique_ptr<char[]> m_incoming;
};

}  // namespace Seira::Impl
