// SPDX-License-Identifier: Apache-2.0
#include <cstdio>
#include <fstream>

#include "support/npy.hpp"
#include "support/output.hpp"
#include "wavenet/files.hpp"
#include "wavenet/generator.hpp"
#include "wavenet/options.hpp"

namespace Seira::WaveNet {

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

int check(const Options& options) {
  const CheckFile file = read_check_file(options.check);
  Random random(file.seed);
  Generator<Exec> generator(Instance<Exec>(), random.model(file.shape), file.batch,
                            options.max_teams);
  const std::string found =
      difference(generator.generate(random.inputs(file.shape, file.batch, file.samples)),
                 file.outputs, file.batch);
  std::printf("%s on %s: %s\n", options.check.c_str(), Exec::name(),
              found.empty() ? "samples and logits match" : found.c_str());
  return found.empty() ? 0 : 1;
}

/// Returns the samples if they are to be written.
std::vector<int> generate(const Options& options, const Model& model,
                          const std::vector<float>& conditioning) {
  const Instance<Exec> instance;
  const Shape& shape = model.shape;
  Generator<Exec> generator(instance, model, options.batch, options.max_teams);
  const std::int64_t a_sample = std::int64_t{2} * shape.layers() * options.batch * shape.residual;
  const auto chunk = static_cast<int>(std::clamp<std::int64_t>((1 << 24) / a_sample, 1, 2000));
  Random random(~options.seed);
  std::vector<int> samples;
  double seconds = 0;
  Kokkos::Timer since_report;
  for (int done = 0; done < options.samples;) {
    const int count = std::min(chunk, options.samples - done);
    Inputs inputs = random.inputs(shape, options.batch, count);
    if (!conditioning.empty())
      std::copy_n(conditioning.begin() + done * a_sample, count * a_sample,
                  inputs.conditioning.begin());
    const auto on_device = generator.upload(inputs.conditioning);
    const auto selectors = generator.upload(inputs.selectors);
    const auto out = make_view<int*>(instance, "samples", selectors.size());
    instance.fence();
    const Kokkos::Timer timer;
    generator.generate(on_device, selectors, out);
    instance.fence();
    seconds += timer.seconds();
    if (!options.wav.empty())
      std::ranges::copy(generator.outputs(out).samples, std::back_inserter(samples));
    done += count;
    if (since_report.seconds() < 2) continue;
    std::fprintf(stderr, "%d of %d samples\n", done, options.samples);
    since_report.reset();
  }
  std::printf("%s, %d layers, R %d, S %d, A %d, batch %d, %d samples: %.2f kHz\n", Exec::name(),
              shape.layers(), shape.residual, shape.skip, shape.classes, options.batch,
              options.samples, options.samples / seconds / 1000);
  return samples;
}

int run(const Options& options) {
  const Shape& shape = options.shape;
  const Model model = options.weights.empty() ? Random(options.seed).model(shape)
                                              : read_model(options.weights, shape);
  std::vector<float> conditioning;
  if (!options.conditioning.empty()) {
    conditioning = Perf::read_npy(
        options.conditioning,
        {options.samples, shape.layers(), options.batch, std::int64_t{2} * shape.residual});
  }
  // A bad path shows before the run, and a file that exists is kept until after it.
  if (!options.wav.empty()) Perf::require_replaceable(options.wav, "RIFF", "a WAV file");
  const std::vector<int> samples = generate(options, model, conditioning);
  if (options.wav.empty()) return 0;
  std::ofstream output(options.wav, std::ios::binary);
  write_wav(output, samples, shape.classes, options.batch, options.rate);
  if (!output.flush()) throw Perf::InputError("cannot write " + options.wav);
  return 0;
}

}  // namespace

}  // namespace Seira::WaveNet

int main(int argc, char** argv) try {
  using namespace Seira::WaveNet;
  const Options options = parse_options(argc, argv);
  if (options.help) {
    std::fputs(usage, stdout);
    return Seira::Perf::after_output(0);
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return Seira::Perf::after_output(options.check.empty() ? run(options) : check(options));
} catch (const std::exception& error) {
  std::fprintf(stderr, "seira_wavenet: %s\n", error.what());
  return 2;
}
