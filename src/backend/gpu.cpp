// SPDX-License-Identifier: Apache-2.0

#include <Seira/backend/gpu/queue.hpp>
#include <Seira/backend/memory.hpp>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl {

namespace Gpu {

void check(Status status, const char* action) {
  if (status == SEIRA_IMPL_GPU(Success)) return;
  (void)SEIRA_IMPL_GPU(GetLastError)();
  throw Error(std::string("Seira: the GPU runtime failed to ") + action + ": " +
              SEIRA_IMPL_GPU(GetErrorString)(status));
}

DeviceScope::DeviceScope(int device) : m_device(device) {
  check(SEIRA_IMPL_GPU(GetDevice)(&m_previous), "name the current device");
  if (m_previous != device) check(SEIRA_IMPL_GPU(SetDevice)(device), "select a device");
}

DeviceScope::~DeviceScope() {
  if (m_previous != m_device) (void)SEIRA_IMPL_GPU(SetDevice)(m_previous);
}

Capture capture_of(NativeStream stream) noexcept {
  auto status = SEIRA_IMPL_GPU(StreamCaptureStatusNone);
  // This query is the quicker one.
  if (SEIRA_IMPL_GPU(StreamIsCapturing)(stream, &status) == SEIRA_IMPL_GPU(Success) &&
      status == SEIRA_IMPL_GPU(StreamCaptureStatusNone)) {
    return {};
  }
  Capture capture;
  if (capture_info(stream, &status, &capture.id, &capture.graph) != SEIRA_IMPL_GPU(Success))
    (void)SEIRA_IMPL_GPU(GetLastError)();
  if (status == SEIRA_IMPL_GPU(StreamCaptureStatusNone)) return {};
  return status == SEIRA_IMPL_GPU(StreamCaptureStatusActive) ? capture : Capture{~0ULL};
}

}  // namespace Gpu

namespace {

using GpuEvent = SEIRA_IMPL_GPU(Event_t);

bool complete(Gpu::Status status, const char* action) {
  if (status == SEIRA_IMPL_GPU(ErrorNotReady)) return false;
  Gpu::check(status, action);
  return true;
}

}  // namespace

GpuStream::GpuStream(const Gpu::Exec& exec)
    : CountedStream(exec),
      m_stream(Gpu::stream_of(exec)),
      m_device(Gpu::device_of(exec)),
      m_tick_ns(Gpu::tick_nanoseconds(m_device)),
      m_tools_id(exec.impl_instance_id()) {}

// The null stream answers with an error while a stream that is tied to it is being captured.
bool GpuStream::capturing() const {
  auto status = SEIRA_IMPL_GPU(StreamCaptureStatusNone);
  const Gpu::Status result = SEIRA_IMPL_GPU(StreamIsCapturing)(m_stream, &status);
  if (result == SEIRA_IMPL_GPU(ErrorStreamCaptureImplicit)) {
    (void)SEIRA_IMPL_GPU(GetLastError)();
    return true;
  }
  Gpu::check(result, "query a stream");
  return status != SEIRA_IMPL_GPU(StreamCaptureStatusNone);
}

std::uint64_t GpuStream::capture_id() const noexcept { return Gpu::capture_of(m_stream).id; }

void GpuStream::after_captured_graph(const std::function<void()>& work) {
  using Work = std::function<void()>;
  const auto graph = Gpu::capture_of(m_stream).graph;
  if (graph == nullptr) return work();  // the capture has failed
  const auto run = [](void* erased) { (*std::unique_ptr<Work>(static_cast<Work*>(erased)))(); };
  SEIRA_IMPL_GPU(UserObject_t) object = nullptr;
  Gpu::check(SEIRA_IMPL_GPU(UserObjectCreate)(&object, new Work(work), run, 1,
                                              SEIRA_IMPL_GPU(UserObjectNoDestructorSync)),
             "make an object for a graph");
  Gpu::check(
      SEIRA_IMPL_GPU(GraphRetainUserObject)(graph, object, 1, SEIRA_IMPL_GPU(GraphUserObjectMove)),
      "give an object to a graph");
}

std::shared_ptr<void> GpuStream::beside_capture(bool exempt) const {
  return std::make_shared<Gpu::BesideCapture>(exempt);
}

// A query would spoil a graph that is being captured. `Seira::begin_capture` keeps a capture from
// beginning between the check and the query.
Glance GpuStream::glance() {
  const Gpu::BesideCapture exempt;
  if (capturing()) return {};
  if (complete(SEIRA_IMPL_GPU(StreamQuery)(m_stream), "query a stream")) return {true};
  return {false, record()};
}

NativeEvent GpuStream::record() {
  GpuEvent event = nullptr;
  {
    const std::lock_guard lock(m_mutex);
    if (!m_spare_events.empty()) {
      event = static_cast<GpuEvent>(m_spare_events.back());
      m_spare_events.pop_back();
    }
  }
  if (event == nullptr) {
    const Gpu::DeviceScope scope(m_device);
    Gpu::check(SEIRA_IMPL_GPU(EventCreateWithFlags)(&event, SEIRA_IMPL_GPU(EventDisableTiming)),
               "create an event");
  }
  Gpu::check(SEIRA_IMPL_GPU(EventRecord)(event, m_stream), "record an event");
  return event;
}

bool GpuStream::ready(NativeEvent event) {
  const Gpu::BesideCapture exempt;
  return complete(SEIRA_IMPL_GPU(EventQuery)(static_cast<GpuEvent>(event)), "query an event");
}

void GpuStream::host_wait(NativeEvent event, const std::string& label) {
  namespace Tools = Kokkos::Tools::Experimental::Impl;
  const Gpu::BesideCapture exempt;
  Tools::profile_fence_event<Gpu::Exec>(label, Tools::DirectFenceIDHandle{m_tools_id}, [event] {
    Gpu::check(SEIRA_IMPL_GPU(EventSynchronize)(static_cast<GpuEvent>(event)), "wait for an event");
  });
}

void GpuStream::enqueue_wait(NativeEvent event) {
  Gpu::check(SEIRA_IMPL_GPU(StreamWaitEvent)(m_stream, static_cast<GpuEvent>(event), 0),
             "order a stream after an event");
}

void GpuStream::recycle(NativeEvent event) noexcept {
  const std::lock_guard lock(m_mutex);
  if (!m_closed) {
    m_spare_events.push_back(event);
  } else if (!Kokkos::is_finalized()) {
    (void)SEIRA_IMPL_GPU(EventDestroy)(static_cast<GpuEvent>(event));
  }
}

void GpuStream::close() noexcept {
  const std::lock_guard lock(m_mutex);
  for (NativeEvent event : m_spare_events) {
    (void)SEIRA_IMPL_GPU(EventDestroy)(static_cast<GpuEvent>(event));
  }
  m_spare_events.clear();
  m_closed = true;
}

Gpu::Exec Backend<Gpu::Exec>::create(const InstanceOptions& options, const Call& call) {
  const int count = device_count();
  if (options.device < -1 || options.device >= count) {
    call.fail("there is no device " + std::to_string(options.device) + "; this process sees " +
              std::to_string(count));
  }
  const int chosen = Gpu::device_of(Gpu::Exec());
  const int device = options.device >= 0 ? options.device : chosen;
  if (device != chosen && !Gpu::has_several_devices) {
    call.fail("device " + std::to_string(device) + " was asked for, but this Kokkos keeps all " +
              "memory on device " + std::to_string(chosen) + "; HIP needs Kokkos 4.6 for another");
  }
  const Gpu::DeviceScope scope(device);
  // A blocking stream would be tied to every other one by any use of the null stream.
  Gpu::NativeStream stream = nullptr;
  int lowest = 0;
  int highest = 0;
  Gpu::check(SEIRA_IMPL_GPU(DeviceGetStreamPriorityRange)(&lowest, &highest),
             "list its priorities");
  Gpu::check(SEIRA_IMPL_GPU(StreamCreateWithPriority)(&stream, SEIRA_IMPL_GPU(StreamNonBlocking),
                                                      options.high_priority ? highest : 0),
             "create a stream");
  Gpu::Exec exec(stream, Kokkos::Impl::ManageStream::yes);

  // Kokkos clears a new instance's buffers on the null stream, which this stream does not follow.
  GpuEvent cleared = nullptr;
  Gpu::check(SEIRA_IMPL_GPU(EventCreateWithFlags)(&cleared, SEIRA_IMPL_GPU(EventDisableTiming)),
             "create an event");
  Gpu::check(SEIRA_IMPL_GPU(EventRecord)(cleared, nullptr), "record an event");
  Gpu::check(SEIRA_IMPL_GPU(StreamWaitEvent)(stream, cleared, 0), "order a stream after an event");
  Gpu::check(SEIRA_IMPL_GPU(EventDestroy)(cleared), "destroy an event");
  return exec;
}

}  // namespace Seira::Impl
#endif
