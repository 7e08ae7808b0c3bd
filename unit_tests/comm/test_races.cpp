// SPDX-License-Identifier: Apache-2.0
// The checker on transfers. These tests need SEIRA_CHECK=throw.
#include "comm/support.hpp"

namespace Seira::Test {

SEIRA_SUITE(CommRaces);

/// `use` races with an exchange, unless `mend` comes between them.
template <class Exec, class Use, class Mend>
void expect_twins(const CommunicatorOptions& options, const char* remedy, const Use& use,
                  const Mend& mend) {
  for (const bool mended : {false, true}) {
    const Ring<Exec> ring(options);
    const auto out = ring.late(10, 0);
    const auto in = ring.zeros(10);
    const Request request = ring.comm.sendrecv(out, ring.next, in, ring.previous);
    EXPECT_THAT(error_of([&] {
                  mend(ring, mended ? request : Request());
                  use(ring, out, in);
                }),
                HasSubstr(mended ? "nothing was thrown" : remedy));
    request.wait();
  }
}

SEIRA_TEST(CommRaces, BuffersUsedBeforeTheirRequest) {
  if (!Impl::checking) GTEST_SKIP() << "needs SEIRA_CHECK=throw";
  using View = Vector<Exec, int>;
  const auto waits = [](const Ring<Exec>& ring, const Request& request) {
    ring.instance.wait(request);
  };
  const auto fences = [](const Ring<Exec>& ring, const Request& request) {
    ring.instance.wait(request);
    ring.instance.fence();
  };
  for (const CommunicatorOptions& options : both_waits) {
    expect_twins<Exec>(
        options, "ring.wait(request)",
        [](const Ring<Exec>& ring, const View&, const View& in) { (void)ring.after({}, in); },
        waits);
    expect_twins<Exec>(
        options, "ring.wait(request)",
        [](const Ring<Exec>& ring, const View& out, const View&) {
          Seira::deep_copy(ring.instance, out, 1);
        },
        waits);
    expect_twins<Exec>(
        options, "request.wait()",
        [](const Ring<Exec>&, const View&, const View& in) { host_access(in); }, fences);
  }
}

SEIRA_TEST(CommRaces, AnExchangeOwnsItsReceivesButNotItsSends) {
  if (!Impl::checking) GTEST_SKIP() << "needs SEIRA_CHECK=throw";
  const Ring<Exec> ring;
  const Ring<Exec> other;
  const Relay relay(ring, 10);
  const Request request = relay.halo.start(ring.instance);
  Seira::deep_copy(ring.instance, relay.out, 1);
  EXPECT_THAT(error_of([&] { (void)ring.after({}, relay.in); }), HasSubstr("ring.wait(request)"));
  (void)ring.after(request, relay.in);

  run(ring.instance, "both", sequence(relay.halo.start_stage(), relay.halo.wait_stage()));
  const Vector<Exec, int> views[] = {relay.in, relay.out};
  for (const auto& view : views)
    EXPECT_THAT(error_of([&] { Seira::deep_copy(other.instance, view, 2); }),
                HasSubstr("race on View"));
  ring.instance.fence();
  for (int round = 0; round < 200; ++round) ring.instance.wait(relay.halo.start(ring.instance));
  EXPECT_LT(Impl::Check::retained(), 100U);
  ring.instance.fence();
}

SEIRA_TEST(CommRaces, DataThatIsNotReadyAndAHostThatHasNotWaited) {
  if (!Impl::checking) GTEST_SKIP() << "needs SEIRA_CHECK=throw";
  const Ring<Exec> ring(both_waits[1]);
  const auto view = ring.zeros(10);
  EXPECT_THAT(error_of([&] {
                (void)ring.comm.allreduce(view, view, Reduction::Sum, {.data_ready = true});
              }),
              AllOf(HasSubstr("race on View \"zeros\""), HasSubstr(".after = {ring.record()}")));
  const Request request = ring.comm.allreduce(
      view, view, Reduction::Sum, {.after = {ring.instance.record()}, .data_ready = true});
  ring.instance.wait(request);
  EXPECT_THAT(error_of([&] { host_access(view); }),
              AllOf(HasSubstr("request.wait()"), HasSubstr("test_races.cpp")));
  request.wait();
  host_access(view);

  for (int round = 0; round < 500; ++round) ring.instance.wait(ring.comm.allreduce(view, view));
  EXPECT_LT(Impl::Check::retained(), 50U);
  ring.instance.fence();
}

}  // namespace Seira::Test
