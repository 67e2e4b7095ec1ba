#include "device/ceilings.hpp"

#include <algorithm>

#include "device/cpu/instruction_set.hpp"
#include "embedded.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/device/either_precision.hpp"

namespace fieldline {

struct Ceilings;

double median_seconds(const Device& device, int repeats, const std::function<void()>& work,
                      const std::function<void()>& prepare) {
  std::vector<double> times;
  for (int run = 0; run <= repeats; ++run) {
    if (prepare) prepare();
    const Stopwatch watch;
    work();
    device.finish();
    if (run > 0) times.push_back(watch.seconds());
  }
  std::sort(times.begin(), times.end());
  return times.at(times.size() / 2);
}

double measure_copy_bandwidth(const Device& device) {
  const std::size_t bytes = std::min({std::size_t{device.info().is_gpu ? 2048U : 512U} << 20,
                                      device.available_memory() / 4, device.info().largest_buffer_bytes});
  const auto from = device.upload(std::vector<std::uint8_t>(bytes, 0x5a));
  const auto to = device.allocate<std::uint8_t>(bytes);
  return 2 * static_cast<double>(bytes) /
         median_seconds(device, 5, [&] { to.memory().copy_from(from.memory()); });
}

double measure_multiply_add_rate(const Device& device, Precision precision) {
  const Program program{{kernel_file("device/kernels/ceilings.h")}, find_simd_kernel<Ceilings>};
  const KernelSet kernels(device, program, {precision});
  constexpr int rounds = 4096;
  const std::size_t items = std::size_t{4096} * device.info().compute_units;
  const Reals sums(device, precision, items + 1);
  const double seconds = median_seconds(
      device, 5, [&] { kernels.launch("multiply_add", Grid::covering(items), rounds, 0.5, sums); });
  const double lanes = sums.download().front();
  return 12.0 * rounds * lanes * static_cast<double>(items) / seconds;
}

}  // namespace fieldline
