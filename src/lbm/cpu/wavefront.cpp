#include "lbm/cpu/wavefront.hpp"

#include "fieldline/base/host.hpp"

namespace fieldline::lbm {

Wavefront plan_wavefront(const Index3& size, double rows_in_cache, int steps) {
  const bool outer_is_y = size[1] > size[2] && size[2] < 8 * thread_count();
  Wavefront plan{
      .outer = size[outer_is_y ? 1 : 2], .inner = size[outer_is_y ? 2 : 1], .outer_is_y = outer_is_y};
  plan.slabs = std::min(thread_count(), plan.outer);
  const double fitting = std::max(rows_in_cache / plan.inner - 2, std::sqrt(rows_in_cache));
  plan.steps = std::min({steps, std::clamp(2 * static_cast<int>(std::lround(fitting / 2)), 2, 32),
                         plan.outer / plan.slabs / 2 + 1});
  plan.strip = std::max(2, static_cast<int>(std::lround(rows_in_cache / (plan.steps + 1))));
  if (plan.strip >= plan.inner) plan.strip = plan.inner + 2 * plan.steps;
  return plan;
}

}  // namespace fieldline::lbm
