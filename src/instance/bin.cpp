// SPDX-License-Identifier: Apache-2.0

#include "bin.hpp"

#include <algorithm>

namespace Seira::Impl {

Slab::Slab(void* memory, std::size_t size, std::size_t count)
    : data(memory), block_bytes(size), blocks(count) {
  free.reserve(count);
  for (std::size_t i = count; i-- > 0;) {
    blocks[i].slab = this;
    blocks[i].data = static_cast<char*>(memory) + i * size;
    free.push_back(&blocks[i]);
  }
}

Block& Bin::add(std::list<Slab> fresh) {
  Slab& slab = fresh.front();
  slab.bin = this;
  slab.position = fresh.begin();
  m_unused.splice(m_unused.end(), fresh);
  return take_free(slab);
}

Block* Bin::take(const Queue* in_order_on) {
  settle();
  // A block that is still in use keeps its age, so that its next release awaits that use too.
  if (Block* const block = m_waiting.take_from(in_order_on)) return block;
  if (!m_partial.empty()) return &take_free(m_partial.back());
  return m_unused.empty() ? nullptr : &take_free(m_unused.back());
}

bool Bin::put(Block& block) {
  if (m_waiting.admit(block)) return false;
  set_free(block);
  return true;
}

void Bin::settle() {
  while (Block* const block = m_waiting.next_free()) set_free(*block);
}

void Bin::for_each_block(void (*visit)(Block&)) {
  for (std::list<Slab>* const shelf : {&m_partial, &m_taken}) {
    for (Slab& slab : *shelf) std::ranges::for_each(slab.blocks, visit);
  }
}

std::list<Slab>& Bin::shelf_of(const Slab& slab) noexcept {
  if (slab.free.empty()) return m_taken;
  return slab.free.size() == slab.blocks.size() ? m_unused : m_partial;
}

Block& Bin::take_free(Slab& slab) {
  std::list<Slab>& from = shelf_of(slab);
  Block& block = *slab.free.back();
  slab.free.pop_back();
  shelf_of(slab).splice(shelf_of(slab).end(), from, slab.position);
  block.born = advance_time();
  return block;
}

void Bin::set_free(Block& block) {
  Slab& slab = *block.slab;
  std::list<Slab>& from = shelf_of(slab);
  slab.free.push_back(&block);
  shelf_of(slab).splice(shelf_of(slab).end(), from, slab.position);
}

}  // namespace Seira::Impl
