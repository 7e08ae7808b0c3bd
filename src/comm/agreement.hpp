// SPDX-License-Identifier: Apache-2.0
#pragma once

// What ranks reduce in order to learn whether they mean the same.

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace Seira::Impl {

struct Agreement {
  /// A number that all ranks should have alike.
  struct Term {
    std::int64_t least;
    std::int64_t most;

    Term(std::int64_t value = 0) : least(value), most(value) {}
    [[nodiscard]] bool differs() const { return least != most; }
  };

  Term kind;
  Term size;
  Term tag = {};
  /// Each sender adds a digest of its message, and each receiver takes one off. It ends as 0 if all
  /// messages match.
  std::uint64_t balance = 0;

  /// A `Join` of one element.
  static void join(const void* lower, const void* upper, void* out, std::int64_t /*count*/) {
    Agreement both = *static_cast<const Agreement*>(lower);
    const Agreement& other = *static_cast<const Agreement*>(upper);
    for (const auto term : {&Agreement::kind, &Agreement::size, &Agreement::tag}) {
      (both.*term).least = std::min((both.*term).least, (other.*term).least);
      (both.*term).most = std::max((both.*term).most, (other.*term).most);
    }
    both.balance += other.balance;
    *static_cast<Agreement*>(out) = both;
  }
};

/// Sums of digests must not cancel by a pattern in the numbers, so each bit affects all others.
inline std::uint64_t digest(std::initializer_list<std::int64_t> numbers) {
  std::uint64_t mixed = 0;
  for (const std::int64_t number : numbers) {
    mixed += static_cast<std::uint64_t>(number) + 1;
    for (int round = 0; round < 2; ++round) {
      mixed *= 0x9E3779B97F4A7C15;
      mixed ^= mixed >> 29;
    }
  }
  return mixed;
}

}  // namespace Seira::Impl
