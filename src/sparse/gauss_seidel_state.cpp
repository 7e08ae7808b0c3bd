// SPDX-License-Identifier: Apache-2.0
#include <Seira/sparse/impl/gauss_seidel_state.hpp>
#include <algorithm>
#include <bit>
#include <limits>
#include <string>

#include "instantiate.hpp"
#include "load_values.hpp"

namespace Seira::Impl {
namespace {

/// In the product with the old x, a row gets a lane for about this many of its entries.
constexpr std::uint64_t sweep_entries_a_lane = 4;
/// A block of that product has this many lanes' worth of rows.
constexpr int sweep_lanes_a_block = 4096;

template <class Scalar>
bool is_relaxed(const SweepOptions& options) {
  return static_cast<RealOf<Scalar>>(options.omega) != 1;
}

}  // namespace

template <class Exec, class Scalar>
GaussSeidelState<Exec, Scalar>::GaussSeidelState(const Instance<Exec>& instance,
                                                 const UserMatrix& matrix,
                                                 const GaussSeidelOptions& options,
                                                 const Call& call)
    : SolverBase<Exec>(instance, matrix, {Portion::All, options.ordering}, call),
      m_options(options),
      m_lower(instance, {this->pattern(), Triangle::Lower}, Purpose::RelaxedSolves, call),
      m_upper(instance, {this->pattern(), Triangle::Upper}, Purpose::RelaxedSolves, call) {}

template <class Exec, class Scalar>
void GaussSeidelState<Exec, Scalar>::set_values(const Instance<Exec>& instance,
                                                UserValues<Scalar> values, const Call& call) {
  const OrderedUse use = this->updating(instance, values.size, call);
  const Passes<Exec> on{instance, call};
  MatrixValues<Scalar> fresh = gather_values(on, this->structure(), values.at);
  check_pivots(on, this->pattern(), fresh, "diagonal");
  auto lower = m_lower.pack(instance, fresh.view(), call);
  m_upper.adopt(m_upper.pack(instance, fresh.view(), call));
  m_lower.adopt(std::move(lower));
  m_matrix = std::move(fresh);
}

template <class Exec, class Scalar>
SolveShape GaussSeidelState<Exec, Scalar>::shape(bool relaxed) {
  const SolveShape lower = m_lower.method().shape(relaxed);
  const SolveShape upper = m_upper.method().shape(relaxed);
  return {std::max(lower.pieces, upper.pieces), std::max(lower.slots, upper.slots),
          std::max(lower.threads, upper.threads),
          std::max(lower.scratch_bytes, upper.scratch_bytes),
          std::max(lower.useful_teams, upper.useful_teams)};
}

template <class Exec, class Scalar>
void GaussSeidelState<Exec, Scalar>::sweep(const Instance<Exec>& instance,
                                           const Operands<Scalar>& operands,
                                           const SweepOptions& options, const Call& call) {
  const std::int64_t most = columns_a_launch(shape(is_relaxed<Scalar>(options)));
  operands.for_batches(most, [&](const Operands<Scalar>& batch) {
    const Buffer<Scalar> rest(queue_of(instance), this->rows() * batch.count, call);
    execute_by_launch(instance, call.label, work(instance, batch, options, rest, call));
  });
}

template <class Exec, class Scalar>
auto GaussSeidelState<Exec, Scalar>::work(const Instance<Exec>& instance,
                                          const Operands<Scalar>& operands,
                                          const SweepOptions& options, const Buffer<Scalar>& rest,
                                          const Call& call) -> Work {
  const bool relaxed = is_relaxed<Scalar>(options);
  const SolveShape both = shape(relaxed);
  require_room(both, operands.count, call);
  const PatternView matrix = this->pattern();
  const auto mean = static_cast<std::uint64_t>(matrix.entries / std::max(matrix.rows, 1));
  const int lanes = static_cast<int>(std::bit_floor(
      std::clamp<std::uint64_t>(mean / sweep_entries_a_lane, 1, Subgroup<Exec>::size)));
  const std::int32_t rows_per_piece = sweep_lanes_a_block / lanes;
  const std::int32_t rest_pieces = (matrix.rows + rows_per_piece - 1) / rows_per_piece;
  SweepKernel<Exec, Scalar> kernel{
      {},
      {matrix, m_matrix.all.data(), static_cast<RealOf<Scalar>>(options.omega),
       matrix.ghosts != nullptr && !options.from_zero, rows_per_piece, lanes},
      operands,
      {rest.data(), 1, matrix.rows},
      rest_pieces,
      options.from_zero};
  const auto& mailbox = m_mailboxes.on(instance, both.slots * operands.count);
  const auto half = [&](Half& solved) -> typename SweepKernel<Exec, Scalar>::Half {
    return {solved.method().kernel(relaxed, mailbox),
            rest_pieces + solved.method().shape(relaxed).pieces};
  };
  if (options.direction != Sweep::Backward) kernel.halves[0] = half(m_lower);
  if (options.direction != Sweep::Forward) kernel.halves[1] = half(m_upper);

  const std::int64_t per_sweep =
      operands.count * (kernel.halves[0].pieces + kernel.halves[1].pieces);
  const std::int64_t most_sweeps =
      std::numeric_limits<std::int32_t>::max() / std::max<std::int64_t>(per_sweep, 1);
  if (options.sweeps > most_sweeps)
    call.fail("one call can do at most " + std::to_string(most_sweeps) + " sweeps of this matrix");
  const std::int64_t skipped =
      operands.count * kernel.skipped_before(std::numeric_limits<std::int32_t>::max());
  auto policy =
      policy_for<typename Half::Method::Policy>(both, per_sweep * options.sweeps - skipped);
  // A product needs all the teams that it can get.
  if (options.from_zero && options.sweeps == 1)
    policy.set_max_teams(both.useful_teams * std::max<std::int64_t>(operands.count, 1));
  return {policy, kernel};
}

#define SEIRA_IMPL_GAUSS_SEIDEL_STATE(Exec, Scalar) template class GaussSeidelState<Exec, Scalar>;
SEIRA_IMPL_FOR_SOLVERS(SEIRA_IMPL_GAUSS_SEIDEL_STATE)

}  // namespace Seira::Impl
