#include "bem/spaces/halving.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline::bem {
namespace {

struct Entry {
  Vec3 center;
  int item;
};

Vec3 longest_axis(std::span<const Entry> entries) {
  const std::size_t step = 1 + entries.size() / 512;
  Vec3 sum;
  std::array<Vec3, 3> moments{};
  for (std::size_t n = 0; n < entries.size(); n += step) {
    const Vec3 offset = entries[n].center - entries[0].center;
    sum = sum + offset;
    for (int k = 0; k < 3; ++k) moments[k] = moments[k] + offset[k] * offset;
  }
  for (int k = 0; k < 3; ++k)
    moments[k] = moments[k] - sum[k] / static_cast<double>(pieces(entries.size(), step)) * sum;
  Vec3 axis = std::ranges::max(moments, {}, [](Vec3 row) { return dot(row, row); });
  for (int power = 0; power < 2 && norm(axis) > 0; ++power) {
    axis = normalized(axis);
    axis = {dot(moments[0], axis), dot(moments[1], axis), dot(moments[2], axis)};
  }
  // Slightly tilted, so that a row of a regular mesh is cut at one place and not at random.
  return axis + 1e-4 * Vec3{axis.y, axis.z, axis.x} + 1e-7 * Vec3{axis.z, axis.x, axis.y};
}

void halve(std::span<Entry> all, std::span<const int> starts) {
  if (starts.size() <= 2) return;
  const std::span entries = all.subspan(starts.front(), starts.back() - starts.front());
  const std::size_t half = (starts.size() - 1) / 2;
  const Vec3 axis = longest_axis(entries);
  std::ranges::nth_element(entries, all.begin() + starts[half], {},
                           [&](const Entry& entry) { return dot(entry.center, axis); });
#pragma omp task if (entries.size() > 4096)
  halve(all, starts.first(half + 1));
  halve(all, starts.subspan(half));
}

}  // namespace

std::vector<int> present_balls(std::span<const Ball> balls) {
  return indices_where(count_of(balls), [&](int item) { return !(balls[item].radius < 0); });
}

void order_by_halving(std::span<int> items, std::span<const int> starts, std::span<const Ball> balls) {
  std::vector<Entry> entries = transformed(items, [&](int item) { return Entry{balls[item].center, item}; });
#pragma omp parallel if (items.size() > 4096)
#pragma omp single
  halve(entries, starts);
  std::ranges::transform(entries, items.begin(), &Entry::item);
}

}  // namespace fieldline::bem
