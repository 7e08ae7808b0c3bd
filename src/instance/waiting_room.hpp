// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/queue.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace Seira::Impl {

struct Slab;
class ViewRecord;
using Queues = std::vector<std::shared_ptr<Queue>>;

/// Polls each queue once, however often it is listed.
void poll_each(Queues& queues, const Queue* except = nullptr);

/// What the pool hands out.
struct Block {
  Slab* slab = nullptr;
  void* data = nullptr;
  Time born = 0;
  Time released = 0;
  /// The queue that it was made for, and the one that it was promised to. Either may be null or
  /// gone, so they are only compared.
  const Queue* maker = nullptr;
  std::atomic<const Queue*> local_to{nullptr};
  /// After its release, the queues whose work may still use it. The last is awaited first.
  Queues holders;
  /// Of the View that has it, if one does.
  ViewRecord* record = nullptr;
  /// Ends the lives of its elements.
  std::function<void()> destroy;
};

/// Released blocks that still have holders. Each stands in the line of one holder at a time, and a
/// line moves in the order of release, so no call looks at a block that cannot move.
class WaitingRoom {
 public:
  /// False if all its holders have passed its release, so that it need not wait.
  bool admit(Block& block);
  /// Removes a block that has no holder left, as far as their clocks know; null if there is none.
  Block* next_free();
  /// Removes a block that `queue` alone holds; null if there is none.
  Block* take_from(const Queue* queue);

  /// Appends the holders of the first block of each line.
  void list_holders(Queues& queues) const;
  void for_each(const std::function<void(const Block&)>& visit) const;

 private:
  struct Line {
    const Queue* queue;
    /// Whether the queue is the only holder of these blocks.
    bool alone;
    /// A heap, with the earliest release first.
    std::vector<Block*> blocks;
  };

  static Block* pop_back(Line& line);

  std::vector<Line> m_lines;
};

}  // namespace Seira::Impl
