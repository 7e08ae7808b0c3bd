// SPDX-License-Identifier: Apache-2.0
#pragma once

// The best local alignment score of two DNA sequences, with affine gaps, in linear memory.

#include <Seira/algorithms/recurrence.hpp>
#include <random>
#include <string>

#include "common.hpp"

namespace Example {

struct Alignment {
  static constexpr int match = 2, mismatch = -3, gap_open = 5, gap_extend = 2;

  /// The best score that ends in a cell, and the best that end in a gap in the cell below it and in
  /// the cell to its right.
  struct Scores {
    int own, below, right;
  };

  /// Letters as wide as the scores let a CPU compare them in the same vectors.
  Kokkos::View<int*> down, across;

  KOKKOS_FUNCTION Scores boundary(Seira::SweepCell /*cell*/) const { return {0, 0, 0}; }

  KOKKOS_FUNCTION int load(Seira::SweepCell cell) const {
    return down(cell.i) == across(cell.j) ? match : mismatch;
  }

  KOKKOS_FUNCTION Scores operator()(Seira::SweepCell /*cell*/, Scores up, Scores left,
                                    Scores diagonal, int paired) const {
    const int alone = Kokkos::max(Kokkos::max(diagonal.own + paired, left.right), 0);
    // No gap need open from `up.below`: two gaps that meet score the same in the other order.
    const int opened = alone - gap_open;
    return {Kokkos::max(alone, up.below), Kokkos::max(up.below - gap_extend, opened),
            Kokkos::max(left.right - gap_extend, opened)};
  }

  KOKKOS_FUNCTION void reduce(Seira::SweepCell /*cell*/, Scores scores, int& best) const {
    best = Kokkos::max(best, scores.own);
  }
};

inline void align(const Instance& a, const Alignment& alignment, const Kokkos::View<int>& best) {
  const Seira::SweepBox<2> box{{alignment.down.size(), alignment.across.size()}};
  Seira::recurrence(a, "align", box, alignment, Kokkos::Max<int, Exec::memory_space>(best));
}

/// Any letter but the four differs from everything in the other sequence.
inline Alignment upload(const Instance& a, const std::string& first, const std::string& second) {
  const auto copy = [&](const std::string& text, int other) {
    std::vector<int> letters(text.size());
    std::ranges::transform(text, letters.begin(), [&](char c) {
      return std::string_view("ACGT").find(c) == std::string_view::npos ? other : c;
    });
    const auto view = Seira::make_view<int*>(a, "letters", letters.size());
    Seira::deep_copy(a, view,
                     Kokkos::View<int*, Kokkos::HostSpace>(letters.data(), letters.size()));
    return view;
  };
  if (std::max(first.size(), second.size()) > (1U << 29))
    throw std::runtime_error("a sequence has over 2^29 letters");
  return {copy(first, 1), copy(second, 2)};
}

/// The same score from the textbook's loop.
inline int serial_score(const std::string& first, const std::string& second) {
  std::vector<int> score(second.size() + 1);
  std::vector<int> vertical(second.size() + 1);
  int best = 0;
  for (const char letter : first) {
    const bool known = std::string_view("ACGT").find(letter) != std::string_view::npos;
    int diagonal = 0;
    int horizontal = 0;
    for (std::size_t j = 1; j <= second.size(); ++j) {
      vertical[j] = std::max(vertical[j] - Alignment::gap_extend, score[j] - Alignment::gap_open);
      horizontal = std::max(horizontal - Alignment::gap_extend, score[j - 1] - Alignment::gap_open);
      const int paired =
          diagonal + (known && letter == second[j - 1] ? Alignment::match : Alignment::mismatch);
      diagonal = std::exchange(score[j], std::max({0, paired, vertical[j], horizontal}));
      best = std::max(best, score[j]);
    }
  }
  return best;
}

/// Seeded letters, and a copy of them with about one edit in ten.
inline std::pair<std::string, std::string> related_sequences(int length) {
  std::minstd_rand random(1);
  std::string first;
  std::string second;
  for (int i = 0; i < length; ++i) {
    first += "ACGTACGTACGTACGTN"[random() % 17];
    if (random() % 20 != 0) second += first.back();
    if (random() % 20 == 0) second += "ACGT"[random() % 4];
  }
  return {first, second};
}

}  // namespace Example
