#include "device/cpu/settled_kernel.hpp"

#include <omp.h>

#include "fieldline/base/host.hpp"

namespace fieldline {

void for_each_settled_range(int groups, const std::function<void(int, int)>& body) {
  struct alignas(64) Share {
    std::atomic<int> taken = 0;
  };
  const int threads = std::min(thread_count(), groups), size = pieces(groups, threads), bite = 1 + size / 64;
  std::vector<Share> shares(threads);
#pragma omp parallel if (threads > 1)
  for (int turn = 0; turn < threads; ++turn) {
    const int share = (omp_get_thread_num() + turn) % threads, end = std::min(groups, (share + 1) * size);
    std::atomic<int>& taken = shares[share].taken;
    while (share * size + taken.load(std::memory_order_relaxed) < end)
      if (const int first = share * size + taken.fetch_add(bite, std::memory_order_relaxed); first < end)
        body(first, std::min(end, first + bite));
  }
}

}  // namespace fieldline
