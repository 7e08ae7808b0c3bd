// SPDX-License-Identifier: Apache-2.0
#pragma once

// The products on a GPU. A block fetches its weights into registers before it waits.

#include "wavenet/context.hpp"

namespace Seira::WaveNet {

/// One thread's `Count` weights of a row.
template <int Count>
struct RowPart {
  static constexpr int packed_size = Count * team_threads;
  Four weights[Count / 4];

  KOKKOS_FORCEINLINE_FUNCTION void load(const float* packed, int thread) {
    SEIRA_UNROLL
    for (int k = 0; k < Count / 4; ++k)
      weights[k] = reinterpret_cast<const Four*>(packed)[k * team_threads + thread];
  }

  /// `start` plus a share of the thread's row times `in`; the row's `lanes` shares add up to it.
  /// Reading `in` from scratch is the cost, so the threads of `Rows` rows pool their work: each
  /// takes fewer columns, of all those rows.
  template <class Exec, int Rows>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float times(const float* in, int lanes,
                                                        float start) const {
    constexpr int loads = Count / 4 / Rows;
    const int lane = Subgroup<Exec>::lane();
    float sums[Rows][2] = {{start}};
    SEIRA_UNROLL
    for (int k = 0; k < loads; ++k) {
      const Four values =
          reinterpret_cast<const Four*>(in)[k * Rows * lanes + (lane & (Rows * lanes - 1))];
      SEIRA_UNROLL
      for (int i = 0; i < 4 * Rows; ++i)
        sums[i / 4][i % 2] += weights[i / 4 * loads + k].of[i % 4] * values.of[i % 4];
    }
    float sum = sums[0][0] + sums[0][1];
    SEIRA_UNROLL
    for (int row = 1; row < Rows; ++row)
      sum += Subgroup<Exec>::shuffle(sums[row][0] + sums[row][1], lane ^ (row * lanes));
    return sum;
  }
};

/// Gives every lane of a row the sums over the row's `lanes` lanes.
template <class Exec, int Count>
KOKKOS_FORCEINLINE_FUNCTION void sum_each_over(int lanes, float (&values)[Count]) {
  for (int step = 1; step < lanes; step *= 2) {
    SEIRA_UNROLL
    for (int n = 0; n < Count; ++n)
      values[n] += Subgroup<Exec>::shuffle(values[n], Subgroup<Exec>::lane() ^ step);
  }
}

/// Some rows of a product. `Special` is the step's kind if that is `Hidden` or `Logits`. A pass
/// takes `Together` utterances, which share one trip to the mailbox and one barrier.
template <class Exec, int Together, Kind Special = Kind::Linear>
class Product {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Product(const Place<Exec>& place)
      : m_place(place),
        m_step(place.step),
        m_thread(place.block.team_rank()),
        m_lanes(Special == Kind::Hidden ? most_shares : 1 << m_step.lanes_log2),
        m_row(m_thread >> m_step.lanes_log2),
        m_head((m_thread & (m_lanes - 1)) == 0 && m_row < m_step.rows),
        m_width(panel * m_lanes),
        m_history(place.history(m_step.layer, is(Kind::Dilated))) {
    const float* const packed = place.context.weights + m_step.weights;
    m_weights.load(packed, m_thread);
    m_bias = m_head ? packed[Part::packed_size + m_row] : 0;
    if constexpr (Special == Kind::Hidden) {
      m_share.load(packed + Part::packed_size + panel, m_thread);
      m_share_bias = packed[2 * Part::packed_size + panel + m_thread];
    }
    const bool has_input = m_thread < m_step.columns && !is(Kind::Dilated);
    SEIRA_UNROLL
    for (int k = 0; k < fetched; ++k) {
      if constexpr (Special == Kind::Logits) {
        m_own[k] = has_input && k < m_step.shares ? m_step.in + k * team_threads + m_thread : -1;
      } else if (k == 0) {
        m_own[k] = has_input ? m_step.in + m_thread : -1;
      } else {
        m_own[k] = m_head && m_step.addend >= 0 ? m_step.addend + m_row : -1;
      }
      m_producers[k] = place.producer(m_own[k]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    // Passes take turns at two buffers. `Hidden` has a third, for the input of its share.
    const int floats = Together * (2 * m_width + (Special == Kind::Hidden ? panel : 0));
    float* const buffers = m_place.scratch(floats);
    for (int i = m_thread; i < floats; i += team_threads) buffers[i] = 0;
    m_place.block.team_barrier();
    if (is(Kind::Dilated) && !m_place.await_history()) return;

    for (int first = m_place.begin; first < m_place.end; first += Together) {
      float* const in = buffers + first / Together % 2 * Together * m_width;
      float sums[Together] = {};
      const bool ok = is(Kind::Dilated) ? recall(first, in, sums) : receive(first, in, sums);
      if (!m_place.block.all(ok)) return;
      Subgroup<Exec>::converge();
      if (m_lanes <= most_pooling_lanes) {
        multiply<4>(in, sums);
      } else {
        multiply<1>(in, sums);
      }
      sum_each_over<Exec>(m_lanes, sums);
      if constexpr (Special == Kind::Hidden) {
        send_share(first, buffers + 2 * Together * m_width, sums);
      } else {
        send(first, in, sums);
      }
    }
  }

 private:
  using Part = RowPart<panel>;
  /// For each utterance a thread fetches one input, and a row's first thread also what the row
  /// adds.
  static constexpr int fetched = Special == Kind::Logits ? most_shares : 2;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is(Kind kind) const {
    return Special == Kind::Linear && m_step.kind == kind;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool present(int first, int n) const {
    return n == 0 || first + n < m_place.end;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float* history(int utterance) const {
    return m_history + utterance * m_place.context.history_size;
  }

  /// A `Dilated` step's inputs are all in memory.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool recall(int first, float* in,
                                                        float (&addends)[Together]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (m_head && present(first, n)) addends[n] = m_place.conditioning(first + n, m_row);
    }
    for (int i = m_thread; i < m_step.columns; i += team_threads) {
      SEIRA_UNROLL
      for (int n = 0; n < Together; ++n)
        in[n * m_width + i] = history(first + (present(first, n) ? n : 0))[i];
    }
    return true;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool receive(int first, float* in,
                                                         float (&addends)[Together]) const {
    int slots[fetched * Together];
    int producers[fetched * Together];
    float values[fetched * Together] = {};
    SEIRA_UNROLL
    for (int k = 0; k < fetched * Together; ++k) {
      slots[k] =
          present(first, k / fetched) ? m_place.slot(first + k / fetched, m_own[k % fetched]) : -1;
      producers[k] = m_producers[k % fetched];
    }
    bool ok = m_place.context.box.get(m_place.block, slots, producers, values);
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      float input = values[n * fetched];
      if constexpr (Special == Kind::Logits) {
        SEIRA_UNROLL
        for (int k = 1; k < fetched; ++k) input += values[n * fetched + k];
        input = Kokkos::max(input, 0.0F);
      } else {
        addends[n] = values[n * fetched + 1];
      }
      if (m_thread < m_step.columns) in[n * m_width + m_thread] = input;
    }
    const bool is_wide = Special == Kind::Linear && m_step.columns > team_threads;
    for (int n = 0; is_wide && ok && n < Together && present(first, n); ++n)
      ok = m_place.fetch(first + n, m_step.in, team_threads, m_step.columns, in + n * m_width);
    return ok;
  }

  template <int Pooled>
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const float* in, float (&sums)[Together]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n)
      sums[n] = m_weights.template times<Exec, Pooled>(in + n * m_width, m_lanes, m_bias + sums[n]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void send(int first, const float* in,
                                        const float (&sums)[Together]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (!present(first, n)) continue;
      if (!is(Kind::Gate)) {
        if (m_head)
          m_place.put(first + n, m_step.out + m_row,
                      is(Kind::Relu) ? Kokkos::max(sums[n], 0.0F) : sums[n]);
        continue;
      }
      const float gain = Subgroup<Exec>::shuffle_down(sums[n], m_lanes);
      if (m_head && m_row % 2 == 0)
        m_place.put(first + n, m_step.out + m_row / 2, gate(sums[n], gain));
      for (int i = m_thread; m_step.first_row == 0 && i < m_step.columns; i += team_threads)
        history(first + n)[i] = in[n * m_width + i];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void send_share(int first, float* skip,
                                              float (&sums)[Together]) const {
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (m_head) skip[n * panel + m_row] = Kokkos::max(sums[n], 0.0F);
    }
    m_place.block.team_barrier();
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n)
      sums[n] = m_share.template times<Exec, 4>(skip + n * panel, 1, m_share_bias);
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (present(first, n) && m_thread < m_place.context.classes)
        m_place.put(first + n, m_step.out + m_thread, sums[n]);
    }
  }

  const Place<Exec>& m_place;
  const Step& m_step;
  const int m_thread;
  /// The threads of a row, the first of which is its head.
  const int m_lanes;
  const int m_row;
  const bool m_head;
  /// Of an utterance's input in scratch.
  const int m_width;
  float* const m_history;
  Part m_weights = {};
  Part m_share = {};
  float m_bias = 0;
  float m_share_bias = 0;
  int m_own[fetched] = {};
  int m_producers[fetched] = {};
};

}  // namespace Seira::WaveNet
