// SPDX-License-Identifier: Apache-2.0
#pragma once

// The structure and the values of inverted windows; windows.hpp has the idea.

#include <Seira/sparse/impl/values.hpp>
#include <Seira/sparse/impl/windows.hpp>
#include <optional>

#include "passes.hpp"

namespace Seira::Impl {

struct WindowsView {
  int size;
  const StepSet* reach;
  const std::int64_t* offsets;

  static WindowsView of(const Windows& windows) {
    return {windows.size, windows.reach.data(), windows.offsets.data()};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t start(std::int32_t step) const {
    return step & -size;
  }
  /// The columns of a step's row of W.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION StepSet columns(std::int32_t step) const {
    return reach[step] - StepSet::below(start(step) % large_window);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int length(std::int32_t step) const {
    const int count = size > 1 ? columns(step).size() : 0;
    return count > 1 ? count : 0;
  }
  /// How many of a step's entries lie before its window.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int32_t outside(const TriangleView& pattern,
                                                                 std::int32_t step) const {
    const RowEntries entries = pattern.of(pattern.in_order(step));
    std::int32_t count = entries.size;
    while (size > 1 && count > 0 &&
           pattern.in_order(pattern.columns[entries[count - 1]]) >= start(step))
      --count;
    return count;
  }
};

template <class Exec>
Buffer<StepSet> find_reach(const Passes<Exec>& on, const TriangleView& pattern) {
  auto sets = on.template array<StepSet>(pattern.rows);
  StepSet* const reach = sets.data();
  on.each(
      "Seira::sparse::find_neighbours", pattern.rows, KOKKOS_LAMBDA(std::int64_t step) {
        const RowEntries entries = pattern.of(pattern.in_order(step));
        StepSet near;
        for (std::int32_t k = entries.size - 1; k >= 0; --k) {
          const std::int32_t other = pattern.in_order(pattern.columns[entries[k]]);
          if (other / large_window != step / large_window) break;
          near = near | StepSet::only(other % large_window);
        }
        reach[step] = near;
      });
  on.each(
      "Seira::sparse::close_windows", (pattern.rows + large_window - 1) / large_window,
      KOKKOS_LAMBDA(std::int64_t window) {
        StepSet* const own = reach + window * large_window;
        for (int step = 0; step < large_window && window * large_window + step < pattern.rows;
             ++step) {
          StepSet all = StepSet::only(step);
          for (StepSet open = own[step]; !open.empty(); open = open - all)
            all = all | own[open.last()];
          own[step] = all;
        }
      });
  return sets;
}

/// What inverting windows of a size adds to a plan.
struct WindowCounts {
  std::int64_t edges = 0;
  std::int64_t nodes = 0;
};

/// A local fence.
template <class Exec>
WindowCounts count_windows(const Passes<Exec>& on, const TriangleView& pattern,
                           const Buffer<StepSet>& reach, int size) {
  const WindowsView view{size, reach.data(), nullptr};
  // Atomic sums into one place would wait for each other.
  constexpr int places = 1024;
  const auto counts = on.template zeros<WindowCounts>(places);
  WindowCounts* const totals = counts.data();
  on.each(
      "Seira::sparse::count_windows", pattern.rows, KOKKOS_LAMBDA(std::int64_t index) {
        const auto step = static_cast<std::int32_t>(index);
        if (view.length(step) == 0) return;
        const std::int32_t inside =
            pattern.of(pattern.in_order(step)).size - view.outside(pattern, step);
        Kokkos::atomic_add(&totals[step % places].edges, std::int64_t{view.length(step) - inside});
        Kokkos::atomic_add(&totals[step % places].nodes, std::int64_t{1});
      });
  WindowCounts sum;
  for (const WindowCounts& each : counts.to_host(on.queue(), on.call))
    sum = {sum.edges + each.edges, sum.nodes + each.nodes};
  return sum;
}

/// A local fence.
template <class Exec>
Windows lay_out_windows(const Passes<Exec>& on, Buffer<StepSet> reach, int size) {
  const std::int64_t steps = std::ssize(reach);
  Windows windows{size, std::move(reach), on.template array<std::int64_t>(steps + 1)};
  const WindowsView view = WindowsView::of(windows);
  std::int64_t* const length = windows.offsets.data();
  on.each(
      "Seira::sparse::measure_windows", steps + 1, KOKKOS_LAMBDA(std::int64_t step) {
        length[step] = step < steps ? view.length(static_cast<std::int32_t>(step)) : 0;
      });
  on.accumulate(windows.offsets);
  windows.entries = on.fetch(windows.offsets, steps);
  return windows;
}

/// With T a window's block after the division, the error of x = W r is that of a substitution times
/// at most the largest row sum of |W| |T|. The inverse is used only while that stays small.
template <class Scalar>
struct InvertWindows {
  using Real = RealOf<Scalar>;
  static constexpr Real most_growth = 1024;
  static constexpr int batch = 6;

  /// A step's entries within its window.
  struct InnerRow {
    std::int64_t first;
    int size;
    /// Its row sum of |T|.
    Real weight;
    Scalar pivot;
  };

  TriangleView pattern;
  WindowsView windows;
  ValuesView<Scalar> values;
  /// -W, since a node subtracts its terms.
  Scalar* inverse;
  /// By step.
  InnerRow* inner;
  std::uint64_t* unsound;

  KOKKOS_FUNCTION void find_inner_row(std::int32_t step) const {
    const RowEntries entries = pattern.of(pattern.in_order(step));
    const std::int32_t outside = windows.outside(pattern, step);
    InnerRow row{Kokkos::min(entries[outside], entries[entries.size - 1]), entries.size - outside,
                 1, values.pivot(pattern, pattern.in_order(step))};
    for (int k = 0; k < row.size; ++k) row.weight += size_of(values.at[row.first + k] * row.pivot);
    inner[step] = row;
    if (row.size > 0) inverse[windows.offsets[step + 1] - 1] = -1;
  }

  /// Neighbouring threads go through the rows together, and so share their loads.
  KOKKOS_FUNCTION void find_column(std::int32_t own) const {
    const StepSet column = StepSet::only(own % large_window);
    const StepSet before =
        StepSet::below(own % large_window) - StepSet::below(windows.start(own) % large_window);
    const auto place = [&](std::int32_t step) {
      const StepSet reach = windows.reach[step];
      const std::int64_t found = windows.offsets[step] + (reach & before).size();
      return (reach & column).empty() || step == own ? -1 : found;
    };
    const std::int32_t end = Kokkos::min(pattern.rows, windows.start(own) + windows.size);
    for (std::int32_t step = windows.start(own) + 1; step < end; ++step) {
      const InnerRow row = inner[step];
      const std::int64_t result = place(step);
      if (result < 0) continue;
      Scalar sum = 0;
      // The loads of a batch overlap.
      for (int first = 0; first < row.size; first += batch) {
        std::int32_t others[batch];
        std::int64_t places[batch];
        Scalar terms[batch];
        SEIRA_UNROLL
        for (int k = 0; k < batch; ++k) {
          const std::int64_t entry = row.first + Kokkos::min(first + k, row.size - 1);
          others[k] = pattern.in_order(pattern.columns[entry]);
          terms[k] = first + k < row.size ? values.at[entry] * row.pivot : Scalar(0);
        }
        SEIRA_UNROLL
        for (int k = 0; k < batch; ++k) places[k] = place(others[k]);
        SEIRA_UNROLL
        for (int k = 0; k < batch; ++k)
          sum -=
              terms[k] * (places[k] >= 0 ? inverse[places[k]] : Scalar(others[k] == own ? -1 : 0));
      }
      inverse[result] = sum;
    }
  }

  KOKKOS_FUNCTION void check_row(std::int32_t step) const {
    StepSet open = windows.columns(step);
    Real growth = 0;
    for (auto k = windows.offsets[step + 1]; k > windows.offsets[step];) {
      growth += size_of(inverse[--k]) * inner[step - step % large_window + open.last()].weight;
      open = open & StepSet::below(open.last());
    }
    if (!(growth <= most_growth)) note_finding(unsound);
  }

 private:
  /// At least the modulus, and not much more.
  static KOKKOS_FORCEINLINE_FUNCTION Real size_of(const Scalar& value) {
    return largest_part(value) * (std::floating_point<Scalar> ? Real(1) : Real(1.42));
  }
};

/// -W, or nothing if it would cost accuracy. A local fence.
template <class Exec, class Scalar>
std::optional<Buffer<Scalar>> invert_windows(const Passes<Exec>& on, const TriangleView& pattern,
                                             const Windows& windows, ValuesView<Scalar> values) {
  if (values.divides) return std::nullopt;
  using Kernel = InvertWindows<Scalar>;
  auto inverse = on.template array<Scalar>(windows.entries);
  const auto inner = on.template array<typename Kernel::InnerRow>(pattern.rows);
  const auto unsound = on.template zeros<std::uint64_t>(1);
  const Kernel kernel{pattern,       WindowsView::of(windows), values, inverse.data(), inner.data(),
                      unsound.data()};
  on.each(
      "Seira::sparse::read_windows", pattern.rows,
      KOKKOS_LAMBDA(std::int64_t step) { kernel.find_inner_row(static_cast<std::int32_t>(step)); });
  on.each(
      "Seira::sparse::invert_windows", pattern.rows,
      KOKKOS_LAMBDA(std::int64_t step) { kernel.find_column(static_cast<std::int32_t>(step)); });
  on.each(
      "Seira::sparse::check_windows", pattern.rows,
      KOKKOS_LAMBDA(std::int64_t step) { kernel.check_row(static_cast<std::int32_t>(step)); });
  if (on.fetch(unsound, 0) != 0) return std::nullopt;
  return inverse;
}

}  // namespace Seira::Impl
