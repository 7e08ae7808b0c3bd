// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/program/impl/prepared.hpp>
#include <Seira/program/run.hpp>

#include <memory>
#include <utility>

namespace Seira {

/// A program that is ready to run on one instance. It keeps that instance and the program's Views
/// and solvers alive, and its copies share all that. Dropping the last copy may wait for its runs.
class Prepared {
 public:
  /// An empty one, which is an error to use.
  Prepared() = default;
  explicit Prepared(std::shared_ptr<Impl::AnyPrepared> state) : m_state(std::move(state)) {}

  /// As `Seira::run`, from any thread. After a solver's `update_values`, it first prepares again.
  void run() const { state("Prepared::run").run(); }

  /// How it runs; never `Automatic`.
  [[nodiscard]] RunMode mode() const { return state("Prepared::mode").mode(); }

 private:
  [[nodiscard]] Impl::AnyPrepared& state(const char* name) const {
    if (!m_state) Impl::Call{name, ""}.fail("it is empty; Seira::prepare makes one that is not");
    return *m_state;
  }

  std::shared_ptr<Impl::AnyPrepared> m_state;
};

/// Plans a program, uploads it and builds its graph, so that a run only submits. It runs nothing.
template <OrderedSpace Exec, Program Root>
[[nodiscard]] Prepared prepare(const Instance<Exec>& instance, const Label& label,
                               const Root& program, const RunOptions& options = {}) {
  const Impl::TrackingScope tracking;
  return Prepared(
      std::make_shared<Impl::PreparedProgram<Exec, Root>>(instance, label, program, options));
}

}  // namespace Seira
