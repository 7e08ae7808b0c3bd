// SPDX-License-Identifier: Apache-2.0
#pragma once

// The private parts of an `Instance`, for the rest of Seira.

#include <Seira/backend/queue.hpp>
#include <Seira/instance/impl/registry.hpp>

namespace Seira {
template <ExecutionSpace Exec>
class Instance;
}  // namespace Seira

namespace Seira::Impl {

struct InstanceAccess {
  template <class Exec>
  static Queue& queue(const Instance<Exec>& instance) noexcept {
    return instance.queue();
  }

  /// Valid once the caller has checked that Kokkos is not finalized; it does not expose.
  template <class Exec>
  static const Exec& exec(const Instance<Exec>& instance) noexcept {
    return instance.borrowed_exec();
  }

  template <class Exec>
  static Instance<Exec> open(Origin origin, const InstanceOptions& options, const Call& call) {
    const auto create = [&] {
      return Instance<Exec>::make_stream(Backend<Exec>::create(options, call));
    };
    return {open_queue(origin, typeid(Exec), options, create, call), call.label};
  }
};

template <class Exec>
Queue& queue_of(const Instance<Exec>& instance) noexcept {
  return InstanceAccess::queue(instance);
}

/// One of Seira's own for work that is captured, on `like`'s device. It is never a spare one, nor
/// reused: a failed capture may have left Kokkos's scratch slots taken.
template <class Exec>
Instance<Exec> instance_for_capture(const Queue& like, const Call& call) {
  // A GPU ignores `threads`, which so keeps these apart.
  static std::atomic<int> count{0};
  return InstanceAccess::open<Exec>(Origin::Private,
                                    {.device = like.stream().device(), .threads = ++count}, call);
}

/// Seira's own instance, for work that the caller's instance cannot do or that names none.
template <class Exec>
Instance<Exec> service_instance(const Call& call, int device = -1) {
  return InstanceAccess::open<Exec>(Origin::Service, {.device = device}, call);
}

}  // namespace Seira::Impl
