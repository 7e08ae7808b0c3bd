// SPDX-License-Identifier: Apache-2.0
#include "wavenet/model.hpp"

#include <cmath>
#include <utility>

#include "support/arguments.hpp"

namespace Seira::WaveNet {

void Shape::check() const {
  const auto require = [](const char* what, int value, int most) {
    Perf::parse_integer(what, std::to_string(value), 1, most);
  };
  require("the residual channel count", residual, max_residual);
  require("the skip channel count", skip, max_channels);
  require("the class count", classes, max_channels);
  require("the layer count", layers(), max_layers);
  for (const int dilation : dilations) require("a dilation", dilation, max_dilation);
  if (1.0 * layers() * residual * (5 * residual + skip) > 0x1p30) {
    throw Perf::InputError("the model has more than 2^30 weights");
  }
}

std::vector<int> doubling_dilations(int layers, int largest) {
  std::vector<int> dilations;
  for (int dilation = 1; std::ssize(dilations) < layers;
       dilation = dilation > largest / 2 ? 1 : 2 * dilation) {
    dilations.push_back(dilation);
  }
  return dilations;
}

Model::Model(Shape its_shape) : shape(std::move(its_shape)) {
  shape.check();
  const int r = shape.residual;
  const int s = shape.skip;
  const int a = shape.classes;
  e_prev = e_cur = {r, a};
  layers.assign(shape.layers(),
                {{2 * r, r}, {2 * r, r}, {2 * r, 1}, {r, r}, {r, 1}, {s, r}, {s, 1}});
  w_1 = {a, s};
  w_2 = {a, a};
  b_1 = b_2 = {a, 1};
}

float Random::uniform() {
  m_state = m_state * 1664525U + 1013904223U;
  return static_cast<float>(m_state >> 8) * 0x1p-24F;
}

void Random::fill(std::vector<float>& values, float scale) {
  for (float& value : values) value = (2 * uniform() - 1) * scale;
}

Model Random::model(const Shape& shape) {
  const auto fill_all = [this](std::initializer_list<Matrix*> matrices, float scale) {
    for (Matrix* matrix : matrices) fill(matrix->values, scale);
  };
  Model model(shape);
  fill_all({&model.e_prev, &model.e_cur}, 1);
  for (Layer& layer : model.layers) {
    fill_all({&layer.w_prev, &layer.w_cur, &layer.b_h}, 0.25F);
    fill_all({&layer.w_res, &layer.b_res, &layer.w_skip, &layer.b_skip}, 0.125F);
  }
  fill_all({&model.w_1, &model.b_1}, 0.125F);
  fill_all({&model.w_2, &model.b_2}, 0.25F);
  return model;
}

Inputs Random::inputs(const Shape& shape, int batch, int samples) {
  const std::size_t steps = static_cast<std::size_t>(samples) * batch;
  Inputs inputs{std::vector<float>(steps * shape.layers() * 2 * shape.residual),
                std::vector<float>(steps)};
  fill(inputs.conditioning, 0.5F);
  for (float& selector : inputs.selectors) selector = uniform();
  return inputs;
}

std::string difference(const Outputs& actual, const Outputs& expected, int batch) {
  if (actual.samples.size() != expected.samples.size() ||
      actual.logits.size() != expected.logits.size()) {
    return "the sizes differ";
  }
  for (std::size_t i = 0; i < expected.samples.size(); ++i) {
    if (actual.samples[i] == expected.samples[i]) continue;
    return "sample " + std::to_string(i / batch) + " of utterance " + std::to_string(i % batch) +
           " is " + std::to_string(actual.samples[i]) + ", not " +
           std::to_string(expected.samples[i]);
  }
  for (std::size_t i = 0; i < expected.logits.size(); ++i) {
    if (std::abs(actual.logits[i] - expected.logits[i]) <= 1e-4F) continue;
    return "logit " + std::to_string(i) + " is " + std::to_string(actual.logits[i]) + ", not " +
           std::to_string(expected.logits[i]);
  }
  return "";
}

}  // namespace Seira::WaveNet
