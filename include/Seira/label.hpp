// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/impl/access_list.hpp>

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace Seira {

/// What `reads` and `writes` return.
struct Accesses {
  std::shared_ptr<const Impl::AccessList> impl_list;
};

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

  /// With what the operation touches, for the checker.
  Label(std::string text, Accesses first, Accesses second = {}, const char* file = __builtin_FILE(),
        int line = __builtin_LINE())
      : m_text(std::move(text)),
        m_file(file),
        m_line(line),
        m_accesses{std::move(first), std::move(second)} {}

  /// A copy that has `text` if it has none.
  [[nodiscard]] Label impl_or_else(std::string text) const {
    Label label = *this;
    if (m_text.empty()) label.m_text = std::move(text);
    return label;
  }

  [[nodiscard]] const std::array<Accesses, 2>& impl_accesses() const noexcept { return m_accesses; }
  [[nodiscard]] const std::string& text() const noexcept { return m_text; }
  [[nodiscard]] const char* file() const noexcept { return m_file; }
  [[nodiscard]] int line() const noexcept { return m_line; }

 private:
  std::string m_text;
  const char* m_file;
  int m_line;
  std::array<Accesses, 2> m_accesses;
};

}  // namespace Seira
