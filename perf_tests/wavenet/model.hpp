// SPDX-License-Identifier: Apache-2.0
#pragma once

// A WaveNet's shape and weights on the host. docs/wavenet.md has the equations.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace Seira::WaveNet {

struct Shape {
  static constexpr int max_channels = 2048;
  /// A gate's two rows share a subgroup.
  static constexpr int max_residual = 1024;
  static constexpr int max_layers = 4096;
  static constexpr int max_dilation = 1 << 20;

  int residual = 64;
  int skip = 256;
  int classes = 256;
  /// One for each layer.
  std::vector<int> dilations;

  [[nodiscard]] int layers() const { return static_cast<int>(dilations.size()); }
  /// The class that stands for the samples before the start.
  [[nodiscard]] int silence() const { return classes > 128 ? 128 : classes / 2; }
  /// Throws `InputError` beyond the limits above, or beyond 2^30 weights.
  void check() const;
};

/// 1, doubling, and back to 1 after `largest`.
std::vector<int> doubling_dilations(int layers, int largest);

struct Matrix {
  int rows = 0;
  int columns = 0;
  /// Column by column.
  std::vector<float> values;

  Matrix() = default;
  Matrix(int row_count, int column_count)
      : rows(row_count), columns(column_count), values(static_cast<std::size_t>(rows) * columns) {}

  [[nodiscard]] float operator()(int row, int column = 0) const {
    return values[static_cast<std::size_t>(column) * rows + row];
  }
};

struct Layer {
  Matrix w_prev, w_cur, b_h, w_res, b_res, w_skip, b_skip;
};

struct Model {
  /// All zeros.
  explicit Model(Shape its_shape);

  Shape shape;
  Matrix e_prev, e_cur;
  std::vector<Layer> layers;
  Matrix w_1, b_1, w_2, b_2;
};

/// What drives some samples.
struct Inputs {
  /// By sample, layer, utterance and the 2R rows of the gate.
  std::vector<float> conditioning;
  /// By sample and utterance, in [0, 1).
  std::vector<float> selectors;
};

struct Outputs {
  /// By sample and utterance.
  std::vector<int> samples;
  /// The last sample's, by utterance and class.
  std::vector<float> logits;
};

/// The linear congruential stream that generated weights and inputs come from.
class Random {
 public:
  explicit Random(std::uint32_t seed) : m_state(seed) {}

  Model model(const Shape& shape);
  Inputs inputs(const Shape& shape, int batch, int samples);

 private:
  float uniform();
  void fill(std::vector<float>& values, float scale);

  std::uint32_t m_state;
};

/// The equations as plain serial loops, in double precision.
Outputs serial_wavenet(const Model& model, int batch, const Inputs& inputs);

/// Empty if the samples are equal and the logits within 1e-4; otherwise the first difference.
std::string difference(const Outputs& actual, const Outputs& expected, int batch);

}  // namespace Seira::WaveNet
