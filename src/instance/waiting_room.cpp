// SPDX-License-Identifier: Apache-2.0

#include "waiting_room.hpp"

#include <algorithm>

namespace Seira::Impl {

namespace {

bool released_later(const Block* one, const Block* other) {
  return one->released > other->released;
}

bool may_move(const Block& block) { return block.holders.back()->clock().passed(block.released); }

}  // namespace

void poll_each(Queues& queues, const Queue* except) {
  std::ranges::sort(queues);
  queues.erase(std::ranges::unique(queues).begin(), queues.end());
  for (const auto& queue : queues) {
    if (queue.get() != except) queue->clock().poll();
  }
}

bool WaitingRoom::admit(Block& block) {
  std::erase_if(block.holders,
                [&](const auto& queue) { return queue->clock().passed(block.released); });
  if (block.holders.empty()) return false;
  const Queue* const queue = block.holders.back().get();
  const bool alone = block.holders.size() == 1;
  auto line = std::ranges::find_if(
      m_lines, [&](const Line& each) { return each.queue == queue && each.alone == alone; });
  if (line == m_lines.end()) {
    line = std::ranges::find_if(m_lines, [](const Line& each) { return each.blocks.empty(); });
    if (line == m_lines.end()) line = m_lines.emplace(line);
    line->queue = queue;
    line->alone = alone;
  }
  line->blocks.push_back(&block);
  std::ranges::push_heap(line->blocks, released_later);
  return true;
}

Block* WaitingRoom::pop_back(Line& line) {
  Block* const block = line.blocks.back();
  line.blocks.pop_back();
  return block;
}

Block* WaitingRoom::next_free() {
  // NOLINTNEXTLINE(modernize-loop-convert): `admit` may add lines
  for (std::size_t i = 0; i < m_lines.size(); ++i) {
    while (!m_lines[i].blocks.empty()) {
      Line& line = m_lines[i];
      if (!may_move(*line.blocks.front())) break;
      // The heap's last block leaves it in constant time, and mostly a whole line may move.
      if (!may_move(*line.blocks.back())) std::ranges::pop_heap(line.blocks, released_later);
      Block* const block = pop_back(line);
      if (!admit(*block)) return block;
    }
  }
  // A few empty lines stay, so that a loop over temporaries allocates nothing.
  constexpr std::size_t kept_lines = 8;
  if (m_lines.size() > kept_lines)
    std::erase_if(m_lines, [](const Line& line) { return line.blocks.empty(); });
  return nullptr;
}

Block* WaitingRoom::take_from(const Queue* queue) {
  for (Line& line : m_lines) {
    if (line.queue != queue || !line.alone || line.blocks.empty()) continue;
    Block* const block = pop_back(line);
    block->holders.clear();
    return block;
  }
  return nullptr;
}

void WaitingRoom::list_holders(Queues& queues) const {
  for (const Line& line : m_lines) {
    if (line.blocks.empty()) continue;
    const Queues& holders = line.blocks.front()->holders;
    queues.insert(queues.end(), holders.begin(), holders.end());
  }
}

void WaitingRoom::for_each(const std::function<void(const Block&)>& visit) const {
  for (const Line& line : m_lines) {
    for (const Block* block : line.blocks) visit(*block);
  }
}

}  // namespace Seira::Impl
