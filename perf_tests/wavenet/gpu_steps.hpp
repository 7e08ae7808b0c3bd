// SPDX-License-Identifier: Apache-2.0
#pragma once

// The products on a GPU. A block fetches its weights into registers before it waits.

#include "wavenet/choose.hpp"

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
    const float sum =
        sum_over<Exec>(lanes, lanes <= most_pooling_lanes
                                  ? weights.template times<Exec, 4>(in, lanes, bias + values[1])
                                  : weights.template times<Exec, 1>(in, lanes, bias + values[1]));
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
  static_assert(chain_layers <= lanes, "one lane fetches each layer's dilated sums");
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
  const bool has_x = real && part == 0;
  const float bias = has_layer ? context.weights[step.weights + (part + 1) * 3 * Part::packed_size +
                                                 part * chain_channels + channel]
                               : 0;
  const int dilated = has_layer ? step.addend + 2 * (part * r + channel) : -1;
  // The first chain saves a hop by picking the sample too, unless that would hold up a pipeline.
  const bool picks = step.layer == 0 && place.end - place.begin == 1;
  const int input = has_x && !picks ? step.in + channel : -1;
  const int dilated_producer = place.producer(dilated);
  const int input_producer = place.producer(input);
  float* const history = place.history(step.layer + (has_layer ? part : 0), false) + channel;
  float* const x = place.scratch(2 * chain_channels);
  float* const h = x + chain_channels;
  float* const logits = place.scratch(context.classes);
  if (picks) cache_embeddings(place, logits);

  for (int b = place.begin; b < place.end; ++b) {
    float values[3] = {0, 0, 0};
    const int first = place.slot(b, dilated);
    const bool ok =
        context.box.get(place.block, {first, has_layer ? first + 1 : -1, place.slot(b, input)},
                        {dilated_producer, dilated_producer, input_producer}, values);
    if (part == 0) x[channel] = values[2];
    if (!place.block.all(ok)) return;
    if (picks) {
      LastTwo last{};
      if (!last.recall(place, b, logits)) return;
      if (thread < r) x[thread] = last.embedding(context, thread);
      place.block.team_barrier();
    }
    float own_x = x[channel];
    float kept_x = 0;
    float kept_h = 0;
    SEIRA_UNROLL
    for (int l = 0; l < chain_layers; ++l) {
      const bool mine = part == l;
      const float filtered =
          filter[l].template times<Exec, chain_pooled_rows>(x, lanes, mine ? values[0] : 0);
      const float gained =
          gain[l].template times<Exec, chain_pooled_rows>(x, lanes, mine ? values[1] : 0);
      const float gated = gate(sum_over<Exec>(lanes, filtered), sum_over<Exec>(lanes, gained));
      if (mine) {
        h[channel] = kept_h = gated;
        kept_x = own_x;
      }
      place.block.team_barrier();
      own_x = sum_over<Exec>(lanes, residual[l].template times<Exec, chain_pooled_rows>(
                                        h, lanes, mine ? own_x + bias : 0));
      if (l + 1 == step.rows) break;
      if (mine) x[channel] = own_x;
      place.block.team_barrier();
    }
    if (has_x && step.out >= 0) place.put(b, step.out + channel, own_x);
    if (has_layer) place.put(b, step.gated + part * r + channel, kept_h);
    if (has_layer) history[b * context.history_size] = kept_x;
  }
}

}  // namespace Seira::WaveNet
