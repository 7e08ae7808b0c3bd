// SPDX-License-Identifier: Apache-2.0
#pragma once

// Picks a sample from its logits, and embeds the last two for the next.

#include "wavenet/context.hpp"

namespace Seira::WaveNet {

/// The first class whose running sum of probabilities exceeds the selector. Every subgroup works it
/// out for itself, which is quicker than sharing it.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION int pick_class(const float* logits, int classes, float selector) {
  using Lanes = Subgroup<Exec>;
  const int lane = Lanes::lane();
  const int share = (classes + Lanes::size - 1) / Lanes::size;
  const int begin = Kokkos::min(lane * share, classes);
  const int end = Kokkos::min(begin + share, classes);
  float most = logits[0];
  for (int i = begin; i < end; ++i) most = Kokkos::max(most, logits[i]);
  for (int step = 1; step < Lanes::size; step *= 2)
    most = Kokkos::max(most, Lanes::shuffle(most, lane ^ step));
  float own = 0;
  for (int i = begin; i < end; ++i) own += fast_exp(logits[i] - most);
  float through = own;
  for (int step = 1; step < Lanes::size; step *= 2) {
    const float below = Lanes::shuffle_up(through, step);
    if (lane >= step) through += below;
  }
  const float threshold = selector * Lanes::shuffle(through, Lanes::size - 1);
  float running = through - own;
  int chosen = begin;
  for (int i = begin; i < end; ++i) {
    running += fast_exp(logits[i] - most);
    chosen += running <= threshold ? 1 : 0;
  }
  const std::uint64_t beyond = Lanes::ballot(chosen < end);
  return beyond == 0 ? classes - 1
                     : Lanes::shuffle(chosen, Kokkos::Experimental::countr_zero_builtin(beyond));
}

/// A launch has one more of these than it has samples: the first picks nothing, and the last embeds
/// nothing.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void choose(const Place<Exec>& place) {
  const Context& context = place.context;
  const int thread = place.block.team_rank();
  const int threads = place.block.team_size();
  float* const buffers = place.scratch(2 * context.classes);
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
