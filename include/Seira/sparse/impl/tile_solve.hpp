// SPDX-License-Identifier: Apache-2.0
#pragma once

// The triangular solve for a GPU; tile_plan.hpp describes the layout.

#include <Seira/ordered/mailbox.hpp>
#include <Seira/ordered/parallel_for.hpp>
#include <Seira/sparse/impl/solver_mailboxes.hpp>
#include <Seira/sparse/impl/values.hpp>
#include <algorithm>
#include <bit>

namespace Seira::Impl {

template <class Exec, class Scalar>
struct TileKernel {
  using Lanes = Subgroup<Exec>;
  struct alignas(16) Entries {
    Scalar of[tile_entries];
  };

  const TileTask* tasks;
  const TileReferences* references;
  const Entries* entries;
  Pivots<Scalar> pivots;
  int log2_threads;
  std::int32_t slots;  ///< of one column
  Mailbox<Scalar> mailbox;

  KOKKOS_FORCEINLINE_FUNCTION void solve(const OrderedMember<Exec>& block,
                                         const Share<Scalar>& share) const {
    const int thread = block.team_rank();
    const std::int32_t slot = (share.piece << log2_threads) + thread;

    // All that needs no predecessor: the thread's share of the matrix, and b.
    Row row{entries[slot], references[slot], tasks[slot]};
    if (row.task.row >= 0) {
      row.rest = share.b[row.task.row];
      row.inverse = pivots.inverse(row.task.row, share);
    }
    SEIRA_UNROLL
    for (Scalar& entry : row.entries.of) entry = conjugate_if(share.conjugate, entry);
    int widest = 1;
    while (Lanes::ballot(row.task.role.lanes() > widest) != 0) widest *= 2;
    if (Lanes::ballot(row.inverse == Scalar(0)) != 0) widest = dividing;

    bool ok = true;
    Scalar result;
    if (row.task.role.flat() && widest < dividing) {
      ok = take_far_x(block, share, row);
      result = row.sum_over_lanes(row.rest, widest) * row.inverse;
    } else {
      auto* const tile_x = static_cast<Scalar*>(
          block.team_shmem().get_shmem_aligned(sizeof(Scalar) << log2_threads, alignof(Scalar)));
      Steps steps = Steps::of(row.task.role);
      steps.own = tile_x + thread;
      *steps.own = Scalar(0);
      ok = take_far_x(block, share, row);
      SEIRA_UNROLL
      for (int k = 0; k < tile_entries; ++k)
        steps.near[k] = tile_x + (row.from.of[k] >= 0 ? thread : ~row.from.of[k]);
      solve_steps<1>(block, share, row, steps, widest);
      result = *steps.own;
    }

    if (!ok || !row.task.role.head()) return;
    mailbox.put(block, slot + share.column * slots, result);
    if (row.task.row >= 0) share.x[row.task.row] = result;
  }

 private:
  /// A thread's part of a row.
  struct Row {
    Entries entries;
    TileReferences from;
    TileTask task;
    Scalar rest = 0;
    Scalar inverse = 1;

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar less(const Scalar (&x)[tile_entries]) const {
      return (rest - entries.of[0] * x[0] - entries.of[2] * x[2]) -
             (entries.of[1] * x[1] + entries.of[3] * x[3]);
    }

    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scalar sum_over_lanes(const Scalar& own,
                                                                    int widest) const {
      return Lanes::reduce_to_first(own, Plus(), task.role.lanes(), widest);
    }
  };

  /// One wait for all x from earlier tiles. The other entries meet a zero here, and these do later.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool take_far_x(const OrderedMember<Exec>& block,
                                                            const Share<Scalar>& share,
                                                            Row& row) const {
    std::int32_t producers[tile_entries];
    Scalar far_x[tile_entries] = {};
    SEIRA_UNROLL
    for (int k = 0; k < tile_entries; ++k) {
      producers[k] = share.first_block + (row.from.of[k] >> log2_threads) * share.columns;
      if (row.from.of[k] >= 0) row.from.of[k] += share.column * slots;
    }
    const bool ok = mailbox.get(block, row.from.of, producers, far_x);
    row.rest = row.less(far_x);
    return ok;
  }

  /// The steps of one subgroup.
  struct Steps {
    int first = 0;
    int end = 0;
    int first_phase = 0;
    int barriers_after = 0;
    /// Before these steps comes a barrier; only its first and last step can reach beyond it.
    int after_barrier[2] = {-1, -1};
    /// In scratch: the calling thread's x, which is zero before its step, and those of its entries.
    Scalar* own = nullptr;
    const Scalar* near[tile_entries] = {};

    static KOKKOS_FORCEINLINE_FUNCTION Steps of(const TileRole& role) {
      const std::uint64_t used = Lanes::ballot(role.step() != TileRole::no_step);
      Steps steps;
      steps.barriers_after = role.last_phase();
      if (used == 0) return steps;
      const TileRole first = Lanes::shuffle(role, 0);
      const TileRole last = Lanes::shuffle(role, Kokkos::Experimental::bit_width_builtin(used) - 1);
      steps = {first.step(), last.step() + 1, first.phase(), role.last_phase() - last.phase()};
      const bool early =
          Lanes::ballot(role.step() == first.step() + 1 && role.phase() > first.phase()) != 0;
      if (early) steps.after_barrier[0] = steps.first + 1;
      if (last.phase() > steps.first_phase + (early ? 1 : 0))
        steps.after_barrier[1] = steps.end - 1;
      return steps;
    }
  };

  /// Stands for the width of a subgroup in which a row has no inverse.
  static constexpr int dividing = 2 * tile_row_lanes;

  /// A step is one chain of dependent instructions, which every branch lengthens. So there is a
  /// loop for each width. Before and after its own steps a subgroup only passes the barriers, in
  /// that same loop, so that nothing is left to set up or fetch when its turn comes.
  template <int Widest>
  KOKKOS_FORCEINLINE_FUNCTION void solve_steps(const OrderedMember<Exec>& block,
                                               const Share<Scalar>& share, const Row& row,
                                               const Steps& steps, int widest) const {
    if constexpr (Widest < dividing) {
      if (widest > Widest) return solve_steps<2 * Widest>(block, share, row, steps, widest);
    }
    int step = steps.first;
    int barriers = steps.end > step ? steps.first_phase : steps.barriers_after;
    const Scalar* from[tile_entries];
    const auto aim = [&] {
      SEIRA_UNROLL
      for (int k = 0; k < tile_entries; ++k)
        from[k] = row.task.role.step() == step ? steps.near[k] : steps.own;
    };
    for (aim();;) {
      SEIRA_NO_UNROLL
      for (; barriers > 0; --barriers) block.meet();
      if (step == steps.end) return;
      bool goes_on = true;
      SEIRA_NO_UNROLL
      while (goes_on) {
        Scalar x[tile_entries];
        SEIRA_UNROLL
        for (int k = 0; k < tile_entries; ++k) x[k] = *from[k];
        const bool mine = row.task.role.step() == step++;
        aim();
        goes_on = (step != steps.end) & (step != steps.after_barrier[0]) &
                  (step != steps.after_barrier[1]);
        barriers = step == steps.end ? steps.barriers_after : 1;

        const Scalar sum =
            row.sum_over_lanes(row.less(x), Kokkos::min(Widest, int{tile_row_lanes}));
        const bool divides = Widest == dividing && row.inverse == Scalar(0);
        const Scalar solved = divides ? pivots.divide(sum, row.task.row, share) : sum * row.inverse;
        if (mine) *steps.own = solved;
        Lanes::barrier();
      }
    }
  }
};

/// One triangle, planned and packed. `ChunkSolve` has the same members.
template <class Exec, class Scalar>
class TileSolve {
 public:
  using Kernel = TileKernel<Exec, Scalar>;
  static constexpr int most_threads = most_tile_threads<Scalar>;

  /// `partner`, if not null, will run in the same launch.
  TileSolve(const Instance<Exec>& instance, const TriangleView& pattern, const TileSolve* partner,
            const Call& call)
      : m_plan(plan_tiles(
            instance, pattern,
            {partner != nullptr ? partner->m_plan.threads : Subgroup<Exec>::size,
             partner != nullptr ? partner->m_plan.threads : most_threads, Subgroup<Exec>::size},
            call)),
        m_entries(queue_of(instance), m_plan.sources.size(), call) {}

  [[nodiscard]] const TilePlan& plan() const noexcept { return m_plan; }
  [[nodiscard]] std::int32_t levels() const noexcept { return m_plan.levels; }
  [[nodiscard]] std::int32_t pieces() const noexcept { return m_plan.tiles; }
  [[nodiscard]] std::int64_t useful_teams() const noexcept { return m_plan.useful_teams; }

  /// How many columns one launch takes; each needs a mailbox of its own.
  [[nodiscard]] std::int64_t most_columns() const noexcept {
    return std::clamp<std::int64_t>(mailbox_slots_a_launch / (indices_a_column() + 1), 1,
                                    columns_a_launch);
  }
  /// The slots or blocks that a column takes, of which a kernel can count 2^31 - 1.
  [[nodiscard]] std::int64_t indices_a_column() const noexcept { return std::ssize(m_plan.tasks); }

  template <class... Promises>
  [[nodiscard]] auto policy(std::int64_t blocks) const {
    return OrderedPolicy<Exec, Kokkos::LaunchBounds<most_threads, 1>, Promises...>(blocks,
                                                                                   m_plan.threads)
        .set_scratch_size(0, Kokkos::PerTeam((m_plan.threads + 1) * sizeof(Scalar)));
  }

  /// For work that does nothing but solve.
  [[nodiscard]] auto solve_policy(std::int64_t blocks) const {
    return policy<FilledMailboxesOnly>(blocks);
  }

  /// It allocates nothing, so that an update cannot fail half done.
  void pack(const Instance<Exec>& instance, const Scalar* values) {
    gather<Exec, Scalar>(instance, {values}, m_plan.sources.data(), m_entries);
  }

  [[nodiscard]] Kernel kernel(const Instance<Exec>& instance, const Pivots<Scalar>& pivots,
                              std::int64_t columns) {
    const auto slots = static_cast<std::int32_t>(m_plan.tasks.size());
    return {m_plan.tasks.data(),
            m_plan.references.data(),
            reinterpret_cast<const typename Kernel::Entries*>(m_entries.data()),
            pivots,
            std::countr_zero(static_cast<unsigned>(m_plan.threads)),
            slots,
            m_mailboxes.on(instance, slots * columns)};
  }

 private:
  TilePlan m_plan;
  Buffer<Scalar> m_entries;
  SolverMailboxes<Scalar> m_mailboxes;
};

}  // namespace Seira::Impl
