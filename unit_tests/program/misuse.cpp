// SPDX-License-Identifier: Apache-2.0
// With SEIRA_MISUSE, each line makes one mistake that misuse.sh expects a message for.

#include <Kokkos_DynamicView.hpp>
#include <Kokkos_OffsetView.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <Seira/algorithms/recurrence.hpp>
#include <Seira/instance/mirror.hpp>
#include <Seira/instance/parallel_reduce.hpp>
#include <Seira/instance/resize.hpp>
#include <Seira/program/run.hpp>

struct TakesInt {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

template <class Returned>
struct KeepsNothing {
  [[nodiscard]] KOKKOS_FUNCTION int boundary(Seira::SweepCell /*cell*/) const { return 0; }
  KOKKOS_FUNCTION Returned operator()(Seira::SweepCell /*cell*/, int up, int /*left*/) const {
    return up;
  }
};

struct ReducesCopies : KeepsNothing<int> {
  KOKKOS_FUNCTION void reduce(Seira::SweepCell /*cell*/, int /*value*/, int /*sum*/) const {}
  KOKKOS_FUNCTION void join(int& /*sum*/, const int& /*more*/) {}
};

void misuse([[maybe_unused]] const Seira::Instance<>& a,
            [[maybe_unused]] const Kokkos::View<int>& sum) {
#ifdef SEIRA_MISUSE
  Seira::run(a, "", Seira::stage("", 1, 1, TakesInt()));
  Seira::run(a, "", Seira::team_stage("", 1, 1, TakesInt()));
  Seira::run(a, "", Seira::reduce_stage("", 1, 1, TakesInt(), sum));
  Seira::run(a, "", Seira::while_(TakesInt(), Seira::sequence()));
  (void)Seira::stage("", 1, 1, TakesInt()).after(TakesInt());
  Seira::run(a, "", Seira::reduce_stage("", 1, TakesInt(), sum));
  Seira::run(a, "",
             Seira::stage("", Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {1, 1}), TakesInt()));
  Seira::run(a, "", Seira::single_stage("", TakesInt()));
  Seira::run(a, "", Seira::reduce_stage("", 1, TakesInt(), 0.0));
  Seira::run(a, "", Seira::reduce_stage("", 1, TakesInt(), Kokkos::View<int*>()));
  (void)Seira::stage("", 1, TakesInt()).joined_by_all();
  (void)Seira::stage("", 1, TakesInt()).with_scratch(0, Kokkos::PerTeam(1));

  Kokkos::UnorderedMap<int, int> map;
  Kokkos::Experimental::OffsetView<int*> offset;
  Kokkos::View<int*, Kokkos::MemoryUnmanaged> unmanaged;
  Seira::parallel_for(a, Kokkos::WorkGraphPolicy<>({}), TakesInt());
  Seira::deep_copy(a, map, map);
  (void)Seira::create_mirror_view(a, Kokkos::Experimental::DynamicView<int*>());
  Seira::resize(a, offset, 3);
  Seira::resize(a, unmanaged, 3);
  (void)Seira::make_view<int**>(a, "", 3);
  (void)Seira::make_view<int*>(a, Kokkos::view_wrap(sum.data()), 3);

  const Seira::SweepBox<2> box{{1, 1}};
  (void)Seira::recurrence_stage("", box, KeepsNothing<double>());
  (void)Seira::recurrence_stage("", box, ReducesCopies(), sum);
#endif
}
