// SPDX-License-Identifier: Apache-2.0
#pragma once

// What every sparse solver keeps beside its plans, and the checks of its arguments.

#include <Seira/instance/impl/use_order.hpp>
#include <Seira/instance/parallel_for.hpp>
#include <Seira/sparse/impl/operands.hpp>
#include <Seira/sparse/impl/pattern.hpp>
#include <memory>
#include <string>

namespace Seira::Impl {

inline void require_size(const char* name, std::size_t size, std::size_t expected,
                         const Call& call) {
  if (size == expected) return;
  call.fail(std::string(name) + " has " + std::to_string(size) +
            " elements, but the matrix needs " + std::to_string(expected));
}

template <class Offset, class Index>
struct WidenIndices {
  Vector<const Offset> row_map;
  Vector<const Index> entries;
  std::int64_t offsets;
  std::int64_t* out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    out[i] = i < offsets ? static_cast<std::int64_t>(row_map[i])
                         : static_cast<std::int64_t>(entries[i - offsets]);
  }
};

/// The extent of a call that reads a matrix's arrays.
template <class Exec, class... Views>
CallScope check_reading(const Instance<Exec>& instance, const Call& call, bool fences,
                        const Views&... views) {
  return {queue_of(instance), call, [&](Uses& uses) {
            (uses.read(views), ...);
            uses.fences = fences;
          }};
}

/// The checked pattern of a user's matrix, which has `values` values.
template <class Exec, class RowMap, class Entries>
Pattern read_pattern(const Instance<Exec>& instance, const RowMap& row_map, const Entries& entries,
                     std::size_t values, const Call& call) {
  check_callable(&queue_of(instance), call);
  if (std::cmp_greater(row_map.extent(0), Pattern::max_rows + 1)) {
    call.fail("the matrix has more than 2^30 rows");
  }
  require_size("values", values, entries.extent(0), call);
  const auto offsets = static_cast<std::int64_t>(row_map.extent(0));
  const Buffer<std::int64_t> indices(queue_of(instance), offsets + entries.extent(0), call);
  parallel_for(
      instance, "Seira::sparse::read_indices", LongRange<Exec>(0, std::ssize(indices)),
      WidenIndices<typename RowMap::non_const_value_type, typename Entries::non_const_value_type>{
          const_vector_of(row_map), const_vector_of(entries), offsets, indices.data()});
  return check_pattern(instance, indices, offsets, call);
}

enum class Aliasing : std::uint8_t { SameColumns, None };

template <class Exec>
class SolverBase {
 public:
  using execution_space = Exec;

  SolverBase(const Instance<Exec>& instance, std::int64_t rows, std::size_t values)
      : m_rows(rows), m_values(values), m_device(queue_of(instance).stream().device()) {}

  [[nodiscard]] std::int64_t rows() const noexcept { return m_rows; }

  [[nodiscard]] UseOrder& order() noexcept { return m_order; }

  /// Runs `use` as one operation, after all earlier uses.
  template <class Use>
  void run(const Instance<Exec>& instance, const Call& call, const Use& use) {
    const OrderedUse ordered(queue_of(instance), {&m_order}, call);
    use();
  }

  /// The same for a use that takes `b` to `x`.
  template <class B, class X, class Use>
  void run(const Instance<Exec>& instance, const Call& call, const B& b, const X& x,
           const Use& use) {
    check_instance(instance, call);
    run(instance, call, [&] {
      const CallScope scope(queue_of(instance), call, [&](Uses& uses) {
        uses.read(b);
        uses.write(x);
      });
      use();
    });
  }

  template <class View>
  [[nodiscard]] auto values(const Instance<Exec>& instance, const View& view,
                            const Call& call) const {
    check_instance(instance, call);
    require_size("values", view.extent(0), m_values, call);
    return const_vector_of(view);
  }

  template <class B, class X, class Scalar = typename X::value_type>
  [[nodiscard]] Operands<Scalar> operands(const B& b, const X& x, Aliasing aliasing,
                                          const Call& call) const {
    require_size(B::rank() == 1 ? "b" : "a column of b", b.extent(0), m_rows, call);
    require_size(X::rank() == 1 ? "x" : "a column of x", x.extent(0), m_rows, call);
    if (count_columns(b) != count_columns(x)) {
      call.fail("b has " + std::to_string(count_columns(b)) + " columns, but x has " +
                std::to_string(count_columns(x)));
    }
    const Operands<Scalar> both{Columns<const Scalar>::of(b), Columns<Scalar>::of(x),
                                count_columns(x)};
    if (b.data() >= x.data() + x.span() || x.data() >= b.data() + b.span()) return both;
    for (std::int64_t i = 0; i < both.count; ++i) {
      for (std::int64_t j = 0; j < both.count; ++j) {
        const Region read = both.b.region(i, m_rows);
        const Region written = both.x.region(j, m_rows);
        if (!read.intersects(written)) continue;
        if (aliasing == Aliasing::None) call.fail("x overlaps b");
        if (i != j || read.intersects_partly(written)) {
          call.fail("x overlaps b without being the same vector");
        }
      }
    }
    return both;
  }

  void check_instance(const Instance<Exec>& instance, const Call& call) const {
    check_callable(&queue_of(instance), call);
    if (m_device != queue_of(instance).stream().device()) {
      call.fail("the instance is not on the solver's device");
    }
  }

 private:
  template <class View>
  static std::int64_t count_columns(const View& view) {
    return View::rank() == 2 ? static_cast<std::int64_t>(view.extent(View::rank() - 1)) : 1;
  }

  std::int64_t m_rows;
  std::size_t m_values;
  int m_device;
  UseOrder m_order;
};

template <class State>
State& state_of(const std::shared_ptr<State>& state, const Call& call) {
  if (!state) call.fail("the solver is empty: it was default-constructed, or has been moved from");
  return *state;
}

}  // namespace Seira::Impl
