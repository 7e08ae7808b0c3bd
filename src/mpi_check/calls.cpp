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

struct Requests {
  /// Never destroyed, since an application may call MPI from a static object's destructor.
  static Requests& get() {
    static auto* const requests = new Requests;
    return *requests;
  }

  std::mutex mutex;
  /// MPI may give one handle to all the sends that it has completed at once.
  std::multimap<MPI_Request, Running> running;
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

void keep_running(MPI_Request request, Running running) {
  if (!running || request == MPI_REQUEST_NULL) return Check::reached(running);
  const std::lock_guard lock(Requests::get().mutex);
  Requests::get().running.emplace(request, std::move(running));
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
      all.running.emplace(request, begin(caller, found->second, true));
  }
}

std::vector<Running> running_under(MPI_Request request) {
  Requests& all = Requests::get();
  const std::lock_guard lock(all.mutex);
  std::vector<Running> found;
  const auto [first, last] = all.running.equal_range(request);
  for (auto each = first; each != last; ++each) found.push_back(each->second);
  return found;
}

void complete(MPI_Request request, std::span<const Running> ended) {
  Requests& all = Requests::get();
  const std::lock_guard lock(all.mutex);
  for (auto [each, last] = all.running.equal_range(request); each != last;) {
    each = std::ranges::count(ended, each->second) > 0 ? all.running.erase(each) : std::next(each);
  }
  for (const Running& running : ended) Check::reached(running);
}

void forget(MPI_Request request) {
  complete(request, running_under(request));
  const std::lock_guard lock(Requests::get().mutex);
  Requests::get().persistent.erase(request);
}

}  // namespace Seira::Impl::MpiCheck
