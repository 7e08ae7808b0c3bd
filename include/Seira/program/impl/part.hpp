// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the parts of a program have in common.
//
// A part as the user makes it knows no instance, and owns its Views and solvers. It has:
//
//   impl_list_objects(objects)   adds the objects, such as solvers, whose uses must be ordered
//   impl_describe(uses)          tells the checker what it reads and writes
//   impl_bind(binding)           returns the part as a kernel on that instance needs it
//
// A bound part has:
//
//   impl_traits                  see `PartTraits`
//   impl_visit(survey, times)    tells a `Survey` of its stages and decisions; `times` is how often
//                                the part is likely to run
//   impl_first_count()           the count that it reads from a View before all else, or -1
//   impl_run(crew)               runs it on every thread of a crew; false if the run has failed
//   impl_launch(separate)        runs it as separate kernels
//
// A bound stage also has `impl_needs()` and `impl_lay_out(team_plan)`; see team_needs.hpp.

#include <Seira/backend/team.hpp>
#include <Seira/instance/impl/use_order.hpp>
#include <Seira/instance/instance.hpp>
#include <Seira/ordered/impl/workspace.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace Seira::Impl {

/// What the type of a bound part says about the kernel that it needs.
struct PartTraits {
  /// It has a stage that follows only some blocks of the one before.
  bool overlaps = false;
  bool has_ordered_stage = false;
  bool has_team_stage = false;
  bool has_range_stage = false;
  bool has_loop = false;
  bool has_pure_predicate = false;
  /// It has a body that can fail the run on a GPU.
  bool may_abort = false;
  /// It has a stage that only the host can submit, and so has no `impl_run`.
  bool has_foreign = false;
  /// Registers must leave room for this many threads on a multiprocessor; 0 sets no bound.
  int most_threads = 0;

  friend constexpr PartTraits operator|(const PartTraits& left, const PartTraits& right) {
    return {left.overlaps || right.overlaps,
            left.has_ordered_stage || right.has_ordered_stage,
            left.has_team_stage || right.has_team_stage,
            left.has_range_stage || right.has_range_stage,
            left.has_loop || right.has_loop,
            left.has_pure_predicate || right.has_pure_predicate,
            left.may_abort || right.may_abort,
            left.has_foreign || right.has_foreign,
            std::max(left.most_threads, right.most_threads)};
  }
};

template <class Part>
inline constexpr bool has_foreign = Part::impl_traits.has_foreign;

/// An array that the host fills in while it plans a run, and that kernels then read.
template <class T>
struct SharedArray {
  T* on_host;
  const T* for_kernels;
};

/// One run of a program, while its parts are bound.
template <class Exec>
class Binding {
 public:
  Binding(const Instance<Exec>& its_instance, const Call& call)
      : instance(its_instance), m_call(call) {}

  const Instance<Exec>& instance;
  /// Memory that the kernels use, which must live until they are submitted.
  std::vector<std::shared_ptr<const void>> temporaries;
  /// Each loop takes the next number, before the loops within it.
  int loops = 0;

  template <class T>
  [[nodiscard]] SharedArray<T> share(std::vector<T> values) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(values));
    temporaries.push_back(kept);
    if (!is_gpu<Exec> || kept->empty()) return {kept->data(), kept->data()};
    const std::size_t bytes = kept->size() * sizeof(T);
    m_uploads.push_back({workspace().allocate(bytes, m_call), kept->data(), bytes});
    return {kept->data(), static_cast<const T*>(m_uploads.back().memory.data())};
  }

  /// Uninitialized memory for the kernels of this run.
  template <class T>
  [[nodiscard]] T* allocate(std::size_t count) {
    if (count == 0) return nullptr;
    const auto memory =
        std::make_shared<PooledMemory>(workspace().allocate(count * sizeof(T), m_call));
    temporaries.push_back(memory);
    return static_cast<T*>(memory->data());
  }

  /// Gives the kernels the shared arrays as they now are.
  void upload(const Call& call) const {
    for (const Upload& each : m_uploads)
      upload_into(queue_of(instance), each.memory.data(), each.from, each.bytes, call);
  }

 private:
  struct Upload {
    PooledMemory memory;
    const void* from;
    std::size_t bytes;
  };

  [[nodiscard]] Workspace& workspace() const { return Workspace::of(queue_of(instance), m_call); }

  /// It lives only while the parts are bound.
  const Call& m_call;
  std::vector<Upload> m_uploads;
};

template <class Part, class Exec>
using Bound = decltype(std::declval<const Part&>().impl_bind(std::declval<Binding<Exec>&>()));

/// The defaults of a part.
struct ProgramPart {
  static constexpr bool is_seira_program = true;
  static constexpr PartTraits impl_traits = {};

  void impl_list_objects(std::vector<UseOrder*>& /*objects*/) const {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t impl_first_count() const { return -1; }
};

struct Nothing : ProgramPart {
  void impl_describe(Uses& /*uses*/) const {}

  template <class Exec>
  [[nodiscard]] Nothing impl_bind(Binding<Exec>& /*binding*/) const {
    return {};
  }

  template <class Survey>
  void impl_visit(Survey& /*survey*/, double /*times*/) {}

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& /*crew*/) const {
    return true;
  }

  template <class Separate>
  void impl_launch(Separate& /*separate*/) const {}
};

/// Runs a part of `Whole`. A team that is seeking the crew's loop passes all that has no loop.
template <class Whole, class Part, class Crew>
[[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool run_within(const Part& part, Crew& crew) {
  if constexpr (Whole::impl_traits.has_loop && !Part::impl_traits.has_loop) {
    if (crew.is_seeking()) [[unlikely]]
      return true;
  }
  return part.impl_run(crew);
}

}  // namespace Seira::Impl
