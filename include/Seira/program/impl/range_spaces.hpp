// SPDX-License-Identifier: Apache-2.0
#pragma once

// The spaces whose units are indices. A GPU's task has one for each thread. space.hpp describes the
// members.

#include <Seira/backend/policy.hpp>
#include <Seira/program/impl/space.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace Seira::Impl {

template <class Policy>
class IndexSpace : public SpaceOf<Policy> {
 public:
  static constexpr PartTraits traits{.has_range_stage = true};
  static constexpr bool has_blocks = false;
  /// Its teams are whole subgroups.
  using Bounds = std::conditional_t<(Policy::launch_bounds::maxTperB < 64), Kokkos::LaunchBounds<>,
                                    typename Policy::launch_bounds>;

  template <class Exec>
  [[nodiscard]] TeamNeeds needs() const {
    return {.whole_subgroups = true};
  }

  template <class Exec, class Body>
  Footprint lay_out(const TeamPlan& plan, const Body& /*body*/) {
    this->template divide<Exec>(plan, plan.shape.threads());
    return {};
  }
};

/// A count, or a `Kokkos::RangePolicy`.
template <class Policy>
class RangeSpace : public IndexSpace<Policy> {
  using Index = typename Policy::index_type;
  using Offset = std::conditional_t<(sizeof(Index) > 4), std::uint64_t, std::uint32_t>;

 public:
  template <class Exec>
  using Arguments = std::tuple<const Index&>;

  explicit RangeSpace(Index begin = 0) : m_begin(static_cast<Offset>(begin)) {}

  template <class Exec, bool Callable, bool Reduces>
  static constexpr void require() {
    static_assert(Callable,
                  "Seira: a range stage's functor is a const callable that takes the policy's work "
                  "tag, if any, an index, and a reference to each result's value type");
  }

  template <class Exec, class Gate, class Call>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Task<Exec>& task, const Gate& /*gate*/,
                                       const Call& call) const {
    if constexpr (is_gpu<Exec>) {
      const Offset first = Offset{task.number} * static_cast<Offset>(task.site.threads);
      const auto thread = static_cast<Offset>(task.site.thread);
      if (thread < static_cast<Offset>(task.split.units) - first)
        call(static_cast<Index>(m_begin + first + thread));
    } else {
      const auto end = static_cast<Index>(m_begin + task.end());
      for (auto i = static_cast<Index>(m_begin + task.begin()); i < end; ++i) call(Index{i});
    }
  }

 private:
  Offset m_begin;
};

/// Divides numbers below 2^31 or 2^63 by a multiplication, since a GPU has no instruction for it.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint64_t value)
      : m_value(value),
        m_shift(static_cast<int>(std::bit_width(value - 1))),
        m_magic(static_cast<std::uint64_t>((((Wide{1} << m_shift) - value) << 64) / value + 1)),
        m_short_magic(static_cast<std::uint32_t>(((m_magic - 1) >> 32) + 1)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t value() const { return m_value; }

  /// Leaves the quotient in `number`, and returns the remainder.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take(std::uint64_t& number) const {
    const std::uint64_t whole = number;
    number = (static_cast<std::uint64_t>(Wide{whole} * m_magic >> 64) + whole) >> m_shift;
    return whole - number * m_value;
  }
  /// The divisor is below 2^31 too.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t take(std::uint32_t& number) const {
    const std::uint32_t whole = number;
    number =
        (static_cast<std::uint32_t>(std::uint64_t{whole} * m_short_magic >> 32) + whole) >> m_shift;
    return whole - number * static_cast<std::uint32_t>(m_value);
  }

 private:
  using Wide = __uint128_t;

  std::uint64_t m_value = 1;
  int m_shift = 0;
  std::uint64_t m_magic = 1;
  std::uint32_t m_short_magic = 1;
};

/// A `Kokkos::MDRangePolicy`. A CPU's units are its tiles. A GPU's are the points of one tile after
/// another, or of the whole range if the policy names no tiles. Axis 0 is the innermost.
template <class Policy>
class BoxSpace : public IndexSpace<Policy> {
  using Index = typename Policy::index_type;
  using Axes = std::make_index_sequence<Policy::rank>;
  static constexpr int rank = Policy::rank;
  static constexpr bool gpu = is_gpu<typename Policy::execution_space>;

  template <std::size_t... Axis>
  static std::tuple<std::conditional_t<true, const Index&, decltype(Axis)>...> arguments(
      std::index_sequence<Axis...>);

 public:
  template <class Exec>
  using Arguments = decltype(arguments(Axes()));

  explicit BoxSpace(const Policy& policy) {
    const auto box = bounds_of(policy);
    std::uint64_t volume = 1;
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t extent = std::max<std::int64_t>(box.extent[axis], 1);
      const std::int64_t tile =
          gpu && box.default_tiles ? extent : std::clamp<std::int64_t>(box.tile[axis], 1, extent);
      m_lower[axis] = box.lower[axis];
      m_extent[axis] = box.extent[axis];
      m_tile[axis] = Divisor(tile);
      m_tiles[axis] = Divisor((extent - 1) / tile + 1);
      m_tiled = m_tiled || tile < extent;
      volume *= tile;
    }
    m_volume = Divisor(std::clamp<std::uint64_t>(volume, 1, std::uint64_t{1} << 62));
  }

  /// As a double, so that an absurd range does not wrap around.
  [[nodiscard]] double units() const {
    double count = 1;
    for (int axis = 0; axis < rank; ++axis) {
      if (m_extent[axis] <= 0) return 0;
      count *= static_cast<double>(m_tiles[axis].value() * (gpu ? m_tile[axis].value() : 1));
    }
    return count;
  }

  template <class Exec, bool Callable, bool Reduces>
  static constexpr void require() {
    static_assert(Callable,
                  "Seira: an MDRange stage's functor is a const callable that takes the policy's "
                  "work tag, if any, an index for each dimension, and a reference to each result's "
                  "value type");
  }

  template <class Exec, class Gate, class Call>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Task<Exec>& task, const Gate& /*gate*/,
                                       const Call& call) const {
    Index index[rank];
    if constexpr (gpu) {
      const std::uint64_t unit = std::uint64_t{task.number} * task.site.threads + task.site.thread;
      if (unit >= task.split.units) return;
      const bool is_short = task.split.units < std::uint64_t{1} << 31;
      if (is_short ? find_point(static_cast<std::uint32_t>(unit), index) : find_point(unit, index))
        apply(call, index, Axes());
    } else {
      for (std::uint64_t unit = task.begin(); unit < task.end(); ++unit) {
        Index begin[rank];
        Index end[rank];
        std::uint64_t tile = unit;
        for (int axis = 0; axis < rank; ++axis) {
          const auto size = static_cast<std::int64_t>(m_tile[axis].value());
          const auto first = static_cast<std::int64_t>(m_tiles[axis].take(tile)) * size;
          begin[axis] = static_cast<Index>(m_lower[axis] + first);
          end[axis] = static_cast<Index>(m_lower[axis] + Kokkos::min(first + size, m_extent[axis]));
        }
        walk<rank - 1>(call, begin, end, index);
      }
    }
  }

 private:
  /// False for a point of a tile that lies beyond the range.
  template <class Size>
  KOKKOS_FORCEINLINE_FUNCTION bool find_point(Size unit, Index (&index)[rank]) const {
    Size tile = unit;
    Size point = m_tiled ? m_volume.take(tile) : unit;
    bool inside = true;
    SEIRA_UNROLL
    for (int axis = 0; axis < rank; ++axis) {
      Size offset = axis + 1 < rank ? m_tile[axis].take(point) : point;
      if (m_tiled) {
        offset += (axis + 1 < rank ? m_tiles[axis].take(tile) : tile) *
                  static_cast<Size>(m_tile[axis].value());
        inside = inside && static_cast<std::int64_t>(offset) < m_extent[axis];
      }
      index[axis] = static_cast<Index>(m_lower[axis] + static_cast<std::int64_t>(offset));
    }
    return inside;
  }

  template <int Axis, class Call>
  static KOKKOS_FORCEINLINE_FUNCTION void walk(const Call& call, const Index (&begin)[rank],
                                               const Index (&end)[rank], Index (&index)[rank]) {
    const Index last = end[Axis];
    for (Index i = begin[Axis]; i < last; ++i) {
      index[Axis] = i;
      if constexpr (Axis == 0) {
        apply(call, index, Axes());
      } else {
        walk<Axis - 1>(call, begin, end, index);
      }
    }
  }

  template <class Call, std::size_t... Place>
  static KOKKOS_FORCEINLINE_FUNCTION void apply(const Call& call, const Index (&index)[rank],
                                                std::index_sequence<Place...> /*places*/) {
    call(Index{index[last_index_is_inner<Policy> ? rank - 1 - Place : Place]}...);
  }

  std::int64_t m_lower[rank];
  std::int64_t m_extent[rank];
  /// The points of a tile along each axis, the tiles along each, and the points of a whole tile.
  Divisor m_tile[rank];
  Divisor m_tiles[rank];
  Divisor m_volume;
  bool m_tiled = false;
};

}  // namespace Seira::Impl
