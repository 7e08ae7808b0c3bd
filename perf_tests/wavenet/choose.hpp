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
  Lanes::converge();
  const int lane = Lanes::lane();
  const int share = Most <= 8 ? Most : (classes + Lanes::size - 1) / Lanes::size;
  const int begin = lane * share;
  float running[Most];
  float most = lowest;
  if (Most == 8 && classes == Most * Lanes::size) {
    // Two wide loads have fewer conflicts between the banks of scratch than eight narrow ones.
    const auto* const wide = reinterpret_cast<const Four*>(logits + begin);
    const Four both[] = {wide[0], wide[1]};
    for (int i = 0; i < 8; ++i) running[i] = both[i / 4].of[i % 4];
  } else {
    for (int i = 0; i < share; ++i) running[i] = begin + i < classes ? logits[begin + i] : lowest;
  }
  for (int i = 0; i < share; ++i) most = Kokkos::fmax(most, running[i]);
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

  /// The whole team fetches the logits of the newer into scratch. Only subgroups with a thread
  /// below the residual channels pick it.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool recall_by_team(const Place<Exec>& place,
                                                                int utterance, float* logits) {
    const Context& context = place.context;
    const bool picks = place.block.team_rank() - Subgroup<Exec>::lane() < context.residual;
    return recall(place, utterance, logits, picks, [&](bool ok) {
      return place.block.all(
          ok && place.fetch(utterance, context.steps[0].in, 0, context.classes, logits, 1));
    });
  }

  /// The same for one subgroup, whose lanes each wait for several logits at once.
  template <class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool recall_by_subgroup(const Place<Exec>& place,
                                                                    int utterance, float* logits) {
    using Lanes = Subgroup<Exec>;
    constexpr int at_once = 8;
    const Context& context = place.context;
    return recall(place, utterance, logits, true, [&](bool ok) {
      for (int first = Lanes::lane(); ok && first < context.classes;
           first += at_once * Lanes::size) {
        int slots[at_once];
        int producers[at_once];
        float values[at_once] = {};
        SEIRA_UNROLL
        for (int k = 0; k < at_once; ++k) {
          const int own = first + k * Lanes::size < context.classes
                              ? place.step.in + first + k * Lanes::size
                              : -1;
          slots[k] = place.slot(utterance, own, 1);
          producers[k] = place.producer(own, 1);
        }
        ok = context.box.get(place.block, slots, producers, values);
        SEIRA_UNROLL
        for (int k = 0; k < at_once; ++k) {
          if (slots[k] >= 0) logits[first + k * Lanes::size] = values[k];
        }
      }
      Lanes::barrier();
      return Lanes::ballot(!ok) == 0;
    });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float embedding(const Context& context,
                                                            int channel) const {
    return fast_tanh(context.e_prev[older * context.residual + channel] +
                     context.e_cur[newer * context.residual + channel]);
  }

 private:
  /// `fetch(ok)` brings the logits, and tells whether all went well on every thread.
  template <class Exec, std::predicate<bool> Fetch>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool recall(const Place<Exec>& place, int utterance,
                                                        const float* logits, bool picks,
                                                        const Fetch& fetch) {
    const Context& context = place.context;
    older = context.last_two[2 * utterance];
    newer = context.last_two[2 * utterance + 1];
    if (place.sample == 0) return true;
    const float selector =
        context.selectors[std::int64_t{place.sample - 1} * context.batch + utterance];
    float last = 0;
    if (!fetch(context.box.get(place.block, place.slot(utterance, context.last_sample, 1),
                               place.block_of(0, 1), last)))
      return false;
    older = static_cast<int>(last);
    if (picks) newer = pick_class<Exec>(logits, context.classes, selector);
    return true;
  }
};

/// A launch has one more of these than it has samples: the first picks nothing, and the last embeds
/// nothing. Each subgroup whose logits fit into scratch takes utterances of its own.
template <class Exec>
KOKKOS_FORCEINLINE_FUNCTION void choose(const Place<Exec>& place) {
  using Lanes = Subgroup<Exec>;
  const Context& context = place.context;
  const int subgroup = place.block.team_rank() / Lanes::size;
  const int subgroups =
      Kokkos::min(place.block.team_size() / Lanes::size, scratch_floats / context.classes);
  float* const buffers = place.scratch(subgroups * context.classes);
  cache_embeddings(place, buffers);
  place.block.team_barrier();
  if (subgroup >= subgroups) return;
  float* const logits = buffers + subgroup * context.classes;
  for (int b = place.begin + subgroup; b < place.end; b += subgroups) {
    LastTwo last{};
    if (!last.recall_by_subgroup(place, b, logits)) return;
    if (place.sample < context.samples) {
      for (int i = Lanes::lane(); i < context.residual; i += Lanes::size)
        place.put(b, place.step.out + i, last.embedding(context, i));
    } else {
      for (int i = Lanes::lane(); i < context.classes; i += Lanes::size)
        context.logits[b * context.classes + i] = logits[i];
    }
    Lanes::barrier();
    if (Lanes::lane() != 0) continue;
    place.put(b, context.last_sample, static_cast<float>(last.newer));
    if (place.sample > 0)
      context.out[std::int64_t{place.sample - 1} * context.batch + b] = last.newer;
    if (place.sample == context.samples) {
      context.next_last_two[2 * b] = last.older;
      context.next_last_two[2 * b + 1] = last.newer;
    }
  }
}

}  // namespace Seira::WaveNet
