#include "geometry/threshold.hpp"

#include "base/parallel.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

constexpr int bin_count = 128, most_smoothings = 6;
/// Noise of this part of the contrast puts one voxel in some thousands on the wrong side.
constexpr double tolerable_noise = 1.0 / 7;

/// With the weights 1, 2, 1 along each axis. Beyond a face the values go on as they end.
void smooth(const VoxelGrid& grid, std::vector<float>& values) {
  std::vector<float> next(values.size());
  const int width = grid.size[0];
  for (int axis = 0; axis < 3; ++axis, values.swap(next))
    parallel_for(grid.row_count(), [&](int row) {
      const auto start = [&](int face) {
        return &values[std::int64_t{grid.row_beside(row, step_through(face)).value_or(row)} * width];
      };
      const float *const own = &values[std::int64_t{row} * width], *const before = start(2 * axis),
                         *const after = start(2 * axis + 1);
      const int shift = axis == 0 ? 1 : 0;
      for (int x = 0; x < width; ++x)
        next[std::int64_t{row} * width + x] =
            (before[std::max(x - shift, 0)] + 2 * own[x] + after[std::min(x + shift, width - 1)]) / 4;
    });
}

struct Sample {
  float value, slope;
};

Vec3 gradient_at(const VoxelGrid& grid, const std::vector<float>& values, const Index3& cell) {
  Vec3 gradient;
  for (int axis = 0; axis < 3; ++axis) {
    const Index3 before = grid.wrapped(cell + step_through(2 * axis)).value_or(cell),
                 after = grid.wrapped(cell + step_through(2 * axis + 1)).value_or(cell);
    gradient[axis] = (values[grid.index_of(after)] - values[grid.index_of(before)]) /
                     (before == cell || after == cell ? 1.0 : 2.0);
  }
  return gradient;
}

/// Up to a million cells from all over the grid.
std::vector<Sample> sample(const VoxelGrid& grid, const std::vector<float>& values) {
  std::vector<Sample> samples(std::min<std::int64_t>(grid.cell_count(), 1 << 20));
  parallel_for(count_of(samples), [&](int n) {
    const std::int64_t cell =
        samples.size() == values.size()
            ? n
            : static_cast<std::int64_t>(scattered(n) * static_cast<double>(values.size()));
    samples[n] = {values[cell], static_cast<float>(norm(gradient_at(grid, values, grid.cell_at(cell))))};
  });
  return samples;
}

double quantile(std::vector<float> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

class Histogram {
 public:
  /// A few very dense grains must not squeeze the rest into some bins.
  explicit Histogram(const std::vector<float>& values)
      : least_(quantile(values, 0.001)), width_((quantile(values, 0.999) - least_) / (bin_count - 1)) {}

  [[nodiscard]] double middle_of(double bin) const { return least_ + bin * width_; }
  [[nodiscard]] std::vector<double> shares_of(std::span<const float> values) const {
    std::vector<double> shares(bin_count);
    for (const float value : values)
      if (const double bin = width_ > 0 ? std::round((value - least_) / width_) : 0;
          bin >= 0 && bin < bin_count)
        shares[static_cast<int>(bin)] += 1.0 / static_cast<double>(values.size());
    return shares;
  }

 private:
  double least_, width_;
};

/// The bins that part the peaks. A peak has some voxels, and stands well above the dip towards any higher
/// one.
std::vector<int> find_valleys(std::vector<double> shares) {
  for (int pass = 0; pass < 12; ++pass) {
    const std::vector<double> last = shares;
    for (int bin = 0; bin < bin_count; ++bin)
      shares[bin] = (last[std::max(bin - 1, 0)] + 2 * last[bin] + last[std::min(bin + 1, bin_count - 1)]) / 4;
  }
  const auto is_peak = [&](int bin) {
    double dip = 0;
    for (const int step : {-1, 1}) {
      double lowest = shares[bin];
      int other = bin + step;
      for (; other >= 0 && other < bin_count && std::pair(shares[other], other) < std::pair(shares[bin], bin);
           other += step)
        lowest = std::min(lowest, shares[other]);
      if (other >= 0 && other < bin_count) dip = std::max(dip, lowest);
    }
    return dip < 0.7 * shares[bin] && shares[bin] - dip > 3e-4;
  };
  const std::vector<int> peaks = indices_where(bin_count, is_peak);
  std::vector<int> valleys;
  for (std::size_t n = 1; n < peaks.size(); ++n) {
    const std::span between(shares.begin() + peaks[n - 1], shares.begin() + peaks[n]);
    const double low = std::ranges::min(between) + 1e-3 * std::min(shares[peaks[n - 1]], shares[peaks[n]]);
    const std::vector<int> floor =
        indices_where(count_of(between), [&](int bin) { return between[bin] <= low; });
    valleys.push_back(peaks[n - 1] + floor[floor.size() / 2]);
  }
  return valleys;
}

struct Material {
  double value;
  double outer_value;  ///< what it has in the thickest places, which the blur leaves alone
  double noise;
};

/// From the voxels where the values are flat, as the others hold two materials. They ascend.
std::vector<Material> find_materials(const std::vector<Sample>& samples, const Histogram& histogram) {
  const double flat = quantile(transformed(samples, &Sample::slope), 0.5);
  std::vector<float> values;
  for (const Sample& own : samples)
    if (own.slope <= flat) values.push_back(own.value);
  std::vector<double> edges = transformed(find_valleys(histogram.shares_of(values)),
                                          [&](int bin) { return histogram.middle_of(bin); });
  edges.push_back(Bounds::infinity);
  std::vector<Material> materials;
  for (double from = -Bounds::infinity; const double to : edges) {
    std::vector<float> own;
    std::ranges::copy_if(values, std::back_inserter(own),
                         [&](float value) { return value >= from && value < to; });
    const double lower = quantile(own, 0.25), upper = quantile(own, 0.75);
    materials.push_back({quantile(own, 0.5), materials.empty() ? lower : upper, (upper - lower) / 1.35});
    from = to;
  }
  return materials;
}

/// The mean of the differences over two cells, around the threshold.
double slope_at(const std::vector<Sample>& samples, double threshold, double contrast) {
  double sum = 0, count = 0;
  for (const Sample& own : samples)
    if (const double weight = 1 - std::abs(own.value - threshold) / (0.3 * contrast); weight > 0) {
      sum += weight * own.slope;
      count += weight;
    }
  return count > 0 ? sum / count : contrast / 2;
}

/// A blur moves a wall towards its centre of curvature, as diffusion would. This takes that back, from a
/// smoother copy so as not to raise the noise. `variance` is that of the blur, and a smoothing has a half.
void restore_curved_walls(const VoxelGrid& grid, double variance, std::vector<float>& values) {
  std::vector<float> once = values;
  smooth(grid, once);
  std::vector<float> twice = once;
  smooth(grid, twice);
  const auto factor = static_cast<float>(2 * std::sqrt(variance * (variance + 0.75)));
  for (std::size_t cell = 0; cell < values.size(); ++cell)
    values[cell] -= factor * (twice[cell] - once[cell]);
}

}  // namespace

GreyScan threshold_scan(const VoxelGrid& grid, std::vector<float> values, bool has_dark_pores) {
  // From here on the pores are dark.
  const float sign = has_dark_pores ? 1 : -1;
  for (float& value : values) value *= sign;
  GreyScan scan;
  for (;; ++scan.smoothings) {
    if (scan.smoothings > 0) smooth(grid, values);
    const std::vector<Sample> samples = sample(grid, values);
    const std::vector<float> sampled = transformed(samples, &Sample::value);
    const Histogram histogram(sampled);
    const std::vector<Material> materials = find_materials(samples, histogram);
    const bool is_last = scan.smoothings == most_smoothings;
    if (materials.size() < 2 && is_last)
      throw InputError(
          "the grey values have only one peak, at {:.4g}, so they do not tell pores from solid. Segment the "
          "scan, or give their range, as pore = {{ from = {:.4g}, to = {:.4g} }}",
          sign * materials[0].value, std::min(sign * histogram.middle_of(0), sign * materials[0].value),
          std::max(sign * histogram.middle_of(0), sign * materials[0].value));
    if (materials.size() < 2) continue;
    const Material &pore = materials[0], &solid = materials[1];
    const double contrast = solid.value - pore.value, threshold = (pore.value + solid.value) / 2;
    if (std::max(pore.noise, solid.noise) > tolerable_noise * contrast && !is_last) continue;
    // Blur draws the value of a thin material towards the other, and so spreads it more than the noise does.
    const double drawn = (pore.value - pore.outer_value) - (solid.outer_value - solid.value);
    scan.threshold = sign * threshold;
    scan.threshold_error = 0.02 * contrast + std::abs(drawn);
    // The slope of a blurred step tells the variance. Differences over two cells, and away from the middle,
    // add to that.
    const auto variance_in = [&](const std::vector<Sample>& own) {
      return std::clamp(std::pow(0.94 * contrast / slope_at(own, threshold, contrast), 2) / (2 * pi) - 0.38,
                        0.1, 4.0);
    };
    restore_curved_walls(grid, variance_in(samples), values);
    const double slope = contrast / std::sqrt(2 * pi * variance_in(sample(grid, values)) + 0.5);
    scan.slope = -sign * slope;
    scan.peaks = transformed(materials, [&](const Material& material) { return sign * material.value; });
    std::ranges::sort(scan.peaks);
    scan.bins = transformed(indices(bin_count), [&](int bin) { return sign * histogram.middle_of(bin); });
    scan.shares = histogram.shares_of(sampled);
    for (float& value : values) value = static_cast<float>((threshold - value) / slope);
    scan.depths = std::move(values);
    return scan;
  }
}

}  // namespace fieldline
