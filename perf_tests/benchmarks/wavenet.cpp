// SPDX-License-Identifier: Apache-2.0
// WaveNet as one ordered launch, and as one Kokkos launch for each layer. A step is one sample.

#include "benchmarks/timing.hpp"
#include "support/views.hpp"
#include "wavenet/generator.hpp"

namespace Seira::Perf {

namespace {

using namespace WaveNet;
using Team = Kokkos::TeamPolicy<Exec>::member_type;
using Floats = Vector<Exec, float>;
constexpr int checked_samples = 6;

struct Workload {
  explicit Workload(const benchmark::State& state)
      : batch(static_cast<int>(state.range(2))),
        model(random.model({static_cast<int>(state.range(1)), 256, 256,
                            doubling_dilations(static_cast<int>(state.range(0)), 512)})),
        checked(random.inputs(model.shape, batch, checked_samples)) {}

  /// A deep model with large generated weights magnifies rounding, so this compares samples alone.
  [[nodiscard]] bool right(const std::vector<int>& samples) const {
    return samples == serial_wavenet(model, batch, checked).samples;
  }

  Random random{1};
  int batch;
  Model model;
  Inputs checked;
};

void wavenet_seira(benchmark::State& state) {
  Workload work(state);
  const Instance<Exec> instance;
  Generator<Exec> generator(instance, work.model, work.batch);
  const bool right = work.right(generator.generate(work.checked).samples);
  const int samples = (on_gpu ? 2048 : 256) / (work.batch > 8 || state.range(1) > 64 ? 8 : 1);
  const Inputs inputs = work.random.inputs(work.model.shape, work.batch, samples);
  const auto conditioning = generator.upload(inputs.conditioning);
  const auto selectors = generator.upload(inputs.selectors);
  const auto out = make_view<int*>(instance, "out", selectors.size());
  time_steps(state, samples, [&] { generator.generate(conditioning, selectors, out); });
  require(state, right);
}
BENCHMARK(wavenet_seira)
    ->Apply(manual_time)
    ->Iterations(3)
    ->ArgNames({"layers", "R", "batch"})
    ->Args({20, 64, 1})
    ->Args({20, 64, 8})
    ->Args({20, 64, 64})
    ->Args({40, 256, 1});

/// A matrix with its bias.
struct Affine {
  Floats weights;
  Floats bias;

  Affine() = default;
  Affine(const Matrix& matrix, const Matrix& its_bias)
      : weights(to_view<Exec, float>("weights", matrix.values)),
        bias(to_view<Exec, float>("bias", its_bias.values)) {}

  [[nodiscard]] KOKKOS_FUNCTION float row(int i, const float* in) const {
    const int rows = bias.extent_int(0);
    const int columns = weights.extent_int(0) / rows;
    float sum = bias(i);
    // Every size here is a multiple of 64, and that many loads are in flight at once.
    for (int first = 0; first < columns; first += 64) {
      SEIRA_UNROLL
      for (int k = 0; k < 64; ++k) sum += weights((first + k) * rows + i) * in[first + k];
    }
    return sum;
  }
};

/// Each utterance has a team, and a row of `work` for x, h, a, skip, hidden and logits.
struct LayerByLayer {
  int r, s, a, layers, batch;
  Kokkos::View<float**, Kokkos::LayoutRight> work;
  Floats conditioning, selectors, e_prev, e_cur;
  /// With two samples of silence in front.
  Vector<Exec, int> samples;
  Affine first, second;

  struct Weights {
    Affine dilated, current, residual, skip;
    Floats history;
    int dilation;
  };

  template <class F>
  static KOKKOS_FUNCTION void rows(const Team& team, int count, const F& f) {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), f);
    team.team_barrier();
  }

  KOKKOS_FUNCTION void layer(const Team& team, const Weights& w, int t, int l) const {
    const int b = team.league_rank();
    float* const x = &work(b, 0);
    float* const h = x + r;
    float* const sums = h + r;
    float* const skip = sums + 2 * r;
    float* const old = &w.history((t % w.dilation * batch + b) * r);
    if (l == 0) {
      rows(team, r, [&](int i) {
        x[i] = fast_tanh(e_prev(samples(t * batch + b) * r + i) +
                         e_cur(samples((t + 1) * batch + b) * r + i));
      });
    }
    rows(team, 2 * r, [&](int i) {
      sums[i] = w.dilated.row(i, old) + w.current.row(i, x) +
                conditioning(((t * layers + l) * batch + b) * 2 * r + i);
    });
    rows(team, r, [&](int i) {
      old[i] = x[i];
      h[i] = gate(sums[i], sums[r + i]);
    });
    rows(team, s + r, [&](int i) {
      if (i < s) {
        const float sum = (l > 0 ? skip[i] : 0) + w.skip.row(i, h);
        skip[i] = l + 1 < layers ? sum : Kokkos::max(sum, 0.0F);
      } else {
        x[i - s] += w.residual.row(i - s, h);
      }
    });
  }

  KOKKOS_FUNCTION void output(const Team& team, int t) const {
    const int b = team.league_rank();
    float* const skip = &work(b, 4 * r);
    float* const hidden = skip + s;
    float* const logits = hidden + a;
    rows(team, a, [&](int i) { hidden[i] = Kokkos::max(first.row(i, skip), 0.0F); });
    rows(team, a, [&](int i) { logits[i] = second.row(i, hidden); });
    const int chosen = pick_class<Exec>(logits, a, selectors(t * batch + b));
    if (team.team_rank() == 0) samples((t + 2) * batch + b) = chosen;
  }
};

void wavenet_launches(benchmark::State& state) {
  const Workload work(state);
  const Model& model = work.model;
  const Shape& shape = model.shape;
  const auto floats = [](const std::vector<float>& values) {
    return to_view<Exec, float>("values", values);
  };
  const LayerByLayer net{
      shape.residual,
      shape.skip,
      shape.classes,
      shape.layers(),
      work.batch,
      decltype(LayerByLayer::work)("work", work.batch,
                                   4 * shape.residual + shape.skip + 2 * shape.classes),
      floats(work.checked.conditioning),
      floats(work.checked.selectors),
      floats(model.e_prev.values),
      floats(model.e_cur.values),
      to_view<Exec, int>(
          "samples", std::vector(std::size_t{checked_samples + 2} * work.batch, shape.silence())),
      {model.w_1, model.b_1},
      {model.w_2, model.b_2}};
  std::vector<LayerByLayer::Weights> weights;
  for (int l = 0; l < shape.layers(); ++l) {
    const Layer& layer = model.layers[l];
    weights.push_back({{layer.w_prev, layer.b_h},
                       {layer.w_cur, Matrix(2 * shape.residual, 1)},
                       {layer.w_res, layer.b_res},
                       {layer.w_skip, layer.b_skip},
                       Floats("history", shape.dilations[l] * work.batch * shape.residual),
                       shape.dilations[l]});
  }
  const Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<320, 1>> policy(
      work.batch, on_gpu ? shape.skip + shape.residual : 1);
  const auto generate = [&] {
    for (int t = 0; t < checked_samples; ++t) {
      for (int l = 0; l < shape.layers(); ++l) {
        const LayerByLayer::Weights& own = weights[l];
        Kokkos::parallel_for(
            "layer", policy, KOKKOS_LAMBDA(const Team& team) { net.layer(team, own, t, l); });
      }
      Kokkos::parallel_for(
          "output", policy, KOKKOS_LAMBDA(const Team& team) { net.output(team, t); });
    }
  };
  generate();
  const std::vector<int> samples = to_vector(net.samples);
  time_steps(state, checked_samples, generate);
  require(state, work.right({samples.begin() + 2 * work.batch, samples.end()}));
}
BENCHMARK(wavenet_launches)
    ->Apply(manual_time)
    ->Iterations(20)
    ->ArgNames({"layers", "R", "batch"})
    ->Args({20, 64, 1})
    ->Args({20, 64, 8});

}  // namespace

}  // namespace Seira::Perf
