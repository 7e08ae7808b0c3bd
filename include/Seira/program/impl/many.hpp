// SPDX-License-Identifier: Apache-2.0
#pragma once

// A vector of parts of one type, one after another. part.hpp describes the members.

#include <Seira/program/impl/part.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace Seira::Impl {

/// What the parts that hold a vector share.
template <class Part>
struct PartVector : ProgramPart {
  std::shared_ptr<const std::vector<Part>> parts;

  explicit PartVector(std::vector<Part> all)
      : parts(std::make_shared<const std::vector<Part>>(std::move(all))) {}

  void impl_list_objects(std::vector<UseOrder*>& objects) const {
    for (const Part& part : *parts) part.impl_list_objects(objects);
  }

  void impl_describe(Uses& uses) const {
    for (const Part& part : *parts) part.impl_describe(uses);
  }

  template <class Exec>
  [[nodiscard]] SharedArray<Bound<Part, Exec>> bind_all(Binding<Exec>& binding) const {
    std::vector<Bound<Part, Exec>> bound;
    bound.reserve(parts->size());
    for (const Part& part : *parts) bound.push_back(part.impl_bind(binding));
    return binding.share(std::move(bound));
  }
};

template <class Part>
struct BoundMany : ProgramPart {
  static constexpr PartTraits impl_traits = Part::impl_traits;

  SharedArray<Part> parts;
  int count;

  template <class Survey>
  void impl_visit(Survey& survey, double times) {
    for (int i = 0; i < count; ++i) parts.on_host[i].impl_visit(survey, times);
  }

  template <class Crew>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool impl_run(Crew& crew) const {
    SEIRA_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      if (!parts.for_kernels[i].impl_run(crew)) return false;
    }
    return true;
  }

  template <class Separate>
  void impl_launch(Separate& separate) const {
    for (int i = 0; i < count; ++i) parts.on_host[i].impl_launch(separate);
  }
};

template <class Part>
struct Many : PartVector<Part> {
  using PartVector<Part>::PartVector;

  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    return BoundMany<Bound<Part, Exec>>{
        {}, this->bind_all(binding), static_cast<int>(this->parts->size())};
  }
};

}  // namespace Seira::Impl
