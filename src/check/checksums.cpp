// SPDX-License-Identifier: Apache-2.0

#include "checksums.hpp"

#include <Seira/instance/impl/launch.hpp>
#include <algorithm>
#include <cstring>

namespace Seira::Impl::Check {
namespace {

/// One to one for each place, so that a change of any one word changes the sum.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t scramble(std::uint64_t word, std::uint64_t place) {
  word = (word ^ word >> 32) * (2 * place + 0x9E3779B97F4A7C15);
  return word ^ word >> 29;
}

KOKKOS_FORCEINLINE_FUNCTION std::uint64_t sum_bytes(std::uintptr_t begin, std::uintptr_t end) {
  std::uint64_t sum = 0;
  while (begin < end) {
    const auto* const data =
        reinterpret_cast<const unsigned char*>(begin);  // NOLINT(performance-no-int-to-ptr)
    const bool whole = begin % 8 == 0 && end - begin >= 8;
    std::uint64_t word = *data;
    if (whole) memcpy(&word, __builtin_assume_aligned(data, 8), 8);
    sum += scramble(word, begin);
    begin += whole ? 8 : 1;
  }
  return sum;
}

struct SumWatches {
  static constexpr int most = 16;
  static constexpr std::int64_t threads = 4096;

  Watch watches[most];
  std::uint64_t* sums;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::uint64_t sum = watches[i / threads].sum(i % threads, threads);
    if (sum != 0) Kokkos::atomic_add(sums + i / threads, sum);
  }
};

}  // namespace

Watch::Watch(const Region& region, std::int64_t skipped, std::int64_t most_bytes)
    : m_region{region.first, {region.axes[0]}}, m_skipped(skipped) {
  if (region.empty()) return;
  Region sorted = region;
  std::ranges::sort(std::span(sorted.axes).subspan(1), {}, &Region::Axis::stride);
  std::int64_t runs = 1;
  for (const Region::Axis& axis : std::span(sorted.axes).subspan(1)) {
    if (axis.count == 1) continue;
    if (m_axes == 1 && axis.stride == m_region.axes[0].count) {
      m_region.axes[0].count *= axis.count;
    } else {
      m_region.axes[m_axes++] = axis;
      runs *= axis.count;
    }
  }
  m_pieces_per_run = (m_region.axes[0].count + piece_bytes - 1) / piece_bytes;
  m_pieces = runs * m_pieces_per_run;
  m_samples = std::min(m_pieces, std::max<std::int64_t>(most_bytes / piece_bytes, 4));
}

KOKKOS_FUNCTION std::int64_t Watch::sampled_piece(std::int64_t sample) const {
  const std::int64_t quarter = m_samples / 4;
  if (m_samples == m_pieces || sample < quarter) return sample;
  if (sample >= m_samples - quarter) return m_pieces - (m_samples - sample);
  // One from each stretch, at an irregular place, since a kernel may write at a regular distance.
  const double stretch =
      static_cast<double>(m_pieces - 2 * quarter) / static_cast<double>(m_samples - 2 * quarter);
  const double within = static_cast<double>(scramble(sample, sample) >> 40) / 0x1p24;
  return quarter +
         static_cast<std::int64_t>((static_cast<double>(sample - quarter) + within) * stretch);
}

KOKKOS_FUNCTION std::uint64_t Watch::sum(std::int64_t first, std::int64_t step) const {
  std::uint64_t total = 0;
  for (std::int64_t sample = first; sample < m_samples; sample += step) {
    const std::int64_t piece = sampled_piece(sample);
    std::int64_t rest = m_axes > 1 ? piece / m_pieces_per_run : 0;
    const std::int64_t offset = (piece - rest * m_pieces_per_run) * piece_bytes;
    std::uintptr_t run = m_region.first;
    for (int axis = 1; axis < m_axes; ++axis) {
      run += rest % m_region.axes[axis].count * m_region.axes[axis].stride;
      rest /= m_region.axes[axis].count;
    }
    total += sum_bytes(Kokkos::max<std::uintptr_t>(run + offset, m_region.first + m_skipped),
                       run + Kokkos::min(offset + piece_bytes, m_region.axes[0].count));
  }
  return total;
}

void enqueue_checksums(Queue& queue, std::span<const Watch> watches, std::uint64_t* sums) {
  using Exec = Kokkos::DefaultExecutionSpace;
  const Exec& exec = static_cast<StreamOn<Exec>&>(queue.stream()).exec();
  for (std::size_t done = 0; done < watches.size(); done += SumWatches::most) {
    const auto count =
        std::min<std::int64_t>(SumWatches::most, static_cast<std::int64_t>(watches.size() - done));
    SumWatches kernel{{}, sums + done};
    std::ranges::copy(watches.subspan(done, count), kernel.watches);
    Kokkos::parallel_for(
        "Seira::check",
        without_constant_buffer(LongRange<Exec>(exec, 0, count * SumWatches::threads)), kernel);
  }
}

}  // namespace Seira::Impl::Check
