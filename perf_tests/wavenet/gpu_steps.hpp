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

/// A pass takes `Together` utterances, which share one trip to the mailbox and one barrier.
template <int Together, class Exec>
KOKKOS_FORCEINLINE_FUNCTION void product_on_gpu(const Place<Exec>& place) {
  const Context& context = place.context;
  const Step& step = place.step;
  const int thread = place.block.team_rank();
  const int lanes = 1 << step.lanes_log2;
  const int row = thread >> step.lanes_log2;
  const int part = thread & (lanes - 1);
  const bool head = part == 0 && row < step.rows;
  const bool dilated = step.kind == Kind::Dilated;

  RowPart<panel> weights;
  weights.load(context.weights + step.weights, thread);
  const float bias = head ? context.weights[step.weights + RowPart<panel>::packed_size + row] : 0;
  // For each utterance a thread fetches one input, and a row's first thread also what the row adds.
  const int own[2] = {thread < step.columns && !dilated ? step.in + thread : -1,
                      head && step.addend >= 0 ? step.addend + row : -1};
  const int its_producers[2] = {place.producer(own[0]), place.producer(own[1])};
  float* const history = place.history(step.layer, dilated);
  // Passes take turns at two buffers, so that a pass needs one barrier.
  const int width = panel * lanes;
  float* const buffers = place.scratch(2 * Together * width);
  for (int i = thread; i < 2 * Together * width; i += team_threads) buffers[i] = 0;
  place.block.team_barrier();
  if (dilated && !place.await_history()) return;

  for (int first = place.begin; first < place.end; first += Together) {
    float* const in = buffers + first / Together % 2 * Together * width;
    const auto present = [&](int n) { return n == 0 || first + n < place.end; };
    float values[2 * Together] = {};
    bool ok = true;
    if (dilated) {
      SEIRA_UNROLL
      for (int n = 0; n < Together; ++n) {
        if (!present(n)) continue;
        if (thread < step.columns)
          values[2 * n] = history[(first + n) * context.history_size + thread];
        if (head) values[2 * n + 1] = place.conditioning(first + n, row);
      }
    } else {
      int slots[2 * Together];
      int producers[2 * Together];
      SEIRA_UNROLL
      for (int k = 0; k < 2 * Together; ++k) {
        slots[k] = present(k / 2) ? place.slot(first + k / 2, own[k % 2]) : -1;
        producers[k] = its_producers[k % 2];
      }
      ok = context.box.get(place.block, slots, producers, values);
    }
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (thread < step.columns) in[n * width + thread] = values[2 * n];
      if (step.columns <= team_threads || !present(n)) continue;
      ok = ok &&
           (dilated || place.fetch(first + n, step.in, team_threads, step.columns, in + n * width));
      for (int i = team_threads + thread; dilated && i < step.columns; i += team_threads)
        in[n * width + i] = history[(first + n) * context.history_size + i];
    }
    if (!place.block.all(ok)) return;

    Subgroup<Exec>::converge();
    float sums[Together];
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      const float start = bias + values[2 * n + 1];
      sums[n] = lanes <= most_pooling_lanes
                    ? weights.template times<Exec, 4>(in + n * width, lanes, start)
                    : weights.template times<Exec, 1>(in + n * width, lanes, start);
    }
    sum_each_over<Exec>(lanes, sums);
    SEIRA_UNROLL
    for (int n = 0; n < Together; ++n) {
      if (!present(n)) continue;
      const int b = first + n;
      if (step.kind != Kind::Gate) {
        if (head)
          place.put(b, step.out + row,
                    step.kind == Kind::Relu ? Kokkos::max(sums[n], 0.0F) : sums[n]);
        continue;
      }
      const float gain = Subgroup<Exec>::shuffle_down(sums[n], lanes);
      if (head && row % 2 == 0) place.put(b, step.out + row / 2, gate(sums[n], gain));
      for (int i = thread; step.first_row == 0 && i < step.columns; i += team_threads)
        history[b * context.history_size + i] = in[n * width + i];
    }
  }
}

}  // namespace Seira::WaveNet
