// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/event.hpp>

#include <chrono>
#include <cstdint>
#include <vector>

namespace Seira {

enum class Transport : std::uint8_t { Mpi, Nccl };

struct CommunicatorOptions {
  /// The preferred one. NCCL serves only if it is built, all ranks prefer it, and each has a GPU
  /// instance on a GPU of its own.
  Transport transport = Transport::Mpi;
  /// `instance.wait(request)` holds a GPU's stream instead of the host.
  bool device_wait = false;
  /// How long such a stream is held before its wait fails, and how long a finalize waits for a
  /// transfer.
  std::chrono::duration<double> timeout = std::chrono::seconds(60);
  /// False sends device memory through pinned buffers even if MPI could take it.
  bool gpu_aware = true;
};

enum class Reduction : std::uint8_t { Sum, Product, Min, Max };

struct TransferOptions {
  /// Events, of any instances, that the transfer follows too.
  std::vector<Event> after = {};
  /// The transfer need not follow the work already on the communicator's instance.
  bool data_ready = false;
  /// Its default is the place of the call.
  Label label = "";
};

}  // namespace Seira
