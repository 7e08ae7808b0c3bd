// SPDX-License-Identifier: Apache-2.0
#pragma once

// Ties the memory of a managed View to the pool.

#include <Seira/backend/view_record.hpp>
#include <Seira/instance/impl/pool.hpp>

#include <functional>

namespace Seira::Impl {

/// The record of a managed View. Its end releases the block.
class Allocation final : public ViewRecord {
 public:
  Allocation(const char* space, const std::string& label, Place place, PooledMemory block,
             std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override;

  /// `destroy` ends the elements' lives, once no work can be using them.
  void set_destructor(std::function<void()> destroy) { m_destroy = std::move(destroy); }

  /// `take` gets the memory when the last View lets go, in place of the pool.
  void set_receiver(std::function<void(PooledMemory)> take) { m_take = std::move(take); }

 private:
  friend void close_allocations();

  Place m_place;
  PooledMemory m_block;
  std::function<void(PooledMemory)> m_take;
  std::function<void()> m_destroy;
  Allocation* m_previous = nullptr;
  Allocation* m_next = nullptr;
};

/// Runs the element destructors that are due. Does nothing inside a kernel or an operation.
void destroy_released_elements();
/// At finalize: makes the Views that are still alive harmless to drop.
void close_allocations();

}  // namespace Seira::Impl
