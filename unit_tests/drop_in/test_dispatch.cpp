// SPDX-License-Identifier: Apache-2.0

#include <Seira/program/run.hpp>
#include <cmath>
#include <limits>

#include "drop_in/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(DropInDispatch);

class Polymorphic {
 public:
  Polymorphic() = default;
  Polymorphic(const Polymorphic&) = default;
  Polymorphic& operator=(const Polymorphic&) = default;
  virtual ~Polymorphic() = default;
  virtual void compute() = 0;
};

/// Polymorphic, final, no aggregate, and impossible to move. It reduces to the negated maximum.
template <class Exec>
class Application final : public Polymorphic {
 public:
  using execution_space = Exec;
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
  struct Greatest {};
  struct Teams {};

  Application() = default;
  Application(const Application&) = default;
  Application(Application&&) = delete;
  void compute() override {}

  KOKKOS_FUNCTION void operator()(int i) const { m_cells(i) += i + 1; }
  KOKKOS_FUNCTION void operator()(int i, int& sum) const { sum += i + 1; }
  KOKKOS_FUNCTION void operator()(Greatest /*tag*/, int i, int j, int& most) const {
    most = Kokkos::max(most, i * j);
  }
  KOKKOS_FUNCTION void join(Greatest /*tag*/, int& to, const int& from) const {
    to = Kokkos::max(to, from);
  }
  KOKKOS_FUNCTION void final(Greatest /*tag*/, int& most) const { most = -most; }
  KOKKOS_FUNCTION void operator()(Teams /*tag*/, const Member& team) const {
    if (team.team_shmem().get_shmem(900) != nullptr) m_cells(team.league_rank()) += 100;
  }
  [[nodiscard]] std::size_t team_shmem_size(int /*team_size*/) const { return 1000; }

  [[nodiscard]] std::vector<int> cells() const {
    Kokkos::fence();
    return to_vector(m_cells);
  }

 private:
  Vector<Exec, int> m_cells{"cells", 8};
};

SEIRA_TEST(DropInDispatch, AnApplicationsOwnClassWithAndWithoutALabel) {
  using App = Application<Exec>;
  const auto a = make_instance<Exec>("a");
  const App seira;
  const App kokkos;
  const Kokkos::TeamPolicy<Exec, typename App::Teams> teams(3, 1);
  Seira::parallel_for(a, "count", 5, seira);
  Seira::parallel_for(a, 7, seira);
  Seira::parallel_for(a, teams, seira);
  Kokkos::parallel_for("count", 5, kokkos);
  Kokkos::parallel_for(7, kokkos);
  Kokkos::parallel_for(teams, kokkos);
  EXPECT_EQ(seira.cells(), kokkos.cells());
  EXPECT_EQ(seira.cells().front(), 102);

  int got = 0;
  int wanted = 0;
  Seira::parallel_reduce(a, 100, seira, got);
  Kokkos::parallel_reduce(100, kokkos, wanted);
  EXPECT_EQ(got, wanted);
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, typename App::Greatest> box({0, 0}, {50, 40});
  Seira::parallel_reduce(a, box, seira, got);
  Kokkos::parallel_reduce(box, kokkos, wanted);
  EXPECT_EQ(got, wanted);
  EXPECT_EQ(got, -49 * 39);
}

template <class Exec>
struct CountCalls final {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(int /*i*/, int& calls) const { ++calls; }
};

template <class Exec>
struct ScanCalls final {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(int /*i*/, int& calls, bool /*last*/) const { ++calls; }
};

enum Unscoped : std::uint8_t { Six = 6 };

SEIRA_TEST(DropInDispatch, CountsOfAnyType) {
  const auto a = make_instance<Exec>("a");
  const auto compare = [&](const auto& count) {
    int wanted = -1;
    int reduced = -2;
    int scanned = -3;
    Kokkos::parallel_reduce(static_cast<std::size_t>(count), CountCalls<Exec>(), wanted);
    Seira::parallel_reduce(a, count, CountCalls<Exec>(), reduced);
    Seira::parallel_scan(a, count, ScanCalls<Exec>(), scanned);
    EXPECT_EQ(reduced, wanted);
    EXPECT_EQ(scanned, wanted);
  };
  compare(0);
  compare(7.9);
  compare(3.0F);
  compare(true);
  compare('a');
  compare(Six);
  compare(std::integral_constant<short, 9>());
  int calls = 0;
  for (const double bad : {-2.0, 1e30, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THAT(error_of([&] { Seira::parallel_reduce(a, "bad", bad, CountCalls<Exec>(), calls); }),
                AllOf(HasSubstr("\"bad\""), HasSubstr(bad < 0 ? "negative" : "below 2^63")));
  }
}

/// The Euclidean norm. It has no `init`, which Kokkos allows.
template <class Space>
struct Norm {
  using reducer = Norm;
  using value_type = double;
  using result_view_type = Impl::Unowned<double, Space>;
  double* result;
  bool scalar = false;

  KOKKOS_FUNCTION void join(double& to, const double& from) const { to += from; }
  KOKKOS_FUNCTION void final(double& value) const { value = Kokkos::sqrt(value); }
  [[nodiscard]] KOKKOS_FUNCTION double& reference() const { return *result; }
  [[nodiscard]] KOKKOS_FUNCTION result_view_type view() const { return result_view_type(result); }
  [[nodiscard]] KOKKOS_FUNCTION bool references_scalar() const { return scalar; }
};

struct Squares {
  KOKKOS_FUNCTION void operator()(int i, double& sum) const { sum += (i + 3) * (i + 3); }
  KOKKOS_FUNCTION void operator()(int i, double& sum, int& calls) const {
    (*this)(i, sum);
    ++calls;
  }
};

SEIRA_TEST(DropInDispatch, AReducersFinalRunsOnceOnEveryPath) {
  using There = Norm<typename Exec::memory_space>;
  using Here = Norm<Kokkos::HostSpace>;
  const auto a = make_instance<Exec>("a");
  double norms[3] = {};
  int calls = 0;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Exec>(0, 2), Squares(), Here{&norms[0], true});
  Seira::parallel_reduce(a, 2, Squares(), Here{&norms[1], true});
  Seira::parallel_reduce(a, 2, Squares(), Here{&norms[2], true}, calls);
  EXPECT_THAT(norms, Each(5));
  EXPECT_EQ(calls, 2);

  const auto out = make_view<double*>(a, "out", 6);
  const auto count = make_view<int>(a, "count");
  Seira::parallel_reduce(a, 2, Squares(), There{out.data()});
  Seira::parallel_reduce(a, 2, Squares(), There{out.data() + 1}, count);
  // A narrow block and one of several subgroups.
  const auto in_block = KOKKOS_LAMBDA(const StageMember<Exec>& block) {
    double norm = 0;
    block.reduce([](int i, double& sum) { sum += i < 2 ? (i + 3) * (i + 3) : 0; }, There{&norm});
    block.single([&] { out(block.width() == 2 ? 4 : 5) = norm; });
  };
  run(a, "norms",
      sequence(reduce_stage("one", 2.0, Squares(), There{out.data() + 2}),
               reduce_stage("two", 2, Squares(), There{out.data() + 3}, count),
               stage("narrow", 1, 2, in_block), stage("wide", 1, 200, in_block)));
  EXPECT_THAT(read(a, out), Each(5));
}

/// The greatest index in each of three classes.
struct GreatestOfEach {
  using reducer = GreatestOfEach;
  using value_type = int[];
  using result_view_type = Impl::Unowned<int*, Kokkos::HostSpace>;
  int* result;
  int value_count = 3;

  KOKKOS_FUNCTION void operator()(int i, int* most) const {
    most[i % 3] = Kokkos::max(most[i % 3], i);
  }
  KOKKOS_FUNCTION void join(int* to, const int* from) const {
    for (int k = 0; k < 3; ++k) to[k] = Kokkos::max(to[k], from[k]);
  }
  KOKKOS_FUNCTION void final(int* most) const { most[0] = -most[0]; }
  [[nodiscard]] KOKKOS_FUNCTION result_view_type view() const {
    return result_view_type(result, 3);
  }
  [[nodiscard]] KOKKOS_FUNCTION bool references_scalar() const { return true; }
};

/// Its `final` stores the sum.
struct StoresItsSum {
  int* to;
  KOKKOS_FUNCTION void operator()(int i, int& sum) const { sum += i; }
  KOKKOS_FUNCTION void final(int& sum) const { *to = sum; }
};

/// Counts in each of `Size` classes.
template <int Size>
struct Tallies {
  int counts[Size] = {};
};

template <int Size>
struct TallyScan {
  using value_type = Tallies<Size>;
  KOKKOS_FUNCTION void init(value_type& value) const { value = {}; }
  KOKKOS_FUNCTION void join(value_type& to, const value_type& from) const {
    for (int k = 0; k < Size; ++k) to.counts[k] += from.counts[k];
  }
  KOKKOS_FUNCTION void operator()(int i, value_type& value, bool /*last*/) const {
    ++value.counts[i % Size];
  }
};

SEIRA_TEST(DropInDispatch, ArraysNoResultAndScansWithTheirOwnJoin) {
  using Range = Kokkos::RangePolicy<Exec>;
  const auto a = make_instance<Exec>("a");
  int got[3] = {};
  int wanted[3] = {};
  Seira::parallel_reduce(a, Range(0, 1000), GreatestOfEach{got}, GreatestOfEach{got});
  Kokkos::parallel_reduce(Range(0, 1000), GreatestOfEach{wanted}, GreatestOfEach{wanted});
  EXPECT_THAT(got, testing::ElementsAreArray(wanted));
  EXPECT_EQ(got[0], -999);

  const Vector<Exec, int> sums("sums", 2);
  Kokkos::parallel_reduce(Range(0, 10), StoresItsSum{sums.data()});
  Kokkos::fence();
  Seira::parallel_reduce(a, Range(0, 10), StoresItsSum{sums.data() + 1});
  EXPECT_THAT(read(a, sums), Each(45));

  const auto compare = [&]<int Size>(const TallyScan<Size>& scan) {
    Tallies<Size> seira;
    Tallies<Size> kokkos;
    Seira::parallel_scan(a, Range(5, 5000), scan, seira);
    Kokkos::parallel_scan(Range(5, 5000), scan, kokkos);
    EXPECT_THAT(seira.counts, testing::ElementsAreArray(kokkos.counts));
  };
  compare(TallyScan<2>());
  compare(TallyScan<65>());  // too large for Seira's own kernel
}

/// Throws at its last index, which falls to a worker thread where there is one.
struct Throws final : Polymorphic {
  using Member = Kokkos::TeamPolicy<Host>::member_type;

  void compute() override {}
  static KOKKOS_FUNCTION void at([[maybe_unused]] int i) {
    KOKKOS_IF_ON_HOST((if (i == 999) throw Error("from the kernel");))
  }
  KOKKOS_FUNCTION void operator()(int i) const { at(i); }
  KOKKOS_FUNCTION void operator()(const Member& team) const { at(team.league_rank()); }
  KOKKOS_FUNCTION void operator()(int i, int& /*one*/, int& /*two*/) const { at(i); }
};

struct ThrowsWithoutAResult {
  KOKKOS_FUNCTION void operator()(int i, int& /*sum*/) const { Throws::at(i); }
  KOKKOS_FUNCTION void final(int& /*sum*/) const {}
};

template <int Size>
struct ThrowsInAScan : TallyScan<Size> {
  KOKKOS_FUNCTION void operator()(int i, Tallies<Size>& /*value*/, bool /*last*/) const {
    Throws::at(i);
  }
};

TEST(DropInHost, AnExceptionFromAnyKernelReachesTheCaller) {
  const auto a = make_instance<Host>("a", {.threads = 2});
  int one = 0;
  int two = 0;
  for (const std::function<void()>& call : std::vector<std::function<void()>>{
           [&] { Seira::parallel_for(a, 1000, Throws()); },
           [&] { Seira::parallel_for(a, 1000, &Throws::at); },
           [&] { Seira::parallel_for(a, Kokkos::TeamPolicy<Host>(1000, 1), Throws()); },
           [&] { Seira::parallel_reduce(a, 1000, Throws(), one, two); },
           [&] { Seira::parallel_reduce(a, 1000, ThrowsWithoutAResult()); },
           [&] { Seira::parallel_reduce(a, 1000, ThrowsWithoutAResult(), Kokkos::Sum<int>(one)); },
           [&] { Seira::parallel_scan(a, 1000, ThrowsInAScan<2>()); },
           [&] { Seira::parallel_scan(a, 1000, ThrowsInAScan<65>()); }}) {
    EXPECT_EQ(error_of(call), "from the kernel");
  }
  Seira::parallel_reduce(a, 4, SumOfIndices(), one);
  EXPECT_EQ(one, 10);
}

#if defined(KOKKOS_ENABLE_OPENMP)
TEST(DropInHost, SubmitLeavesTheOpenMpScheduleAloneAndStillKnowsItsKernels) {
  const auto schedule = [] {
    std::pair<omp_sched_t, int> now;
    omp_get_schedule(&now.first, &now.second);
    return now;
  };
  const auto a = make_instance<Host>("a", {.threads = 2});
  omp_set_schedule(omp_sched_dynamic, 7);
  std::string errors[2];
  a.submit("legacy", [&](const Host& exec) {
    EXPECT_EQ(schedule(), std::pair(omp_sched_dynamic, 7));
    Kokkos::parallel_for(Kokkos::RangePolicy<Host>(exec, 0, 2),
                         [&](int i) { errors[i] = error_of([&] { a.fence(); }); });
    omp_set_schedule(omp_sched_static, 3);
  });
  EXPECT_EQ(schedule(), std::pair(omp_sched_static, 3));
  EXPECT_EQ(omp_get_default_allocator(), omp_default_mem_alloc);
  EXPECT_THAT(errors, Each(HasSubstr("inside a kernel")));
}
#endif

SEIRA_TEST(DropInDispatch, EntryPointsOpenARegion) {
  const auto a = make_instance<Exec>("a");
  const ToolEvents events = observe([&] {
    auto v = make_view<int*>(a, "v", 4);
    int sum = 0;
    Seira::parallel_for(a, 1, AddOne{v.data()});
    Seira::parallel_reduce(a, 1, SumOfIndices(), sum);
    Seira::parallel_scan(a, 1, ScanCalls<Exec>());
    Seira::deep_copy(a, Seira::create_mirror(a, v), v);
    Seira::resize(a, v, 5);
    Seira::realloc(a, v, 6);
    EXPECT_THAT(error_of([&] { Seira::parallel_for(a, -1, AddOne{v.data()}); }),
                HasSubstr("negative"));
  });
  EXPECT_THAT(events.outer_regions,
              ElementsAre("Seira::make_view", "Seira::parallel_for", "Seira::parallel_reduce",
                          "Seira::parallel_scan", "Seira::create_mirror", "Seira::deep_copy",
                          "Seira::resize", "Seira::realloc", "Seira::parallel_for"));
  EXPECT_EQ(events.open_regions, 0);
}

struct NotesItsIndex {
  struct Tag {};
  std::int64_t* out;
  std::int64_t first;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, std::int64_t i) const { out[i - first] += i; }
};

SEIRA_TEST(DropInDispatch, ARangeKeepsItsTagItsStartAndItsIndexType) {
  using Range = Kokkos::RangePolicy<Exec, NotesItsIndex::Tag, Kokkos::IndexType<std::int64_t>>;
  const auto a = make_instance<Exec>("a");
  for (const std::int64_t first : {std::int64_t{-300}, std::int64_t{1} << 40}) {
    const Vector<Exec, std::int64_t> seira("seira", 700);
    const Vector<Exec, std::int64_t> kokkos("kokkos", 700);
    Seira::parallel_for(a, Range(first, first + 600), NotesItsIndex{seira.data(), first});
    Seira::parallel_for(a, Range(first, first), NotesItsIndex{seira.data(), first});
    Kokkos::parallel_for(Range(first, first + 600), NotesItsIndex{kokkos.data(), first});
    EXPECT_EQ(to_vector(seira), to_vector(kokkos));
  }
}

}  // namespace Seira::Test
