// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/allocation.hpp>
#include <Seira/ordered/impl/workspace.hpp>
#include <Seira/ordered/mailbox.hpp>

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
  auto* const record = new Allocation(space_name(place), label.text(), place,
                                      allocate_pooled(place, bytes, &queue, call), bytes);
  m_words =
      adopt(decltype(m_words)(static_cast<Word*>(record->data()), bytes / sizeof(Word)), record);

  const Operation operation(queue, call);
  zero_bytes(queue.stream(), m_words.data(), bytes);
  Workspace::of(queue, call).add_mailbox(record->borrow(), m_words.data(), bytes);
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

}  // namespace Seira::Impl
