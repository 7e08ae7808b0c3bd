// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "wavenet/model.hpp"

namespace Seira::WaveNet {

namespace {

using Values = std::vector<double>;

Values plus(Values sum, const Matrix& weights, const Values& in) {
  for (int column = 0; column < weights.columns; ++column) {
    for (int row = 0; row < weights.rows; ++row) sum[row] += weights(row, column) * in[column];
  }
  return sum;
}

Values plus(const Values& sum, const Matrix& weights, const Values& in, const Matrix& bias) {
  return plus(plus(sum, weights, in), bias, {1.0});
}

Values relu(Values values) {
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

int choose(Values logits, double selector) {
  const double most = std::ranges::max(logits);
  for (double& each : logits) each = std::exp(each - most);
  std::partial_sum(logits.begin(), logits.end(), logits.begin());
  return static_cast<int>(
      std::upper_bound(logits.begin(), logits.end() - 1, selector * logits.back()) -
      logits.begin());
}

void generate(const Model& model, int batch, int utterance, const Inputs& inputs,
              Outputs& outputs) {
  const Shape& shape = model.shape;
  const int r = shape.residual;
  std::vector<std::deque<Values>> history(shape.layers());
  int last = shape.silence();
  int before_last = last;
  Values logits;
  for (std::size_t t = 0; t < inputs.selectors.size() / batch; ++t) {
    Values x(r);
    for (int i = 0; i < r; ++i)
      x[i] = std::tanh(double{model.e_prev(i, before_last)} + model.e_cur(i, last));
    Values skip(shape.skip);
    for (int l = 0; l < shape.layers(); ++l) {
      const Layer& layer = model.layers[l];
      const float* const conditioning =
          &inputs.conditioning[((t * shape.layers() + l) * batch + utterance) * 2 * r];
      Values a = plus({conditioning, conditioning + 2 * r}, layer.w_cur, x, layer.b_h);
      history[l].push_back(x);
      if (std::ssize(history[l]) > shape.dilations[l]) {
        a = plus(a, layer.w_prev, history[l].front());
        history[l].pop_front();
      }
      Values h(r);
      for (int i = 0; i < r; ++i) h[i] = std::tanh(a[i]) / (1 + std::exp(-a[r + i]));
      skip = plus(skip, layer.w_skip, h, layer.b_skip);
      x = plus(x, layer.w_res, h, layer.b_res);
    }
    const Values zeros(shape.classes);
    logits = plus(zeros, model.w_2, relu(plus(zeros, model.w_1, relu(skip), model.b_1)), model.b_2);
    before_last = last;
    last = outputs.samples[t * batch + utterance] =
        choose(logits, inputs.selectors[t * batch + utterance]);
  }
  outputs.logits.insert(outputs.logits.end(), logits.begin(), logits.end());
}

}  // namespace

Outputs serial_wavenet(const Model& model, int batch, const Inputs& inputs) {
  Outputs outputs{std::vector<int>(inputs.selectors.size()), {}};
  for (int utterance = 0; utterance < batch; ++utterance)
    generate(model, batch, utterance, inputs, outputs);
  return outputs;
}

}  // namespace Seira::WaveNet
