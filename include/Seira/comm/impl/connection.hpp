// SPDX-License-Identifier: Apache-2.0
#pragma once

// What a `Communicator` hands on to the compiled part of Seira.

#include <Seira/comm/impl/job.hpp>
#include <Seira/comm/request.hpp>

#include <memory>

namespace Seira::Impl {

class Link;

/// What a communicator knows once it is made.
struct LinkFacts {
  int rank = 0;
  int size = 1;
  Transport transport = Transport::Mpi;
  bool blocking = false;
  bool gpu_aware = false;
};

std::shared_ptr<Link> open_link(Queue& queue, MPI_Comm comm, const CommunicatorOptions& options,
                                const Call& call);
const LinkFacts& facts_of(const Link& link) noexcept;
Request post(const std::shared_ptr<Link>& link, Queue& queue, Job&& job,
             const TransferOptions& options);

}  // namespace Seira::Impl
