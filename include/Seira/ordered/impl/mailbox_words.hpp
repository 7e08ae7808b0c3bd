// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/impl/queue.hpp>
#include <Seira/ordered/impl/protocol.hpp>

#include <cstdint>

namespace Seira::Impl {

/// Zeroed words on a queue, which its workspace clears at each new epoch. Copies share them.
class MailboxWords {
 public:
  MailboxWords() = default;
  MailboxWords(Queue& queue, const Label& label, std::int64_t slots, int words_per_slot);

  /// The queue's own words, grown if need be.
  static MailboxWords shared(Queue& queue, std::int64_t slots, int words_per_slot);

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Word* data() const { return m_words.data(); }

 private:
  /// A View for its count alone, which kernels can copy; the memory may be a device's.
  Kokkos::View<Word*, Kokkos::HostSpace> m_words;
};

}  // namespace Seira::Impl
