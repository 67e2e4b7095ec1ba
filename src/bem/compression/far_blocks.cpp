#include "bem/compression/far_blocks.hpp"

namespace fieldline::bem {

FarBlocks::FarBlocks(Arithmetic arithmetic, const LocalCoordinates& coordinates, const Lists& far,
                     std::shared_ptr<const Skeletons> test, std::shared_ptr<const Skeletons> trial,
                     Complex factor)
    : arithmetic_(std::move(arithmetic)), test_(std::move(test)), trial_(std::move(trial)) {
  std::vector<int> tasks;
  for (int cluster = 0; cluster < far.count(); ++cluster)
    for (int first = 0; !far[cluster].empty() && first < test_->ranges[cluster].count; first += LEAF)
      tasks.insert(tasks.end(), {cluster, first});
  tasks_ = arithmetic_.device.upload(tasks);
  far_ = upload_lists(arithmetic_.device, far);
  static_assert(SETTING_WAVENUMBER == 0 && SETTING_COEFFICIENTS == 2);
  settings_ = arithmetic_.upload(to_parts(
      std::array{arithmetic_.equation.wavenumber() * coordinates.unit, factor / coordinates.unit}, true));
}

void FarBlocks::add_product(int vectors, const Reals& x, const Reals& y) const {
  const Reals strengths = arithmetic_.zeros(static_cast<std::size_t>(trial_->source_count) * vectors);
  const Reals fields = arithmetic_.zeros(static_cast<std::size_t>(test_->source_count) * vectors);
  trial_->go_up(vectors, x, strengths);
  arithmetic_.kernels(vectors, test_->has_dipoles || trial_->has_dipoles)
      .launch("couple_skeletons", teams(tasks_.size() / 2), settings_, tasks_, far_, test_->table,
              trial_->table, strengths, fields);
  test_->go_down(vectors, fields, y);
}

std::size_t FarBlocks::bytes() const { return test_->bytes() + (trial_ == test_ ? 0 : trial_->bytes()); }

}  // namespace fieldline::bem
