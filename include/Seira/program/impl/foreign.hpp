// SPDX-License-Identifier: Apache-2.0
#pragma once

// A stage that the host submits, and that no kernel of Seira's can hold. part.hpp describes the
// members.

#include <Seira/backend/graph.hpp>
#include <Seira/program/impl/count.hpp>
#include <Seira/program/impl/held.hpp>
#include <Seira/program/impl/part.hpp>

#include <concepts>
#include <memory>
#include <string>

namespace Seira::Impl {

template <class Exec>
struct Foreign : ProgramPart {
  static constexpr PartTraits impl_traits{.has_foreign = true};

  const Label* label;
  const void* work;
  void (*invoke)(const void* work, const Exec& exec);

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    survey.foreign(text_or_place(*label), times);
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    separate.foreign(*this);
  }

  void submit(const Instance<Exec>& instance) const {
    instance.submit(*label, [this](const Exec& exec) { invoke(work, exec); });
  }

  /// The work goes to a Kokkos instance that does nothing else. So no other thread fences it
  /// meanwhile, and no later launch makes Kokkos move the scratch that the graph points to.
  [[nodiscard]] Fragment capture(const Instance<Exec>& instance, const Call& call) const {
    Queue& queue = queue_of(instance);
    std::shared_ptr<void>& kept = Workspace::of(queue, call).capturing_instance();
    // It stays only after a capture that went well.
    auto owner = std::static_pointer_cast<Instance<Exec>>(std::exchange(kept, nullptr));
    if (!owner) owner = std::make_shared<Instance<Exec>>(instance_for_capture<Exec>(queue, call));
    const Instance<Exec>& side = *owner;
    std::string obstacle;
    Fragment fragment = side.submit(*label, [&](const Exec& exec) {
      const PollingPause pause;
      Fragment captured = capture_fragment(exec, [&] { invoke(work, exec); }, obstacle);
      // The work may have made ordered launches.
      queue.coverage().add(queue_of(side).coverage());
      return captured;
    });
    if (fragment) {
      kept = owner;
      if (queue.recording()) queue.recording()->keep(owner);
      return {fragment.get(), [fragment, owner](void* /*graph*/) {}};
    }
    call.fail("stage \"" + text_or_place(*label).str() + "\" cannot be part of a graph, since " +
              obstacle + "; change that, or run the program with RunMode::HostDriven");
  }
};

template <class Work>
struct LabelledWork {
  Label label;
  Work work;
};

/// What `submit_stage` returns.
template <class Work>
struct UnboundForeign : ProgramPart {
  Held<LabelledWork<Work>> held;

  void impl_describe(Uses& uses) const { uses.search(held->work, &held->label); }

  template <class Exec>
  [[nodiscard]] Foreign<Exec> impl_bind(Binding<Exec>& /*binding*/) const {
    constexpr bool callable = std::invocable<const Work&, const Exec&>;
    static_assert(callable,
                  "Seira: the work of a submit_stage is a const callable that takes a const Exec&");
    return {{}, &held->label, &held->work, [](const void* work, const Exec& exec) {
              if constexpr (callable) (*static_cast<const Work*>(work))(exec);
            }};
  }
};

}  // namespace Seira::Impl
