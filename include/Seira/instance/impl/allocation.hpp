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
  Allocation(const char* space, const std::string& label, PooledMemory block, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override;

  [[nodiscard]] PooledMemory& block() noexcept { return m_block; }

  /// `take` gets the memory when the last View lets go, in place of the pool.
  void set_receiver(std::function<void(PooledMemory)> take) { m_take = std::move(take); }

 private:
  PooledMemory m_block;
  std::function<void(PooledMemory)> m_take;
};

/// `promise_local` for the View with this record, which may be 0 or one of Kokkos's.
void promise_local(Queue& queue, std::uintptr_t record, const void* data, const Call& call);

}  // namespace Seira::Impl
