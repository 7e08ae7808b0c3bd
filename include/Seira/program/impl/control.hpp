// SPDX-License-Identifier: Apache-2.0
#pragma once

// Sequences, branches and loops. Every team walks them in step, so they are plain control flow.
// part.hpp describes the members.

#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/part.hpp>

#include <cstdint>

namespace Seira::Impl {

template <class T>
concept Predicate = requires(const T& predicate) { static_cast<bool>(predicate()); };

template <class Test>
constexpr void require_predicate() {
  static_assert(Predicate<Test>,
                "Seira: a predicate is a const callable that takes nothing and returns a bool");
}

template <class Test>
KOKKOS_FORCEINLINE_FUNCTION bool holds([[maybe_unused]] const Test& test) {
  if constexpr (Predicate<Test>)
    return static_cast<bool>(test());
  else
    return false;
}

struct Nothing : ProgramPart {
  void impl_describe(Uses& /*uses*/) const {}

  template <class Exec>
  [[nodiscard]] Nothing impl_bind(Binding<Exec>& /*binding*/) const {
    return {};
  }

  template <class Visit>
  void impl_visit(const Visit& /*visit*/) {}

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& /*crew*/) const {
    return true;
  }
};

template <class Part, class Exec>
using Bound = decltype(std::declval<const Part&>().impl_bind(std::declval<Binding<Exec>&>()));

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

  template <class Visit>
  void impl_visit(const Visit& visit) {
    first.impl_visit(visit);
    second.impl_visit(visit);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }
};

template <class First, class Second>
struct Sequence : Parts<First, Second> {
  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return Sequence<Bound<First, Exec>, Bound<Second, Exec>>{
        {this->first.impl_bind(binding), this->second.impl_bind(binding)}};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const {
    return this->first.impl_first_count();
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    return this->first.template impl_run<Report>(crew) &&
           this->second.template impl_run<Report>(crew);
  }

  template <class Launches>
  void impl_launch(Launches& launches) const {
    launches.launch(this->first);
    launches.launch(this->second);
  }
};

template <class Test, class Then, class Else>
struct Branch : Parts<Then, Else> {
  Test test;

  void impl_describe(Uses& uses) const {
    uses.search(test);
    Parts<Then, Else>::impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return Branch<Test, Bound<Then, Exec>, Bound<Else, Exec>>{
        {this->first.impl_bind(binding), this->second.impl_bind(binding)}, test};
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    bool taken = false;
    if (!decide_before(crew, [&] { return holds(test); }, this->first, taken, [] {})) return false;
    return taken ? this->first.template impl_run<Report>(crew)
                 : this->second.template impl_run<Report>(crew);
  }

  template <class Launches>
  void impl_launch(Launches& launches) const {
    launches.decide(test) ? launches.launch(this->first) : launches.launch(this->second);
  }
};

template <class Test, class Body>
struct Loop : Parts<Body> {
  Test impl_test;
  /// -1 is none.
  std::int64_t impl_limit = -1;
  ShortText impl_label = {};

  void impl_describe(Uses& uses) const {
    uses.search(impl_test);
    this->first.impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return Loop<Test, Bound<Body, Exec>>{
        {this->first.impl_bind(binding)}, impl_test, impl_limit, impl_label};
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    for (std::int64_t trips = 0;; ++trips) {
      const auto test = [&] { return holds(impl_test); };
      const auto check_limit = [&] {
        if (trips == impl_limit)
          fail_in(crew.worker(), impl_label, details_of(ProgramFault::TripLimit, 0, trips));
      };
      bool again = false;
      if (!decide_before(crew, test, this->first, again, check_limit)) return false;
      if (!again) return true;
      if (!this->first.template impl_run<Report>(crew)) return false;
    }
  }

  template <class Launches>
  void impl_launch(Launches& launches) const {
    for (std::int64_t trips = 0; launches.decide(impl_test); ++trips) {
      if (trips == impl_limit) launches.fail(impl_label, ProgramFault::TripLimit, trips);
      launches.launch(this->first);
    }
  }
};

template <class Count, class Body>
struct Repeat : Parts<Body> {
  Count count;
  ShortText label;

  void impl_describe(Uses& uses) const {
    uses.search(count);
    this->first.impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return Repeat<Count, Bound<Body, Exec>>{{this->first.impl_bind(binding)}, count, label};
  }

  template <bool Report, class Exec>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew<Exec>& crew) const {
    int trips = 0;
    bool ok = read_count(crew, count, label, trips);
    SEIRA_NO_UNROLL
    for (; ok && trips > 0; --trips) ok = this->first.template impl_run<Report>(crew);
    return ok;
  }

  template <class Launches>
  void impl_launch(Launches& launches) const {
    for (int trips = launches.read(count, label); trips > 0; --trips) launches.launch(this->first);
  }
};

}  // namespace Seira::Impl
