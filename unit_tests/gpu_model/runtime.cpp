// SPDX-License-Identifier: Apache-2.0

#include "gpu_model/runtime.hpp"

#include <Kokkos_Core.hpp>
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE

#include <cstring>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace GpuModel {

struct Graph {
  unsigned long long id;
  std::vector<std::function<void()>> work = {};
  std::vector<UserObject_t> objects = {};
};

struct Stream {
  std::atomic<Graph*> capture{nullptr};
  boost::asio::thread_pool thread{1};
  /// The end of the work so far.
  std::shared_future<void> end;
  std::atomic<bool> failed{false};
};

struct Event {
  std::shared_future<void> point;
  Graph* capture = nullptr;
};

namespace {

struct State {
  std::mutex mutex;
  Stream null_stream;
  std::set<Stream*> streams{&null_stream};
  std::map<const char*, std::size_t, std::greater<>> allocations;
  std::string failure;
};

State& state() {
  static auto* const all = new State;
  return *all;
}

Stream& stream_of(Stream* stream) { return stream != nullptr ? *stream : state().null_stream; }

Event end_of(Stream* stream) {
  const std::lock_guard lock(state().mutex);
  return {stream_of(stream).end, stream_of(stream).capture};
}

/// Has Kokkos's global fence wait for the model.
struct Fences final : Kokkos::Impl::ExecSpaceBase {
  void initialize(const Kokkos::InitializationSettings& /*settings*/) override {}
  void finalize() override {}
  void static_fence(const std::string& /*label*/) override { DeviceSynchronize(); }
  void print_configuration(std::ostream& /*out*/, bool /*verbose*/) override {}
};
const bool registered = (Kokkos::Impl::ExecSpaceManager::get_instance().register_space_factory(
                             "150_GpuModel", std::make_unique<Fences>()),
                         true);

}  // namespace

const char* GetErrorString(Error_t /*status*/) { return state().failure.c_str(); }

Error_t StreamCreateWithPriority(Stream** stream, Flag /*flag*/, int /*priority*/) {
  const std::lock_guard lock(state().mutex);
  return answer(stream, *state().streams.insert(new Stream).first);
}

Error_t StreamDestroy(Stream* stream) {
  StreamSynchronize(stream);
  const std::unique_ptr<Stream> owned(stream);
  const std::lock_guard lock(state().mutex);
  state().streams.erase(stream);
  return Success;
}

void enqueue(Stream* stream, std::function<void()> work) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::lock_guard lock(state().mutex);
  if (Graph* const graph = stream_of(stream).capture) return graph->work.push_back(std::move(work));
  stream_of(stream).end = done->get_future();
  boost::asio::post(stream_of(stream).thread, [done, work = std::move(work)] {
    on_gpu = true;
    work();
    done->set_value();
  });
}

Error_t StreamQuery(Stream* stream) {
  Event end = end_of(stream);
  return EventQuery(&end);
}

Error_t StreamSynchronize(Stream* stream) {
  Event end = end_of(stream);
  if (EventSynchronize(&end) != Success) return Failed;
  return stream_of(stream).failed.exchange(false) ? Failed : Success;
}

void DeviceSynchronize() {
  std::vector<Event> ends;
  {
    const std::lock_guard lock(state().mutex);
    for (const Stream* const stream : state().streams) ends.push_back({stream->end});
  }
  for (Event& end : ends) EventSynchronize(&end);
}

Error_t StreamWaitEvent(Stream* stream, Event* event, int /*flags*/) {
  if (event->capture != nullptr) {
    stream_of(stream).capture = event->capture;
    return Success;
  }
  if (stream_of(stream).capture != nullptr) return Failed;
  enqueue(stream, [awaited = *event]() mutable { EventSynchronize(&awaited); });
  return Success;
}

Error_t EventCreateWithFlags(Event** event, Flag /*flag*/) { return answer(event, new Event); }
Error_t EventRecord(Event* event, Stream* stream) { return answer(event, end_of(stream)); }

Error_t EventQuery(Event* event) {
  if (event->capture != nullptr) return Failed;
  const bool ready = !event->point.valid() ||
                     event->point.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return ready ? Success : ErrorNotReady;
}

Error_t EventSynchronize(Event* event) {
  if (event->capture != nullptr) return Failed;
  if (event->point.valid()) event->point.wait();
  return Success;
}

Error_t EventDestroy(Event* event) {
  delete event;
  return Success;
}

Error_t StreamBeginCapture(Stream* stream, StreamCaptureMode /*mode*/) {
  static std::atomic<unsigned long long> count{0};
  stream_of(stream).capture = new Graph{++count};
  return Success;
}

Error_t StreamEndCapture(Stream* stream, Graph** graph) {
  const std::lock_guard lock(state().mutex);
  *graph = stream_of(stream).capture;
  for (Stream* const each : state().streams) {
    if (each->capture == *graph) each->capture = nullptr;
  }
  return Success;
}

Error_t capture_info(Stream* stream, CaptureStatus* status, unsigned long long* id, Graph** graph) {
  *graph = stream_of(stream).capture;
  if (*graph != nullptr) *id = (*graph)->id;
  return StreamIsCapturing(stream, status);
}

Error_t StreamIsCapturing(Stream* stream, CaptureStatus* status) {
  const bool open = stream_of(stream).capture != nullptr;
  return answer(status, open ? StreamCaptureStatusActive : StreamCaptureStatusNone);
}

Error_t GraphInstantiateWithFlags(Graph** copy, Graph* graph, int /*flags*/) {
  return answer(copy, new Graph(*graph));
}

Error_t GraphLaunch(Graph* graph, Stream* stream) {
  enqueue(stream, [copy = *graph] {
    for (const auto& each : copy.work) each();
  });
  return Success;
}

Error_t GraphDestroy(Graph* graph) {
  delete graph;
  return Success;
}

Error_t GraphRetainUserObject(Graph* graph, const UserObject_t& object, int /*count*/,
                              Flag /*flag*/) {
  graph->objects.push_back(object);
  return Success;
}

Error_t Malloc(void** data, std::size_t bytes) {
  *data = std::memset(::operator new(bytes, std::align_val_t{256}), 0xA5, bytes);
  const std::lock_guard lock(state().mutex);
  state().allocations[static_cast<char*>(*data)] = bytes;
  return Success;
}

Error_t Free(void* data) {
  DeviceSynchronize();
  const std::lock_guard lock(state().mutex);
  state().allocations.erase(static_cast<char*>(data));
  ::operator delete(data, std::align_val_t{256});
  return Success;
}

PointerAttributes attributes_of(const void* data) {
  const std::lock_guard lock(state().mutex);
  const auto* const byte = static_cast<const char*>(data);
  const auto below = state().allocations.lower_bound(byte);
  const bool known = below != state().allocations.end() && byte < below->first + below->second;
  return {known ? data : nullptr};
}

Error_t MemsetAsync(void* to, int value, std::size_t bytes, Stream* stream) {
  enqueue(stream, [=] { std::memset(to, value, bytes); });
  return Success;
}

Error_t MemcpyAsync(void* to, const void* from, std::size_t bytes, Flag /*flag*/, Stream* stream) {
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  const bool pinned = attributes_of(to).devicePointer && attributes_of(from).devicePointer;
  return pinned ? Success : StreamSynchronize(stream);
}

Error_t LaunchKernel(const void* entry, dim3 grid, dim3 shape, void** arguments,
                     std::size_t scratch, Stream* stream) {
  const Kernel kernel = *static_cast<const Kernel*>(entry);
  std::vector<std::max_align_t> copy(kernel.bytes / sizeof(std::max_align_t) + 1);
  std::memcpy(copy.data(), arguments[0], kernel.bytes);
  const auto teams = static_cast<int>(grid.x);
  enqueue(stream, [=, how = schedule] {
    // What follows a failed kernel would meet its half-written memory.
    if (stream_of(stream).failed) return;
    const std::string failure = run_teams(
        how, teams, shape, scratch, [&](int team) { kernel.thread(copy.data(), team, teams); });
    if (failure.empty()) return;
    state().failure = failure;
    stream_of(stream).failed = true;
  });
  return Success;
}

}  // namespace GpuModel
