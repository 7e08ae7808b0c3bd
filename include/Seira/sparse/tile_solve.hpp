// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a GPU; tile_plan.hpp describes the layout.

#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/tile_plan.hpp>
#include <Seira/sparse/values.hpp>

#include <bit>

namespace Seira::Impl {

template <class Exec, class Scalar>
struct TileKernel {
  struct alignas(16) Entries {
    Scalar of[tile_entries];
  };

  const TileTask* tasks;
  const TileReferences* references;
  const Entries* entries;
  const Scalar* diagonal;
  int log2_threads;
  Mailbox<Scalar> mailbox;
  Vector<const Scalar> b;
  Vector<Scalar> x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const OrderedMember<Exec>& block) const {
    const int threads = 1 << log2_threads;
    const int thread = block.team_rank();
    const std::int64_t slot = (block.index() << log2_threads) + thread;
    auto* const tile_x =
        static_cast<Scalar*>(block.team_shmem().get_shmem((threads + 1) * sizeof(Scalar)));

    // All that needs no predecessor: the thread's share of the matrix, and b.
    const TileTask task = tasks[slot];
    const TileReferences from = references[slot];
    Entries entry = entries[slot];
    const Scalar pivot = diagonal[slot];
    const Scalar inverse = Scalar(1) / pivot;
    const bool invertible = Kokkos::abs(inverse * pivot - Scalar(1)) < tolerance;
    Scalar rest = task.row >= 0 ? b[task.row] : Scalar(0);
    if (thread == 0) tile_x[threads] = Scalar(0);

    // One wait for all x from earlier tiles.
    std::int32_t producers[tile_entries];
    Scalar far_x[tile_entries];
    SEIRA_UNROLL
    for (int k = 0; k < tile_entries; ++k) {
      producers[k] = from.of[k] >> log2_threads;
      far_x[k] = Scalar(0);
    }
    const bool ok = mailbox.get(block, from.of, producers, far_x);
    int near[tile_entries];
    SEIRA_UNROLL
    for (int k = 0; k < tile_entries; ++k) {
      const bool far = from.of[k] >= 0;
      rest -= far ? entry.of[k] * far_x[k] : Scalar(0);
      entry.of[k] = far ? Scalar(0) : entry.of[k];
      near[k] = far ? threads : ~from.of[k];
    }

    const auto finish = [&](Scalar sum) {
      for (int round = 0; round < rounds(task); ++round) {
        const Scalar above = Subgroup<Exec>::shuffle_down(sum, 1 << round);
        if ((1U << round) <= task.lanes_above) sum += above;
      }
      return invertible ? sum * inverse : sum / pivot;
    };

    // The first level reads nothing of this tile, so it needs no barrier before it.
    Scalar result = finish(rest);
    if (task.steps > 1) {
      if (task.step == 0) tile_x[thread] = result;
      if (!block.all(ok)) return;
      for (unsigned step = 1;; block.team_barrier()) {
        const bool mine = task.step == step;
        if (Subgroup<Exec>::ballot(mine) != 0) {
          Scalar even = rest;
          Scalar odd = 0;
          if (mine) {
            SEIRA_UNROLL
            for (int k = 0; k < tile_entries; ++k) {
              (k % 2 == 0 ? even : odd) -= entry.of[k] * tile_x[near[k]];
            }
          }
          const Scalar solved = finish(even + odd);
          if (mine) tile_x[thread] = result = solved;
        }
        if (++step == task.steps) break;
      }
    }
    if (!ok) return;
    if (task.exported) mailbox.put(block, slot, result);
    if (task.row >= 0) x[task.row] = result;
  }

 private:
  /// A reciprocal that has overflowed or lost digits fails this test.
  static constexpr auto tolerance = 2 * Kokkos::Experimental::epsilon_v<Scalar>;

  /// The plan counts rounds for 32 lanes, and a wider subgroup must agree on one count.
  static KOKKOS_FORCEINLINE_FUNCTION int rounds(const TileTask& task) {
    return Subgroup<Exec>::size > tile_row_lanes ? 5 : static_cast<int>(task.rounds);
  }
};

template <class Exec, class Scalar>
class TileSolve {
 public:
  TileSolve(const Instance<Exec>& instance, const TriangularPattern& pattern, const Call& call) {
    const TilePlan plan = plan_tiles(pattern, call);
    Queue& queue = queue_of(instance);
    std::vector<std::int32_t> rows;
    rows.reserve(plan.tasks.size());
    for (const TileTask& task : plan.tasks) rows.push_back(task.row);
    m_threads = plan.threads;
    m_tiles = plan.tiles;
    m_teams = plan.useful_teams;
    m_tasks = {queue, plan.tasks, call};
    m_references = {queue, plan.references, call};
    m_values = {queue, pattern, plan.sources, rows, call};
    bind_mailbox(instance);
  }

  [[nodiscard]] PackedValues<Exec, Scalar>& values() noexcept { return m_values; }

  void solve(const Instance<Exec>& instance, const Label& label, Vector<const Scalar> b,
             Vector<Scalar> x) {
    using Kernel = TileKernel<Exec, Scalar>;
    bind_mailbox(instance);
    OrderedPolicy<Exec, Kokkos::LaunchBounds<max_tile_threads, 1>> policy(m_tiles, m_threads);
    policy.set_mailbox_only().set_max_teams(m_teams).set_scratch_size(
        0, Kokkos::PerTeam((m_threads + 1) * sizeof(Scalar)));
    parallel_for(instance, label, policy,
                 Kernel{m_tasks.data(), m_references.data(),
                        reinterpret_cast<const typename Kernel::Entries*>(m_values.entries()),
                        m_values.diagonal(), std::countr_zero(static_cast<unsigned>(m_threads)),
                        m_mailbox, b, x});
  }

 private:
  void bind_mailbox(const Instance<Exec>& instance) {
    if (m_mailbox.belongs_to(instance)) return;
    m_mailbox = {instance, "Seira::TriangularSolver::mailbox", m_tiles * m_threads};
  }

  int m_threads = 0;
  std::int64_t m_tiles = 0;
  std::int64_t m_teams = 1;
  Buffer<TileTask> m_tasks;
  Buffer<TileReferences> m_references;
  PackedValues<Exec, Scalar> m_values;
  Mailbox<Scalar> m_mailbox;
};

}  // namespace Seira::Impl
