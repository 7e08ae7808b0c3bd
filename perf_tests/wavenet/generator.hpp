// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/instance/mirror.hpp>
#include <Seira/ordered/parallel_for.hpp>

#include <limits>

#include "support/arguments.hpp"
#include "wavenet/chain.hpp"
#include "wavenet/cpu_steps.hpp"
#include "wavenet/gpu_steps.hpp"

namespace Seira::WaveNet {

/// A GPU block takes `Together` utterances at a time.
template <class Exec, bool Chains, int Together>
struct Kernel {
  Context context;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const Place<Exec> place(context, block);
    if (place.step.kind == Kind::Choose) {
      choose(place);
    } else if constexpr (Subgroup<Exec>::size == 1) {
      KOKKOS_IF_ON_HOST((product_on_cpu(place);))
    } else if (Chains && place.step.kind == Kind::Chain) {
      const Chain<Exec> chain(place);
      Together == 1 ? chain.one_by_one() : chain.four_at_a_time();
    } else if (Chains && place.step.kind == Kind::Hidden) {
      Product<Exec, Together, Kind::Hidden>(place).run();
    } else if (Chains && place.step.kind == Kind::Logits) {
      Product<Exec, Together, Kind::Logits>(place).run();
    } else {
      Product<Exec, Together>(place).run();
    }
  }
};

/// Generates a batch of utterances, any number of samples at a time, on one instance.
template <OrderedSpace Exec>
class Generator {
 public:
  template <class T>
  using Array = ViewOn<Exec, T*>;

  Generator(const Instance<Exec>& instance, const Model& model, int batch,
            int max_teams = std::numeric_limits<int>::max())
      : m_instance(instance), m_max_teams(max_teams) {
    const Plan plan = make_plan(model, gpu);
    const std::int64_t slots = 2 * std::ssize(plan.producers) * batch;
    if (batch < 1 || !std::in_range<int>(slots)) {
      throw Perf::InputError("a batch of " + std::to_string(batch) +
                             " is empty, or needs over 2^31 mailbox slots");
    }
    const Shape& shape = model.shape;
    m_steps = upload(plan.steps);
    m_producers = upload(plan.producers);
    m_rings = upload(plan.rings);
    m_weights = upload(plan.weights);
    m_e_prev = upload(model.e_prev.values);
    m_e_cur = upload(model.e_cur.values);
    m_history = make_view<float*>(instance, "history", plan.history * batch);
    m_last_two = upload(std::vector(std::size_t{4} * batch, shape.silence()));
    m_logits = make_view<float*>(instance, "logits", shape.classes * batch);
    m_chains = gpu && shape.residual <= chain_channels;
    const int group_size = size_of_groups(shape, std::ssize(plan.steps), batch);
    m_context = {.residual = shape.residual,
                 .classes = shape.classes,
                 .layers = shape.layers(),
                 .batch = batch,
                 .group_size = group_size,
                 .groups = (batch - 1) / group_size + 1,
                 .step_count = m_steps.extent_int(0),
                 .slots = m_producers.extent_int(0),
                 .last_sample = plan.last_sample,
                 .steps = m_steps.data(),
                 .producers = m_producers.data(),
                 .rings = m_rings.data(),
                 .weights = m_weights.data(),
                 .e_prev = m_e_prev.data(),
                 .e_cur = m_e_cur.data(),
                 .box = {instance, "activations", slots},
                 .history_size = plan.history,
                 .history = m_history.data(),
                 .last_two = m_last_two.data(),
                 .next_last_two = m_last_two.data() + 2 * batch,
                 .logits = m_logits.data()};
  }

  /// One launch for `selectors.size() / batch` more samples; the layouts are those of `Inputs` and
  /// `Outputs`. The host does not wait for a GPU.
  void generate(const Array<float>& conditioning, const Array<float>& selectors,
                const Array<int>& out) {
    Context& context = m_context;
    const auto samples = static_cast<std::int64_t>(selectors.size() / context.batch);
    if (selectors.size() % context.batch != 0 || out.size() != selectors.size() ||
        conditioning.size() != selectors.size() * context.layers * 2 * context.residual) {
      throw Perf::InputError(
          "the sizes of the conditioning, selectors and output do not fit the model");
    }
    const std::int64_t blocks = (samples * context.step_count + 1) * context.groups;
    if (!std::in_range<int>(blocks))
      throw Perf::InputError("a launch has under 2^31 blocks; generate in chunks");
    if (samples == 0) return;
    context.samples = static_cast<int>(samples);
    context.conditioning = conditioning.data();
    context.selectors = selectors.data();
    context.out = out.data();
    if (!m_chains) {
      launch<false, 1>(blocks);
    } else if (context.group_size <= longest_pipeline) {
      launch<gpu, 1>(blocks);
    } else {
      launch<gpu, gpu ? together : 1>(blocks);
    }
    context.first_sample += samples;
    std::swap(context.last_two, context.next_last_two);
  }

  /// The same from and to the host.
  Outputs generate(const Inputs& inputs) {
    const auto out = make_view<int*>(m_instance, "samples", inputs.selectors.size());
    generate(upload(inputs.conditioning), upload(inputs.selectors), out);
    return outputs(out);
  }

  [[nodiscard]] Outputs outputs(const Array<int>& out) const {
    return {download(out), download(m_logits)};
  }

  template <class T>
  [[nodiscard]] Array<T> upload(const std::vector<T>& host) const {
    const auto view =
        make_view<T*>(m_instance, Kokkos::WithoutInitializing, "wavenet", host.size());
    Seira::deep_copy(m_instance, view,
                     Kokkos::View<const T*, Kokkos::HostSpace>(host.data(), host.size()));
    return view;
  }

 private:
  static constexpr bool gpu = Subgroup<Exec>::size > 1;
  /// One by one, more utterances than this would take a block longer than a sample lasts.
  static constexpr int longest_pipeline = 8;
  static constexpr int together = team_threads / chain_channels;

  /// A block with chains fills a multiprocessor, but is busy for only a part of a sample. So there
  /// are groups for twice the blocks that fit at once. More would wait for each other, and fewer
  /// would make each group's pipeline outlast a sample.
  [[nodiscard]] int size_of_groups(const Shape& shape, std::int64_t steps, int batch) const {
    const bool fits = together * std::max(shape.skip, shape.classes) <= Shape::max_channels;
    if (!m_chains || !fits) return longest_pipeline;
    constexpr int threads_a_multiprocessor = 2048;
    const std::int64_t groups =
        std::max<std::int64_t>(1, 2 * (Exec().concurrency() / threads_a_multiprocessor) / steps);
    const auto size = static_cast<int>((batch - 1) / groups + 1);
    return size <= longest_pipeline ? std::max(size, together)
                                    : (size + together - 1) / together * together;
  }

  template <class View>
  [[nodiscard]] auto download(const View& view) const {
    std::vector<typename View::value_type> host(view.size());
    Seira::deep_copy(
        m_instance,
        Kokkos::View<typename View::data_type, Kokkos::HostSpace>(host.data(), host.size()), view);
    m_instance.fence();
    return host;
  }

  template <bool Chains, int Together>
  void launch(std::int64_t blocks) const {
    OrderedPolicy<Exec, Kokkos::LaunchBounds<team_threads, Chains ? 1 : 2>> policy(
        blocks, gpu ? team_threads : 1);
    // Teams that are further ahead than this only add to the polling.
    const std::int64_t useful = std::int64_t{m_context.step_count} * m_context.groups * 3 / 2;
    policy.set_max_teams(std::min<std::int64_t>(m_max_teams, useful));
    policy.set_scratch_size(0, Kokkos::PerTeam(sizeof(float) * scratch_floats + 16));
    Seira::parallel_for(m_instance, "wavenet", policy, Kernel<Exec, Chains, Together>{m_context});
  }

  Instance<Exec> m_instance;
  int m_max_teams;
  bool m_chains = false;
  Array<Step> m_steps;
  Array<Ring> m_rings;
  Array<int> m_producers, m_last_two;
  Array<float> m_weights, m_e_prev, m_e_cur, m_history, m_logits;
  Context m_context = {};
};

}  // namespace Seira::WaveNet
