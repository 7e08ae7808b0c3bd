// SPDX-License-Identifier: Apache-2.0
// The edit distances of many pairs of words, as one recurrence.
#include <Seira.hpp>
#include <string>

#include "common.hpp"

namespace {

using Example::Exec;

struct EditDistance {
  /// By pair, and then by letter.
  Kokkos::View<char**, Kokkos::LayoutRight> first, second;
  Kokkos::View<int* [2], Kokkos::LayoutRight> lengths;
  Kokkos::View<int*> distances;

  KOKKOS_FUNCTION int boundary(Seira::SweepCell cell) const { return cell.i + cell.j + 2; }

  KOKKOS_FUNCTION int operator()(Seira::SweepCell cell, int up, int left, int diagonal) const {
    const bool same = first(cell.sweep, cell.i) == second(cell.sweep, cell.j);
    return Kokkos::min(Kokkos::min(up, left) + 1, diagonal + (same ? 0 : 1));
  }

  KOKKOS_FUNCTION void store(Seira::SweepCell cell, int distance) const {
    if (cell.i + 1 == lengths(cell.sweep, 0) && cell.j + 1 == lengths(cell.sweep, 1))
      distances(cell.sweep) = distance;
  }
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

EditDistance upload(const Example::Instance& a, const Pairs& pairs, int longest) {
  const auto letters = [&] {
    return Seira::make_view<char**, Kokkos::LayoutRight>(a, "letters", pairs.size(), longest);
  };
  const EditDistance body{
      letters(), letters(),
      Seira::make_view<int* [2], Kokkos::LayoutRight>(a, "lengths", pairs.size()),
      Seira::make_view<int*>(a, "distances", pairs.size())};
  const auto first = Seira::create_mirror_view(a, body.first);
  const auto second = Seira::create_mirror_view(a, body.second);
  const auto lengths = Seira::create_mirror_view(a, body.lengths);
  a.fence();
  for (std::size_t n = 0; n < pairs.size(); ++n) {
    lengths(n, 0) = static_cast<int>(pairs[n].first.copy(&first(n, 0), longest));
    lengths(n, 1) = static_cast<int>(pairs[n].second.copy(&second(n, 0), longest));
  }
  Seira::deep_copy(a, body.first, first);
  Seira::deep_copy(a, body.second, second);
  Seira::deep_copy(a, body.lengths, lengths);
  return body;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto a = Seira::make_instance<Exec>("words");
  const Pairs pairs{{"kitten", "sitting"}, {"flaw", "lawn"}, {"intention", "execution"}};
  const EditDistance body = upload(a, pairs, 9);

  std::vector<Seira::SweepBox<2>> boxes;
  for (const auto& [first, second] : pairs) boxes.push_back({{first.size(), second.size()}});
  Seira::recurrence(a, "distances", boxes, body);
  return Example::verdict(Example::read(a, body.distances) == std::vector{3, 2, 5});
}
