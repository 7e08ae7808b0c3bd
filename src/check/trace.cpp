// SPDX-License-Identifier: Apache-2.0
#include "trace.hpp"

#include <unistd.h>

#include <bit>
#include <cstdio>
#include <locale>

namespace Seira::Impl::Check {
namespace {

/// The length of the valid UTF-8 sequence at the start, or 0.
std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & 0x7FU >> length;
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::uint32_t least[] = {0x80, 0x800, 0x10000};
  return code >= least[length - 2] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length
                                                                                           : 0;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const auto lead = static_cast<unsigned char>(text.front());
    if (length == 0 || lead < ' ' || lead == '"' || lead == '\\') {
      char escape[8];
      std::snprintf(escape, sizeof(escape), "\\u%04x", length == 0 ? 0xFFFDU : lead);
      result += escape;
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result + '"';
}

}  // namespace

bool Trace::open(std::string path) {
  if (const std::size_t at = path.find("%p"); at != std::string::npos)
    path.replace(at, 2, std::to_string(getpid()));
  m_file.imbue(std::locale::classic());
  m_file.open(path);
  m_file << std::fixed;
  m_file.precision(3);
  return add_row("host") == host_row && m_file.is_open();
}

bool Trace::close() {
  if (!m_file.is_open()) return true;
  m_file << "\n]\n";
  m_file.close();
  return m_file.good();
}

double Trace::now() const {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - m_start)
      .count();
}

int Trace::add_row(std::string_view name) {
  if (m_file.is_open())
    begin("M", "", "thread_name", {++m_rows, 0})
        << R"(,"args":{"name":)" << json_string(name) << "}}";
  return m_rows;
}

void Trace::slice(Spot start, std::string_view category, const Site& site) {
  if (!m_file.is_open()) return;
  begin("X", category, site.label.empty() ? site.call : site.label, start)
      << R"(,"dur":)" << std::max(now() - start.time, 0.001) << R"(,"args":{"call":)"
      << json_string(site.call) << R"(,"source":)" << json_string(site.place) << "}}";
}

void Trace::arrow(Spot from, Spot to) {
  if (!m_file.is_open()) return;
  begin("s", "order", "order", from) << R"(,"id":)" << ++m_arrows << '}';
  begin("f", "order", "order", to) << R"(,"bp":"e","id":)" << m_arrows << '}';
}

std::ostream& Trace::begin(std::string_view phase, std::string_view category, std::string_view name,
                           Spot spot) {
  return m_file << std::exchange(m_separator, ",\n") << R"({"ph":")" << phase << R"(","cat":")"
                << category << R"(","name":)" << json_string(name) << R"(,"pid":1,"tid":)"
                << spot.row << R"(,"ts":)" << spot.time;
}

}  // namespace Seira::Impl::Check
