// CUB's rate on the work of `fieldline bench sort-32`. Build it with `nvcc -O2 -arch=native`.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <random>
#include <vector>

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

int main() {
  constexpr int count = 1 << 26;
  std::vector<unsigned> keys(count);
  std::generate(keys.begin(), keys.end(), std::mt19937(1));
  unsigned* buffers[4];
  for (unsigned*& buffer : buffers) {
    check(cudaMalloc(&buffer, count * sizeof(unsigned)));
    check(cudaMemcpy(buffer, keys.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));
  }
  void* scratch = nullptr;
  std::size_t bytes = 0;
  const auto sort = [&] {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, buffers[0], buffers[1], buffers[2], buffers[3],
                                          count));
    check(cudaDeviceSynchronize());
  };
  sort();  // without scratch, this only finds its size
  check(cudaMalloc(&scratch, bytes));
  std::vector<double> seconds(11);
  for (double& time : seconds) {
    const auto start = std::chrono::steady_clock::now();
    sort();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(seconds.begin(), seconds.end());
  std::printf("CUB %d: %.2f G pairs/s\n", CUB_VERSION, count / seconds[5] / 1e9);
}
