// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/mailbox.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace Seira::Impl {

/// A solver's mailbox on each of the instances that it has last been used on, since a mailbox
/// belongs to one instance. A solver that goes back and forth therefore allocates nothing.
template <class Message>
class SolverMailboxes {
 public:
  /// One of at least `slots`.
  template <class Exec>
  [[nodiscard]] const Mailbox<Message>& on(const Instance<Exec>& instance, std::int64_t slots) {
    // The latest comes first, and the last gives way to a new instance.
    const auto found = std::find_if(m_boxes.begin(), m_boxes.end() - 1,
                                    [&](const auto& each) { return each.belongs_to(instance); });
    std::rotate(m_boxes.begin(), found, found + 1);
    Mailbox<Message>& box = m_boxes.front();
    if (!box.belongs_to(instance) || box.size() < slots)
      box = {instance, "Seira::sparse::mailbox", slots};
    return box;
  }

 private:
  std::array<Mailbox<Message>, 4> m_boxes;
};

}  // namespace Seira::Impl
