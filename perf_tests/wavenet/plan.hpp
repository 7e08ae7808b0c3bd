// SPDX-License-Identifier: Apache-2.0
#pragma once

// One sample's work as a list of steps. Each step is one ordered block for a group of utterances:
// it fetches its weights, waits for its inputs in a mailbox, and puts its outputs there.

#include <cstdint>
#include <vector>

#include "wavenet/model.hpp"

namespace Seira::WaveNet {

inline constexpr int team_threads = 256;
/// A GPU thread keeps this many weights of one row in registers; a CPU's panel has this many rows.
inline constexpr int panel = 64;
/// The layers that a `Chain` keeps in registers, and the most residual channels that it takes.
inline constexpr int chain_layers = 4;
inline constexpr int chain_channels = 64;

/// `Hidden` and `Logits` save a hop, in a model with chains whose S and A are at most
/// `team_threads`.
inline constexpr int most_shares = team_threads / panel;

/// The rows whose GPU threads pool their work, all within 32 lanes.
inline constexpr int chain_pooled_rows = 2;
inline constexpr int most_pooling_lanes = 8;

enum class Kind : std::uint8_t {
  Choose,   ///< picks the previous sample, and embeds the last two
  Dilated,  ///< rows of Wprev x(t - d) + bh + cond, which need nothing of this sample
  Gate,     ///< rows of that + Wcur x, in pairs, through tanh and sigmoid
  Linear,
  Relu,
  Chain,   ///< `Gate` and the residual for several whole layers
  Hidden,  ///< `panel` rows of the last skip sum, and then their share of every row of W1
  Logits,  ///< rows of W2, whose input is the sum of those shares
};

/// Slots count within one utterance's; -1 is none.
struct Step {
  Kind kind = Kind::Choose;
  int rows = 0;  ///< for a `Chain`, layers
  int columns = 0;
  int lanes_log2 = 0;  ///< GPU threads to a row
  int in = -1;
  int addend = -1;
  int out = -1;
  int gated = -1;  ///< a `Chain`'s h
  int shares = 0;  ///< of `Logits`, `team_threads` slots apart
  int layer = 0;
  int first_row = 0;
  /// For `Dilated`, the step that keeps this layer's x.
  int keeper = 0;
  std::int64_t weights = 0;
};

/// A layer's x of the last `dilation + 1` samples starts at `offset` in an utterance's history.
struct Ring {
  std::int64_t offset;
  int dilation;
};

struct Plan {
  std::vector<Step> steps;
  /// By slot, the step that fills it.
  std::vector<int> producers;
  /// Each step's, in the order in which its threads read them, with its biases last.
  std::vector<float> weights;
  std::vector<Ring> rings;
  std::int64_t history = 0;
  /// The slot in which `Choose` hands its sample to the next.
  int last_sample = 0;
};

Plan make_plan(const Model& model, bool for_gpu);

}  // namespace Seira::WaveNet
