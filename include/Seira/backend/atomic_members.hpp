// SPDX-License-Identifier: Apache-2.0
#pragma once

// Finds, at compile time, where a functor or a lambda holds Views with the `Atomic` trait.
//
// C++ cannot list a class's members, but it does forbid two objects of one type to share an
// address, and an atomic View begins with an empty object whose type no other View contains. So an
// empty class that has such a marker in each word can lie on top of a functor only if the functor
// has none in those words. If it cannot, the two together grow, and `sizeof` tells. Halving the
// range of words then finds each place.

#include <Seira/backend/view_record.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace Seira::Impl {
namespace AtomicMembers {

inline constexpr std::size_t word = sizeof(void*);
/// Bounds the compiler's work on a large functor.
inline constexpr std::size_t most_words = 1024;

template <class... Empty>
struct alignas(word) Together : Empty... {};

#ifdef SEIRA_IMPL_LEGACY_VIEWS
// The marker is the View's traits, whose type depends on how the View's own is spelled.
using Atomic = Kokkos::MemoryTraits<Kokkos::Atomic>;

template <class Data, class Exec>
using SpellingsOn = Together<
    Kokkos::ViewTraits<Data, Exec, Atomic>,
    Kokkos::ViewTraits<Data, typename Exec::memory_space, Atomic>,
    Kokkos::ViewTraits<Data, typename Exec::device_type, Atomic>,
    Kokkos::ViewTraits<Data, typename Exec::array_layout, typename Exec::device_type, Atomic>>;

using Default = Kokkos::DefaultExecutionSpace;
using Host = Kokkos::DefaultHostExecutionSpace;

template <class Data>
using Spellings =
    std::conditional_t<std::is_same_v<Default, Host>,
                       Together<Kokkos::ViewTraits<Data, Atomic>, SpellingsOn<Data, Default>>,
                       Together<Kokkos::ViewTraits<Data, Atomic>, SpellingsOn<Data, Default>,
                                SpellingsOn<Data, Host>>>;
template <class T>
using MarkerOf = Together<Spellings<T>, Spellings<T*>, Spellings<T**>>;
#else
template <class T>
using MarkerOf = Kokkos::Impl::AtomicAccessorRelaxed<T>;
#endif

/// Takes up a word among others of its kind, and marks nothing.
struct alignas(word) Gap {};

struct AtFirstByte : MarkerOf<int>,
                     MarkerOf<unsigned>,
                     MarkerOf<long>,
                     MarkerOf<unsigned long>,
                     MarkerOf<float>,
                     MarkerOf<double> {};

/// An empty class with so many of `Each`, one after another.
template <class Each, std::size_t Words>
struct Row {
  [[no_unique_address]] Row<Each, Words / 2> first;
  [[no_unique_address]] Row<Each, Words - Words / 2> second;
};
template <class Each>
struct Row<Each, 1> {
  [[no_unique_address]] Each each;
};
template <class Each>
struct Row<Each, 0> {};

/// In a padded View of rank 0, the marker shares its word with other empty members.
struct Markers : Together<Gap, Row<AtFirstByte, views_are_padded ? word : 1>> {};

template <std::size_t First, std::size_t Words>
struct Window {
  [[no_unique_address]] Row<Gap, First> gaps;
  [[no_unique_address]] Row<Markers, Words> markers;
};

template <class Below, class Above>
struct Overlay {
  Below below;
  [[no_unique_address]] Above above;
};

template <class Below, class Above>
inline constexpr bool collide = sizeof(Overlay<Below, Above>) >= sizeof(Below) + sizeof(Above);

template <class Functor, std::size_t First, std::size_t Words>
void find([[maybe_unused]] std::vector<std::size_t>& words) {
  if constexpr (!collide<Functor, Window<First, Words>>) {
    return;
  } else if constexpr (Words == 1) {
    words.push_back(First);
  } else {
    find<Functor, First, Words / 2>(words);
    find<Functor, First + Words / 2, Words / 2>(words);
  }
}

}  // namespace AtomicMembers

/// The words of a `Functor` at which an atomic View begins, or ends if Views end in padding.
template <class Functor>
std::vector<std::size_t> atomic_words() {
  using namespace AtomicMembers;
  std::vector<std::size_t> words;
  if constexpr (sizeof(Functor) >= 2 * word)
    find<Functor, 0, std::min(std::bit_ceil(sizeof(Functor) / word), most_words)>(words);
  return words;
}

}  // namespace Seira::Impl
