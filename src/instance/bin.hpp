// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <list>
#include <vector>

#include "waiting_room.hpp"

namespace Seira::Impl {

class Bin;

/// One allocation from the system, cut into blocks of one size.
struct Slab {
  Slab(void* memory, std::size_t size, std::size_t count);
  [[nodiscard]] std::size_t bytes() const noexcept { return block_bytes * blocks.size(); }

  void* data;
  std::size_t block_bytes;
  std::vector<Block> blocks;
  /// Those of its blocks that anybody may have at once.
  std::vector<Block*> free;
  Bin* bin = nullptr;
  std::list<Slab>::iterator position;
};

/// The slabs of one block size, and their released blocks. The pool's lock guards it.
class Bin {
 public:
  /// Adopts the one slab of `fresh`, and takes a block of it.
  Block& add(std::list<Slab> fresh);

  /// A free block, or one that only `in_order_on` holds; null if there is neither. Its `born` is
  /// set. `in_order_on` may be null.
  Block* take(const Queue* in_order_on);
  /// Takes back a block whose holders are listed. False if it has to wait for any.
  bool put(Block& block);
  /// Frees the blocks whose holders have all passed.
  void settle();

  /// Of the slabs that may have blocks in use.
  void for_each_block(void (*visit)(Block&));

  [[nodiscard]] const WaitingRoom& waiting() const noexcept { return m_waiting; }
  /// The slabs with only free blocks, in the order in which they became so.
  [[nodiscard]] std::list<Slab>& unused() noexcept { return m_unused; }
  [[nodiscard]] bool empty() const noexcept {
    return m_unused.empty() && m_partial.empty() && m_taken.empty();
  }

 private:
  std::list<Slab>& shelf_of(const Slab& slab) noexcept;
  Block& take_free(Slab& slab);
  void set_free(Block& block);

  std::list<Slab> m_unused;
  std::list<Slab> m_partial;
  std::list<Slab> m_taken;
  WaitingRoom m_waiting;
};

}  // namespace Seira::Impl
