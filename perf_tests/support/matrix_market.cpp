// SPDX-License-Identifier: Apache-2.0
#include "support/matrix_market.hpp"

#include <algorithm>
#include <cctype>

#include <iostream>
#include <limits>
#include <numeric>

#include "support/arguments.hpp"
#include "support/lines.hpp"
#include "support/numbers.hpp"

namespace Seira::Perf {

namespace {

constexpr std::int64_t max_side = std::int64_t{1} << 30;
constexpr std::int64_t max_entries = std::numeric_limits<int>::max();
/// Each row costs memory even when empty, so a short file may claim only so many empty ones.
constexpr std::int64_t max_empty_rows = std::int64_t{1} << 24;

enum class Symmetry : std::uint8_t { General, Symmetric, Skew, Hermitian };

struct Header {
  bool array = false;
  bool complex = false;
  bool pattern = false;
  Symmetry symmetry = Symmetry::General;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t count = 0;
};

struct Entry {
  int row;
  int column;
  double real;
  double imaginary;
  /// In the file; negative for the image of that line's entry across the diagonal.
  std::int64_t line;
};

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

int keyword(const char* what, std::string_view word, const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, lower_case(word));
  if (found == known.end())
    throw InputError(std::string("unknown ") + what + " " + in_quotes(word));
  return static_cast<int>(found - known.begin());
}

/// The words of the next line that is no comment; none at the end.
const std::vector<std::string_view>& next_data(Lines& lines) {
  while (lines.next() && lines.words().front().starts_with('%')) {
  }
  return lines.words();
}

void require_words(const char* what, std::size_t found, std::size_t expected) {
  if (found == expected) return;
  throw InputError(std::string(what) + " needs " + std::to_string(expected) + " fields, but has " +
                   std::to_string(found));
}

Header read_banner(Lines& lines) {
  if (!lines.next()) throw InputError("the file is empty");
  const auto& words = lines.words();
  const std::string magic = lower_case(words.front());
  if (magic != "%%matrixmarket" && magic != "%matrixmarket") {
    throw InputError("not a Matrix Market file: it must start with %%MatrixMarket");
  }
  require_words("the banner", words.size(), 5);
  keyword("object", words[1], {"matrix"});
  Header header;
  header.array = keyword("format", words[2], {"coordinate", "array"}) == 1;
  const int field = keyword(
      "field", words[3], {"complex", "pattern", "real", "integer", "unsigned-integer", "double"});
  header.complex = field == 0;
  header.pattern = field == 1;
  header.symmetry = static_cast<Symmetry>(
      keyword("symmetry", words[4], {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.array && header.pattern) throw InputError("an array cannot be a pattern");
  return header;
}

void read_sizes(Lines& lines, Header& header) {
  std::vector<std::string_view> words;
  split_numbers(next_data(lines), header.array ? 2 : 3, words);
  if (words.empty()) throw InputError("the file ends before its size line");
  require_words("the size line", words.size(), header.array ? 2 : 3);
  header.rows = parse_whole("the row count", words[0], 0, max_side);
  header.columns = parse_whole("the column count", words[1], 0, max_side);
  const bool general = header.symmetry == Symmetry::General;
  if (!general && header.rows != header.columns) {
    throw InputError("a matrix with symmetry must be square");
  }
  if (!header.array) {
    header.count = parse_whole("the entry count", words[2], 0, max_entries);
  } else if (header.rows * header.columns > max_entries) {
    throw InputError("the array has more than 2^31 - 1 entries");
  } else {
    const std::int64_t diagonal = header.symmetry == Symmetry::Skew ? 0 : header.rows;
    header.count =
        general ? header.rows * header.columns : header.rows * (header.rows - 1) / 2 + diagonal;
  }
  if (header.rows > 2 * header.count + max_empty_rows) {
    throw InputError("the size line claims " + std::to_string(header.rows) + " rows for " +
                     std::to_string(header.count) + " entries, but at most 2^24 may be empty");
  }
}

void add_with_mirror(std::vector<Entry>& entries, const Entry& entry, Symmetry symmetry) {
  if (symmetry == Symmetry::Skew && entry.row == entry.column &&
      (entry.real != 0 || entry.imaginary != 0)) {
    throw InputError("a skew-symmetric matrix has only zeros on its diagonal");
  }
  entries.push_back(entry);
  if (symmetry != Symmetry::General && entry.row != entry.column) {
    entries.push_back(
        {entry.column, entry.row, symmetry == Symmetry::Skew ? -entry.real : entry.real,
         symmetry == Symmetry::Symmetric ? entry.imaginary : -entry.imaginary, -entry.line});
  }
  if (std::ssize(entries) > max_entries) throw InputError("more than 2^31 - 1 entries");
}

std::vector<Entry> read_entries(Lines& lines, const Header& header) {
  const std::size_t indices = header.array ? 0 : 2;
  const std::size_t numbers = (header.pattern ? 0 : 1) + (header.complex ? 1 : 0);
  // An array runs down each column; with symmetry, from the diagonal or from just below it.
  const auto top_of = [&](int column) {
    if (header.symmetry == Symmetry::General) return 0;
    return header.symmetry == Symmetry::Skew ? column + 1 : column;
  };
  std::vector<Entry> entries;
  std::vector<std::string_view> words;
  Entry entry{top_of(0), 0, 1, 0, 0};
  for (std::int64_t read = 0; read < header.count; ++read) {
    split_numbers(next_data(lines), indices + numbers, words);
    entry.line = lines.number();
    if (words.empty()) {
      throw InputError("the file ends after " + std::to_string(read) + " of " +
                       std::to_string(header.count) + " entries");
    }
    require_words("an entry", words.size(), indices + numbers);
    if (!header.array) {
      entry.row = static_cast<int>(parse_whole("the row index", words[0], 1, header.rows) - 1);
      entry.column =
          static_cast<int>(parse_whole("the column index", words[1], 1, header.columns) - 1);
    }
    if (numbers > 0) entry.real = parse_real(words[indices]);
    if (numbers > 1) entry.imaginary = parse_real(words[indices + 1]);
    add_with_mirror(entries, entry, header.symmetry);
    if (header.array && ++entry.row == header.rows) entry.row = top_of(++entry.column);
  }
  if (!next_data(lines).empty()) {
    throw InputError("more entries than the " + std::to_string(header.count) + " of the size line");
  }
  return entries;
}

[[noreturn]] void refuse_both_triangles(const Entry& first, const Entry& second,
                                        const std::string& name) {
  throw InputError(name + ": line " + std::to_string(std::abs(second.line)) +
                   ": the entry is the mirror image of the one on line " +
                   std::to_string(std::abs(first.line)) +
                   ", but a file with symmetry lists only one of the two; if it lists both "
                   "triangles, its banner must say general");
}

/// By row and column. Duplicates keep their order.
std::vector<Entry> sorted(const std::vector<Entry>& entries, std::int64_t rows) {
  std::vector<int> ends(rows + 1);
  for (const Entry& entry : entries) ++ends[entry.row + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Entry> result(entries.size());
  for (const Entry& entry : entries) result[ends[entry.row]++] = entry;
  for (std::int64_t row = 0, begin = 0; row < rows; begin = ends[row++]) {
    const std::ranges::subrange own(result.begin() + begin, result.begin() + ends[row]);
    if (!std::ranges::is_sorted(own, {}, &Entry::column))
      std::ranges::stable_sort(own, {}, &Entry::column);
  }
  return result;
}

MatrixFile compress(const std::vector<Entry>& entries, const Header& header,
                    const std::string& name) {
  MatrixFile file{{}, {}, static_cast<int>(header.columns), header.complex, header.pattern};
  auto next = entries.begin();
  for (int row = 0; row < header.rows; ++row) {
    while (next != entries.end() && next->row == row) {
      Entry sum = *next;
      for (++next; next != entries.end() && next->row == row && next->column == sum.column;
           ++next) {
        if ((next->line < 0) != (sum.line < 0)) refuse_both_triangles(sum, *next, name);
        sum.real += next->real;
        sum.imaginary += next->imaginary;
      }
      file.matrix.add(sum.column, sum.real);
      if (header.complex) file.imaginary.push_back(sum.imaginary);
    }
    file.matrix.end_row();
  }
  return file;
}

}  // namespace

MatrixFile read_matrix_market(std::istream& input, const std::string& name) {
  Lines lines(input);
  Header header;
  std::vector<Entry> entries;
  try {
    header = read_banner(lines);
    read_sizes(lines, header);
    entries = read_entries(lines, header);
  } catch (const InputError& error) {
    throw lines.located(name, error);
  }
  entries = sorted(entries, header.rows);
  return compress(entries, header, name);
}

MatrixFile read_matrix_market(const std::string& path) {
  if (path == "-") return read_matrix_market(std::cin, "standard input");
  std::ifstream input = open_input(path);
  return read_matrix_market(input, path);
}

Csr read_real_square_matrix(const std::string& path) {
  MatrixFile file = read_matrix_market(path);
  if (file.complex || file.columns != file.matrix.rows() || file.columns == 0) {
    throw std::runtime_error(path + ": the matrix must be real, square and not empty");
  }
  return std::move(file.matrix);
}

}  // namespace Seira::Perf
