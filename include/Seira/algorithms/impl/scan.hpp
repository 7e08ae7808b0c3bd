// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/concepts.hpp>
#include <Seira/algorithms/impl/view_scan.hpp>
#include <Seira/instance/impl/result.hpp>
#include <Seira/program/impl/control.hpp>
#include <Seira/program/impl/ordered_stage.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira::Impl {

inline constexpr std::size_t max_scan_value = 256;

template <class Exec, class... Views>
constexpr void require_reachable() {
  static_assert((reaches<Exec, Views> && ...),
                "Seira: a stage's Views must be in memory that the instance can reach");
}

/// A scan from one View to another, for a launch or as a part of a program.
template <bool Exclusive, class In, class Out, class Op, class Transform>
class ScanOfViews : public ProgramPart {
  using T = typename Out::value_type;
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_scan_value,
                "Seira: a scan's values are trivially copyable, and at most 256 bytes");

 public:
  ScanOfViews(const Call& call, const In& in, const Out& out, const T& init, const Op& op,
              const Transform& transform)
      : m_label(call.label), m_in(in), m_out(out), m_init(init), m_op(op), m_transform(transform) {
    if (in.extent(0) != out.extent(0)) {
      call.fail("the input \"" + in.label() + "\" has " + std::to_string(in.extent(0)) +
                " elements, but the output \"" + out.label() + "\" has " +
                std::to_string(out.extent(0)));
    }
    if (Region::of(in).intersects_partly(Region::of(out))) {
      call.fail("the output \"" + out.label() +
                "\" overlaps the input without being the same vector");
    }
  }

  /// A launch's own label is known to the checker already.
  void impl_describe(Uses& uses, bool with_label = true) const {
    uses.read(m_in);
    uses.write(m_out);
    uses.search(m_op, with_label ? &m_label : nullptr);
    uses.search(m_transform, with_label ? &m_label : nullptr);
  }

  template <class Exec>
  void impl_launch_alone(const Instance<Exec>& instance, const Call& call) const {
    const Operation operation(queue_of(instance), call);
    const CallScope scope(queue_of(instance), call,
                          [&](Uses& uses) { impl_describe(uses, false); });
    if (is_short()) {
      execute_by_launch(instance, m_label, work<false>(instance, true));
    } else {
      execute_by_launch(instance, m_label, work<has_large_tiles<Exec>>(instance, true));
    }
  }

  /// The size of the tiles is a part of the kernel's type, so it gets both, and one has no blocks.
  template <class Exec>
  [[nodiscard]] auto impl_bind(Binding<Exec>& binding) const {
    require_reachable<Exec, In, Out>();
    auto small = stage_of<TeamUse::Subteam>(
        m_label, work<false>(binding.instance, !has_large_tiles<Exec> || is_short()));
    if constexpr (has_large_tiles<Exec>) {
      auto large = stage_of<TeamUse::Subteam>(m_label, work<true>(binding.instance, !is_short()));
      return Sequence<decltype(small), decltype(large)>{{small, large}};
    } else {
      return small;
    }
  }

 private:
  template <class Exec>
  static constexpr bool has_large_tiles = is_gpu<Exec> && ViewScanTuning<T, true>::small;

  [[nodiscard]] bool is_short() const { return m_in.extent(0) * sizeof(T) <= short_scan_bytes; }

  template <bool Large, class Exec>
  [[nodiscard]] auto work(const Instance<Exec>& instance, bool used) const {
    return scan_work(
        instance, used ? static_cast<std::int64_t>(m_in.extent(0)) : 0,
        ViewScan<typename In::non_const_value_type, T, Op, Transform, Exclusive, Large>{
            const_vector_of(m_in), vector_of(m_out), m_op, m_transform, m_init});
  }

  Label m_label;
  In m_in;
  Out m_out;
  T m_init;
  Op m_op;
  Transform m_transform;
};

template <bool Exclusive, class In, class Out, class Op, class Transform>
auto scan_of_views(const Call& call, const In& in, const Out& out,
                   const typename Out::value_type& init, const Op& op, const Transform& transform) {
  return ScanOfViews<Exclusive, In, Out, Op, Transform>(call, in, out, init, op, transform);
}

template <bool Exclusive, class Exec, class In, class Out, class Op, class Transform>
void scan_views(const Instance<Exec>& instance, const Call& call, const In& in, const Out& out,
                const typename Out::value_type& init, const Op& op, const Transform& transform) {
  scan_of_views<Exclusive>(call, in, out, init, op, transform).impl_launch_alone(instance, call);
}

}  // namespace Seira::Impl
