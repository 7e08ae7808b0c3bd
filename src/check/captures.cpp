// SPDX-License-Identifier: Apache-2.0

#include "captures.hpp"

#include <algorithm>
#include <cstring>

namespace Seira::Impl::Check {
namespace {

/// Whether padding follows a View's extents too, as it does with nvcc.
constexpr bool views_end_in_padding = views_are_padded &&
                                      sizeof(Kokkos::View<int*>) > 4 * sizeof(void*);

/// How many words after its data's address a View keeps its first extent.
std::size_t distance_to_extent() {
  using Probe = Kokkos::View<std::uintptr_t*, Kokkos::HostSpace>;
  constexpr std::uintptr_t extent = 0x5E1A5E1A;
  std::uintptr_t words[sizeof(Probe) / sizeof(std::uintptr_t)] = {};
  const Probe probe(words, extent);
  std::memcpy(words, static_cast<const void*>(&probe), sizeof(words));
  return std::ranges::find(words, extent) -
         std::ranges::find(words, reinterpret_cast<std::uintptr_t>(+words));
}

/// A View is the address of its record, that of its data, and then its extents.
bool follows_record(const Ledger& ledger, std::span<const std::uintptr_t> words, std::size_t i) {
  if (i == 0) return false;
  // An `int` is too small for an address, and a `double` too large.
  const std::uintptr_t word = words[i - 1];
  return word >> 32 != 0 && word >> 56 == 0 && word % alignof(void*) == 0 &&
         ledger.find(word) == nullptr;
}

/// The last word of a padded View whose data's address is word `i`. A stride or padding follows
/// that, then the extents, and perhaps padding again. Its rank is taken to be the number of words
/// that could be extents, up to `most_rank`.
std::size_t last_word(const Known& known, std::span<const std::uintptr_t> words, std::size_t i,
                      std::size_t most_rank) {
  constexpr std::size_t largest_scalar = 16;
  if (known.shape) {
    const auto used = [](const Region::Axis& axis) { return axis != Region::Axis(); };
    most_rank = std::ranges::count_if(std::span(known.shape->axes).subspan(1), used);
  } else if (known.bytes <= largest_scalar && most_rank == 1) {
    most_rank = 0;
  }
  std::size_t rank = 0;
  while (rank < most_rank && i + rank + 2 < words.size() && words[i + rank + 2] - 1 < known.bytes)
    ++rank;
  return i + rank + (rank > 0 && views_end_in_padding ? 2 : 1);
}

/// Whether the address in word `i` is that of a View without elements.
bool is_empty_view(const Ledger& ledger, const Known& known, std::span<const std::uintptr_t> words,
                   std::size_t i) {
  constexpr std::size_t small = 64;
  // Kokkos reports an empty View with the size of its header.
  constexpr std::size_t perhaps_empty = 128;
  static const std::size_t distance = distance_to_extent();
  const auto zero = [&](std::size_t axis) {
    return i + distance + axis < words.size() && words[i + distance + axis] == 0;
  };
  return follows_record(ledger, words, i) && known.bytes > small &&
         (zero(0) || (known.bytes == perhaps_empty && (zero(1) || zero(2))));
}

/// Kokkos's random pools and unique tokens guard their memory with locks of their own, and kernels
/// never use a DualView's flags.
bool is_made_for_sharing(std::string_view label) {
  return label.starts_with("Kokkos::Random_") ||
         label.find("UniqueToken::") != std::string_view::npos ||
         label == "DualView::modified_flags";
}

Region likeliest(const Capture& capture) { return capture.readings.front().region; }

}  // namespace

void Capture::list_watches(std::int64_t most_bytes, std::vector<Watch>& watches) const {
  const Region best = likeliest(*this);
  // The reading of a whole allocation has no elements.
  const std::int64_t element = readings.front().view_bytes > 0 ? best.axes[0].count : 0;
  for (const Reading& reading : readings) {
    const auto before = static_cast<std::int64_t>(best.first - reading.region.first);
    watches.emplace_back(reading.region, before + element, most_bytes);
  }
  watches.emplace_back(Region{best.first, {{element, 1}}}, 0, most_bytes);
}

std::vector<Access> Capture::accesses(std::span<const std::uint64_t> changes) const {
  const auto first_changed = static_cast<std::size_t>(
      std::ranges::find_if(changes, [](std::uint64_t change) { return change != 0; }) -
      changes.begin());
  const bool one_changed = first_changed < readings.size();
  const std::size_t view_bytes = readings[one_changed ? first_changed : 0].view_bytes;
  std::vector<Access> result;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].view_bytes != view_bytes || (one_changed && changes[i] == 0)) continue;
    result.push_back({readings[i].region, first_changed < changes.size(), allocation.label,
                      Side::Device, atomic});
  }
  return result;
}

void find_captures(const Ledger& ledger, const Uses::Closure& closure, bool on_gpu,
                   std::vector<Capture>& captures) {
  std::vector<std::uintptr_t> words(closure.bytes.size() / sizeof(std::uintptr_t));
  if (words.empty()) return;
  std::memcpy(words.data(), closure.bytes.data(), words.size() * sizeof(std::uintptr_t));
  std::vector<Capture> own;
  // An unmanaged View may have no record before its data's address.
  std::vector<std::size_t> atomic_addresses = closure.atomic_words;
  for (std::size_t& word : atomic_addresses) word += ledger.find(words[word]) == nullptr ? 1 : 0;
  const auto is_atomic = [&](const Known& known, std::size_t i) {
    if (!views_end_in_padding) return std::ranges::count(atomic_addresses, i) > 0;
    const std::size_t last = last_word(known, words, i, std::size(Region().axes));
    return std::ranges::any_of(closure.atomic_words,
                               [&](std::size_t word) { return i < word && word <= last; });
  };
  for (std::size_t next = 0; next < words.size();) {
    const std::size_t i = next++;
    const Known* const known = ledger.find(words[i]);
    if (known == nullptr) continue;
    if (views_are_padded && follows_record(ledger, words, i))
      next = last_word(*known, words, i, 1) + 1;
    if (is_made_for_sharing(known->label)) continue;
    const bool device = known->space == "Cuda" || known->space == "HIP";
    if ((on_gpu ? known->space == "Host" : device) || is_empty_view(ledger, *known, words, i))
      continue;

    Capture capture{
        *known,
        i > 0 ? read_subview(*known, std::span(words).subspan(i - 1)) : std::vector<Reading>(),
        is_atomic(*known, i)};
    // Without the allocation's shape, a reading may be short of extents that only a type holds.
    if (capture.readings.empty() || !known->shape) capture.readings.push_back({known->whole()});
    const auto same = std::ranges::find(own, likeliest(capture), likeliest);
    if (same == own.end()) {
      own.push_back(std::move(capture));
    } else {
      // A class often holds a View beside an atomic one that it has made from it.
      same->atomic = same->atomic || capture.atomic;
    }
  }
  for (Capture& capture : own) {
    const auto same = std::ranges::find(captures, likeliest(capture), likeliest);
    if (same == captures.end()) {
      captures.push_back(std::move(capture));
    } else {
      same->atomic = same->atomic && capture.atomic;
    }
  }
}

}  // namespace Seira::Impl::Check
