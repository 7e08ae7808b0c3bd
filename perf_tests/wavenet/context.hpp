// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the blocks of one launch share, and where one block stands in it.

#include <Seira/ordered/fast_math.hpp>
#include <Seira/ordered/mailbox.hpp>

#include "wavenet/plan.hpp"

namespace Seira::WaveNet {

KOKKOS_FORCEINLINE_FUNCTION float fast_tanh(float x) {
  const float grown = fast_exp(x);
  return 1 - 2 * fast_reciprocal(grown * grown + 1);
}

/// tanh(filter) times sigmoid(gain), with one division. Above 10 the first is 1 in single
/// precision.
KOKKOS_FORCEINLINE_FUNCTION float gate(float filter, float gain) {
  const float grown = fast_exp(Kokkos::fmin(filter, 10.0F));
  const float below = grown * grown + 1;
  return (grown * grown - 1) * fast_reciprocal(below * fast_exp(-gain) + below);
}

/// Of a team: two buffers for the widest product.
inline constexpr int scratch_floats = 2 * Shape::max_channels;

struct alignas(16) Four {
  float of[4];
};

struct Context {
  int residual, classes, layers, batch;
  /// A block serves a group of utterances one after another, so that they flow through the steps in
  /// a pipeline and share one fetch of the weights.
  int group_size, groups;
  int step_count, slots, last_sample;
  const Step* steps;
  const int* producers;
  const Ring* rings;
  const float *weights, *e_prev, *e_cur;
  /// Even and odd samples use different slots. A step cannot get two samples ahead of the readers
  /// of its slots, since it needs something of the sample before.
  Mailbox<float> box;

  // The state between launches.
  std::int64_t history_size;
  float* history;
  int* last_two;
  int* next_last_two;
  float* logits;

  std::int64_t first_sample = 0;
  int samples = 0;
  const float* conditioning = nullptr;
  const float* selectors = nullptr;
  int* out = nullptr;
};

template <class Exec>
struct Place {
  KOKKOS_FORCEINLINE_FUNCTION Place(const Context& its_context, const OrderedMember<Exec>& member)
      : context(its_context),
        block(member),
        group(member.league_rank() % context.groups),
        sample(member.league_rank() / context.groups / context.step_count),
        step(context.steps[member.league_rank() / context.groups % context.step_count]),
        begin(group * context.group_size),
        end(Kokkos::min(begin + context.group_size, context.batch)) {}

  const Context& context;
  const OrderedMember<Exec>& block;
  const int group;
  /// Within the launch.
  const int sample;
  const Step step;
  /// Utterances.
  const int begin;
  const int end;

  /// The block of a step `back` samples ago, or -1 if that was in an earlier launch.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int block_of(int its_step, int back = 0) const {
    return back > sample
               ? -1
               : ((sample - back) * context.step_count + its_step) * context.groups + group;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int producer(int slot, int back = 0) const {
    return slot < 0 ? -1 : block_of(context.producers[slot], back);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slot(int utterance, int own, int back = 0) const {
    return own < 0 ? -1 : (2 * utterance + ((sample - back) & 1)) * context.slots + own;
  }
  KOKKOS_FORCEINLINE_FUNCTION void put(int utterance, int own, float value) const {
    context.box.put(block, slot(utterance, own), value);
  }

  /// Where utterance 0 keeps a layer's x of this sample, or of the one that its dilation reaches.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float* history(int layer, bool dilated) const {
    const Ring ring = context.rings[layer];
    return context.history + ring.offset +
           (context.first_sample + sample + (dilated ? 1 : 0)) % (ring.dilation + 1) *
               context.residual;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float* scratch(int floats) const {
    return block.template scratch<Four>((floats + 3) / 4)->of;
  }

  /// The team copies values `first` to `count - 1` of a vector into scratch.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool fetch(int utterance, int vector, int first,
                                                       int count, float* to, int back = 0) const {
    for (int i = first + block.team_rank(); i < count; i += block.team_size()) {
      if (!context.box.get(block, slot(utterance, vector + i, back), producer(vector + i, back),
                           to[i]))
        return false;
    }
    return true;
  }

  /// A `Dilated` step reads what its layer's keeper wrote, and stays within a sample of it. The
  /// keeper overwrites that entry only with a value that was computed from this read.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool await_history() const {
    return block.wait(
        {block_of(step.keeper, 1), block_of(step.keeper, context.rings[step.layer].dilation)});
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float conditioning(int utterance, int row) const {
    const int own = step.first_row + row;
    const std::int64_t vector =
        (std::int64_t{sample} * context.layers + step.layer) * context.batch + utterance;
    return context.conditioning[(2 * vector + own % 2) * context.residual + own / 2];
  }
};

}  // namespace Seira::WaveNet
