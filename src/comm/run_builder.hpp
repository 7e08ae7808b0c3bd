// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/comm/impl/planned_transfer.hpp>
#include <Seira/instance/impl/buffer.hpp>
#include <vector>

namespace Seira::Impl {

/// How many bytes a piece has in a message.
std::int64_t bytes_of(const Piece& piece);
/// The most threads of a GPU that packing it takes.
std::int64_t threads_of(const Piece& piece);
/// The bytes that a piece touches. If its indices leave gaps, it is the empty region.
Region region_of(const Piece& piece);

/// Makes and owns the table of runs that a `Packer` takes.
class RunBuilder {
 public:
  explicit RunBuilder(bool for_gpu)
      : m_longest(for_gpu ? gpu_run_words : host_run_words),
        m_shortest_strided(for_gpu ? gpu_run_words : 8) {}

  /// The piece's elements lie at `dense` in its message.
  void add(const Piece& piece, char* dense);
  /// Ends the table, and copies it to the GPU of `upload` unless that is null.
  [[nodiscard]] const PackedRun* finish(Queue* upload, const Call& call);
  [[nodiscard]] int count() const { return static_cast<int>(m_first_offsets.size()); }

 private:
  /// Makes a run of the first of the words that have gathered.
  void cut_run(PackedRun& next);

  std::size_t m_longest;
  std::size_t m_shortest_strided;
  std::vector<std::int64_t> m_gathered;
  std::vector<PackedRun> m_runs;
  std::vector<std::int64_t> m_offsets;
  /// By run: the place of its offsets, or -1.
  std::vector<std::int64_t> m_first_offsets;
  Buffer<PackedRun> m_device_runs;
  Buffer<std::int64_t> m_device_offsets;
};

}  // namespace Seira::Impl
