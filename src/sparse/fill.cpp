// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <string>

#include "host_graph.hpp"

namespace Seira::Impl {
namespace {

/// Row i gets the column j at level a + b + 1 if it has an earlier column k at level a, and row k
/// has j, right of its diagonal, at level b.
class Filler {
 public:
  Filler(const HostGraph& given, int level)
      : m_given(given), m_most(level), m_marks(given.rows()), m_filled{{{0}, {}}, {}} {
    m_filled.graph.offsets.reserve(given.offsets.size());
    m_filled.graph.columns.reserve(2 * given.columns.size());
    m_filled.given_before.reserve(2 * given.columns.size());
  }

  void add_row(std::int32_t row) {
    const std::int32_t* const begin = m_given.columns.data() + m_given.offsets[row];
    const std::int32_t* const end = m_given.columns.data() + m_given.offsets[row + 1];
    for (const std::int32_t* column = begin; column != end; ++column) m_marks[*column] = {row, 0};
    m_new.clear();
    reach(row, row, 0);
    eliminate(row, begin, end);

    std::ranges::sort(m_new);
    auto added = m_new.begin();
    for (const std::int32_t* given = begin; given != end || added != m_new.end();) {
      m_filled.given_before.push_back(static_cast<std::uint32_t>(given - m_given.columns.data()));
      const bool is_given = added == m_new.end() || (given != end && *given < *added);
      const std::int32_t column = is_given ? *given++ : *added++;
      m_filled.graph.columns.push_back(column);
      if (column > row && m_marks[column].level < m_most)
        m_fertile.push_back({column, m_marks[column].level});
    }
    m_filled.graph.offsets.push_back(entries());
    m_fertile_offsets.push_back(std::ssize(m_fertile));
  }

  [[nodiscard]] std::int64_t entries() const { return std::ssize(m_filled.graph.columns); }

  FilledGraph finish() && {
    m_filled.given_before.push_back(static_cast<std::uint32_t>(m_given.offsets.back()));
    return std::move(m_filled);
  }

 private:
  struct Mark {
    std::int32_t row = -1;
    int level = 0;
  };
  struct Entry {
    std::int32_t column;
    int level;
  };

  /// Takes the earlier columns in ascending order, so that each has its final level by its turn.
  void eliminate(std::int32_t row, const std::int32_t* given, const std::int32_t* end) {
    for (;;) {
      std::int32_t earlier = given != end ? *given : row;
      if (!m_waiting.empty() && m_waiting.top() < earlier) {
        earlier = m_waiting.top();
        m_waiting.pop();
      } else if (earlier < row) {
        ++given;
      } else {
        return;
      }
      const int level = m_marks[earlier].level;
      if (level == m_most) continue;
      for (auto k = m_fertile_offsets[earlier]; k < m_fertile_offsets[earlier + 1]; ++k) {
        if (m_fertile[k].level < m_most - level)
          reach(row, m_fertile[k].column, level + m_fertile[k].level + 1);
      }
    }
  }

  void reach(std::int32_t row, std::int32_t column, int level) {
    Mark& mark = m_marks[column];
    const bool known = mark.row == row;
    if (known && mark.level <= level) return;
    if (!known) m_new.push_back(column);
    if (column < row && level < m_most && (!known || mark.level == m_most)) m_waiting.push(column);
    mark = {row, level};
  }

  const HostGraph& m_given;
  int m_most;
  /// By column: the last row that has it, and the level there.
  std::vector<Mark> m_marks;
  FilledGraph m_filled;
  /// By row: the entries right of the diagonal whose level is low enough to cause more fill.
  std::vector<std::int64_t> m_fertile_offsets{0};
  std::vector<Entry> m_fertile;
  /// Of the current row: its fill, and the part of it left of the diagonal that may cause more.
  std::vector<std::int32_t> m_new;
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> m_waiting;
};

}  // namespace

FilledGraph add_fill(const HostGraph& graph, int level, const Call& call) {
  Filler filler(graph, level);
  for (std::int32_t row = 0; row < graph.rows(); ++row) {
    filler.add_row(row);
    if (filler.entries() > std::numeric_limits<std::int32_t>::max()) {
      call.fail("with a fill level of " + std::to_string(level) +
                " the factors have more than 2^31 - 1 entries");
    }
  }
  return std::move(filler).finish();
}

}  // namespace Seira::Impl
