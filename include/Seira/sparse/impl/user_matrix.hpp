// SPDX-License-Identifier: Apache-2.0
#pragma once

// A user's matrix without its types, so that its analysis is compiled once.

#include <Seira/instance/impl/call_scope.hpp>
#include <Seira/instance/impl/vector.hpp>
#include <Seira/instance/instance.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

namespace Seira::Impl {

/// A vector of any integer type.
class Indices {
 public:
  template <class View>
  explicit Indices(const View& view)
      : m_data(view.data()),
        m_stride(static_cast<std::int64_t>(view.stride(0))),
        m_size(static_cast<std::int64_t>(view.extent(0))),
        m_bytes(sizeof(typename View::value_type)),
        m_signed(std::is_signed_v<typename View::value_type>) {}

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t size() const { return m_size; }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t i) const {
    if (m_bytes == 4) return at<std::int32_t>(i);
    if (m_bytes == 8) return at<std::int64_t>(i);
    return m_bytes == 2 ? at<std::int16_t>(i) : at<std::int8_t>(i);
  }

 private:
  template <class Signed>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t at(std::int64_t i) const {
    const Signed value = static_cast<const Signed*>(m_data)[i * m_stride];
    return m_signed ? value
                    : static_cast<std::int64_t>(static_cast<std::make_unsigned_t<Signed>>(value));
  }

  const void* m_data;
  std::int64_t m_stride;
  std::int64_t m_size;
  int m_bytes;
  bool m_signed;
};

struct UserMatrix {
  Indices row_map;
  Indices entries;
  std::size_t values;
  /// Each entry is a dense square of this side, whose values lie row by row.
  std::int64_t block = 1;
  /// In blocks, if the matrix says how many it has.
  std::optional<std::int64_t> columns = std::nullopt;
};

inline void require_size(const char* name, std::size_t size, std::size_t expected,
                         const Call& call) {
  if (size == expected) return;
  call.fail(std::string(name) + " has " + std::to_string(size) +
            " elements, but the matrix needs " + std::to_string(expected));
}

template <class Scalar>
struct UserValues {
  Vector<const Scalar> at;
  std::size_t size;
};

template <class View>
UserValues<typename View::non_const_value_type> user_values(const View& view) {
  return {const_vector_of(view), view.extent(0)};
}

/// Three arrays in the shape of a `CrsMatrix`.
template <class RowMap, class Entries, class Values>
struct CompressedArrays {
  struct {
    const RowMap& row_map;
    const Entries& entries;
  } graph;
  const Values& values;
};

template <class RowMap, class Entries, class Values>
CompressedArrays<RowMap, Entries, Values> as_matrix(const RowMap& row_map, const Entries& entries,
                                                    const Values& values) {
  return {{row_map, entries}, values};
}

template <class T>
concept HasBlocks = requires(const T& matrix) { matrix.blockDim(); };
template <class T>
concept HasColumnCount = requires(const T& matrix) { matrix.numCols(); };

template <class Matrix>
UserMatrix user_matrix(const Matrix& matrix) {
  UserMatrix user{Indices(matrix.graph.row_map), Indices(matrix.graph.entries),
                  matrix.values.extent(0)};
  if constexpr (HasBlocks<Matrix>) user.block = matrix.blockDim();
  if constexpr (HasColumnCount<Matrix>) user.columns = matrix.numCols();
  return user;
}

/// The extent of a call that reads a matrix's arrays.
template <class Exec, class... Views>
CallScope check_reading(const Instance<Exec>& instance, const Call& call, bool fences,
                        const Views&... views) {
  return {queue_of(instance), call, [&](Uses& uses) {
            (uses.read(views), ...);
            uses.fences = fences;
          }};
}

}  // namespace Seira::Impl
