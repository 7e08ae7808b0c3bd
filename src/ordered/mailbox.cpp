// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/allocation.hpp>
#include <Seira/ordered/impl/workspace.hpp>

#include <algorithm>
#include <limits>

namespace Seira::Impl {

MailboxWords::MailboxWords(Queue& queue, const Label& label, std::int64_t slots,
                           int words_per_slot) {
  const Call call{"Mailbox", label};
  check_callable(&queue, call);
  const auto slot_bytes = static_cast<std::int64_t>(sizeof(Word)) * words_per_slot;
  if (slots < 0 || slots > std::numeric_limits<std::int64_t>::max() / slot_bytes) {
    call.fail("cannot have " + std::to_string(slots) + " slots");
  }
  const auto bytes = static_cast<std::size_t>(slots * slot_bytes);
  const Place place = working_place(queue.stream());
  const Operation operation(queue, call);
  // During a capture it is zeroed on another stream, so no work may be using the block.
  const Queue* const in_order_on = queue.recording() ? nullptr : &queue;
  auto* const record = new Allocation(space_name(place), label.text(),
                                      allocate_pooled(place, bytes, in_order_on, call), bytes);
  m_words =
      adopt(decltype(m_words)(static_cast<Word*>(record->data()), bytes / sizeof(Word)), record);

  zero_bytes_once(queue.stream(), m_words.data(), bytes);
  const std::shared_ptr<MailboxList>& list = Workspace::of(queue, call).mailboxes();
  record->set_receiver([list](PooledMemory memory) { list->remove(std::move(memory)); });
  list->add({m_words.data(), slots * words_per_slot});
}

MailboxWords MailboxWords::shared(Queue& queue, std::int64_t slots, int words_per_slot) {
  static const Label label = "Seira::Mailbox::shared";
  const Call call{"Mailbox::shared", label};
  const Operation operation(queue, call);
  MailboxWords& words = Workspace::of(queue, call).shared_mailbox();
  if (std::cmp_greater(slots, words.m_words.size() / words_per_slot) || slots < 0) {
    words = MailboxWords(queue, label, slots, words_per_slot);
  }
  return words;
}

void MailboxList::add(WordSpan span) {
  std::shared_ptr<Table> outdated;
  const std::lock_guard lock(m_mutex);
  m_spans[span.words].count = span.count;
  outdated.swap(m_current);
}

std::shared_ptr<const void> MailboxList::pin() {
  std::vector<Word*> pinned;
  std::vector<std::shared_ptr<PooledMemory>> listed;
  const std::lock_guard lock(m_mutex);
  for (auto& [words, entry] : m_spans) {
    listed.push_back(entry.memory);
    if (entry.memory->data() != nullptr) continue;
    ++entry.pins;
    pinned.push_back(words);
  }
  return {this, [list = shared_from_this(), pinned, listed](const void* /*list*/) {
            for (Word* const words : pinned) {
              std::unique_lock unpinning(list->m_mutex);
              --list->m_spans.at(words).pins;
              list->settle(words, std::move(unpinning));
            }
          }};
}

void MailboxList::remove(PooledMemory memory) {
  auto* const words = static_cast<Word*>(memory.data());
  std::unique_lock lock(m_mutex);
  if (!m_spans.contains(words)) return;
  *m_spans.at(words).memory = std::move(memory);
  settle(words, std::move(lock));
}

void MailboxList::settle(Word* words, std::unique_lock<std::mutex> lock) {
  const Entry entry = m_spans.at(words);
  if (entry.pins > 0 || entry.memory->data() == nullptr) return;
  m_spans.erase(words);
  ++m_removals;
  const std::shared_ptr<Table> latest = m_latest.lock();
  m_current.reset();
  if (latest) latest->dropped.push_back(entry.memory);
  // Dropping those two may call the pool.
  lock.unlock();
}

std::shared_ptr<const MailboxList::Table> MailboxList::table(Queue& queue, const Call& call) {
  std::unique_lock lock(m_mutex);
  if (m_current) return m_current;
  const auto fresh = std::make_shared<Table>();
  for (const auto& [words, entry] : m_spans) fresh->spans.push_back({words, entry.count});
  m_latest = fresh;
  const std::uint64_t removals = m_removals;
  // An allocation can wait, which a release must not.
  lock.unlock();
  if (queue.stream().asynchronous() && !fresh->spans.empty()) {
    fresh->pinned = allocate_pooled(shared_place(queue.stream()),
                                    fresh->spans.size() * sizeof(WordSpan), &queue, call);
    std::ranges::copy(fresh->spans, static_cast<WordSpan*>(fresh->pinned.data()));
  }
  lock.lock();
  if (m_removals == removals) m_current = fresh;
  return fresh;
}

}  // namespace Seira::Impl
