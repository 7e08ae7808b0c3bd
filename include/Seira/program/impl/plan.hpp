// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/ordered/parallel_for.hpp>
#include <Seira/program/control.hpp>
#include <Seira/program/stage.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>

namespace Seira::Impl {

/// The launch that a program's stages need together.
template <class Exec>
class ProgramPlan {
  static constexpr int subgroup = Subgroup<Exec>::size;
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int usual_team_size = 256;
  /// Up to this width a block loops within one subgroup, where barriers are nearly free.
  static constexpr int widest_packed = 128;

 public:
  /// Fills in the shape of every stage.
  template <class Root>
  ProgramPlan(const Exec& exec, Root& root) {
    int widest_team = 0;
    root.impl_visit([&](const auto& stage) {
      if (stage.impl_work.whole_team) widest_team = std::max(widest_team, stage.impl_shape.width);
    });
    if (gpu)
      team_size = widest_team > 0 ? ((std::min(widest_team, 1 << 30) - 1) / subgroup + 1) * subgroup
                                  : usual_team_size;
    m_reserved = Tasks<Exec, NeedsAll>::exchange_bytes(team_size);
    m_room = TeamBackend<Exec>::max_level_zero(exec, team_size) -
             TeamBackend<Exec>::reserved_scratch - m_reserved;
    scratch[0] = m_reserved;
    root.impl_visit([&](auto& stage) { add(stage); });
    teams =
        gpu ? std::min(teams, std::max(1, concurrency_of(exec) / team_size)) : concurrency_of(exec);
  }

  int team_size = 1;
  int teams = 1;
  std::size_t scratch[2] = {0, 0};

 private:
  template <class Stage>
  void add(Stage& stage) {
    StageShape& shape = stage.impl_shape;
    const bool whole_team = stage.impl_work.whole_team;
    const std::size_t own = whole_team ? functor_scratch(stage.impl_work.body, team_size) : 0;
    const int threads = whole_team ? team_size : shape.width;
    const std::size_t bytes[2] = {shape.requested.bytes(0, threads, own),
                                  shape.requested.bytes(1, threads, 0)};
    const std::size_t limits[2] = {m_room, std::size_t{1} << 30};
    shape.threads = whole_team || shape.width > widest_packed
                        ? team_size
                        : std::min<int>(std::bit_ceil<unsigned>(shape.width), subgroup);
    shape.pack = team_size / shape.threads;
    shape.place_shift = std::countr_zero(std::bit_ceil<unsigned>(shape.threads));
    for (const int level : {0, 1}) {
      if (bytes[level] > limits[level]) {
        Call{"run", shape.label.str()}.fail("the stage's level-" + std::to_string(level) +
                                            " scratch is " + std::to_string(bytes[level]) +
                                            " bytes, but at most " + std::to_string(limits[level]) +
                                            " is possible");
      }
      shape.scratch[level] = static_cast<std::uint32_t>(bytes[level]);
    }
    if (bytes[0] > 0)
      shape.pack = static_cast<int>(std::min<std::size_t>(shape.pack, m_room / bytes[0]));
    shape.pack = static_cast<int>(std::bit_floor<unsigned>(shape.pack));
    scratch[0] = std::max(scratch[0], m_reserved + shape.pack * bytes[0]);
    scratch[1] = std::max(scratch[1], shape.pack * bytes[1]);
    if constexpr (std::integral<decltype(stage.impl_count)>) {
      teams = std::max(teams, (stage.impl_count - 1) / shape.pack + 1);
    } else {
      // More teams make every wait longer, so a count that is not known gets a moderate number.
      teams = std::max(teams, teams_for_unknown_count);
    }
  }

  static constexpr int teams_for_unknown_count = 128;
  std::size_t m_reserved = 0;
  std::size_t m_room = 0;
};

template <class Exec, class Root>
struct ProgramKernel {
  Root root;
  CrewBoard* board;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    Crew<Exec> crew(block, board);
    if (crew.assemble()) (void)root.template impl_run<Root::impl_overlaps>(crew);
  }
};

}  // namespace Seira::Impl
