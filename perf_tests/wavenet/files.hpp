// SPDX-License-Identifier: Apache-2.0
#pragma once

// The files of seira_wavenet. Readers throw `InputError`, naming the file.

#include <cstdint>
#include <string>
#include <vector>

#include "wavenet/model.hpp"

namespace Seira::WaveNet {

/// A folder with one .npy file for each array of docs/wavenet.md.
Model read_model(const std::string& folder, const Shape& shape);

/// The expected outputs for generated weights and inputs.
struct CheckFile {
  Shape shape;
  int batch = 1;
  int samples = 0;
  std::uint32_t seed = 0;
  Outputs outputs;
};

CheckFile read_check_file(const std::string& path);

/// Decodes mu-law samples to 16 bits, with a channel for each utterance.
void write_wav(std::ostream& output, const std::vector<int>& samples, int classes, int batch,
               int rate);

}  // namespace Seira::WaveNet
