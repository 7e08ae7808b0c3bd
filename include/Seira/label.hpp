// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/impl/access_list.hpp>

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
  Label(std::string text, const Accesses& first, const Accesses& second = {},
        const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : Label(std::move(text), first, second, Accesses(), Accesses(), file, line) {}
  Label(std::string text, const Accesses& first, const Accesses& second, const Accesses& third,
        const Accesses& fourth = {}, const char* file = __builtin_FILE(),
        int line = __builtin_LINE())
      : m_text(std::move(text)), m_file(file), m_line(line) {
    for (const Accesses* const each : {&first, &second, &third, &fourth}) {
      if (each->impl_list) m_accesses = Impl::joined(m_accesses.get(), *each->impl_list);
    }
  }

  /// A copy that has `text` if it has none.
  [[nodiscard]] Label impl_or_else(std::string text) const {
    Label label = *this;
    if (m_text.empty()) label.m_text = std::move(text);
    return label;
  }

  /// Null if it declares nothing.
  [[nodiscard]] const Impl::AccessList* impl_accesses() const noexcept { return m_accesses.get(); }
  [[nodiscard]] const std::string& text() const noexcept { return m_text; }
  [[nodiscard]] const char* file() const noexcept { return m_file; }
  [[nodiscard]] int line() const noexcept { return m_line; }

 private:
  std::string m_text;
  const char* m_file;
  int m_line;
  std::shared_ptr<const Impl::AccessList> m_accesses;
};

}  // namespace Seira
