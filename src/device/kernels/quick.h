// Roots and quotients that are one instruction on an NVIDIA GPU, without the library's care for the last bit
// and for numbers too small to be normal.

#if FL_NVIDIA && !FL_DOUBLE
FL_INLINE real quick_inverse_sqrt(real x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
FL_INLINE real quick_sqrt(real x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
FL_INLINE real quick_quotient(real a, real b) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
  return a * b;
}
#elif defined(FL_DOUBLE)
FL_INLINE real quick_inverse_sqrt(real x) { return inverse_sqrt(x); }
FL_INLINE real quick_sqrt(real x) { return sqrt(x); }
FL_INLINE real quick_quotient(real a, real b) { return a / b; }
#else
// The CPU has them for lanes too.
FL_INLINE auto quick_inverse_sqrt(auto x) { return inverse_sqrt(x); }
FL_INLINE auto quick_sqrt(auto x) { return sqrt(x); }
FL_INLINE auto quick_quotient(auto a, auto b) { return a / b; }
#endif
