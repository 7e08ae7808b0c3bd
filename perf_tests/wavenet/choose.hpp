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
  most = Lanes::reduce(most, [](float left, float right) { return Kokkos::fmax(left, right); });
  float own = 0;
  for (int i = 0; i < share; ++i) running[i] = own += fast_exp(running[i] - most);
  const float through = Lanes::inclusive_scan(own);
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

/// The embeddings are looked up on the critical path, so a GPU reads small ones into its cache
/// early. `sink` is scratch that keeps the reads alive.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void cache_embeddings(const Place<Exec>& place, float* sink) {
  constexpr int sector = 8;
  const Context& context = place.context;
  const int thread = place.block.team_rank();
  const int table = context.residual * context.classes;
  if (Subgroup<Exec>::size == 1 || table > 1 << 14) return;
  float touched = 0;
  for (int i = thread * sector; i < table; i += place.block.team_size() * sector)
    touched += context.e_prev[i] + context.e_cur[i];
  if (thread < context.classes) sink[thread] = touched;
}

/// The two samples of an utterance that the next is made from.
struct LastTwo {
  int older;
  int newer;

  /// The whole team picks the newer from its logits, which it leaves in scratch. Only subgroups
  /// with a thread below the residual channels get it.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool recall(const Place<Exec>& place, int utterance,
                                                        float* logits) {
    const Context& context = place.context;
    older = context.last_two[2 * utterance];
    newer = context.last_two[2 * utterance + 1];
    if (place.sample == 0) return true;
    const float selector =
        context.selectors[std::int64_t{place.sample - 1} * context.batch + utterance];
    float last = 0;
    const bool ok = context.box.get(place.block, place.slot(utterance, context.last_sample, 1),
                                    place.block_of(0, 1), last) &&
                    place.fetch(utterance, context.steps[0].in, 0, context.classes, logits, 1);
    if (!place.block.all(ok)) return false;
    older = static_cast<int>(last);
    if (place.block.team_rank() - Subgroup<Exec>::lane() < context.residual)
      newer = pick_class<Exec>(logits, context.classes, selector);
    return true;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float embedding(const Context& context,
                                                            int channel) const {
    return fast_tanh(context.e_prev[older * context.residual + channel] +
                     context.e_cur[newer * context.residual + channel]);
  }
};

/// A launch has one more of these than it has samples: the first picks nothing, and the last embeds
/// nothing.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void choose(const Place<Exec>& place) {
  const Context& context = place.context;
  const int thread = place.block.team_rank();
  const int threads = place.block.team_size();
  float* const buffers = place.scratch(2 * context.classes);
  cache_embeddings(place, buffers);
  for (int b = place.begin; b < place.end; ++b) {
    float* const logits = buffers + b % 2 * context.classes;
    const std::int64_t at = std::int64_t{place.sample - 1} * context.batch + b;
    LastTwo last{};
    if (!last.recall(place, b, logits)) return;
    if (place.sample < context.samples) {
      for (int i = thread; i < context.residual; i += threads) {
        place.put(b, place.step.out + i, last.embedding(context, i));
      }
    } else {
      for (int i = thread; i < context.classes; i += threads)
        context.logits[b * context.classes + i] = logits[i];
    }
    if (thread != 0) continue;
    place.put(b, context.last_sample, static_cast<float>(last.newer));
    if (place.sample > 0) context.out[at] = last.newer;
    if (place.sample == context.samples) {
      context.next_last_two[2 * b] = last.older;
      context.next_last_two[2 * b + 1] = last.newer;
    }
  }
}

}  // namespace Seira::WaveNet
