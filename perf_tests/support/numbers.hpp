// SPDX-License-Identifier: Apache-2.0
#pragma once

// Numbers in text files, as C, Fortran, Python, MATLAB and Julia write them.

#include <cstdint>
#include <string_view>
#include <vector>

namespace Seira::Perf {

/// A finite number. Its exponent may follow E, D, Q or F, or have a sign alone, as in 0.5-100.
double parse_real(std::string_view word);

/// A whole number, which may also be written as a real one that shows all its digits.
std::int64_t parse_whole(std::string_view what, std::string_view word, std::int64_t least,
                         std::int64_t most);

/// Makes `numbers` the `count` numbers of a line, or else the words as they are. It undoes what
/// Fortran does to them: commas before blanks, a complex number's brackets, repeats such as 2*7,
/// and a negative number that touches its neighbour.
void split_numbers(const std::vector<std::string_view>& words, std::size_t count,
                   std::vector<std::string_view>& numbers);

}  // namespace Seira::Perf
