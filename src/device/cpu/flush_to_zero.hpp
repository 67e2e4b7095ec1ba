#pragma once

// Only *_simd.cpp files include this.

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace fieldline {
namespace {

/// While it lives, results too small for a normal number are zero. The front of a disturbance is full of
/// them, and each would cost a hundred cycles.
class FlushToZero {
 public:
#if defined(__SSE2__)
  FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace
}  // namespace fieldline
