// SPDX-License-Identifier: Apache-2.0
#pragma once

// Picks a sample from its logits, and embeds the last two for the next.

#include "wavenet/context.hpp"

namespace Seira::WaveNet {

inline constexpr float lowest = -1e30F;

/// The first class whose running sum of probabilities exceeds the selector. Each subgroup that
/// needs it works it out for itself. A lane has up to `Most` classes, in registers if they are few.
template <class Exec, int Most>
KOKKOS_FORCEINLINE_FUNCTION int pick_among(const float* logits, int classes, float selector) {
  using Lanes = Subgroup<Exec>;
  const int lane = Lanes::lane();
  const int share = Most <= 8 ? Most : (classes + Lanes::size - 1) / Lanes::size;
  const int begin = lane * share;
  float running[Most];
  float most = lowest;
  for (int i = 0; i < share; ++i) {
    running[i] = begin + i < classes ? logits[begin + i] : lowest;
    most = Kokkos::fmax(most, running[i]);
  }
  SEIRA_UNROLL
  for (int step = 1; step < Lanes::size; step *= 2)
    most = Kokkos::fmax(most, Lanes::shuffle(most, lane ^ step));
  float own = 0;
  for (int i = 0; i < share; ++i) running[i] = own += fast_exp(running[i] - most);
  float through = own;
  SEIRA_UNROLL
  for (int step = 1; step < Lanes::size; step *= 2) {
    const float below = Lanes::shuffle_up(through, step);
    if (lane >= step) through += below;
  }
  const float threshold = selector * Lanes::shuffle(through, Lanes::size - 1) - (through - own);
  int passed = 0;
  for (int i = 0; i < share; ++i) passed += running[i] <= threshold ? 1 : 0;
  const std::uint64_t beyond = Lanes::ballot(passed < share);
  if (beyond == 0) return classes - 1;
  return Kokkos::min(
      classes - 1,
      Lanes::shuffle(begin + passed, Kokkos::Experimental::countr_zero_builtin(beyond)));
}

template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION int pick_class(const float* logits, int classes, float selector) {
  constexpr int lanes = Subgroup<Exec>::size;
  return classes <= 8 * lanes
             ? pick_among<Exec, 8>(logits, classes, selector)
             : pick_among<Exec, Shape::max_channels / lanes>(logits, classes, selector);
}

/// A launch has one more of these than it has samples: the first picks nothing, and the last embeds
/// nothing.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void choose(const Place<Exec>& place) {
  const Context& context = place.context;
  const int thread = place.block.team_rank();
  const int threads = place.block.team_size();
  float* const buffers = place.scratch(2 * context.classes);
  // The embeddings are looked up on the critical path, so a GPU reads small ones into its cache
  // now.
  constexpr int sector = 8;
  const int table = context.residual * context.classes;
  if (Subgroup<Exec>::size > 1 && table <= 1 << 14) {
    float touched = 0;
    for (int i = thread * sector; i < table; i += threads * sector)
      touched += context.e_prev[i] + context.e_cur[i];
    if (thread < context.classes) buffers[thread] = touched;
  }
  for (int b = place.begin; b < place.end; ++b) {
    int older = context.last_two[2 * b];
    int newer = context.last_two[2 * b + 1];
    float* const logits = buffers + b % 2 * context.classes;
    const std::int64_t at = std::int64_t{place.sample - 1} * context.batch + b;
    if (place.sample > 0) {
      const float selector = context.selectors[at];
      float last = 0;
      const bool ok = context.box.get(place.block, place.slot(b, context.last_sample, 1),
                                      place.block_of(0, 1), last) &&
                      place.fetch(b, place.step.in, 0, context.classes, logits, 1);
      if (!place.block.all(ok)) return;
      older = static_cast<int>(last);
      if (thread - Subgroup<Exec>::lane() < context.residual)
        newer = pick_class<Exec>(logits, context.classes, selector);
    }
    if (place.sample < context.samples) {
      for (int i = thread; i < context.residual; i += threads) {
        place.put(b, place.step.out + i,
                  fast_tanh(context.e_prev[older * context.residual + i] +
                            context.e_cur[newer * context.residual + i]));
      }
    } else {
      for (int i = thread; i < context.classes; i += threads)
        context.logits[b * context.classes + i] = logits[i];
    }
    if (thread != 0) continue;
    place.put(b, context.last_sample, static_cast<float>(newer));
    if (place.sample > 0) context.out[at] = newer;
    if (place.sample == context.samples) {
      context.next_last_two[2 * b] = older;
      context.next_last_two[2 * b + 1] = newer;
    }
  }
}

}  // namespace Seira::WaveNet
