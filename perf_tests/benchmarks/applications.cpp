// SPDX-License-Identifier: Apache-2.0

// Programs made of the kernels that applications already have, against plain launches of the same.

#include <Seira/instance/parallel_for.hpp>
#include <chrono>
#include <thread>
#include <vector>

#include "benchmarks/spin.hpp"
#include "benchmarks/timing.hpp"
#include "examples/application_cg.hpp"
#include "support/views.hpp"

namespace Seira::Perf {

namespace {

using Numbers = Vector<Exec, double>;
using Count = Kokkos::View<int, Exec::memory_space>;
using Teams = Kokkos::TeamPolicy<Exec>;

/// Its argument "mode" is a `RunMode`.
RunOptions options_of(const benchmark::State& state, int argument) {
  return {.mode = static_cast<RunMode>(state.range(argument))};
}
const std::vector<std::int64_t> modes = {0, 1, 2};

// Conjugate gradients. A step is an iteration.

template <class Solve>
void time_cg(benchmark::State& state, const Solve& solve) {
  const auto instance = make_instance<Exec>("cg");
  const Example::Application::Solver solver(instance, static_cast<int>(state.range(0)));
  solve(instance, solver);
  time_steps(state, solver.iterations(instance), [&] { solve(instance, solver); });
  require(state, solver.error(instance) < 1e-8);
}

template <auto Solve>
void cg_peer(benchmark::State& state) {
  time_cg(state, [](const auto& instance, const auto& solver) { (solver.*Solve)(instance); });
}
void cg_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(manual_time)->ArgName("cells")->Arg(20)->Arg(50)->Arg(100);
}
BENCHMARK(cg_peer<&Example::Application::Solver::with_launches>)
    ->Name("cg_launches")
    ->Apply(cg_sizes);
BENCHMARK(cg_peer<&Example::Application::Solver::with_fewer_waits>)
    ->Name("cg_fewer_waits")
    ->Apply(cg_sizes);

void cg_seira(benchmark::State& state) {
  time_cg(state, [&](const auto& instance, const auto& solver) {
    solver.with_program(instance, options_of(state, 1));
  });
}
BENCHMARK(cg_seira)
    ->Apply(manual_time)
    ->ArgNames({"cells", "mode"})
    ->ArgsProduct({{20, 50, 100}, modes});

// The blocks of an adaptive mesh. A step is one stencil on each.

using Cube = Kokkos::View<double***, Exec::memory_space>;
using Inner = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>, Kokkos::IndexType<int>>;
constexpr int mesh_blocks = 64;
constexpr int block_side = 16;
constexpr int mesh_step_pairs = 50;

template <class Field>
struct Diffuse {
  Field from, to;

  KOKKOS_FUNCTION void operator()(int i, int j, int k) const {
    to(i, j, k) =
        0.25 * from(i, j, k) + 0.125 * (from(i - 1, j, k) + from(i + 1, j, k) + from(i, j - 1, k) +
                                        from(i, j + 1, k) + from(i, j, k - 1) + from(i, j, k + 1));
  }
};

struct Mesh {
  std::vector<Diffuse<Cube>> steps[2];

  Mesh() {
    for (int block = 0; block < mesh_blocks; ++block) {
      constexpr int side = block_side + 2;
      const Cube a("a", side, side, side);
      const Cube b("b", side, side, side);
      Kokkos::deep_copy(a, block + 1.0);
      steps[0].push_back({a, b});
      steps[1].push_back({b, a});
    }
  }

  static Inner interior(const Exec& exec) {
    return {exec, {1, 1, 1}, {block_side + 1, block_side + 1, block_side + 1}};
  }

  void launch_each(const Exec& exec) const {
    for (int step = 0; step < 2 * mesh_step_pairs; ++step) {
      for (const auto& each : steps[step % 2])
        Kokkos::parallel_for("diffuse", interior(exec), each);
    }
  }

  [[nodiscard]] bool is_near(const Mesh& other) const {
    for (int block = 0; block < mesh_blocks; ++block) {
      const auto near = [](double left, double right) { return std::abs(left - right) < 1e-10; };
      if (!std::ranges::equal(to_vector(steps[0][block].from),
                              to_vector(other.steps[0][block].from), near))
        return false;
    }
    return true;
  }
};

/// Times what `make(instance, mesh)` returns.
template <class Make>
void time_mesh(benchmark::State& state, const Make& make) {
  const auto instance = make_instance<Exec>("mesh");
  const Mesh timed;
  const Mesh plain;
  const auto work = make(instance, timed);
  work();
  plain.launch_each(instance.exec());
  const bool right = timed.is_near(plain);
  time_steps(state, 2 * mesh_step_pairs, work);
  require(state, right);
}

void mesh_launches(benchmark::State& state) {
  time_mesh(state, [](const auto& instance, const Mesh& mesh) {
    return [&] { mesh.launch_each(instance.exec()); };
  });
}
BENCHMARK(mesh_launches)->Apply(manual_time);

/// One kernel for all blocks, which reads their Views from an array. A GPU's thread takes a point,
/// and a CPU's a block.
struct BatchedDiffuse {
  using Step = Diffuse<Kokkos::View<double***, Exec::memory_space, Kokkos::MemoryUnmanaged>>;
  static constexpr int points = block_side * block_side * block_side;
  static constexpr int count = on_gpu ? mesh_blocks * points : mesh_blocks;

  const Step* steps;

  KOKKOS_FUNCTION void operator()(unsigned n) const {
    if constexpr (on_gpu) {
      steps[n / points](n % block_side + 1, n / block_side % block_side + 1,
                        n / block_side / block_side % block_side + 1);
    } else {
      for (int line = 0; line < block_side * block_side; ++line) {
        for (int k = 1; k <= block_side; ++k)
          steps[n](line / block_side + 1, line % block_side + 1, k);
      }
    }
  }
};

void mesh_batched(benchmark::State& state) {
  using Step = BatchedDiffuse::Step;
  const Vector<Exec, char> table("table", sizeof(Step) * 2 * mesh_blocks);
  time_mesh(state, [&](const auto& instance, const Mesh& mesh) {
    std::vector<Step> steps;
    for (const auto& half : mesh.steps) {
      for (const auto& each : half) steps.push_back({each.from, each.to});
    }
    Kokkos::deep_copy(table, HostSpan<char>(reinterpret_cast<char*>(steps.data()), table.size()));
    return [&instance, first = reinterpret_cast<const Step*>(table.data())] {
      for (int step = 0; step < 2 * mesh_step_pairs; ++step) {
        Kokkos::parallel_for("batch",
                             Kokkos::RangePolicy<Exec>(instance.exec(), 0, BatchedDiffuse::count),
                             BatchedDiffuse{first + std::ptrdiff_t{step % 2} * mesh_blocks});
      }
    };
  });
}
BENCHMARK(mesh_batched)->Apply(manual_time);

void mesh_seira(benchmark::State& state) {
  time_mesh(state, [&](const auto& instance, const Mesh& mesh) {
    const auto all = [&](const std::vector<Diffuse<Cube>>& steps) {
      const auto one = [&](const auto& step) {
        return stage("diffuse", Mesh::interior(instance.exec()), step);
      };
      std::vector<decltype(one(steps.front()))> stages;
      std::ranges::transform(steps, std::back_inserter(stages), one);
      return concurrent(stages);
    };
    const auto program = repeat(mesh_step_pairs, sequence(all(mesh.steps[0]), all(mesh.steps[1])));
    return [&, program] { run(instance, "mesh", program, options_of(state, 0)); };
  });
}
BENCHMARK(mesh_seira)->Apply(manual_time)->ArgName("mode")->ArgsProduct({modes});

// A stage that is bound by bandwidth. A step is one pass.

constexpr int stream_size = on_gpu ? 1 << 26 : 1 << 24;
constexpr int stream_passes = 5;

struct Bump {
  Numbers numbers;

  KOKKOS_FUNCTION void operator()(int i) const { numbers(i) += 1; }
  KOKKOS_FUNCTION void operator()(const StageMember<Exec>& block) const {
    const int first = static_cast<int>(block.index()) * 256;
    block.for_each([&](int k) { (*this)(first + k); });
  }
};

struct Tally {
  Count count;

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    Kokkos::single(Kokkos::PerTeam(team), [&] { ++count(); });
  }
  KOKKOS_FUNCTION bool operator()() const { return ++count() % (stream_passes + 1) != 0; }
};

/// Times `work`, which adds `passes` to each of the numbers.
template <class Work>
void time_bumps(benchmark::State& state, const Numbers& numbers, int passes, int steps,
                const Work& work) {
  time_steps(state, steps, work);
  const auto all = to_vector(numbers);
  const auto expected = static_cast<double>(passes * (state.iterations() + 1));
  require(state, std::ranges::count(all, expected) == std::ssize(all));
}

enum class Stream : std::uint8_t {
  Launches,
  LaunchesAndTeam,
  Number,
  View,
  BesideTeam,
  Blocks,
  ViewInLoop
};

template <Stream How>
void stream(benchmark::State& state) {
  const auto instance = make_instance<Exec>("stream");
  const Bump bump{Numbers("numbers", stream_size)};
  const Tally tally{Count("tally")};
  const Count count("count");
  Kokkos::deep_copy(count, How == Stream::Blocks ? stream_size / 256 : stream_size);
  const Teams narrow(instance.exec(), 1, Subgroup<Exec>::size);
  const auto passes = [&](const auto& pass) {
    run(instance, "stream", repeat(stream_passes, pass));
  };
  time_bumps(state, bump.numbers, stream_passes, stream_passes, [&] {
    if constexpr (How == Stream::Number) {
      passes(stage("bump", stream_size, bump));
    } else if constexpr (How == Stream::View) {
      passes(stage("bump", count, bump));
    } else if constexpr (How == Stream::BesideTeam) {
      passes(sequence(stage("bump", count, bump), stage("tally", narrow, tally)));
    } else if constexpr (How == Stream::Blocks) {
      passes(stage("bump", count, 256, bump));
    } else if constexpr (How == Stream::ViewInLoop) {
      run(instance, "stream", while_(tally, stage("bump", count, bump)));
    } else {
      for (int pass = 0; pass < stream_passes; ++pass) {
        Kokkos::parallel_for("bump", Kokkos::RangePolicy<Exec>(instance.exec(), 0, stream_size),
                             bump);
        if (How == Stream::LaunchesAndTeam) Kokkos::parallel_for("tally", narrow, tally);
      }
    }
  });
}
BENCHMARK(stream<Stream::Launches>)->Name("stream_launches")->Apply(manual_time);
BENCHMARK(stream<Stream::LaunchesAndTeam>)->Name("stream_launches_and_team")->Apply(manual_time);
BENCHMARK(stream<Stream::Number>)->Name("stream_number")->Apply(manual_time);
BENCHMARK(stream<Stream::View>)->Name("stream_view")->Apply(manual_time);
BENCHMARK(stream<Stream::BesideTeam>)->Name("stream_beside_team")->Apply(manual_time);
BENCHMARK(stream<Stream::Blocks>)->Name("stream_blocks")->Apply(manual_time);
BENCHMARK(stream<Stream::ViewInLoop>)->Name("stream_view_in_loop")->Apply(manual_time);

// A fused program that starts while another kernel fills part of the GPU. A step is both of them.

struct Occupy {
  Spin spin;

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const { spin(team.team_rank()); }
};

/// At 0 percent the kernel fills the GPU, and the program starts only after it.
void busy_start(benchmark::State& state) {
  constexpr int trips = 300;
  const auto instance = make_instance<Exec>("program");
  const auto other = make_instance<Exec>("other");
  const Bump bump{Numbers("numbers", 1 << 21)};
  const auto percent = static_cast<int>(state.range(0));
  const int full = other.exec().concurrency() / 256;
  const Teams teams(other.exec(), percent == 0 ? full : full * percent / 100, 256);
  time_bumps(state, bump.numbers, trips, 1, [&] {
    parallel_for(other, "occupy", teams, Occupy{{5}});
    if (percent == 0) other.fence();
    if (percent != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    run(instance, "bumps", repeat(trips, stage("bump", bump.numbers.size(), bump)),
        {.mode = RunMode::Fused});
  });
}
[[maybe_unused]] const auto* const busy_registered =
    on_gpu ? benchmark::RegisterBenchmark("busy_start", busy_start)
                 ->Apply(manual_time)
                 ->ArgName("percent")
                 ->ArgsProduct({{0, 50, 90, 99, 100}})
           : nullptr;

// Sixteen stages that each hold an application's whole object. A step is making and running them.

template <int Views>
struct Physics {
  Numbers fields[Views];

  KOKKOS_FUNCTION void operator()(int i) const { fields[Views - 1](i) += 1; }
};

template <int Views, bool AsProgram>
void whole_object(benchmark::State& state) {
  constexpr int size = 1000;
  constexpr int runs = 20;
  const auto instance = make_instance<Exec>("object");
  Physics<Views> physics;
  for (Numbers& field : physics.fields) field = Numbers("field", size);
  const auto four = [&] {
    const auto one = [&] { return stage("physics", size, physics); };
    return sequence(one(), one(), one(), one());
  };
  time_bumps(state, physics.fields[Views - 1], 16 * runs, runs, [&] {
    for (int i = 0; i < (AsProgram ? runs : 16 * runs); ++i) {
      if constexpr (AsProgram) {
        run(instance, "object", sequence(four(), four(), four(), four()));
      } else {
        Kokkos::parallel_for("physics", Kokkos::RangePolicy<Exec>(instance.exec(), 0, size),
                             physics);
      }
    }
  });
}
constexpr int views_in_a_kib = 1024 / sizeof(Numbers);
BENCHMARK(whole_object<1, true>)->Name("small_object_seira")->Apply(manual_time);
BENCHMARK(whole_object<views_in_a_kib, true>)->Name("large_object_seira")->Apply(manual_time);
BENCHMARK(whole_object<views_in_a_kib, false>)->Name("large_object_launches")->Apply(manual_time);

}  // namespace

}  // namespace Seira::Perf
