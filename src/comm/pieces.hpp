// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/planned_transfer.hpp>
#include <optional>
#include <vector>

#include "agreement.hpp"
#include "connection.hpp"

namespace Seira::Impl {

/// The sends and receives of a planned transfer, and their checks.
class Pieces {
 public:
  /// Throws, and adds nothing, if the piece is bad by itself or beside this rank's others.
  void add(const Connection& connection, Half half, Piece&& piece, const Call& call);

  /// Puts them in the order in which they lie in the messages: by peer, by tag, and as added.
  void sort();
  [[nodiscard]] const std::vector<Piece>& of(Half half) const {
    return m_pieces[static_cast<int>(half)];
  }

  /// These two need them sorted. The first is this rank's part of `Agreement::balance`. The second
  /// is collective, and throws the same error on all ranks, which names one message.
  [[nodiscard]] std::uint64_t balance(int rank) const;
  [[noreturn]] void fail_with_mismatch(const std::shared_ptr<Connection>& connection,
                                       const Call& call) const;

 private:
  /// What a receive writes: a View, or some of its rows, which are sorted.
  struct Written {
    Region whole;
    std::optional<std::vector<std::int64_t>> rows;

    [[nodiscard]] Region row(std::int64_t index) const;
    [[nodiscard]] bool intersects(const Written& other) const;
  };

  void refuse_overlap(const Piece& receive, const Call& call);

  std::vector<Piece> m_pieces[2];
  std::int64_t m_threads[2] = {};
  std::vector<Written> m_written;
};

/// Collective. Joins the ranks' agreements, and takes a tag of `sized_comm` that is free on all.
/// The caller owns that tag, unless the ranks differ in another term or in their balance.
Agreement agree_on_tag(const std::shared_ptr<Connection>& connection, const Agreement& own,
                       const Call& call);

}  // namespace Seira::Impl
