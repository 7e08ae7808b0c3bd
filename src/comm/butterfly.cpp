// SPDX-License-Identifier: Apache-2.0
#include "butterfly.hpp"

#include <bit>

namespace Seira::Impl {

std::vector<Swap> butterfly(int rank, int ranks, std::int64_t count, std::int64_t element_bytes) {
  if (count == 0 || ranks == 1) return {};
  // The tree needs a power of two, so the first few even ranks leave the work to their neighbours.
  const int width = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  const int pairs = ranks - width;
  const bool paired = rank < 2 * pairs;
  const Swap::Part whole{0, count};
  if (paired && rank % 2 == 0) return {{rank + 1, whole, {}, false}, {rank + 1, {}, whole, false}};

  std::vector<Swap> swaps;
  swaps.reserve(2 * std::bit_width(static_cast<unsigned>(ranks)));
  if (paired) swaps.push_back({rank - 1, {}, whole, true});
  const std::size_t first_of_tree = swaps.size();
  // Of a long array, each rank of a pair combines only half. They swap the results afterwards.
  constexpr std::int64_t longest_whole = 32768;
  const bool halves = count * element_bytes > longest_whole && count >= width;
  const int place = paired ? rank / 2 : rank - pairs;
  Swap::Part own = whole;
  for (int bit = 1; bit < width; bit *= 2) {
    const int other = place ^ bit;
    Swap::Part given = own;
    if (halves) {
      const Swap::Part low{own.first, own.count / 2};
      const Swap::Part high{low.first + low.count, own.count - low.count};
      own = place < other ? low : high;
      given = place < other ? high : low;
    }
    swaps.push_back({other < pairs ? 2 * other + 1 : other + pairs, given, own, true});
  }
  for (std::size_t step = swaps.size(); halves && step-- > first_of_tree;)
    swaps.push_back({swaps[step].peer, swaps[step].received, swaps[step].sent, false});
  if (paired) swaps.push_back({rank - 1, whole, {}, false});
  return swaps;
}

}  // namespace Seira::Impl
