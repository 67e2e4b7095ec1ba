#include "device/cpu/settled_kernel.hpp"

#include <omp.h>

#include "fieldline/base/host.hpp"

namespace fieldline {

void for_each_settled_range(int groups, const std::function<void(int, int)>& body) {
  struct alignas(64) Partition {
    std::atomic<int> taken = 0;
  };
  // Small enough bites that the threads end within a sixty-fourth of their work.
  const int threads = std::min(thread_count(), groups), size = pieces(groups, threads), bite = 1 + size / 64;
  std::vector<Partition> partitions(threads);
#pragma omp parallel if (threads > 1)
  for (int turn = 0; turn < threads; ++turn) {
    const int part = (omp_get_thread_num() + turn) % threads, end = std::min(groups, (part + 1) * size);
    std::atomic<int>& taken = partitions[part].taken;
    while (part * size + taken.load(std::memory_order_relaxed) < end)
      if (const int first = part * size + taken.fetch_add(bite, std::memory_order_relaxed); first < end)
        body(first, std::min(end, first + bite));
  }
}

}  // namespace fieldline
