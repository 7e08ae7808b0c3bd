// SPDX-License-Identifier: Apache-2.0
#include "wavenet/plan.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace Seira::WaveNet {

namespace {

/// Weights by row and column; column -1 is the bias.
using Source = std::function<float(int row, int column)>;

Source source_of(const Matrix& weights, const Matrix& bias) {
  return [&](int row, int column) { return column < 0 ? bias(row) : weights(row, column); };
}

class Planner {
 public:
  Planner(const Model& model, bool for_gpu)
      : m_model(model), m_gpu(for_gpu), m_r(model.shape.residual), m_layers(model.shape.layers()) {}

  Plan make() {
    const Shape& shape = m_model.shape;
    for (const int dilation : shape.dilations) {
      m_plan.rings.push_back({m_plan.history, dilation});
      m_plan.history += std::int64_t{dilation + 1} * m_r;
    }
    m_x = slots(m_layers * m_r);
    m_h = slots(m_layers * m_r);
    m_a = slots(m_layers * 2 * m_r);
    const bool chains = m_gpu && m_r <= chain_channels;
    const bool in_shares = chains && std::max(shape.skip, shape.classes) <= team_threads;
    const int hidden = slots(in_shares ? most_shares * team_threads : shape.classes);
    const int logits = slots(shape.classes);
    m_plan.last_sample = slots(1);
    add({.in = logits, .out = m_x});

    const int skip_layers = std::max(1, 4 * panel / m_r);
    for (int done = 0, summed = 0; done < m_layers;) {
      // The short chain comes first, where its skip sums have the most time.
      const int count = chains ? (m_layers - done - 1) % chain_layers + 1 : 1;
      add_layers(done, count, chains);
      done += count;
      while (summed < m_layers && std::min(summed + skip_layers, m_layers) <= done) {
        const int end = std::min(summed + skip_layers, m_layers);
        add_skip(std::exchange(summed, end), end, in_shares && end == m_layers ? hidden : -1);
      }
    }
    if (!in_shares) {
      add_product({.kind = Kind::Relu,
                   .rows = shape.classes,
                   .columns = shape.skip,
                   .in = m_skip,
                   .out = hidden},
                  source_of(m_model.w_1, m_model.b_1));
    }
    add_product({.kind = in_shares ? Kind::Logits : Kind::Linear,
                 .rows = shape.classes,
                 .columns = shape.classes,
                 .in = hidden,
                 .out = logits,
                 .shares = (shape.skip + panel - 1) / panel},
                source_of(m_model.w_2, m_model.b_2));
    return std::move(m_plan);
  }

 private:
  /// Whole cache lines, so that no two vectors share one.
  int slots(int count) {
    const auto first = static_cast<int>(m_plan.producers.size());
    m_plan.producers.resize(first + (count + 15) / 16 * 16);
    return first;
  }

  void add(Step step) {
    step.weights = std::ssize(m_plan.weights);
    m_plan.steps.push_back(step);
  }

  void fills(int first, int count) {
    std::fill_n(m_plan.producers.begin() + first, count, static_cast<int>(m_plan.steps.size()) - 1);
  }

  /// In a gate's rows, each channel's tanh and sigmoid are neighbours.
  [[nodiscard]] int gate_row(int row) const { return row / 2 + row % 2 * m_r; }

  /// The `lanes` threads of each of `pooled` rows take turns at four columns of all those rows.
  void pack_for_gpu(const Source& source, int rows, int columns, int lanes, int each, int pooled) {
    const int loads = each / 4 / pooled;
    for (int k = 0; k < each / 4; ++k) {
      for (int thread = 0; thread < team_threads; ++thread) {
        const int row = thread / lanes ^ k / loads;
        const int first = 4 * (k % loads * pooled * lanes + thread % (pooled * lanes));
        for (int column = first; column < first + 4; ++column) {
          m_plan.weights.push_back(row < rows && column < columns ? source(row, column) : 0);
        }
      }
    }
  }

  void pack_column(const Source& source, int column, int rows, int padded) {
    for (int row = 0; row < padded; ++row)
      m_plan.weights.push_back(row < rows ? source(row, column) : 0);
  }

  /// Cuts a product into panels of rows.
  void add_product(const Step& whole, const Source& source) {
    const bool shares = whole.kind == Kind::Hidden;
    const int lanes =
        shares ? most_shares
               : static_cast<int>(std::bit_ceil<unsigned>((whole.columns + panel - 1) / panel));
    const int most = m_gpu ? team_threads / lanes : panel;
    const int rows_an_output = whole.kind == Kind::Gate ? 2 : 1;
    for (int first = 0; first < whole.rows; first += most) {
      Step step = whole;
      step.first_row = first;
      step.rows = std::min(most, whole.rows - first);
      step.lanes_log2 = std::countr_zero<unsigned>(lanes);
      if (step.addend >= 0) step.addend += first;
      step.out += shares ? first / panel * team_threads : first / rows_an_output;
      add(step);
      fills(step.out, shares ? m_model.shape.classes : step.rows / rows_an_output);
      const Source part = [&](int row, int column) { return source(first + row, column); };
      if (m_gpu)
        pack_for_gpu(part, step.rows, step.columns, lanes, panel,
                     lanes <= most_pooling_lanes ? 4 : 1);
      for (int column = 0; !m_gpu && column < step.columns; ++column)
        pack_column(part, column, step.rows, most);
      pack_column(part, -1, step.rows, most);
      if (shares) pack_share(first, step.rows);
    }
  }

  /// Some columns of W1, with a thread to each row. The first share has the bias.
  void pack_share(int first, int columns) {
    const Source share = [&](int row, int column) {
      return column >= 0 ? m_model.w_1(row, first + column) : first == 0 ? m_model.b_1(row) : 0;
    };
    pack_for_gpu(share, m_model.shape.classes, columns, 1, panel, 4);
    pack_column(share, -1, m_model.shape.classes, team_threads);
  }

  void add_layers(int first, int count, bool chain) {
    const std::size_t first_dilated = m_plan.steps.size();
    for (int l = first; l < first + count; ++l) {
      const Source dilated = source_of(m_model.layers[l].w_prev, m_model.layers[l].b_h);
      add_product({.kind = Kind::Dilated,
                   .rows = 2 * m_r,
                   .columns = m_r,
                   .out = m_a + 2 * l * m_r,
                   .layer = l},
                  [&](int row, int column) { return dilated(gate_row(row), column); });
    }
    for (std::size_t i = first_dilated; i < m_plan.steps.size(); ++i) {
      m_plan.steps[i].keeper = static_cast<int>(m_plan.steps.size());
    }
    const int x = m_x + first * m_r;
    const int h = m_h + first * m_r;
    const int a = m_a + 2 * first * m_r;
    const int next = first + count < m_layers ? x + count * m_r : -1;
    if (chain) {
      add_chain({.kind = Kind::Chain,
                 .rows = count,
                 .in = x,
                 .addend = a,
                 .out = next,
                 .gated = h,
                 .layer = first});
      return;
    }
    const Layer& layer = m_model.layers[first];
    add_product(
        {.kind = Kind::Gate,
         .rows = 2 * m_r,
         .columns = m_r,
         .in = x,
         .addend = a,
         .out = h,
         .layer = first},
        [&](int row, int column) { return column < 0 ? 0 : layer.w_cur(gate_row(row), column); });
    if (next < 0) return;
    add_product(
        {.kind = Kind::Linear, .rows = m_r, .columns = m_r, .in = h, .addend = x, .out = next},
        source_of(layer.w_res, layer.b_res));
  }

  void add_chain(const Step& step) {
    constexpr int lanes = team_threads / chain_channels;
    add(step);
    fills(step.gated, step.rows * m_r);
    if (step.out >= 0) fills(step.out, m_r);
    for (int l = 0; l < chain_layers; ++l) {
      const Layer& layer = m_model.layers[std::min(step.layer + l, m_layers - 1)];
      for (const int half : {0, m_r}) {
        pack_for_gpu([&](int row, int column) { return layer.w_cur(half + row, column); }, m_r, m_r,
                     lanes, chain_channels / lanes, chain_pooled_rows);
      }
      const Source residual = source_of(layer.w_res, layer.b_res);
      pack_for_gpu(residual, m_r, m_r, lanes, chain_channels / lanes, chain_pooled_rows);
      pack_column(residual, -1, m_r, chain_channels);
    }
  }

  /// Several layers' h lie side by side, and make one product. It goes on through W1 if `shares`
  /// is a slot.
  void add_skip(int first, int end, int shares) {
    const int out = shares >= 0 ? shares : slots(m_model.shape.skip);
    add_product({.kind = shares >= 0       ? Kind::Hidden
                         : end == m_layers ? Kind::Relu
                                           : Kind::Linear,
                 .rows = m_model.shape.skip,
                 .columns = (end - first) * m_r,
                 .in = m_h + first * m_r,
                 .addend = m_skip,
                 .out = out},
                [&](int row, int column) {
                  if (column >= 0)
                    return m_model.layers[first + column / m_r].w_skip(row, column % m_r);
                  float bias = 0;
                  for (int l = first; l < end; ++l) bias += m_model.layers[l].b_skip(row);
                  return bias;
                });
    m_skip = out;
  }

  const Model& m_model;
  bool m_gpu;
  int m_r;
  int m_layers;
  Plan m_plan;
  // The first slots of all layers' inputs, gated values and dilated sums, and of the skip sum so
  // far.
  int m_x = 0;
  int m_h = 0;
  int m_a = 0;
  int m_skip = -1;
};

}  // namespace

Plan make_plan(const Model& model, bool for_gpu) { return Planner(model, for_gpu).make(); }

}  // namespace Seira::WaveNet
