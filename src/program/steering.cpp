// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/queue.hpp>
#include <Seira/program/impl/steering.hpp>
#include <Seira/program/impl/tuning.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace Seira::Impl {

namespace {

class Rehearsal final : public Steering {
 public:
  void add(const KernelCall& /*call*/, PooledMemory /*memory*/,
           const ShortText* /*stage*/) override {}
  void add_foreign(const Body& /*submit*/, const std::function<Fragment()>& /*capture*/) override {}
  void branch(const Test& /*test*/, const Body& then, const Body& otherwise) override {
    then();
    if (otherwise) otherwise();
  }
  void loop(const Test& /*test*/, const Body& body) override { body(); }
  void repeat(int /*trips*/, const Counter& /*counter*/, const Body& body) override { body(); }
};

class ByHost final : public Steering {
 public:
  ByHost(Queue& queue, const Call& call, bool may_wait, LaunchNow launch)
      : m_queue(queue), m_call(call), m_may_wait(may_wait), m_launch(std::move(launch)) {}

  void add(const KernelCall& call, PooledMemory /*memory*/, const ShortText* stage) override {
    m_launch(call, stage);
    count_launch();
  }

  void add_foreign(const Body& submit, const std::function<Fragment()>& /*capture*/) override {
    submit();
    count_launch();
  }

  void branch(const Test& test, const Body& then, const Body& otherwise) override {
    if (holds(test, true)) {
      then();
    } else if (otherwise) {
      otherwise();
    }
  }

  void loop(const Test& test, const Body& body) override {
    for (bool first = true; holds(test, first); first = false) body();
  }

  void repeat(int trips, const Counter& /*counter*/, const Body& body) override {
    const std::uint64_t before = m_kernels;
    for (int trip = 0; trip < trips && (trip == 0 || m_kernels > before); ++trip) body();
  }

 private:
  /// After a failure the kernels do nothing, but launching them all could take hours.
  void count_launch() {
    if (++m_kernels % kernels_between_waits == 0 && m_may_wait) m_queue.fence(m_call);
  }

  /// A local fence, which throws if the run has failed.
  bool holds(const Test& test, bool first) {
    if (m_result.data() == nullptr) {
      m_result =
          allocate_pooled(shared_place(m_queue.stream()), sizeof(std::int64_t), &m_queue, m_call);
    }
    auto* const result = static_cast<std::int64_t*>(m_result.data());
    *result = 0;
    test({result}, first);
    m_queue.fence(m_call);
    return *result != 0;
  }

  Queue& m_queue;
  const Call& m_call;
  bool m_may_wait;
  LaunchNow m_launch;
  PooledMemory m_result;
  std::uint64_t m_kernels = 0;
};

class ByGraph final : public Steering {
 public:
  explicit ByGraph(Graph& graph) : m_graph(graph) {}

  void add(const KernelCall& call, PooledMemory memory, const ShortText* /*stage*/) override {
    m_graph.add_kernel(call);
    if (memory.data() != nullptr) m_memory.push_back(std::move(memory));
    ++m_kernels;
  }

  void add_foreign(const Body& /*submit*/, const std::function<Fragment()>& capture) override {
    m_graph.add_fragment(capture());
    ++m_kernels;
  }

  void branch(const Test& test, const Body& then, const Body& otherwise) override {
    Verdict verdict{nullptr, m_graph.make_condition()};
    if (otherwise) verdict.no = m_graph.make_condition();
    test(verdict, true);
    m_graph.add_if(verdict.yes, then);
    if (otherwise) m_graph.add_if(verdict.no, otherwise);
  }

  void loop(const Test& test, const Body& body) override {
    const Verdict verdict{nullptr, m_graph.make_condition()};
    test(verdict, true);
    m_graph.add_while(verdict.yes, [&] {
      body();
      test(verdict, false);
    });
  }

  /// A trip of a graph's loop costs as much as five small kernels, so it takes several of ours.
  void repeat(int trips, const Counter& counter, const Body& body) override {
    if (trips == 0) return;
    const std::int64_t before = m_kernels;
    body();
    if (m_kernels == before) return;
    const auto unrolled =
        static_cast<int>(std::max<std::int64_t>(1, kernels_a_graph_trip / (m_kernels - before)));
    const int long_trips = (trips - 1) / unrolled;
    const auto add_bodies = [&](int count) {
      for (int i = 0; i < count; ++i) body();
    };
    if (long_trips <= 1) return add_bodies(trips - 1);
    add_bodies((trips - 1) % unrolled);
    loop(counter(long_trips), [&] { add_bodies(unrolled); });
  }

 private:
  Graph& m_graph;
  std::vector<PooledMemory> m_memory;
  std::int64_t m_kernels = 0;
};

}  // namespace

std::unique_ptr<Steering> rehearsal() { return std::make_unique<Rehearsal>(); }

std::unique_ptr<Steering> steering_by_host(Queue& queue, const Call& call, bool may_wait,
                                           LaunchNow launch) {
  return std::make_unique<ByHost>(queue, call, may_wait, std::move(launch));
}

std::unique_ptr<Steering> steering_by_graph(Graph& graph) {
  return std::make_unique<ByGraph>(graph);
}

}  // namespace Seira::Impl
