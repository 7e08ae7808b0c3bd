// SPDX-License-Identifier: Apache-2.0
#pragma once

// The products on a GPU. A block fetches its weights into registers before it waits.

#include "wavenet/context.hpp"

namespace Seira::WaveNet {

struct alignas(16) Four {
  float of[4];
};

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

  /// `start` plus the thread's share of the row times `in`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float times(const float* in, int part, int lanes,
                                                        float start) const {
    float sums[4] = {start, 0, 0, 0};
    SEIRA_UNROLL
    for (int k = 0; k < Count / 4; ++k) {
      const Four values = reinterpret_cast<const Four*>(in)[k * lanes + part];
      SEIRA_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += weights[k].of[i] * values.of[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
};

template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION float sum_over(int lanes, float value) {
  for (int step = 1; step < lanes; step *= 2)
    value += Subgroup<Exec>::shuffle(value, Subgroup<Exec>::lane() ^ step);
  return value;
}

template <class Exec>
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
  const int own[2] = {thread < step.columns && !dilated ? step.in + thread : -1,
                      head && step.addend >= 0 ? step.addend + row : -1};
  const int producers[2] = {place.producer(own[0]), place.producer(own[1])};
  float* const history = place.history(step.layer, dilated);
  // Two buffers, so that an utterance needs one barrier.
  const int width = panel * lanes;
  float* const buffers = place.scratch(2 * width);
  for (int i = step.columns + thread; i < width; i += team_threads)
    buffers[i] = buffers[width + i] = 0;
  if (dilated && !place.await_history()) return;

  for (int b = place.begin; b < place.end; ++b) {
    float* const in = buffers + b % 2 * width;
    float values[2] = {0, 0};
    bool ok = true;
    if (dilated) {
      if (head) values[1] = place.conditioning(b, row);
      for (int i = thread; i < step.columns; i += team_threads)
        in[i] = history[b * context.history_size + i];
    } else {
      ok = context.box.get(place.block, {place.slot(b, own[0]), place.slot(b, own[1])}, producers,
                           values) &&
           place.fetch(b, step.in, team_threads, step.columns, in);
      if (own[0] >= 0) in[thread] = values[0];
    }
    if (!place.block.all(ok)) return;
    const float sum = sum_over<Exec>(lanes, weights.times(in, part, lanes, bias + values[1]));
    if (step.kind != Kind::Gate) {
      if (head)
        place.put(b, step.out + row, step.kind == Kind::Relu ? Kokkos::max(sum, 0.0F) : sum);
      continue;
    }
    const float gain = Subgroup<Exec>::shuffle_down(sum, lanes);
    if (head && row % 2 == 0) place.put(b, step.out + row / 2, gate(sum, gain));
    for (int i = thread; step.first_row == 0 && i < step.columns; i += team_threads)
      history[b * context.history_size + i] = in[i];
  }
}

/// Four threads serve each channel. Between its layers x and h stay in scratch.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void chain_on_gpu(const Place<Exec>& place) {
  constexpr int lanes = team_threads / chain_channels;
  static_assert(chain_layers < lanes, "one lane fetches each layer's dilated sums, and the last x");
  using Part = RowPart<chain_channels / lanes>;
  const Context& context = place.context;
  const Step& step = place.step;
  const int thread = place.block.team_rank();
  const int channel = thread / lanes;
  const int part = thread % lanes;
  const int r = context.residual;
  const bool real = channel < r;

  Part filter[chain_layers];
  Part gain[chain_layers];
  Part residual[chain_layers];
  SEIRA_UNROLL
  for (int l = 0; l < chain_layers; ++l) {
    const float* const packed =
        context.weights + step.weights + l * (3 * Part::packed_size + chain_channels);
    filter[l].load(packed, thread);
    gain[l].load(packed + Part::packed_size, thread);
    residual[l].load(packed + 2 * Part::packed_size, thread);
  }
  // Lane l of a channel has layer l's bias and dilated sums, and keeps its x.
  const bool has_layer = real && part < step.rows;
  const bool has_x = real && part == lanes - 1;
  const float bias = has_layer ? context.weights[step.weights + (part + 1) * 3 * Part::packed_size +
                                                 part * chain_channels + channel]
                               : 0;
  const int dilated = step.addend + 2 * (part * r + channel);
  const int own[2] = {has_layer ? dilated
                      : has_x   ? step.in + channel
                                : -1,
                      has_layer ? dilated + 1 : -1};
  const int producers[2] = {place.producer(own[0]), place.producer(own[1])};
  float* const history = place.history(step.layer + (has_layer ? part : 0), false) + channel;
  float* const x = place.scratch(2 * chain_channels);
  float* const h = x + chain_channels;

  for (int b = place.begin; b < place.end; ++b) {
    float values[2] = {0, 0};
    const bool ok = context.box.get(place.block, {place.slot(b, own[0]), place.slot(b, own[1])},
                                    producers, values);
    if (part == lanes - 1) x[channel] = values[0];
    if (!place.block.all(ok)) return;
    float own_x = x[channel];
    float kept_x = 0;
    float kept_h = 0;
    SEIRA_UNROLL
    for (int l = 0; l < chain_layers; ++l) {
      const bool mine = part == l;
      const float filtered = filter[l].times(x, part, lanes, mine ? values[0] : 0);
      const float gained = gain[l].times(x, part, lanes, mine ? values[1] : 0);
      const float gated = gate(sum_over<Exec>(lanes, filtered), sum_over<Exec>(lanes, gained));
      if (mine) {
        h[channel] = kept_h = gated;
        kept_x = own_x;
      }
      place.block.team_barrier();
      own_x = sum_over<Exec>(lanes, residual[l].times(h, part, lanes, mine ? own_x + bias : 0));
      if (l + 1 == step.rows) break;
      if (mine) x[channel] = own_x;
      place.block.team_barrier();
    }
    const int out = has_layer                ? step.gated + part * r + channel
                    : has_x && step.out >= 0 ? step.out + channel
                                             : -1;
    if (out >= 0) place.put(b, out, has_layer ? kept_h : own_x);
    if (has_layer) history[b * context.history_size] = kept_x;
  }
}

}  // namespace Seira::WaveNet
