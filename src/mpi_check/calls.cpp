// SPDX-License-Identifier: Apache-2.0

#include "calls.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <sstream>

/// The link options name it, so that the linker takes this library even if MPI's comes first.
extern "C" void seira_mpi_check() {}

namespace Seira::Impl::MpiCheck {
namespace {

struct Posted {
  /// Where MPI left the handle.
  const MPI_Request* variable;
  Running running;
};

struct Requests {
  /// Never destroyed, since an application may call MPI from a static object's destructor.
  static Requests& get() {
    static auto* const requests = new Requests;
    return *requests;
  }

  std::mutex mutex;
  /// MPI may give one handle to all the sends that it has completed at once.
  std::multimap<MPI_Request, Posted> running;
  std::map<MPI_Request, Buffers> persistent;
};

/// In the form that `addr2line -e FILE OFFSET` turns into a source line.
std::string place_of(const void* return_address) {
  Dl_info object{};
  if (dladdr(return_address, &object) == 0) return "";
  std::ostringstream place;
  // The call is just before the address that it returns to.
  place << object.dli_fname << "+0x" << std::hex
        << static_cast<const char*>(return_address) - 1 -
               static_cast<const char*>(object.dli_fbase);
  return place.str();
}

}  // namespace

Running begin(const Caller& caller, const Buffers& buffers, bool lasts) {
  if (buffers.accesses.empty() || Check::silent()) return nullptr;
  return Check::host_call(caller.name, place_of(caller.address), buffers.accesses, buffers.exact,
                          lasts);
}

void keep_running(const MPI_Request* request, Running running) {
  if (!running || request == nullptr || *request == MPI_REQUEST_NULL)
    return Check::reached(running);
  const std::lock_guard lock(Requests::get().mutex);
  Requests::get().running.emplace(*request, Posted{request, std::move(running)});
}

void keep_for_starts(MPI_Request request, Buffers buffers) {
  const std::lock_guard lock(Requests::get().mutex);
  Requests::get().persistent.insert_or_assign(request, std::move(buffers));
}

void start_again(const Caller& caller, std::span<const MPI_Request> requests) {
  Requests& all = Requests::get();
  const std::lock_guard lock(all.mutex);
  for (const MPI_Request& request : requests) {
    if (const auto found = all.persistent.find(request); found != all.persistent.end())
      all.running.emplace(request, Posted{&request, begin(caller, found->second, true)});
  }
}

std::vector<Running> running_under(const MPI_Request* request) {
  Requests& all = Requests::get();
  const std::lock_guard lock(all.mutex);
  std::vector<Running> found;
  const auto [first, last] = all.running.equal_range(*request);
  // Those that share a handle are told apart by its variable, unless the application has moved it.
  const auto here = [&](const auto& each) { return each.second.variable == request; };
  const bool moved = std::none_of(first, last, here);
  for (auto each = first; each != last; ++each) {
    if (moved || here(*each)) found.push_back(each->second.running);
  }
  return found;
}

void complete(MPI_Request request, std::span<const Running> ended) {
  Requests& all = Requests::get();
  const std::lock_guard lock(all.mutex);
  for (auto [each, last] = all.running.equal_range(request); each != last;) {
    each = std::ranges::count(ended, each->second.running) > 0 ? all.running.erase(each)
                                                               : std::next(each);
  }
  for (const Running& running : ended) Check::reached(running);
}

void forget(const MPI_Request* request) {
  complete(*request, running_under(request));
  const std::lock_guard lock(Requests::get().mutex);
  Requests::get().persistent.erase(*request);
}

}  // namespace Seira::Impl::MpiCheck
