// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/algorithms/concepts.hpp>
#include <Seira/algorithms/impl/view_scan.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace Seira::Impl {

inline constexpr std::size_t max_scan_value = 256;

template <bool Exclusive, class Exec, class In, class Out, class Op, class Transform>
void scan_views(const Instance<Exec>& instance, const Call& call, const In& in, const Out& out,
                const typename Out::value_type& init, const Op& op, const Transform& transform) {
  using T = typename Out::value_type;
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= max_scan_value,
                "Seira: a scan's values are trivially copyable, and at most 256 bytes");
  check_callable(&queue_of(instance), call);
  if (in.extent(0) != out.extent(0)) {
    call.fail("the input \"" + in.label() + "\" has " + std::to_string(in.extent(0)) +
              " elements, but the output \"" + out.label() + "\" has " +
              std::to_string(out.extent(0)));
  }
  if (Region::of(in).intersects_partly(Region::of(out))) {
    call.fail("the output \"" + out.label() +
              "\" overlaps the input without being the same vector");
  }
  const CheckScope checked(queue_of(instance), call, [&](Uses& uses) {
    uses.read(in);
    uses.write(out);
    uses.search(op);
    uses.search(transform);
  });
  const auto launch = [&]<bool Large>(std::bool_constant<Large>) {
    launch_scan(instance, call.label, static_cast<std::int64_t>(in.extent(0)),
                ViewScan<typename In::non_const_value_type, T, Op, Transform, Exclusive, Large>{
                    const_vector_of(in), vector_of(out), op, transform, init});
  };
  // Small tiles spread a short scan over more multiprocessors.
  constexpr std::size_t short_scan = std::size_t{2} << 20;
  if (in.extent(0) * sizeof(T) <= short_scan) {
    launch(std::false_type());
  } else {
    launch(std::bool_constant<(is_gpu<Exec> && sizeof(T) <= 8)>());
  }
}

}  // namespace Seira::Impl
