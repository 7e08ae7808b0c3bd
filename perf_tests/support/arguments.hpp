// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace Seira::Perf {

/// A fault in what the user gave a program: an argument or a file.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Walks a command line. A flag's value follows it, as the next argument or after `=`.
class Arguments {
 public:
  Arguments(int argc, const char* const* argv);

  /// Moves to the next argument; false at the end.
  bool next();
  [[nodiscard]] bool is(std::string_view flag) const { return m_current == flag; }
  /// The current argument, which must not be a flag.
  [[nodiscard]] const std::string& operand() const;

  std::string text();
  std::int64_t integer(std::int64_t least, std::int64_t most);
  /// The value's place among the choices.
  int choice(const std::vector<std::string_view>& choices);

 private:
  std::vector<std::string> m_arguments;
  std::size_t m_next = 0;
  std::string m_current;
};

/// Throws, naming `what`, unless `text` is a whole number in the range.
std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most);

}  // namespace Seira::Perf
