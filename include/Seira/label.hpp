// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace Seira {

/// The name of an operation, View or instance, with the place in the source that gave it.
/// It is made implicitly from any string.
class Label {
 public:
  Label(std::string text, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : m_text(std::move(text)), m_file(file), m_line(line) {}
  Label(std::string_view text, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : m_text(text), m_file(file), m_line(line) {}
  Label(const char* text, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : m_text(text != nullptr ? text : ""), m_file(file), m_line(line) {}

  [[nodiscard]] const std::string& text() const noexcept { return m_text; }
  [[nodiscard]] const char* file() const noexcept { return m_file; }
  [[nodiscard]] int line() const noexcept { return m_line; }

 private:
  std::string m_text;
  const char* m_file;
  int m_line;
};

}  // namespace Seira
