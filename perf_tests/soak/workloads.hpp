// SPDX-License-Identifier: Apache-2.0
#pragma once

// The rounds of `seira_soak`. Each returns how many of its results are wrong.

#include <Seira.hpp>
#include <cstdint>

#include "support/csr.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

class Workloads {
 public:
  using Exec = Kokkos::DefaultExecutionSpace;
  using Numbers = Kokkos::View<std::int64_t*>;
  static constexpr bool gpu = Subgroup<Exec>::size > 1;
  static constexpr std::int64_t kernel_blocks = gpu ? 1 << 21 : 1 << 14;
  static constexpr int stage_blocks = gpu ? 4096 : 64;
  static constexpr int trips = 32;
  static constexpr int churned_views = 4;
  static constexpr std::int64_t program_blocks = std::int64_t{2} * trips * stage_blocks;

  Workloads(const Instance<Exec>& instance, const Csr& grid)
      : m_instance(instance),
        m_in(make_view<std::int64_t*>(instance, "in", kernel_blocks)),
        m_out(make_view<std::int64_t*>(instance, "out", kernel_blocks)),
        m_box(instance, "box", kernel_blocks),
        m_row_map(to_view<Exec, int>("row_map", grid.row_map)),
        m_entries(to_view<Exec, int>("entries", grid.entries)),
        m_values(to_view<Exec, double>("values", grid.values)),
        m_x(make_view<double*>(instance, "x", grid.rows())),
        m_solver(instance, m_row_map, m_entries, m_values, Triangle::Lower) {}

  /// Each block adds the round's number to what it gets from one block by a wait, and to what it
  /// gets from another by the mailbox.
  [[nodiscard]] std::int64_t kernel(std::int64_t round) const {
    const Numbers waited = m_in;
    const Numbers mailed = m_out;
    const Mailbox<std::int64_t> box = m_box;
    const std::int64_t near = 500 + round * 37 % 3000;
    const std::int64_t far = near + 1001;
    parallel_for(
        m_instance, "kernel", OrderedPolicy<Exec>(kernel_blocks, Subgroup<Exec>::size),
        KOKKOS_LAMBDA(const OrderedMember<Exec>& block) {
          const std::int64_t i = block.index();
          if (i >= near && !block.wait(i - near)) return;
          if (block.team_rank() != block.team_size() - 1) return;
          std::int64_t got = 0;
          if (i >= far && !box.get(block, i - far, i - far, got)) return;
          box.put(block, i, mailed(i) = got + round);
          waited(i) = (i >= near ? waited(i - near) : 0) + round;
        });
    return count_wrong(
        kernel_blocks, KOKKOS_LAMBDA(std::int64_t i) {
          return waited(i) == (i / near + 1) * round && mailed(i) == (i / far + 1) * round;
        });
  }

  /// Each stage shifts the numbers across blocks and adds the round's, in a loop on the device.
  [[nodiscard]] std::int64_t program(std::int64_t round) const {
    constexpr int width = 32;
    constexpr std::int64_t size = std::int64_t{stage_blocks} * width;
    const auto shift = [&](const Numbers& from, const Numbers& to) {
      return stage("shift", stage_blocks, width, Shift{from, to, size, round});
    };
    const Numbers even = m_in;
    Seira::deep_copy(m_instance, even, 0);
    const auto more = KOKKOS_LAMBDA { return even(size - 1) < 2 * trips * round; };
    run(m_instance, "program",
        while_(more, sequence(shift(m_in, m_out), shift(m_out, m_in))).with_trip_limit(trips));
    return count_wrong(
        size, KOKKOS_LAMBDA(std::int64_t i) { return even(i) == 2 * trips * round; });
  }

  [[nodiscard]] std::int64_t scan(std::int64_t round) const {
    const Numbers out = m_out;
    Seira::deep_copy(m_instance, m_in, round);
    inclusive_scan(m_instance, m_in, out);
    return count_wrong(
        kernel_blocks, KOKKOS_LAMBDA(std::int64_t i) { return out(i) == (i + 1) * round; });
  }

  /// The right-hand side is made from a known answer.
  [[nodiscard]] std::int64_t solve(std::int64_t round) const {
    const auto row_map = m_row_map;
    const auto entries = m_entries;
    const auto values = m_values;
    const auto x = m_x;
    parallel_for(
        m_instance, "multiply", x.size(), KOKKOS_LAMBDA(int row) {
          x(row) = 0;
          for (int k = row_map(row); k < row_map(row + 1) && entries(k) <= row; ++k) {
            x(row) += values(k) * static_cast<double>((entries(k) + round) % 101);
          }
        });
    m_solver.solve(m_instance, x, x);
    return count_wrong(
        x.extent_int(0), KOKKOS_LAMBDA(std::int64_t row) {
          return Kokkos::abs(x(row) - static_cast<double>((row + round) % 101)) < 1e-9;
        });
  }

  /// An instance is made and dropped, and hands this one Views of ever new sizes.
  [[nodiscard]] std::int64_t churn(std::int64_t round) const {
    const auto guest = make_instance<Exec>("guest", {.high_priority = round % 2 == 0});
    std::int64_t wrong = 0;
    for (std::int64_t k = 0; k < churned_views; ++k) {
      const std::int64_t size =
          1 + (round * churned_views + k) * 7919 % (std::int64_t{64} << 3 * k);
      const Numbers scratch = make_view<std::int64_t*>(guest, "scratch", size);
      promise_local(guest, scratch);
      Seira::deep_copy(guest, scratch, round);
      const Numbers sums = make_view<std::int64_t*>(guest, "sums", size);
      inclusive_scan(guest, scratch, sums);
      m_instance.wait(guest.record());
      wrong +=
          count_wrong(size, KOKKOS_LAMBDA(std::int64_t i) { return sums(i) == (i + 1) * round; });
    }
    return wrong;
  }

  struct Shift {
    Numbers from, to;
    std::int64_t size, round;

    KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
      block.for_each([&](int k) {
        const std::int64_t i = block.index() * block.width() + k;
        to(i) = from((i + 1025) % size) + round;
      });
    }
  };

  template <class Right>
  struct Tally {
    Right right;
    KOKKOS_FUNCTION void operator()(std::int64_t i, std::int64_t& wrong) const {
      wrong += right(i) ? 0 : 1;
    }
  };

 private:
  template <class Right>
  [[nodiscard]] std::int64_t count_wrong(std::int64_t count, const Right& right) const {
    std::int64_t wrong = 0;
    parallel_reduce(m_instance, "check", count, Tally<Right>{right}, wrong);
    return wrong;
  }

  Instance<Exec> m_instance;
  Numbers m_in, m_out;
  Mailbox<std::int64_t> m_box;
  Vector<Exec, int> m_row_map, m_entries;
  Vector<Exec, double> m_values, m_x;
  TriangularSolver<Exec> m_solver;
};

}  // namespace Seira::Perf
