// SPDX-License-Identifier: Apache-2.0
#pragma once

// Several whole layers in one block of a GPU. Their weights stay in registers, and between the
// layers x and h stay in scratch.

#include "wavenet/choose.hpp"
#include "wavenet/gpu_steps.hpp"

namespace Seira::WaveNet {

/// Four threads serve each channel, and each has a part of the channel's rows.
template <class Exec>
class Chain {
 public:
  static constexpr int lanes = team_threads / chain_channels;
  static_assert(lanes == 4 && chain_layers == lanes, "a lane stands for a layer or an utterance");

  KOKKOS_FORCEINLINE_FUNCTION explicit Chain(const Place<Exec>& place)
      : m_place(place),
        m_channel(place.block.team_rank() / lanes),
        m_part(place.block.team_rank() % lanes) {
    SEIRA_UNROLL
    for (int l = 0; l < chain_layers; ++l) {
      m_filter[l].load(packed(l, 0), place.block.team_rank());
      m_gain[l].load(packed(l, 1), place.block.team_rank());
      m_residual[l].load(packed(l, 2), place.block.team_rank());
    }
  }

  /// For the shortest delay. Lane l of a channel has layer l's bias and dilated sums, and keeps
  /// that layer's x and h until the last layer is done.
  KOKKOS_FORCEINLINE_FUNCTION void one_by_one() const {
    const Place<Exec>& place = m_place;
    const Context& context = place.context;
    const Step& step = place.step;
    const int thread = place.block.team_rank();
    const int r = context.residual;
    const bool has_layer = m_channel < r && m_part < step.rows;
    const bool has_x = m_channel < r && m_part == 0;
    const float bias = packed(m_part, 3)[m_channel];
    const int dilated = has_layer ? step.addend + 2 * (m_part * r + m_channel) : -1;
    // The first chain saves a hop by picking the sample too, unless that would hold up a pipeline.
    const bool picks = step.layer == 0 && place.end - place.begin == 1;
    const int input = has_x && !picks ? step.in + m_channel : -1;
    float* const x = place.scratch(2 * chain_channels);
    float* const h = x + chain_channels;
    const Notes& notes = take_notes();
    float* const logits = place.scratch(context.classes);
    if (picks) cache_embeddings(place, logits);

    for (int b = place.begin; b < place.end; ++b) {
      float values[3] = {0, 0, 0};
      const int first = place.slot(b, dilated);
      const int dilated_producer = has_layer ? notes.producers[m_part] : -1;
      const bool ok = context.box.get(
          place.block, {first, has_layer ? first + 1 : -1, place.slot(b, input)},
          {dilated_producer, dilated_producer, notes.producers[chain_layers]}, values);
      if (m_part == 0) x[m_channel] = values[2];
      if (!place.block.all(ok)) return;
      if (picks) {
        LastTwo last{};
        if (!last.recall_by_team(place, b, logits)) return;
        if (thread < r) x[thread] = last.embedding(context, thread);
        place.block.team_barrier();
      }
      Subgroup<Exec>::converge();
      float own_x = x[m_channel];
      float kept_x = 0;
      float kept_h = 0;
      SEIRA_UNROLL
      for (int l = 0; l < chain_layers; ++l) {
        const bool mine = m_part == l;
        float sums[] = {times(m_filter[l], x, mine ? values[0] : 0),
                        times(m_gain[l], x, mine ? values[1] : 0)};
        sum_over_row(sums);
        const float gated = gate(sums[0], sums[1]);
        if (mine) {
          h[m_channel] = kept_h = gated;
          kept_x = own_x;
        }
        place.block.team_barrier();
        float next_x[] = {times(m_residual[l], h, mine ? own_x + bias : 0)};
        sum_over_row(next_x);
        own_x = next_x[0];
        if (l + 1 == step.rows) break;
        if (mine) x[m_channel] = own_x;
        place.block.team_barrier();
      }
      if (has_x && step.out >= 0) place.put(b, step.out + m_channel, own_x);
      if (has_layer) place.put(b, step.gated + m_part * r + m_channel, kept_h);
      if (has_layer) notes.histories[m_part][b * context.history_size + m_channel] = kept_x;
    }
  }

  /// For throughput. Four utterances share each barrier, and lane n of a channel ends up with the
  /// sums of utterance n.
  KOKKOS_FORCEINLINE_FUNCTION void four_at_a_time() const {
    const Place<Exec>& place = m_place;
    const Context& context = place.context;
    const Step& step = place.step;
    const int r = context.residual;
    float* const x = place.scratch(2 * lanes * pitch);
    float* const h = x + lanes * pitch;
    const Notes& notes = take_notes();

    for (int b = place.begin + m_part; b - m_part < place.end; b += lanes) {
      const bool present = m_channel < r && b < place.end;
      // Each layer's two dilated sums, and then x.
      int slots[2 * chain_layers + 1];
      int from[2 * chain_layers + 1];
      float values[2 * chain_layers + 1] = {};
      SEIRA_UNROLL
      for (int k = 0; k <= 2 * chain_layers; ++k) {
        const bool is_x = k == 2 * chain_layers;
        const int own =
            is_x ? step.in + m_channel : step.addend + 2 * (k / 2 * r + m_channel) + k % 2;
        slots[k] = present && (is_x || k / 2 < step.rows) ? place.slot(b, own) : -1;
        from[k] = slots[k] >= 0 ? notes.producers[k / 2] : -1;
      }
      const bool ok = context.box.get(place.block, slots, from, values);
      float own_x = x[m_part * pitch + m_channel] = values[2 * chain_layers];
      if (!place.block.all(ok)) return;
      Subgroup<Exec>::converge();
      SEIRA_UNROLL
      for (int l = 0; l < chain_layers; ++l) {
        const float gated = gate(values[2 * l] + times_four(m_filter[l], x),
                                 values[2 * l + 1] + times_four(m_gain[l], x));
        h[m_part * pitch + m_channel] = gated;
        if (present) place.put(b, step.gated + l * r + m_channel, gated);
        if (present) notes.histories[l][b * context.history_size + m_channel] = own_x;
        own_x += packed(l, 3)[m_channel];
        place.block.team_barrier();
        own_x += times_four(m_residual[l], h);
        if (l + 1 == step.rows) break;
        x[m_part * pitch + m_channel] = own_x;
        place.block.team_barrier();
      }
      if (present && step.out >= 0) place.put(b, step.out + m_channel, own_x);
    }
  }

 private:
  using Part = RowPart<chain_channels / lanes>;
  /// Between the vectors of two utterances in scratch, so that their lanes use different banks.
  static constexpr int pitch = chain_channels + 8;

  /// What a lane would otherwise keep in registers, of which it has none to spare.
  struct Notes {
    /// Of each layer's dilated sums, and then of x.
    int producers[chain_layers + 1];
    float* histories[chain_layers];
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Notes& take_notes() const {
    const Step& step = m_place.step;
    Notes& notes = *m_place.block.template scratch<Notes>(1);
    if (m_channel == 0 && m_part < step.rows) {
      notes.producers[m_part] =
          m_place.producer(step.addend + 2 * m_part * m_place.context.residual);
      notes.histories[m_part] = m_place.history(step.layer + m_part, false);
      if (m_part == 0) notes.producers[chain_layers] = m_place.producer(step.in);
    }
    m_place.block.team_barrier();
    return notes;
  }

  /// A layer's filter, gain and residual weights, and as the fourth its bias.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const float* packed(int layer, int matrix) const {
    return m_place.context.weights + m_place.step.weights +
           layer * (3 * Part::packed_size + chain_channels) + matrix * Part::packed_size;
  }

  [[nodiscard]] static KOKKOS_FORCEINLINE_FUNCTION float times(const Part& weights, const float* in,
                                                               float start) {
    return weights.template times<Exec, chain_pooled_rows>(in, lanes, start);
  }

  /// Three shuffles side by side take less time than two in a row.
  template <int Count>
  static KOKKOS_FORCEINLINE_FUNCTION void sum_over_row(float (&sums)[Count]) {
    const auto from = [](float sum, int step) {
      return Subgroup<Exec>::shuffle(sum, Subgroup<Exec>::lane() ^ step);
    };
    SEIRA_UNROLL
    for (int n = 0; n < Count; ++n)
      sums[n] = (sums[n] + from(sums[n], 1)) + (from(sums[n], 2) + from(sums[n], 3));
  }

  /// The whole row times the vector of the lane's own utterance. In each of two rounds a lane keeps
  /// half of its sums, and hands the others to its partner.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float times_four(const Part& weights,
                                                             const float* in) const {
    const auto halve = [&](int bit, float low, float high) {
      const bool upper = (m_part & bit) != 0;
      return (upper ? high : low) +
             Subgroup<Exec>::shuffle(upper ? low : high, Subgroup<Exec>::lane() ^ bit);
    };
    return halve(2, halve(1, times(weights, in, 0), times(weights, in + pitch, 0)),
                 halve(1, times(weights, in + 2 * pitch, 0), times(weights, in + 3 * pitch, 0)));
  }

  const Place<Exec>& m_place;
  const int m_channel;
  const int m_part;
  Part m_filter[chain_layers];
  Part m_gain[chain_layers];
  Part m_residual[chain_layers];
};

}  // namespace Seira::WaveNet
