// SPDX-License-Identifier: Apache-2.0
#pragma once

// How a program keeps a user's callable. Copying one that holds many Views counts each of them, so
// a program copies it once, and its parts then share that copy.

#include <Seira/backend/team.hpp>

#include <cstring>
#include <memory>
#include <utility>

namespace Seira::Impl {

template <class T>
class Held {
 public:
  explicit Held(const T& value) : m_value(std::make_shared<const T>(value)) {}
  template <class... Members>
  explicit Held(std::in_place_t /*tag*/, const Members&... members)
      : m_value(new const T{members...}) {}

  const T& operator*() const { return *m_value; }
  const T* operator->() const { return m_value.get(); }

 private:
  std::shared_ptr<const T> m_value;
};

/// A held value as a kernel takes it, while the program lives: on a host, its address.
template <class Exec, class T>
class Borrowed {
 public:
  explicit Borrowed(const Held<T>& held) : m_value(&*held) {}

  KOKKOS_FORCEINLINE_FUNCTION const T& operator*() const { return *m_value; }

 private:
  const T* m_value;
};

/// On a GPU, its bytes, which is how Kokkos passes a functor too.
template <class Exec, class T>
  requires is_gpu<Exec>
class Borrowed<Exec, T> {
 public:
  explicit Borrowed(const Held<T>& held) {
    std::memcpy(m_bytes, static_cast<const void*>(&*held), sizeof(T));
  }

  KOKKOS_FORCEINLINE_FUNCTION const T& operator*() const {
    return *reinterpret_cast<const T*>(m_bytes);
  }

 private:
  alignas(T) unsigned char m_bytes[sizeof(T)];
};

}  // namespace Seira::Impl
