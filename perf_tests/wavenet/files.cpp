// SPDX-License-Identifier: Apache-2.0
#include "wavenet/files.hpp"

#include <cmath>
#include <limits>

#include "support/lines.hpp"
#include "support/npy.hpp"
#include "support/numbers.hpp"

namespace Seira::WaveNet {

namespace {

using Perf::InputError;

/// Reads one matrix, or with `layered` one for each of `targets`.
void read_array(const std::string& folder, const char* name, const std::vector<Matrix*>& targets,
                bool layered, bool bias) {
  const int rows = targets.front()->rows;
  const int columns = targets.front()->columns;
  std::vector<std::int64_t> extents{rows};
  if (layered) extents.insert(extents.begin(), std::ssize(targets));
  if (!bias) extents.push_back(columns);
  const std::vector<float> values = Perf::read_npy(folder + "/" + name + ".npy", extents);
  auto next = values.begin();
  for (Matrix* target : targets) {
    for (int i = 0; i < rows * columns; ++i)
      target->values[i % columns * rows + i / columns] = *next++;
  }
}

void read_header(Perf::Lines& lines, CheckFile& file) {
  if (!lines.next()) throw InputError("the file is empty");
  const auto value = [&](const char* key, std::int64_t least, std::int64_t most) {
    const auto& words = lines.words();
    for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
      if (words[i] == key) return Perf::parse_integer(key, words[i + 1], least, most);
    }
    throw InputError(std::string("the first line must give ") + key);
  };
  const auto count = [&](const char* key, int most) {
    return static_cast<int>(value(key, 1, most));
  };
  const int layers = count("layers", Shape::max_layers);
  file.shape = {count("residual", Shape::max_channels), count("skip", Shape::max_channels),
                count("classes", Shape::max_channels),
                doubling_dilations(layers, count("max_dilation", Shape::max_dilation))};
  file.shape.check();
  file.batch = count("batch", 1 << 16);
  file.samples = count("samples", 1 << 30);
  file.seed =
      static_cast<std::uint32_t>(value("seed", 0, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

Model read_model(const std::string& folder, const Shape& shape) {
  Model model(shape);
  for (const auto& [name, matrix] : {std::pair{"Eprev", &model.e_prev},
                                     {"Ecur", &model.e_cur},
                                     {"W1", &model.w_1},
                                     {"b1", &model.b_1},
                                     {"W2", &model.w_2},
                                     {"b2", &model.b_2}}) {
    read_array(folder, name, {matrix}, false, name[0] == 'b');
  }
  for (const auto& [name, member] : {std::pair{"Wprev", &Layer::w_prev},
                                     {"Wcur", &Layer::w_cur},
                                     {"bh", &Layer::b_h},
                                     {"Wres", &Layer::w_res},
                                     {"bres", &Layer::b_res},
                                     {"Wskip", &Layer::w_skip},
                                     {"bskip", &Layer::b_skip}}) {
    std::vector<Matrix*> targets;
    targets.reserve(model.layers.size());
    for (Layer& layer : model.layers) targets.push_back(&(layer.*member));
    read_array(folder, name, targets, true, name[0] == 'b');
  }
  return model;
}

CheckFile read_check_file(const std::string& path) {
  std::ifstream input = Perf::open_input(path);
  Perf::Lines lines(input);
  try {
    CheckFile file;
    read_header(lines, file);
    std::vector<int> by_utterance;
    while (lines.next()) {
      const auto& words = lines.words();
      const bool samples = words.front() == "y";
      const int count = samples ? file.samples : file.shape.classes;
      if ((!samples && words.front() != "logits") || std::ssize(words) != count + 1) {
        throw InputError("expected y with " + std::to_string(file.samples) +
                         " values, or logits with " + std::to_string(file.shape.classes));
      }
      for (int i = 1; i <= count; ++i) {
        if (samples) {
          by_utterance.push_back(static_cast<int>(
              Perf::parse_integer("a sample", words[i], 0, file.shape.classes - 1)));
        } else {
          file.outputs.logits.push_back(static_cast<float>(Perf::parse_real(words[i])));
        }
      }
    }
    if (std::ssize(by_utterance) != std::int64_t{file.batch} * file.samples ||
        std::ssize(file.outputs.logits) != file.batch * file.shape.classes) {
      throw InputError("each of " + std::to_string(file.batch) +
                       " utterances needs one y line and one logits line");
    }
    for (std::size_t i = 0; i < by_utterance.size(); ++i) {
      file.outputs.samples.push_back(by_utterance[i % file.batch * file.samples + i / file.batch]);
    }
    return file;
  } catch (const InputError& error) {
    throw lines.located(path, error);
  }
}

void write_wav(std::ostream& output, const std::vector<int>& samples, int classes, int batch,
               int rate) {
  const auto write = [&](std::int64_t value, int bytes) {
    for (int i = 0; i < bytes; ++i) output.put(static_cast<char>(value >> 8 * i));
  };
  output << "RIFF";
  write(36 + 2 * std::ssize(samples), 4);
  output << "WAVEfmt ";
  write(16, 4);
  write(1, 2);  // linear PCM
  write(batch, 2);
  write(rate, 4);
  write(std::int64_t{2} * batch * rate, 4);
  write(std::int64_t{2} * batch, 2);
  write(16, 2);
  output << "data";
  write(2 * std::ssize(samples), 4);
  const double mu = std::max(classes - 1, 1);
  for (const int sample : samples) {
    const double signal = 2 * sample / mu - 1;
    write(std::lround(32767 * std::copysign((std::pow(1 + mu, std::abs(signal)) - 1) / mu, signal)),
          2);
  }
}

}  // namespace Seira::WaveNet
