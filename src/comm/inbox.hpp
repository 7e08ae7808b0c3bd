// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mpi.h>

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace Seira::Impl {

class Transfer;

/// A message that MPI has set aside for Seira, and whose data no receive has taken yet.
struct Envelope {
  MPI_Message message = MPI_MESSAGE_NULL;
  int source = 0;
  int tag = 0;
  std::int64_t bytes = 0;
};

/// Matches a communicator's messages with its receives, by MPI's rules. Seira looks at a message
/// before it receives it, since MPI may write past a buffer that is too short. One probe for any
/// message then serves all receives, however many are pending.
class Inbox {
 public:
  /// Returns the receive's message if that has come already, and otherwise keeps the receive.
  std::optional<Envelope> expect(Transfer& receive, int source, int tag);
  /// Returns the earliest receive that takes the message, or else null, and keeps the message.
  Transfer* match(const Envelope& envelope);
  /// Returns all receives, and forgets them.
  std::vector<Transfer*> give_up();

  [[nodiscard]] bool expects_any() const { return !m_receives.empty(); }

 private:
  /// A tag and a source. Entries with the same key keep their order.
  using Key = std::pair<int, int>;
  struct Receive {
    std::uint64_t number;
    Transfer* transfer;
  };

  std::multimap<Key, Receive> m_receives;
  std::multimap<Key, Envelope> m_early;
  std::uint64_t m_count = 0;
};

}  // namespace Seira::Impl
