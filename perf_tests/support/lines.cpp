// SPDX-License-Identifier: Apache-2.0
#include "support/lines.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace Seira::Perf {

std::ifstream open_input(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw InputError(path + ": is a directory");
  std::ifstream input(path, std::ios::binary);
  if (!input) throw InputError(path + ": " + std::generic_category().message(errno));
  return input;
}

std::string in_quotes(std::string_view word) {
  std::string text(word.substr(0, 40));
  std::ranges::replace_if(text, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  return '"' + text + '"';
}

bool Lines::read_line() {
  constexpr int end = std::istream::traits_type::eof();
  std::streambuf& buffer = *m_input.rdbuf();
  m_line.clear();
  int c = buffer.sbumpc();
  if (c == end) return false;
  ++m_number;
  for (; c != end && c != '\n' && c != '\r'; c = buffer.sbumpc()) {
    if (c == 0) throw InputError("this is not plain text; decompress it, or convert it to UTF-8");
    m_line.push_back(static_cast<char>(c));
  }
  if (c == '\r' && buffer.sgetc() == '\n') buffer.sbumpc();
  if (m_number == 1 && m_line.starts_with("\xEF\xBB\xBF")) m_line.erase(0, 3);
  return true;
}

bool Lines::next() {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; };
  m_words.clear();
  while (m_words.empty() && read_line()) {
    for (auto stop = m_line.begin(); stop != m_line.end();) {
      const auto begin = std::find_if_not(stop, m_line.end(), is_blank);
      stop = std::find_if(begin, m_line.end(), is_blank);
      if (begin != stop) m_words.emplace_back(begin, stop);
    }
  }
  return !m_words.empty();
}

InputError Lines::located(const std::string& name, const InputError& error) const {
  return InputError{name + ": line " + std::to_string(std::max<std::int64_t>(m_number, 1)) + ": " +
                    error.what()};
}

}  // namespace Seira::Perf
