// Words of bits. They are no part of the kernel language, where their names would clash with those in users'
// kernels.

#if defined(__OPENCL_VERSION__)
typedef ulong uint64;
#define count_bits(word) ((int)popcount(word))
FL_INLINE int lowest_bit(uint64 word) { return 63 - (int)clz(word & -word); }
FL_INLINE int highest_bit(unsigned word) { return 31 - (int)clz(word); }
FL_INLINE uint64 negative_lanes(real x) { return x < 0; }
#elif defined(__CUDACC__)
typedef unsigned long long uint64;
#define count_bits(word) (sizeof(word) == 8 ? __popcll(word) : __popc(word))
FL_INLINE int lowest_bit(uint64 word) { return __ffsll(word) - 1; }
FL_INLINE int highest_bit(unsigned word) { return 31 - __clz(word); }
FL_INLINE uint64 negative_lanes(real x) { return x < 0; }
#else
using uint64 = std::uint64_t;
FL_INLINE int count_bits(uint64 word) { return __builtin_popcountll(word); }
FL_INLINE int lowest_bit(uint64 word) { return __builtin_ctzll(word); }
#endif
