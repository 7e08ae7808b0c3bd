// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sequences, branches and loops. Every team of a crew walks them in step, so there they are plain
// control flow. part.hpp describes the members.

#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/held.hpp>
#include <Seira/program/impl/part.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace Seira {
template <std::copy_constructible Test>
struct Pure;
}  // namespace Seira

namespace Seira::Impl {

template <class T>
concept Predicate = requires(const T& predicate) { static_cast<bool>(predicate()); };

template <class Test>
struct PredicateOf {
  using type = Test;
  static Held<Test> hold(const Test& test) { return Held<Test>(test); }
};
template <class Test>
struct PredicateOf<Pure<Test>> {
  using type = Test;
  static Held<Test> hold(const Pure<Test>& pure) { return Held<Test>(pure.impl_test); }
};

/// A predicate as a kernel takes it.
template <class Exec, class Test, bool IsPure>
struct BoundTest {
  /// A CPU's threads share a cache line at no gain from evaluating it themselves.
  static constexpr bool pure = IsPure && is_gpu<Exec>;
  static constexpr Decision kind = pure ? Decision::Pure : Decision::Writes;

  Borrowed<Exec, Test> test;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool operator()() const {
    if constexpr (Predicate<Test>)
      return static_cast<bool>((*test)());
    else
      return false;
  }
};

/// A predicate as a program keeps it. `Given` may be `Pure`.
template <class Given>
class HeldTest {
  using Test = typename PredicateOf<Given>::type;
  static_assert(Predicate<Test>,
                "Seira: a predicate is a const callable that takes nothing and returns a bool");

 public:
  explicit HeldTest(const Given& given) : m_test(PredicateOf<Given>::hold(given)) {}

  void describe(Uses& uses) const { uses.search(*m_test); }

  template <class Exec>
  [[nodiscard]] auto bind() const {
    return BoundTest<Exec, Test, !std::is_same_v<Test, Given>>{Borrowed<Exec, Test>(m_test)};
  }

 private:
  Held<Test> m_test;
};

/// What the parts with one or two parts of their own share.
template <class First, class Second = Nothing>
struct Parts {
  static constexpr bool is_seira_program = true;
  static constexpr PartTraits impl_traits = First::impl_traits | Second::impl_traits;

  First first;
  Second second = {};

  void impl_list_objects(std::vector<UseOrder*>& objects) const {
    first.impl_list_objects(objects);
    second.impl_list_objects(objects);
  }

  void impl_describe(Uses& uses) const {
    first.impl_describe(uses);
    second.impl_describe(uses);
  }

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    first.impl_visit(survey, times);
    second.impl_visit(survey, times);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }
};

template <class First, class Second>
struct Sequence;

template <class Part>
inline constexpr bool is_sequence = false;
template <class First, class Second>
inline constexpr bool is_sequence<Sequence<First, Second>> = true;

template <class First, class Second>
Sequence<First, Second> chain(const First& first, const Second& second) {
  return {{first, second}};
}

/// In a bound program with foreign stages, all of Seira's own that lie between two of those. It is
/// planned like a program by itself.
template <class Part>
struct Island : Parts<Part> {
  static constexpr bool is_island = true;
  static constexpr PartTraits impl_traits = Part::impl_traits | PartTraits{.has_foreign = true};

  template <class Separate>
  void impl_launch(Separate& separate) const {
    // A single stage has bounds, and nothing to be fused with.
    if constexpr (requires { typename Part::Bounds; }) {
      this->first.impl_launch(separate);
    } else {
      separate.island(this->first);
    }
  }
};

template <class Part>
concept IsIsland = Part::is_island;

/// A bound part as it stands in a whole that is `Foreign` or not.
template <bool Foreign, class Part>
auto within(const Part& part) {
  if constexpr (Foreign && !has_foreign<Part> && !std::is_same_v<Part, Nothing>) {
    return Island<Part>{{part}};
  } else {
    return part;
  }
}

/// A sequence of two such parts, in which no two islands are neighbours.
template <class First, class Second>
auto link(const First& first, const Second& second) {
  if constexpr (is_sequence<First>) {
    return link(first.first, link(first.second, second));
  } else if constexpr (IsIsland<First> && IsIsland<Second>) {
    return within<true>(chain(first.first, second.first));
  } else if constexpr (IsIsland<First> && is_sequence<Second>) {
    if constexpr (IsIsland<decltype(second.first)>) {
      return chain(link(first, second.first), second.second);
    } else {
      return chain(first, second);
    }
  } else {
    return chain(first, second);
  }
}

template <class First, class Second>
struct Sequence : Parts<First, Second> {
  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    Sequence<Bound<First, Exec>, Bound<Second, Exec>> bound{
        {this->first.impl_bind(binding), this->second.impl_bind(binding)}};
    if constexpr (has_foreign<decltype(bound)>) {
      return link(within<true>(bound.first), within<true>(bound.second));
    } else {
      return bound;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return this->first.impl_first_count();
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    return run_within<Sequence>(this->first, crew) && run_within<Sequence>(this->second, crew);
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    this->first.impl_launch(separate);
    this->second.impl_launch(separate);
  }
};

template <class Test, class Then, class Else>
struct BoundBranch : Parts<Then, Else> {
  static constexpr PartTraits impl_traits =
      Parts<Then, Else>::impl_traits | PartTraits{.has_pure_predicate = Test::pure};

  Test test;

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    survey.decision(times);
    Parts<Then, Else>::impl_visit(survey, times);
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    const bool seeking = impl_traits.has_loop && crew.is_seeking();
    bool taken = true;
    if (!seeking && !decide_before<Test::kind>(crew, test, this->first, taken, [] {})) return false;
    if (taken) {
      if (!run_within<BoundBranch>(this->first, crew)) return false;
      if (!seeking || !crew.is_seeking()) return true;
    }
    return run_within<BoundBranch>(this->second, crew);
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    separate.branch(test, this->first, this->second);
  }
};

template <class Test, class Then, class Else>
struct Branch : Parts<Then, Else> {
  HeldTest<Test> test;

  void impl_describe(Uses& uses) const {
    test.describe(uses);
    Parts<Then, Else>::impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    constexpr bool foreign = has_foreign<Bound<Then, Exec>> || has_foreign<Bound<Else, Exec>>;
    const auto bind = [&](const auto& part) { return within<foreign>(part.impl_bind(binding)); };
    return BoundBranch<decltype(test.template bind<Exec>()), decltype(bind(this->first)),
                       decltype(bind(this->second))>{{bind(this->first), bind(this->second)},
                                                     test.template bind<Exec>()};
  }
};

/// The limit on a loop's trips, and the label that an error gives it.
struct TripLimit {
  /// -1 is none.
  std::int64_t trips = -1;
  ShortText label = {};

  /// Before the trip that follows `done` trips.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void check(Worker<Exec>& worker, std::int64_t done) const {
    if (done == trips) fail_in(worker, label, details_of(ProgramFault::TripLimit, 0, done));
  }
};

template <class Test, class Body>
struct BoundLoop : Parts<Body> {
  static constexpr PartTraits impl_traits =
      Body::impl_traits | PartTraits{.has_loop = true, .has_pure_predicate = Test::pure};

  Test test;
  TripLimit limit;
  LoopPlace place;

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    const auto most = static_cast<double>(limit.trips);
    times *= limit.trips < 0 ? Assumed::trips : std::clamp(most, 1.0, Assumed::trips);
    survey.decision(times);
    this->first.impl_visit(survey, times);
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    std::int64_t trips = 0;
    if (crew.is_seeking() && !crew.is_within(place, trips)) return true;
    for (;; ++trips) {
      if (!crew.begin_trip(place, trips)) return false;
      if (!Body::impl_traits.has_loop || !crew.is_seeking()) {
        const auto check_limit = [&] { limit.check(crew.worker(), trips); };
        bool again = false;
        if (!decide_before<Test::kind>(crew, test, this->first, again, check_limit)) return false;
        if (!again) return true;
      }
      if (!this->first.impl_run(crew)) return false;
    }
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    separate.loop(test, limit, place.number, this->first);
  }
};

template <class Test, class Body>
struct Loop : Parts<Body> {
  HeldTest<Test> impl_test;
  TripLimit impl_limit = {};

  void impl_describe(Uses& uses) const {
    impl_test.describe(uses);
    this->first.impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    const int number = binding.loops++;
    return BoundLoop<decltype(impl_test.template bind<Exec>()), Bound<Body, Exec>>{
        {this->first.impl_bind(binding)},
        impl_test.template bind<Exec>(),
        impl_limit,
        {number, binding.loops}};
  }
};

template <class Count, class Body>
struct Repeat : Parts<Body> {
  static constexpr PartTraits impl_traits = Body::impl_traits | PartTraits{.has_loop = true};

  Count count;
  ShortText label;
  LoopPlace place = {};

  void impl_describe(Uses& uses) const {
    uses.search(count);
    this->first.impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    const int number = binding.loops++;
    return Repeat<Count, Bound<Body, Exec>>{
        {this->first.impl_bind(binding)}, count, label, {number, binding.loops}};
  }

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    if constexpr (std::integral<Count>) {
      this->first.impl_visit(survey, times * count);
    } else {
      survey.decision(times * Assumed::trips);
      this->first.impl_visit(survey, times * Assumed::trips);
    }
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    int trips = 0;
    if (crew.is_seeking()) [[unlikely]] {
      if (!crew.is_within(place, trips)) return true;
    } else if (!read_count(crew, count, label, trips)) {
      return false;
    }
    SEIRA_NO_UNROLL
    for (; trips > 0; --trips) {
      if (!crew.begin_trip(place, trips) || !this->first.impl_run(crew)) return false;
      // A team that none of the stages needs never waits, and so would not see a failure.
      const bool looks = Body::impl_traits.has_loop || trips % trips_between_checks == 0;
      if (looks && crew.is_idle() && !crew.site().run_ok()) return false;
    }
    return true;
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    separate.repeat(count, label, place.number, this->first);
  }
};

}  // namespace Seira::Impl
