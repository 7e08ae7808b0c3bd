// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "wavenet/model.hpp"

namespace Seira::WaveNet {

struct Options {
  Shape shape;
  int batch = 1;
  int samples = 16000;
  int max_teams = std::numeric_limits<int>::max();
  int rate = 16000;
  std::uint32_t seed = 1;
  std::string check;
  std::string weights;
  std::string conditioning;
  std::string wav;
  bool help = false;
};

extern const char* const usage;

Options parse_options(int argc, const char* const* argv);

}  // namespace Seira::WaveNet
