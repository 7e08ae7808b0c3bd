// SPDX-License-Identifier: Apache-2.0
#include "transfer_streams.hpp"

#include <Seira/backend/device.hpp>
#include <cstring>

namespace Seira::Impl {
namespace {

/// One kernel for all element types.
struct MoveElement {
  char* view;
  char* dense;
  std::int64_t bytes;
  std::int64_t count;
  Direction direction;

  KOKKOS_FUNCTION void operator()(std::int64_t in_dense, std::int64_t in_view) const {
    if (in_dense >= count) return;
    char* const packed = dense + in_dense * bytes;
    char* const element = view + in_view * bytes;
    char* const to = direction == Direction::Pack ? packed : element;
    const char* const from = direction == Direction::Pack ? element : packed;
    const auto misalignment =
        reinterpret_cast<std::uintptr_t>(view) | static_cast<std::uintptr_t>(bytes);
    if (misalignment % 8 == 0) {
      copy<8>(to, from);
    } else if (misalignment % 4 == 0) {
      copy<4>(to, from);
    } else {
      copy<1>(to, from);
    }
  }

  template <int Width>
  KOKKOS_FUNCTION void copy(char* to, const char* from) const {
    for (std::int64_t at = 0; at < bytes; at += Width) {
      memcpy(__builtin_assume_aligned(to + at, Width), __builtin_assume_aligned(from + at, Width),
             Width);
    }
  }
};

struct HoldStream {
  const std::uint64_t* word;
  std::uint64_t* outcome;
  std::uint64_t* echo;
  std::uint64_t timeout_ns;
  unsigned tick_ns;

  KOKKOS_FUNCTION void operator()(std::int64_t /*index*/) const {
    const std::uint64_t start = Device::nanoseconds(tick_ns);
    bool open = false;
    for (unsigned polls = 1; !open; ++polls) {
      const bool late = Device::nanoseconds(tick_ns) > start + timeout_ns;
      open = Device::load_acquire_system(word) != 0;
      if (late) break;
      Device::back_off(polls);
    }
    Device::store_release_system(echo, open ? GatePassed : GateTimedOut);
    Device::store_release_system(outcome, open ? GatePassed : GateTimedOut);
  }
};

}  // namespace

Instance<TransferExec> open_private_instance(int device, const Call& call) {
  return InstanceAccess::open<TransferExec>(Origin::Private,
                                            {.device = device, .high_priority = true}, call);
}

void move_here(const Message& message, std::int64_t count, void* dense, Direction direction) {
  if (message.box.contiguous()) {
    std::memcpy(direction == Direction::Pack ? dense : message.data,
                direction == Direction::Pack ? message.data : dense, count * message.element);
  } else {
    apply_here(message.box, MoveElement{message.data, static_cast<char*>(dense), message.element,
                                        count, direction});
  }
}

TransferStreams::TransferStreams(int device, const Call& call)
    : m_waiting(open_private_instance(device, call)),
      m_prompt(open_private_instance(device, call)),
      m_one(prompt(), std::vector<std::uint64_t>{1, 1, 1}, call) {
  Message strided;
  strided.data = reinterpret_cast<char*>(m_one.data());
  strided.box = {1, {{1, 1, 2}}};
  move(prompt(), strided, 1, m_one.data() + 1, Direction::Pack, call);
  gate(prompt(), m_one.data(), m_one.data() + 2, m_one.data() + 2, 0, call);
  prompt().fence(call);
}

void TransferStreams::move(Queue& queue, const Message& message, std::int64_t count, void* dense,
                           Direction direction, const Call& call) {
  if (message.box.contiguous()) {
    const Operation operation(queue, call);
    copy_bytes(queue.stream(), direction == Direction::Pack ? dense : message.data,
               direction == Direction::Pack ? message.data : dense, count * message.element);
    return;
  }
  const StripKernel<MoveElement, 1> kernel{
      message.box, {message.data, static_cast<char*>(dense), message.element, count, direction}};
  launch_on(queue, "Seira::Communicator::move", kernel.strips(), kernel, call);
}

void TransferStreams::raise(Queue& queue, std::uint64_t* word, const Call& call) const {
  const Operation operation(queue, call);
  copy_bytes(queue.stream(), word, m_one.data(), sizeof(*word));
}

void TransferStreams::gate(Queue& queue, const std::uint64_t* word, std::uint64_t* outcome,
                           std::uint64_t* echo, std::uint64_t timeout_ns, const Call& call) {
  launch_on(queue, "Seira::Communicator::gate", 1,
            HoldStream{word, outcome, echo, timeout_ns, queue.stream().tick_nanoseconds()}, call);
}

}  // namespace Seira::Impl
