// SPDX-License-Identifier: Apache-2.0
// usage: example_smith_waterman [FIRST.fa SECOND.fa]
// Without files it aligns generated sequences, and checks the score against a serial loop.

#include "smith_waterman.hpp"

#include "fasta.hpp"

int main(int argc, char** argv) try {
  using namespace Example;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 1 && argc != 3) throw std::runtime_error("give two FASTA files, or none");
  const auto [first, second] =
      argc == 3 ? std::pair{read_fasta(argv[1]), read_fasta(argv[2])} : related_sequences(3001);
  const auto instance = Seira::make_instance("align");
  const auto best = Seira::make_view<int>(instance, "best");
  align(instance, upload(instance, first, second), best);
  const int score = read(instance, best).front();
  std::printf("%zu x %zu letters, score %d\n", first.size(), second.size(), score);
  return argc == 3 ? 0 : verdict(score == serial_score(first, second));
} catch (const std::exception& error) {
  std::fprintf(stderr, "smith_waterman: %s\n", error.what());
  return 2;
}
