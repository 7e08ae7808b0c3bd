// SPDX-License-Identifier: Apache-2.0
#pragma once

// A communicator's own GPU streams, which move messages while the user's instance computes.

#include <Seira/comm/impl/job.hpp>
#include <Seira/instance/impl/buffer.hpp>
#include <Seira/instance/impl/first_launch.hpp>

namespace Seira::Impl {

/// The GPU's execution space, if Kokkos has one.
using TransferExec = Kokkos::DefaultExecutionSpace;
inline constexpr bool has_gpu = Backend<TransferExec>::asynchronous;

/// One of Seira's own, for one user, with a high priority.
Instance<TransferExec> open_private_instance(int device, const Call& call);

/// Launches over a count on a queue of the GPU.
template <class Kernel>
void launch_on(Queue& queue, const char* label, std::int64_t count, const Kernel& kernel,
               const Call& call) {
  const Operation operation(queue, call);
  const TransferExec& exec = static_cast<StreamOn<TransferExec>&>(queue.stream()).exec();
  LaunchGuard<Kernel>::run(queue.stream().device(), [&] {
    Kokkos::parallel_for(label, policy_on(exec, LongRange<TransferExec>(0, count), call), kernel);
  });
}

enum class Direction : std::uint8_t { Pack, Unpack };

/// How a gate ended; 0 until it has.
enum GateOutcome : std::uint8_t { GatePassed = 1, GateTimedOut };

/// Moves a message's first `count` elements between its View and a dense buffer, on the calling
/// thread.
void move_here(const Message& message, std::int64_t count, void* dense, Direction direction);

/// Its members enqueue work on a queue of its GPU, and `word`s are in pinned memory.
class TransferStreams {
 public:
  /// Loads its kernels, since a later first launch could wait for a gate.
  TransferStreams(int device, const Call& call);

  /// For work that follows events, and for work that can run at once.
  [[nodiscard]] Queue& waiting() const { return queue_of(m_waiting); }
  [[nodiscard]] Queue& prompt() const { return queue_of(m_prompt); }

  static void move(Queue& queue, const Message& message, std::int64_t count, void* dense,
                   Direction direction, const Call& call);

  /// Makes a word nonzero. It takes no multiprocessor, all of which a persistent kernel may hold.
  void raise(Queue& queue, std::uint64_t* word, const Call& call) const;

  /// Holds the queue until a word is nonzero or the time is up. `echo` gets the outcome too.
  static void gate(Queue& queue, const std::uint64_t* word, std::uint64_t* outcome,
                   std::uint64_t* echo, std::uint64_t timeout_ns, const Call& call);

 private:
  Instance<TransferExec> m_waiting;
  Instance<TransferExec> m_prompt;
  Buffer<std::uint64_t> m_one;
};

}  // namespace Seira::Impl
