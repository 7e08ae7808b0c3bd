// SPDX-License-Identifier: Apache-2.0
#pragma once

// The ILU(0) factorisation. Row i takes its entries k < i in order: it divides that entry by the
// pivot of row k, and subtracts that multiple of row k from its later entries.

#include <Seira/sparse/impl/factor_tuning.hpp>
#include <Seira/sparse/impl/substitution.hpp>

namespace Seira::Impl {

template <class Scalar>
struct Factorisation {
  /// Canonical; see `MergedPattern`.
  PatternView pattern;
  const std::int64_t* sum_offsets;
  const std::int64_t* sources;
  /// By row: the entry on the diagonal.
  const std::int64_t* diagonal;
  Vector<const Scalar> values;
  Scalar* factors;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar value(std::int64_t entry) const {
    if (sum_offsets == nullptr) return values[sources[entry]];
    Scalar sum = 0;
    for (std::int64_t k = sum_offsets[entry]; k < sum_offsets[entry + 1]; ++k)
      sum += values[sources[k]];
    return sum;
  }
};

/// A CPU thread factorises a chunk of the lower solve's plan.
template <class Exec, class Scalar>
struct ChunkFactor : Factorisation<Scalar> {
  ChunksView plan;

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    if (!plan.wait(block, block.index(), 0, 1)) return;
    const Chunk chunk = plan.chunks[block.index()];
    for (std::int32_t row = chunk.begin; row < chunk.end; ++row) factorise(row);
  }

 private:
  KOKKOS_FUNCTION void factorise(std::int32_t row) const {
    const PatternView& a = this->pattern;
    Scalar* const f = this->factors;
    const std::int64_t end = a.offsets[row + 1];
    for (std::int64_t k = a.offsets[row]; k < end; ++k) f[k] = this->value(k);
    for (std::int64_t k = a.offsets[row]; k < this->diagonal[row]; ++k) {
      std::int64_t other = this->diagonal[a.columns[k]];
      const std::int64_t other_end = a.offsets[a.columns[k] + 1];
      const Scalar multiple = f[k] /= f[other++];
      for (std::int64_t own = k + 1; own < end && other < other_end;) {
        if (a.columns[own] == a.columns[other]) {
          f[own++] -= multiple * f[other++];
        } else if (a.columns[own] < a.columns[other]) {
          own = skip(own, end, a.columns[other]);
        } else {
          other = skip(other, other_end, a.columns[own]);
        }
      }
    }
  }

  /// Moves on towards `column`, by a search where a long row would take many steps.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t skip(std::int64_t at, std::int64_t end,
                                                              std::int32_t column) const {
    constexpr int far = factor_search_distance;
    const std::int32_t* const columns = this->pattern.columns;
    return end - at > far && columns[at + far] < column
               ? first_not_below(columns, at + far, end, column)
               : at + 1;
  }
};

/// A GPU thread keeps one entry in a register. It finds its partners in the earlier rows before it
/// waits for their values, and gets the multiples of its own segment by shuffles.
template <class Exec, class Scalar>
struct EntryFactor : Factorisation<Scalar> {
  using Lanes = Subgroup<Exec>;
  static constexpr int threads = factor_threads<Lanes::size>;
  static constexpr std::size_t scratch_bytes = sizeof(int) * threads * Lanes::size;
  static constexpr int batch = factor_batch;

  const FactorTask* tasks;
  Mailbox<Scalar> box;

  /// Entries fit an `int`, since each has a thread.
  struct Segment {
    int lanes = 1;
    int first_lane = 0;
    int begin = 0;
    int entry = -1;  ///< the thread's own, if it has one
    int column = 0;
    Scalar value = 0;
    bool continued = false;
  };
  /// The entry of L that a lane holds for its segment, and the part of that earlier row to search.
  struct Multiple {
    int entry;
    int begin = 0;
    int end = 0;
  };

  KOKKOS_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const PatternView& a = this->pattern;
    const FactorTask task = tasks[block.index() * threads + block.team_rank()];
    // The thread's partners in the rows of one round of multiples lie `threads` apart.
    int* const partners =
        static_cast<int*>(block.team_shmem().get_shmem(std::size_t{scratch_bytes})) +
        block.team_rank();
    Segment own;
    own.lanes = 1 << task.log2_lanes;
    const int lane = Lanes::lane() & (own.lanes - 1);
    own.first_lane = Lanes::lane() - lane;
    int next = 0;
    int end = 0;
    int lower_end = 0;
    if (task.row >= 0) {
      next = static_cast<int>(a.offsets[task.row]);
      own.begin = next + static_cast<int>(task.segment) * Lanes::size;
      end = static_cast<int>(
          Kokkos::min<std::int64_t>(a.offsets[task.row + 1], own.begin + own.lanes));
      own.continued = end < a.offsets[task.row + 1];
      lower_end = Kokkos::min(end, static_cast<int>(this->diagonal[task.row]));
    }
    if (own.begin + lane < end) {
      own.entry = own.begin + lane;
      own.column = a.columns[own.entry];
      own.value = this->value(own.entry);
    }

    for (; Lanes::ballot(next < lower_end) != 0; next += next < lower_end ? own.lanes : 0) {
      Multiple held{next + lane};
      if (held.entry < lower_end) find_overlap(held, own.begin, end);
      std::uint64_t open = Lanes::ballot(held.begin < held.end) >> own.first_lane &
                           (~std::uint64_t{0} >> (64 - own.lanes));
      find_partners(own, held, open, partners);
      for (const int* partner = partners; Lanes::ballot(open != 0) != 0;
           partner += batch * threads) {
        if (!eliminate(block, own, held, open, partner)) return;
      }
    }
    if (own.entry < 0) return;
    if (own.entry >= lower_end) box.put(block, own.entry, own.value);
    this->factors[own.entry] = own.value;
  }

 private:
  /// Leaves the range empty if the earlier row has nothing within the columns of the segment.
  KOKKOS_FORCEINLINE_FUNCTION void find_overlap(Multiple& held, int begin, int end) const {
    const PatternView& a = this->pattern;
    const int row = a.columns[held.entry];
    held.begin = static_cast<int>(this->diagonal[row]);
    held.end = static_cast<int>(a.offsets[row + 1]);
    if (held.entry >= begin) return;
    held.begin =
        static_cast<int>(first_not_below(a.columns, held.begin, held.end, a.columns[begin]));
    if (held.begin == held.end || a.columns[held.begin] > a.columns[end - 1])
      held.begin = held.end = 0;
  }

  /// Takes the first lane out of `open`; -1 if there is none.
  static KOKKOS_FORCEINLINE_FUNCTION int take_holder(const Segment& own, std::uint64_t& open) {
    const int holder =
        open != 0 ? own.first_lane + Kokkos::Experimental::countr_zero_builtin(open) : -1;
    open &= open - 1;
    return holder;
  }

  /// For each lane in `open`: the entry of its earlier row that has the thread's column, or -1.
  KOKKOS_FORCEINLINE_FUNCTION void find_partners(const Segment& own, const Multiple& held,
                                                 std::uint64_t open, int* partners) const {
    for (; Lanes::ballot(open != 0) != 0; partners += batch * threads) {
      int places[batch];
      int counts[batch];
      SEIRA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int holder = take_holder(own, open);
        places[k] = Lanes::shuffle(held.begin, Kokkos::max(holder, 0));
        counts[k] = Lanes::shuffle(held.end, Kokkos::max(holder, 0)) - places[k];
        if (holder < 0 || own.entry < 0 || (held.entry >= own.begin && Lanes::lane() < holder))
          counts[k] = 0;
      }
      search(own.column, places, counts);
      SEIRA_UNROLL
      for (int k = 0; k < batch; ++k) partners[k * threads] = places[k];
    }
  }

  /// Applies the multiples of the first few lanes in `open`, and takes them out of it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool eliminate(const OrderedMember<Exec>& block,
                                                           Segment& own, const Multiple& held,
                                                           std::uint64_t& open,
                                                           const int* partners) const {
    const bool earlier_segment = held.entry < own.begin;
    int holders[batch];
    int slots[batch + 1];
    bool found[batch];
    bool holds = false;
    SEIRA_UNROLL
    for (int k = 0; k < batch; ++k) {
      holders[k] = take_holder(own, open);
      slots[k] = partners[k * threads];
      found[k] = slots[k] >= 0;
      holds = holds || Lanes::lane() == holders[k];
    }
    slots[batch] = earlier_segment && holds ? held.entry : -1;
    Scalar got[batch + 1] = {};
    // Lanes that left the wait one by one would be slow to meet again.
    const bool ok = block.poll([&] { return Lanes::ballot(!box.try_get(block, slots, got)) == 0; });
    if (Lanes::ballot(!ok) != 0) return false;

    SEIRA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const bool divides = !earlier_segment && Lanes::lane() == holders[k];
      if (divides) own.value /= got[k];
      const Scalar multiple =
          Lanes::shuffle(earlier_segment ? got[batch] : own.value, Kokkos::max(holders[k], 0));
      if (found[k] && !divides) own.value -= multiple * got[k];
    }
    // The row's later segments go on from here.
    if (holds && !earlier_segment && own.continued) box.put(block, own.entry, own.value);
    return true;
  }

  /// Binary searches side by side. Each place becomes the entry in its range with `column`, or -1.
  KOKKOS_FORCEINLINE_FUNCTION void search(int column, int (&places)[batch],
                                          int (&counts)[batch]) const {
    const std::int32_t* const columns = this->pattern.columns;
    for (bool more = true; more;) {
      more = false;
      std::int32_t probed[batch];
      SEIRA_UNROLL
      for (int k = 0; k < batch; ++k) probed[k] = columns[places[k] + counts[k] / 2];
      SEIRA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int half = counts[k] / 2;
        places[k] += probed[k] <= column ? half : 0;
        counts[k] -= half;
        more = more || counts[k] > 1;
      }
    }
    SEIRA_UNROLL
    for (int k = 0; k < batch; ++k) {
      if ((columns[places[k]] != column) | (counts[k] == 0)) places[k] = -1;
    }
  }
};

}  // namespace Seira::Impl
