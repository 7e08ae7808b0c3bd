// SPDX-License-Identifier: Apache-2.0
#pragma once

// The calls of a GPU's runtime that Seira makes, under their names in CUDA and HIP. Each stream is
// a thread, so work really is asynchronous.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "gpu_model/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size)
namespace GpuModel {

struct Stream;
struct Event;
struct Graph;
using Graph_t = Graph*;
using GraphExec_t = Graph*;
using UserObject_t = std::shared_ptr<void>;
using Stream_t = Stream*;
using Event_t = Event*;

enum Error_t { Success, ErrorNotReady, ErrorMemoryAllocation, ErrorStreamCaptureImplicit, Failed };
enum StreamCaptureMode { StreamCaptureModeRelaxed, StreamCaptureModeGlobal };
enum CaptureStatus { StreamCaptureStatusNone, StreamCaptureStatusActive };
enum Flag {
  StreamNonBlocking,
  EventDisableTiming,
  MemcpyDefault,
  UserObjectNoDestructorSync,
  GraphUserObjectMove
};

struct FuncAttributes {
  int maxThreadsPerBlock = 1024;
  std::size_t sharedSizeBytes = 80;
};
struct Properties {
  std::size_t sharedMemPerBlock = shared_bytes;
  int multiProcessorCount = 2;
  char uuid[16] = {1};
};
struct PointerAttributes {
  const void* devicePointer = nullptr;
  int device = 0;
};

/// What a kernel's entry points to.
struct Kernel {
  std::size_t bytes;
  void (*thread)(const void* kernel, int team, int teams);
};

template <class T>
Error_t answer(T* to, T value) {
  *to = value;
  return Success;
}
inline Error_t GetLastError() { return Success; }
inline Error_t GetDevice(int* device) { return answer(device, 0); }
inline Error_t SetDevice(int /*device*/) { return Success; }
inline Error_t GetDeviceCount(int* count) { return answer(count, 1); }
inline Error_t DeviceGetStreamPriorityRange(int* /*lowest*/, int* /*highest*/) { return Success; }
inline Error_t ThreadExchangeStreamCaptureMode(StreamCaptureMode* /*mode*/) { return Success; }
inline Error_t FuncGetAttributes(FuncAttributes* /*to*/, const void* /*entry*/) { return Success; }
inline Error_t MemGetInfo(std::size_t* /*free*/, std::size_t* total) {
  return answer(total, std::size_t{1} << 32);
}
inline Error_t OccupancyMaxActiveBlocksPerMultiprocessor(int* teams, const void* /*entry*/,
                                                         int /*threads*/, std::size_t /*scratch*/) {
  return answer(teams, 2);
}

/// What the scheduler found wrong with the last kernel that failed.
const char* GetErrorString(Error_t status);

Error_t StreamCreateWithPriority(Stream** stream, Flag flag, int priority);
Error_t StreamDestroy(Stream* stream);
/// The null stream is one like any other.
void enqueue(Stream* stream, std::function<void()> work);
Error_t StreamQuery(Stream* stream);
/// Reports a failed kernel, once.
Error_t StreamSynchronize(Stream* stream);
void DeviceSynchronize();
Error_t StreamWaitEvent(Stream* stream, Event* event, int flags);

Error_t EventCreateWithFlags(Event** event, Flag flag);
Error_t EventRecord(Event* event, Stream* stream);
Error_t EventQuery(Event* event);
Error_t EventSynchronize(Event* event);
Error_t EventDestroy(Event* event);

/// A graph is a list of work in the order of its capture.
Error_t StreamBeginCapture(Stream* stream, StreamCaptureMode mode);
Error_t StreamEndCapture(Stream* stream, Graph** graph);
Error_t capture_info(Stream* stream, CaptureStatus* status, unsigned long long* id, Graph** graph);
Error_t StreamIsCapturing(Stream* stream, CaptureStatus* status);
Error_t GraphInstantiateWithFlags(Graph** copy, Graph* graph, int flags);
Error_t GraphLaunch(Graph* graph, Stream* stream);
Error_t GraphDestroy(Graph* graph);
inline constexpr auto GraphExecDestroy = GraphDestroy;
inline Error_t UserObjectCreate(UserObject_t* object, void* data, void (*destroy)(void*),
                                int /*count*/, Flag /*flag*/) {
  return answer(object, UserObject_t(data, destroy));
}
Error_t GraphRetainUserObject(Graph* graph, const UserObject_t& object, int count, Flag flag);

/// New memory holds no zeros, and a free waits for all streams.
Error_t Malloc(void** data, std::size_t bytes);
Error_t Free(void* data);
PointerAttributes attributes_of(const void* data);
Error_t MemsetAsync(void* to, int value, std::size_t bytes, Stream* stream);
/// It waits for the stream unless both sides are from `Malloc`.
Error_t MemcpyAsync(void* to, const void* from, std::size_t bytes, Flag flag, Stream* stream);

Error_t LaunchKernel(const void* entry, dim3 grid, dim3 shape, void** arguments,
                     std::size_t scratch, Stream* stream);

}  // namespace GpuModel
// NOLINTEND(readability-identifier-naming, performance-enum-size)
