#include "bem/compression/far_blocks.hpp"

namespace fieldline::bem {

FarBlocks::FarBlocks(Arithmetic arithmetic, const Frame& frame, const Lists& far,
                     std::shared_ptr<const Skeletons> test, std::shared_ptr<const Skeletons> trial,
                     Complex factor)
    : arithmetic_(std::move(arithmetic)), test_(std::move(test)), trial_(std::move(trial)) {
  std::vector<int> tasks;
  for (int cluster = 0; cluster < far.count(); ++cluster)
    for (int first = 0; !far[cluster].empty() && first < test_->ranges[cluster].count; first += LEAF)
      tasks.insert(tasks.end(), {cluster, first});
  const Device& device = arithmetic_.device;
  tasks_ = device.upload(tasks);
  far_starts_ = device.upload(far.starts);
  far_clusters_ = device.upload(far.items);
  static_assert(SETTING_WAVENUMBER == 0 && SETTING_COEFFICIENTS == 2);
  settings_ =
      Reals(device, arithmetic_.precision,
            to_parts<double>(std::array{arithmetic_.equation.wavenumber() * frame.unit, factor / frame.unit},
                             true));
}

void FarBlocks::add_product(int vectors, const Reals& x, const Reals& y) const {
  using Ints = Buffer<int>;
  const auto zeros = [&](const Skeletons& side) {
    return Reals(arithmetic_.device, arithmetic_.precision,
                 static_cast<std::size_t>(side.pole_count) * vectors * arithmetic_.parts());
  };
  const Reals strengths = zeros(*trial_), fields = zeros(*test_);
  const RealKernel<Reals, Ints, Ints, Ints, Ints, Reals, Reals, int, Ints, Reals, Reals, int, Reals, Reals>
      couple(arithmetic_.device, compressed_program(), "couple_skeletons",
             arithmetic_.specialization(vectors, test_->has_dipoles || trial_->has_dipoles));
  trial_->go_up(vectors, x, strengths);
  couple(teams(tasks_.size() / 2), settings_, tasks_, far_starts_, far_clusters_, test_->device_ranges,
         test_->centers, test_->poles, test_->pole_stride, trial_->device_ranges, trial_->centers,
         trial_->poles, trial_->pole_stride, strengths, fields);
  test_->go_down(vectors, fields, y);
}

std::size_t FarBlocks::bytes() const { return test_->bytes() + (trial_ == test_ ? 0 : trial_->bytes()); }

}  // namespace fieldline::bem
