// SPDX-License-Identifier: Apache-2.0
#pragma once

// The products on a CPU: one thread to a panel, whose rows are the vector lanes.

#include <algorithm>

#include "wavenet/context.hpp"

namespace Seira::WaveNet {

/// `sums` gains the panel times `in`. Half a panel's sums fit into the narrowest vector registers.
inline void multiply_panel(const float* weights, const float* in, int columns,
                           float (&sums)[panel]) {
  constexpr int half = panel / 2;
  for (int first = 0; first < panel; first += half) {
    float part[half] = {};
    for (int column = 0; column < columns; ++column) {
      const float* const own = weights + column * panel + first;
      for (int row = 0; row < half; ++row) part[row] += own[row] * in[column];
    }
    for (int row = 0; row < half; ++row) sums[first + row] += part[row];
  }
}

template <class Exec>
void product_on_cpu(const Place<Exec>& place) {
  const Context& context = place.context;
  const Step& step = place.step;
  const bool dilated = step.kind == Kind::Dilated;
  const float* const weights = context.weights + step.weights;
  float* const fetched = place.scratch(step.columns);
  if (dilated && !place.await_history()) return;

  for (int b = place.begin; b < place.end; ++b) {
    float* const history = place.history(step.layer, dilated) + b * context.history_size;
    float sums[panel] = {};
    for (int row = 0; dilated && row < step.rows; ++row) sums[row] = place.conditioning(b, row);
    if (step.addend >= 0 && !place.fetch(b, step.addend, 0, step.rows, sums)) return;
    if (!dilated && !place.fetch(b, step.in, 0, step.columns, fetched)) return;
    multiply_panel(weights, dilated ? history : fetched, step.columns, sums);
    for (int row = 0; row < panel; ++row) sums[row] += weights[step.columns * panel + row];
    if (step.kind == Kind::Gate) {
      for (int row = 0; row < step.rows; row += 2)
        place.put(b, step.out + row / 2, gate(sums[row], sums[row + 1]));
      if (step.first_row == 0) std::copy_n(fetched, step.columns, history);
    } else {
      for (int row = 0; row < step.rows; ++row) {
        place.put(b, step.out + row,
                  step.kind == Kind::Relu ? std::max(sums[row], 0.0F) : sums[row]);
      }
    }
  }
}

}  // namespace Seira::WaveNet
