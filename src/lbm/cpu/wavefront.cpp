#include "lbm/cpu/wavefront.hpp"

#include "fieldline/base/host.hpp"

namespace fieldline::lbm {

namespace {

Wavefront fitted(Wavefront plan, double rows_in_cache, int steps) {
  const int layers = plan.end - plan.first;
  plan.slabs = std::clamp(layers, 1, thread_count());
  const double fitting = std::max(rows_in_cache / plan.inner - 2, std::sqrt(rows_in_cache));
  plan.steps =
      std::min({steps, std::clamp(2 * static_cast<int>(std::lround(fitting / 2)), 2, most_merged_passes),
                layers / plan.slabs / 2 + 1});
  plan.strip = std::max(2, static_cast<int>(std::lround(rows_in_cache / (plan.steps + 1))));
  if (plan.strip >= plan.inner) plan.strip = plan.inner + 2 * plan.steps;
  return plan;
}

Wavefront along(const Index3& size, bool outer_is_y) {
  return {
      .outer = size[outer_is_y ? 1 : 2], .inner = size[outer_is_y ? 2 : 1], .outer_is_y = outer_is_y ? 1 : 0};
}

}  // namespace

Wavefront plan_wavefront(const Index3& size, double rows_in_cache, int steps) {
  return fitted(along(size, size[1] > size[2] && size[2] < 8 * thread_count()), rows_in_cache, steps);
}

Wavefront plan_wavefront(const Index3& size, int first, int end, double rows_in_cache, int steps) {
  Wavefront plan = along(size, size[2] == 1);
  plan.first = first;
  plan.end = end;
  return fitted(plan, rows_in_cache, steps);
}

}  // namespace fieldline::lbm
