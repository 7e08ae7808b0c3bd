// SPDX-License-Identifier: Apache-2.0
#include "support/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "support/lines.hpp"

namespace Seira::Perf {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The first sign that follows a digit or a point, from `start` on.
std::size_t inner_sign(std::string_view text, std::size_t start = 1) {
  for (std::size_t at = start; at < text.size(); ++at) {
    if ((text[at] == '+' || text[at] == '-') && (is_digit(text[at - 1]) || text[at - 1] == '.'))
      return at;
  }
  return nowhere;
}

/// A sign starts a new number if a point follows it, which no exponent has.
void add_touching(std::string_view word, std::vector<std::string_view>& numbers) {
  for (std::size_t at = inner_sign(word); at != nowhere; at = inner_sign(word, at + 1)) {
    const std::size_t after = word.find_first_not_of("0123456789", at + 1);
    if (after == nowhere || word[after] != '.') continue;
    numbers.emplace_back(word.substr(0, at));
    word.remove_prefix(at);
    at = 0;
  }
  if (!word.empty()) numbers.emplace_back(word);
}

}  // namespace

double parse_real(std::string_view word) {
  if (word.starts_with("**"))
    throw InputError(in_quotes(word) + " is a number that did not fit its Fortran format");
  std::string text(word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word);
  if (const std::size_t letter = text.find_first_of("DdQqFf"); letter != nowhere)
    text[letter] = 'e';
  // Fortran drops the letter only from an exponent of three digits or more.
  const std::size_t sign = inner_sign(text);
  if (sign != nowhere && text.size() > sign + 3 && text.find('.') < sign) text.insert(sign, "e");
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) value = std::strtod(text.c_str(), nullptr);
  if (error == std::errc::invalid_argument || end != text.data() + text.size() ||
      !std::isfinite(value)) {
    throw InputError(in_quotes(word) + " is not a finite number");
  }
  return value;
}

std::int64_t parse_whole(std::string_view what, std::string_view word, std::int64_t least,
                         std::int64_t most) {
  if (std::ranges::all_of(word, is_digit) || word.find_first_of(".EeDd") == nowhere ||
      word.find_first_not_of("+-0123456789.EeDd") != nowhere) {
    return parse_integer(what, word, least, most);
  }
  const double value = parse_real(word);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    return parse_integer(what, word, least, most);
  }
  const auto whole = static_cast<std::int64_t>(value);
  std::string_view digits = word.substr(0, word.find_first_of("EeDd"));
  digits.remove_prefix(whole == 0 ? 0 : digits.find_first_of("123456789"));
  if (std::ranges::count_if(digits, is_digit) < std::ssize(std::to_string(whole))) {
    throw InputError(std::string(what) + " is " + in_quotes(word) +
                     ", which may have been rounded; write it with all its digits");
  }
  return whole;
}

void split_numbers(const std::vector<std::string_view>& words, std::size_t count,
                   std::vector<std::string_view>& numbers) {
  numbers.clear();
  bool in_brackets = false;
  for (std::string_view word : words) {
    if (word.starts_with('(')) {
      in_brackets = true;
      word.remove_prefix(1);
    }
    if (const std::size_t comma = word.find(','); in_brackets && comma != nowhere) {
      add_touching(word.substr(0, comma), numbers);
      word.remove_prefix(comma + 1);
    }
    if (word.ends_with(',')) word.remove_suffix(1);
    if (in_brackets && word.ends_with(')')) {
      in_brackets = false;
      word.remove_suffix(1);
    }
    const bool repeats = word.size() > 2 && word[1] == '*' && word[0] > '0' && word[0] <= '9';
    for (int times = repeats ? word[0] - '0' : 1; times > 0; --times)
      add_touching(word.substr(repeats ? 2 : 0), numbers);
  }
  if (in_brackets || numbers.size() != count) numbers.assign(words.begin(), words.end());
}

}  // namespace Seira::Perf
