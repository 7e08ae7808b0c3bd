// SPDX-License-Identifier: Apache-2.0
#pragma once

// How operations tell the checker and the trace of themselves. Callers test `checking` first, so
// that with both off a dispatch pays one branch; src/check has the rest.

#include <Seira/backend/atomic_members.hpp>
#include <Seira/instance/impl/access.hpp>
#include <Seira/instance/impl/queue.hpp>
#include <memory>
#include <span>
#include <typeinfo>
#include <utility>
#include <vector>

namespace Seira::Impl {

/// What an operation is known to touch, and the closures in which to look for more.
struct Uses {
  struct Closure {
    std::span<const std::byte> bytes;
    /// May be null. What it declares holds for this closure alone.
    const Label* label;
    /// From `atomic_words`.
    std::vector<std::size_t> atomic_words;
  };

  std::vector<Access> exact;
  std::vector<Closure> closures;
  /// It promises to end with a local fence. No other fence within it counts.
  bool fences = false;

  template <Declarable Memory>
  void read(const Memory& memory) {
    exact.push_back(Access::to(memory, false));
  }
  template <Declarable Memory>
  void write(const Memory& memory) {
    exact.push_back(Access::to(memory, true));
  }
  template <class Functor>
  void search(const Functor& functor, const Label* label = nullptr) {
    closures.push_back(
        {{reinterpret_cast<const std::byte*>(std::addressof(functor)), sizeof(Functor)},
         label,
         atomic_words<Functor>()});
  }
};

/// Of a copy between a View and its mirror.
enum class MirrorCopy : std::uint8_t { ToHost, ToDevice, Unknown };

namespace Check {

/// Throws if the environment's settings are bad.
void start(const Call& call);
void finish();

/// A queue begins a life as a new instance, or gets its first wrapper.
void name_queue(Queue& queue, const Label& label, bool fresh);

/// These three need an `Operation` on the queue.
std::shared_ptr<const Point> mark(Queue& queue, const Call* call = nullptr);
void follow(Queue& queue, const std::shared_ptr<const Point>& point, const Call* call = nullptr);
/// A transfer, which follows the queue's work unless `data_ready`; the result is its end.
std::shared_ptr<const Point> transfer(Queue& queue, const Call& call, std::vector<Access> accesses,
                                      bool data_ready,
                                      std::span<const std::shared_ptr<const Point>> after);

/// The host has seen a point reached.
void reached(const std::shared_ptr<const Point>& point);

/// Memory that belongs to one View from now on, or no longer.
void allocated(const void* data, std::size_t bytes, std::string_view label, std::string_view space);
void released(const void* data);

/// Tells it of the extents of a new View, by which it knows the subviews in a functor.
void learn_shape(const Access& whole);

/// No other instance may use the allocation that holds `data`.
void promise_local(Queue& queue, const void* data, const Call& call);

/// The View is its own mirror. If `in_step`, a GPU would now have the same values in both.
void mirrored(const Region& view, bool in_step = false);
/// The accesses that a copy of a View onto itself would make if its mirror were an allocation of
/// its own.
std::vector<Access> copy_through_mirror(const Access& view, MirrorCopy direction);
/// The same for a DualView's `sync`. There are none if a GPU would find nothing to copy.
std::vector<Access> sync_through_mirror(const Access& dual, MirrorCopy direction);

/// Calls of the host that Seira does not make, such as MPI's. `place` stands for a source line. If
/// `lasts`, the accesses go on until the result is `reached`.
std::shared_ptr<const Point> host_call(const char* name, const std::string& place,
                                       const std::vector<Access>& accesses, bool exact, bool lasts);

/// A type's name as the source spells it.
std::string name_of(const std::type_info& type);

/// A count of all that the checker holds, which tests require to stay bounded.
std::size_t retained();

struct Activity;
Activity* begin_operation(Queue& queue, const Call& call, Uses uses, bool covers_inner_calls);
/// Of the host for a queue, for all if that is null, or for a point if there is one.
Activity* begin_wait(Queue* queue, const std::shared_ptr<const Point>& point, const Call& call);
/// Hides the calling thread's fences, which are Seira's own affair.
Activity* begin_silence();
bool silent();
void end(Activity* activity);

}  // namespace Check

/// The extent of an operation or a wait. Its end may throw under `SEIRA_CHECK=throw`.
class CheckScope {
 public:
  /// `describe(uses)` says what the operation touches; the calls that it makes are parts of it.
  template <std::invocable<Uses&> Describe>
  CheckScope(Queue& queue, const Call& call, const Describe& describe) {
    if (checking) [[unlikely]] {
      Uses uses;
      describe(uses);
      m_activity = Check::begin_operation(queue, call, std::move(uses), true);
    }
  }
  /// From one of `Check`'s calls, or null.
  explicit CheckScope(Check::Activity* activity) : m_activity(activity) {}
  CheckScope(const CheckScope&) = delete;
  CheckScope& operator=(const CheckScope&) = delete;
  ~CheckScope() noexcept(false) {
    if (m_activity != nullptr) [[unlikely]]
      Check::end(m_activity);
  }

 private:
  Check::Activity* m_activity = nullptr;
};

}  // namespace Seira::Impl
