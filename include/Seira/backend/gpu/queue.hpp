// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Seira/backend/generic/queue.hpp>
#include <Seira/backend/gpu/runtime.hpp>

#include <mutex>
#include <vector>

#ifdef SEIRA_IMPL_HAS_GPU
namespace Seira::Impl {

/// A CUDA or HIP instance: a stream, and the events that it recycles.
class GpuStream final : public CountedStream<Gpu::Exec> {
 public:
  explicit GpuStream(const Gpu::Exec& exec);

  [[nodiscard]] bool asynchronous() const noexcept override { return true; }
  [[nodiscard]] int device() const noexcept override { return m_device; }
  [[nodiscard]] unsigned tick_nanoseconds() const noexcept override { return m_tick_ns; }
  [[nodiscard]] bool capturing() const override;
  [[nodiscard]] std::uint64_t capture_id() const noexcept override;
  void after_captured_graph(const std::function<void()>& work) override;
  [[nodiscard]] std::shared_ptr<void> beside_capture(bool exempt) const override;
  [[nodiscard]] Glance glance() override;
  [[nodiscard]] NativeEvent record() override;
  [[nodiscard]] bool ready(NativeEvent event) override;
  void host_wait(NativeEvent event, const std::string& label) override;
  void enqueue_wait(NativeEvent event) override;
  void recycle(NativeEvent event) noexcept override;
  void close() noexcept override;

 private:
  Gpu::NativeStream m_stream;
  int m_device;
  unsigned m_tick_ns;
  std::uint32_t m_tools_id;
  std::mutex m_mutex;
  std::vector<NativeEvent> m_spare_events;
  bool m_closed = false;
};

template <>
struct Backend<Gpu::Exec> {
  using stream_type = GpuStream;
  static constexpr bool asynchronous = true;
  static constexpr bool catches = false;

  static Gpu::Exec create(const InstanceOptions& options, const Call& call);
  static const char* launch_obstacle(const Gpu::Exec& /*exec*/, bool /*teams*/) { return nullptr; }
  static void finish(const Gpu::Exec& /*exec*/, const Label& /*label*/) {}
};

}  // namespace Seira::Impl
#endif
