// SPDX-License-Identifier: Apache-2.0

#include <Seira/instance/impl/allocation.hpp>
#include <Seira/instance/impl/check_hooks.hpp>

namespace Seira::Impl {

Allocation::Allocation(const char* space, const std::string& label, PooledMemory block,
                       std::size_t bytes)
    : ViewRecord(space, label, block.data(), bytes), m_block(std::move(block)) {
  // With a shape, the checker does not look for the header that Kokkos's own allocations have.
  const Region whole{reinterpret_cast<std::uintptr_t>(m_block.data()),
                     {{static_cast<std::int64_t>(bytes), 1}}};
  if (checking) Check::learn_shape({.region = whole, .label = "", .counted = true});
  m_block.set_record(this);
}

Allocation::~Allocation() {
  m_block.set_record(nullptr);
  if (m_take) m_take(std::move(m_block));
}

void promise_local(Queue& queue, std::uintptr_t record, const void* data, const Call& call) {
  check_callable(&queue, call);
  auto* const allocation = dynamic_cast<Allocation*>(ViewRecord::at(record));
  if (allocation != nullptr && !allocation->block().keep_local(queue))
    call.fail("the View \"" + allocation->get_label() + "\" is promised to another instance");
  if (checking) Check::promise_local(queue, data, call);
}

}  // namespace Seira::Impl
