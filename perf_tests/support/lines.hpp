// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <fstream>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "support/arguments.hpp"

namespace Seira::Perf {

/// Throws `InputError` with the system's reason if the file cannot be read.
std::ifstream open_input(const std::string& path);

/// The start of a word in quotes, safe to print.
std::string in_quotes(std::string_view word);

/// The lines of a text that are not blank, split into words. It skips a UTF-8 byte order mark,
/// takes LF, CRLF and CR as line ends, and refuses binary data.
class Lines {
 public:
  explicit Lines(std::istream& input) : m_input(input) {}

  /// False at the end, where `words` is empty.
  bool next();
  [[nodiscard]] const std::vector<std::string_view>& words() const { return m_words; }

  [[nodiscard]] std::int64_t number() const { return m_number; }

  /// The error with the file's name and the current line in front.
  [[nodiscard]] InputError located(const std::string& name, const InputError& error) const;

 private:
  bool read_line();

  std::istream& m_input;
  std::string m_line;
  std::vector<std::string_view> m_words;
  std::int64_t m_number = 0;
};

}  // namespace Seira::Perf
