// SPDX-License-Identifier: Apache-2.0
#include <Seira/backend/host/sums.hpp>
#include <array>
#include <cstring>
#include <type_traits>

#if defined(__SSE2__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define SEIRA_IMPL_SSE2
#include <emmintrin.h>
#endif

namespace Seira::Impl::Sums {

namespace {

/// The memory may hold the signed twin of `T`.
template <class T>
T read(const T* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

#ifdef SEIRA_IMPL_SSE2
// NOLINTBEGIN(portability-simd-intrinsics)
template <class T>
__m128i add(__m128i a, __m128i b) {
  if constexpr (std::is_same_v<T, float>) {
    return _mm_castps_si128(_mm_add_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b)));
  } else if constexpr (std::is_same_v<T, double>) {
    return _mm_castpd_si128(_mm_add_pd(_mm_castsi128_pd(a), _mm_castsi128_pd(b)));
  } else {
    return sizeof(T) == 4 ? _mm_add_epi32(a, b) : _mm_add_epi64(a, b);
  }
}

/// Returns how many elements it has done, and leaves their sum in `carry`.
template <class T>
std::int64_t running_vectors(const T* in, T* out, std::int64_t count, T& carry, bool exclusive,
                             bool bypass_cache) {
  constexpr int lanes = 16 / sizeof(T);
  constexpr int last_everywhere = lanes == 4 ? 0xFF : 0xEE;
  const bool stream = bypass_cache && in != out && reinterpret_cast<std::uintptr_t>(out) % 16 == 0;
  std::array<T, lanes> copies;
  copies.fill(carry);
  __m128i before = _mm_loadu_si128(reinterpret_cast<const __m128i*>(copies.data()));
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    __m128i sums = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i));
    if constexpr (lanes == 4) sums = add<T>(sums, _mm_slli_si128(sums, 4));
    sums = add<T>(sums, _mm_slli_si128(sums, 8));
    const __m128i result = add<T>(before, exclusive ? _mm_slli_si128(sums, sizeof(T)) : sums);
    before = add<T>(before, _mm_shuffle_epi32(sums, last_everywhere));
    if (stream) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(out + i), result);
    } else {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i), result);
    }
  }
  if (stream) _mm_sfence();
  std::memcpy(&carry, &before, sizeof(T));
  return i;
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

template <Summable T>
T total(const T* in, std::int64_t count) {
  // A cache line of independent sums, which the compiler keeps in vectors.
  constexpr int lanes = 64 / sizeof(T);
  std::array<T, lanes> sums{};
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += read(in + i + lane);
  }
  T sum{};
  for (const T part : sums) sum += part;
  for (; i < count; ++i) sum += read(in + i);
  return sum;
}

template <Summable T>
void running(const T* in, T* out, std::int64_t count, T start, bool exclusive,
             [[maybe_unused]] bool bypass_cache) {
  std::int64_t i = 0;
#ifdef SEIRA_IMPL_SSE2
  i = running_vectors(in, out, count, start, exclusive, bypass_cache);
#endif
  for (; i < count; ++i) {
    const T next = start + read(in + i);
    std::memcpy(out + i, exclusive ? &start : &next, sizeof(T));
    start = next;
  }
}

template std::uint32_t total(const std::uint32_t*, std::int64_t);
template std::uint64_t total(const std::uint64_t*, std::int64_t);
template float total(const float*, std::int64_t);
template double total(const double*, std::int64_t);
template void running(const std::uint32_t*, std::uint32_t*, std::int64_t, std::uint32_t, bool,
                      bool);
template void running(const std::uint64_t*, std::uint64_t*, std::int64_t, std::uint64_t, bool,
                      bool);
template void running(const float*, float*, std::int64_t, float, bool, bool);
template void running(const double*, double*, std::int64_t, double, bool, bool);

}  // namespace Seira::Impl::Sums
