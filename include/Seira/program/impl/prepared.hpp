// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/view_record.hpp>
#include <Seira/program/impl/run.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace Seira::Impl {

class AnyPrepared {
 public:
  AnyPrepared() = default;
  AnyPrepared(const AnyPrepared&) = delete;
  AnyPrepared& operator=(const AnyPrepared&) = delete;
  virtual ~AnyPrepared() = default;

  virtual void run() = 0;
  [[nodiscard]] virtual RunMode mode() const = 0;
};

template <class Exec, class Root>
class PreparedProgram final : public AnyPrepared {
 public:
  // NOLINTNEXTLINE(modernize-pass-by-value): a program need not be movable
  PreparedProgram(const Instance<Exec>& instance, Label label, const Root& program,
                  const RunOptions& options)
      : m_instance(instance), m_label(std::move(label)), m_program(program), m_options(options) {
    const Call call{"prepare", m_label};
    m_program.impl_list_objects(m_objects);
    const OrderedUse use(queue_of(m_instance), m_objects, call);
    queue_of(m_instance).refuse_capture(call);
    const CallScope scope(queue_of(m_instance), call, [](Uses& /*uses*/) {});
    plan(use, call);
  }

  void run() override {
    Queue& queue = queue_of(m_instance);
    const OrderedUse use(queue, m_objects, m_call);
    // The application's graph needs nodes of its own.
    if (queue.recording()) return (void)run_program(m_instance, m_call, m_program, m_options, true);
    const CallScope scope(queue, m_call, [&](Uses& uses) { m_program.impl_describe(uses); });
    if (use.changes() != m_changes) plan(use, m_call);
    if (m_ready->launch_graph) return m_ready->launch_graph();
    m_ready->run.submit(m_call);
  }

  [[nodiscard]] RunMode mode() const override { return m_mode; }

 private:
  struct Ready {
    explicit Ready(const PreparedProgram& owner, const Call& call)
        : run(owner.m_instance, call, owner.m_program, owner.m_options, true) {}

    Recording recording;
    PlannedRun<Exec, Root> run;
    std::function<void()> launch_graph;
  };

  void plan(const OrderedUse& use, const Call& call) {
    const TrackingScope tracking;
    auto ready = std::make_unique<Ready>(*this, call);
    ready->run.upload(call);
    if (ready->run.plan().as_graph)
      ready->launch_graph = ready->run.instantiate(call, ready->recording);
    m_mode = ready->run.plan().mode;
    m_ready = std::move(ready);
    m_changes = use.changes();
  }

  Instance<Exec> m_instance;
  Label m_label;
  Call m_call{"Prepared::run", m_label};
  Root m_program;
  RunOptions m_options;
  std::vector<UseOrder*> m_objects;
  std::atomic<RunMode> m_mode = RunMode::Automatic;
  /// These two need an `Operation`.
  std::unique_ptr<Ready> m_ready;
  std::uint64_t m_changes = 0;
};

}  // namespace Seira::Impl
