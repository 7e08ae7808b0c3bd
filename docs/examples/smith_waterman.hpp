// SPDX-License-Identifier: Apache-2.0
#pragma once

// The best local alignment score of two DNA sequences, with affine gaps, in linear memory.

#include <Seira/algorithms/wavefront.hpp>
#include <random>
#include <string>

#include "common.hpp"

namespace Example {

/// A subgroup sweeps a strip of a tile's rows: each lane holds a few of them, one column behind the
/// lane above it. Only the borders between tiles are kept.
struct Alignment {
  using Lanes = Seira::Subgroup<Exec>;
  static constexpr int match = 2, mismatch = -3, gap_open = 5, gap_extend = 2;
  static constexpr int rows_a_lane = 4;
  /// A tile's rows are a multiple of this.
  static constexpr int strip = Lanes::size * rows_a_lane;

  /// The best score that ends in a cell, and the best that ends in a gap in the next one.
  struct alignas(8) Border {
    int score;
    int gap;
  };

  Kokkos::View<char*> down, across;
  Kokkos::View<Border*> top, left;
  Kokkos::View<int*> corner;
  Kokkos::View<int> best;

  Alignment(const Instance& instance, const std::string& first, const std::string& second) {
    if (std::max(first.size(), second.size()) > (1U << 29))
      throw std::runtime_error("a sequence has over 2^29 letters");
    // Any letter but the four, and the padding, differs from everything on the other side.
    const auto upload = [&](std::string letters, std::size_t size, char other) {
      letters.resize(size, other);
      for (char& c : letters)
        c = std::string_view("ACGT").find(c) == std::string_view::npos ? other : c;
      const auto view = Seira::make_view<char*>(instance, "letters", size);
      Seira::deep_copy(instance, view,
                       Kokkos::View<char*, Kokkos::HostSpace>(letters.data(), size));
      return view;
    };
    down = upload(first, (first.size() + strip - 1) / strip * strip, '1');
    across = upload(second, second.size(), '2');
    top = Seira::make_view<Border*>(instance, "top", across.size());
    left = Seira::make_view<Border*>(instance, "left", down.size());
    corner = Seira::make_view<int*>(instance, "corner", down.size() / rows_a_lane);
    best = Seira::make_view<int>(instance, "best");
  }

  static constexpr std::size_t scratch_bytes(int columns) {
    return columns * (sizeof(Border) + 1) + 16;
  }

  void clear(const Instance& instance) const {
    Seira::deep_copy(instance, top, Border{});
    Seira::deep_copy(instance, left, Border{});
    Seira::deep_copy(instance, corner, 0);
    Seira::deep_copy(instance, best, 0);
  }

  void align(const Instance& instance, int strips, int columns) const {
    Seira::wavefront(instance, "align", {down.size(), across.size()}, {strips * strip, columns},
                     *this, {.team_size = Lanes::size, .scratch_bytes = scratch_bytes(columns)});
  }

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<Exec>::member_type& team,
                                  const Seira::Tile<2>& tile) const {
    const int columns = tile.extent(1);
    auto* const above =
        static_cast<Border*>(team.team_shmem().get_shmem(columns * (sizeof(Border) + 1)));
    auto* const letters = reinterpret_cast<char*>(above + columns);
    for (int j = Lanes::lane(); j < columns; j += Lanes::size) {
      above[j] = top(tile.begin[1] + j);
      letters[j] = across(tile.begin[1] + j);
    }
    int most = 0;
    for (auto row = tile.begin[0]; row < tile.end[0]; row += strip) {
      most = Kokkos::max(most,
                         sweep_strip(row + Lanes::lane() * rows_a_lane, columns, above, letters));
    }
    for (int j = Lanes::lane(); j < columns; j += Lanes::size) top(tile.begin[1] + j) = above[j];
    for (int step = 1; step < Lanes::size; step *= 2)
      most = Kokkos::max(most, Lanes::shuffle_down(most, step));
    if (Lanes::lane() == 0) Kokkos::atomic_max(best.data(), most);
  }

  KOKKOS_FUNCTION int sweep_strip(std::int64_t row, int columns, Border* above,
                                  const char* letters) const {
    const int lane = Lanes::lane();
    Border side[rows_a_lane];
    char own[rows_a_lane];
    for (int r = 0; r < rows_a_lane; ++r) {
      side[r] = left(row + r);
      own[r] = down(row + r);
    }
    int diagonal = corner(row / rows_a_lane);
    int most = 0;
    Border passed{};
    Lanes::barrier();
    // Each step fetches what the next one needs.
    char next_letter = letters[0];
    Border next_above = above[0];
    for (int step = 0; step < columns + Lanes::size - 1; ++step) {
      const int j = step - lane;
      const char letter = next_letter;
      passed = Lanes::shuffle_up(passed, 1);
      passed = {lane == 0 ? next_above.score : passed.score,
                lane == 0 ? next_above.gap : passed.gap};
      const int next = Kokkos::clamp(j + 1, 0, columns - 1);
      next_letter = letters[next];
      next_above = above[next];
      // A lane outside the tile computes too and keeps nothing, which spares the others a branch.
      const bool inside = j >= 0 && j < columns;
      int before = diagonal;
      diagonal = inside ? passed.score : diagonal;
      for (int r = 0; r < rows_a_lane; ++r) {
        // Only the gap from above is on the chain from row to row, and a gap opened from a gap
        // never wins.
        const int alone = Kokkos::max(
            Kokkos::max(before + (own[r] == letter ? match : mismatch), 0), side[r].gap);
        const int score = Kokkos::max(alone, passed.gap);
        passed = {score, Kokkos::max(alone - gap_open, passed.gap - gap_extend)};
        before = side[r].score;
        side[r].gap =
            inside ? Kokkos::max(score - gap_open, side[r].gap - gap_extend) : side[r].gap;
        side[r].score = inside ? score : before;
        most = Kokkos::max(most, side[r].score);
      }
      if (inside && lane == Lanes::size - 1) above[j] = passed;
    }
    Lanes::barrier();
    for (int r = 0; r < rows_a_lane; ++r) left(row + r) = side[r];
    corner(row / rows_a_lane) = diagonal;
    return most;
  }
};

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
