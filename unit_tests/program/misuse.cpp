// SPDX-License-Identifier: Apache-2.0
// With SEIRA_MISUSE, each line makes one mistake that misuse.sh expects a message for.

#include <Seira/program/run.hpp>

struct TakesInt {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

void misuse([[maybe_unused]] const Seira::Instance<>& a,
            [[maybe_unused]] const Kokkos::View<int>& sum) {
#ifdef SEIRA_MISUSE
  Seira::run(a, "", Seira::stage("", 1, 1, TakesInt()));
  Seira::run(a, "", Seira::team_stage("", 1, 1, TakesInt()));
  Seira::run(a, "", Seira::reduce_stage("", 1, 1, TakesInt(), sum));
  Seira::run(a, "", Seira::while_(TakesInt(), Seira::sequence()));
  (void)Seira::stage("", 1, 1, TakesInt()).after(TakesInt());
#endif
}
