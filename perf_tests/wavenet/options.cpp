// SPDX-License-Identifier: Apache-2.0
#include "wavenet/options.hpp"

#include <sstream>

#include "support/arguments.hpp"

namespace Seira::WaveNet {

const char* const usage = R"(usage: seira_wavenet [OPTION]...

Generates audio with a WaveNet on Kokkos's default back end, and prints the sample rate reached.

  --layers N            default 20
  --max-dilation N      dilations double from 1 up to this, then start again (default 512)
  --dilations A,B,...   one for each layer, in place of the two above
  --residual N          channels, at most 1024 (default 64)
  --skip N              at most 2048 (default 256)
  --classes N           at most 2048 (default 256)
  --batch N             utterances (default 1)
  --samples N           of each utterance (default 16000)
  --weights FOLDER      Eprev.npy, Wcur.npy and so on (docs/wavenet.md); otherwise generated
  --conditioning FILE   a .npy of samples x layers x batch x 2 residual; otherwise generated
  --seed N              for what is generated, and for the choice of each sample (default 1)
  --wav FILE            write the mu-law decoded samples, a channel for each utterance
  --rate HZ             of that file (default 16000)
  --max-teams N         limit the resident teams
  --check FILE          run a file of expected outputs instead, which gives its own shape
  --help

The exit status is 0 on success, 1 if a check finds a difference, and 2 on bad input.
)";

Options parse_options(int argc, const char* const* argv) {
  Options options;
  int layers = 0;
  int max_dilation = 512;
  for (Perf::Arguments argument(argc, argv); argument.next();) {
    const auto count = [&](const char* flag, int& value, int most) {
      if (argument.is(flag)) value = static_cast<int>(argument.integer(1, most));
      return argument.is(flag);
    };
    const auto text = [&](const char* flag, std::string& value) {
      if (argument.is(flag)) value = argument.text();
      return argument.is(flag);
    };
    if (count("--layers", layers, Shape::max_layers) ||
        count("--max-dilation", max_dilation, Shape::max_dilation) ||
        count("--residual", options.shape.residual, Shape::max_residual) ||
        count("--skip", options.shape.skip, Shape::max_channels) ||
        count("--classes", options.shape.classes, Shape::max_channels) ||
        count("--batch", options.batch, 1 << 14) || count("--samples", options.samples, 1 << 30) ||
        count("--rate", options.rate, 1 << 20) ||
        count("--max-teams", options.max_teams, 1 << 30) || text("--weights", options.weights) ||
        text("--conditioning", options.conditioning) || text("--wav", options.wav) ||
        text("--check", options.check)) {
      continue;
    }
    if (argument.is("--dilations")) {
      std::istringstream list(argument.text() + ",");
      options.shape.dilations.clear();
      for (std::string each; std::getline(list, each, ',');) {
        options.shape.dilations.push_back(
            static_cast<int>(Perf::parse_integer("a dilation", each, 1, Shape::max_dilation)));
      }
    } else if (argument.is("--seed")) {
      options.seed = static_cast<std::uint32_t>(
          argument.integer(0, std::numeric_limits<std::uint32_t>::max()));
    } else if (argument.is("--help") || argument.is("-h")) {
      options.help = true;
    } else {
      throw Perf::InputError("unexpected argument " + argument.operand() + "; see --help");
    }
  }
  if (options.shape.dilations.empty()) {
    options.shape.dilations = doubling_dilations(layers > 0 ? layers : 20, max_dilation);
  } else if (layers > 0 && layers != options.shape.layers()) {
    throw Perf::InputError("--layers is " + std::to_string(layers) + ", but --dilations lists " +
                           std::to_string(options.shape.layers()));
  }
  if (!options.wav.empty() && std::int64_t{options.samples} * options.batch > (1 << 30)) {
    throw Perf::InputError("a WAV file holds at most 2^30 samples in all");
  }
  return options;
}

}  // namespace Seira::WaveNet
