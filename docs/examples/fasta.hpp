// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cctype>
#include <fstream>
#include <stdexcept>
#include <string>

namespace Example {

/// The letters of a FASTA file's one record, in upper case.
inline std::string read_fasta(const std::string& path) {
  std::ifstream input(path, std::ios::binary);
  if (!input) throw std::runtime_error(path + ": cannot be opened");
  std::string letters;
  int line = 1;
  int records = 0;
  bool comment = false;
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error(path + ": line " + std::to_string(line) + ": " + cause);
  };
  if (input.peek() == 0xEF) input.ignore(3);  // a byte order mark
  for (int c = input.get(); input; c = input.get()) {
    if (c == '\n' || c == '\r') {
      line += c == '\n' || input.peek() != '\n' ? 1 : 0;
      comment = false;
    } else if (c == 0) {
      refuse("this is not plain text; decompress it, or convert it to UTF-8");
    } else if (comment || std::isspace(c) != 0) {
      continue;
    } else if (c == '>' || c == ';') {
      if (c == '>' && (++records > 1 || !letters.empty()))
        refuse("a second record; give one sequence a file");
      comment = true;
    } else if (std::isalpha(c) != 0) {
      letters.push_back(static_cast<char>(std::toupper(c)));
    } else {
      refuse("character " + std::to_string(c) + " is not a letter");
    }
  }
  if (letters.empty()) throw std::runtime_error(path + ": the file is empty, or holds no sequence");
  return letters;
}

}  // namespace Example
