#include "fieldline/bem/potential.hpp"

#include "base/quadrature.hpp"
#include "bem/assembly/accuracy.hpp"
#include "bem/potentials/far_potential.hpp"
#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/bem/compressed.hpp"

namespace fieldline::bem {
namespace {

Bounds bounds_of(const Potential& potential) {
  if (!potential.single_layer && !potential.double_layer)
    throw InputError("a potential needs a single or a double layer");
  Bounds bounds;
  for (const auto* layer : {&potential.single_layer, &potential.double_layer}) {
    if (!*layer) continue;
    if (count_of((*layer)->coefficients) != (*layer)->space.size())
      throw InputError("{} coefficients do not fit a space of {} functions", (*layer)->coefficients.size(),
                       (*layer)->space.size());
    bounds.add((*layer)->space.layout().bounds);
  }
  return bounds;
}

/// Layers on one mesh share their panels.
std::vector<Panel> make_panels(const Potential& potential, const Frame& frame) {
  std::vector<Panel> panels;
  std::vector<int> panel_of;
  const SurfaceMesh* mesh = nullptr;
  for (int layer = 0; layer < 2; ++layer) {
    const std::optional<SurfaceFunction>& density =
        layer == 0 ? potential.single_layer : potential.double_layer;
    if (!density) continue;
    if (density->space.mesh().get() != mesh) panel_of.assign(density->space.mesh()->triangles.size(), -1);
    mesh = density->space.mesh().get();
    for (const Space::Element& element : density->space.elements()) {
      if (panel_of[element.triangle] < 0) {
        panel_of[element.triangle] = count_of(panels);
        std::ranges::transform(mesh->corners(element.triangle), panels.emplace_back().corners.begin(),
                               [&](Vec3 point) { return frame.to_local(point); });
      }
      Panel& panel = panels[panel_of[element.triangle]];
      panel.normal = density->space.normal(element);
      const double scale = area(panel.corners) * (layer == 0 ? frame.unit : 1) / (4 * pi);
      for (int corner = 0; corner < 3; ++corner)
        if (element.functions[corner] >= 0)
          panel.strengths[corner][layer] = scale * density->coefficients[element.functions[corner]];
    }
  }
  return panels;
}

/// The arrays of kernels/potential.h.
template <class Real>
class SourceArrays {
 public:
  SourceArrays(const Accuracy& accuracy, const Frame& frame, int least_rule)
      : accuracy_(accuracy), unit_(frame.unit), least_rule_(least_rule) {
    for (int rule = 0; rule < RULE_COUNT; ++rule) rules_[rule] = triangle_rule(rule_degrees[rule]);
  }

  /// A panel too large for every rule at this wavenumber is quartered.
  void add(const Panel& panel) {
    const double size = radius(panel.corners) * unit_;
    int rule = least_rule_;
    while (rule < RULE_COUNT && size > accuracy_.reach(rule).largest_radius) ++rule;
    if (rule == RULE_COUNT && accuracy_.reach(rule - 1).beyond < 10 * size)
      --rule;  // the wave dies away nearby
    if (rule == RULE_COUNT) return add_quarters(panel);

    const double reach = accuracy_.reach(rule).of(size) / unit_;
    const Vec3 center = centroid(panel.corners);
    panel_numbers.push_back(count_of(panels) / PANEL_SIZE);
    for (const auto& [place, weight] : rules_[rule]) {
      const Vec3 point = point_at(panel.corners, place);
      const Strengths at = panel.at(place);
      const std::array<double, SOURCE_COUNT> fields{point.x,
                                                    point.y,
                                                    point.z,
                                                    panel.normal.x,
                                                    panel.normal.y,
                                                    panel.normal.z,
                                                    weight * at[0].real(),
                                                    weight * at[0].imag(),
                                                    weight * at[1].real(),
                                                    weight * at[1].imag(),
                                                    center.x,
                                                    center.y,
                                                    center.z,
                                                    reach * reach};
      for (int field = 0; field < SOURCE_COUNT; ++field)
        fields_[field].push_back(static_cast<Real>(fields[field]));
    }
    panel_numbers.resize(fields_[0].size(), -1);

    std::array<Real, PANEL_SIZE> packed{};
    for (std::size_t corner = 0; corner < 3; ++corner) {
      store_with_remainder(&packed[PANEL_CORNERS + 3 * corner], 9, panel.corners[corner]);
      packed[PANEL_NORMAL + corner] = static_cast<Real>(panel.normal[static_cast<int>(corner)]);
      std::ranges::copy(to_parts<Real>(panel.strengths[corner], true), &packed[PANEL_STRENGTHS + 4 * corner]);
    }
    panels.insert(panels.end(), packed.begin(), packed.end());
  }

  /// Ends a share of the sources, padded with copies of the last that have no strength.
  void close_share() {
    panel_numbers.resize(pieces<std::size_t>(panel_numbers.size(), LANE_PADDING) * LANE_PADDING, -1);
    for (int field = 0; field < SOURCE_COUNT; ++field) {
      const bool is_strength = field >= SOURCE_STRENGTHS && field < SOURCE_CENTER;
      fields_[field].resize(panel_numbers.size(), is_strength ? 0 : fields_[field].back());
    }
    share_starts.push_back(count_of(panel_numbers));
  }

  [[nodiscard]] Buffer<Real> upload(const Device& device) const {
    auto joined = device.allocate<Real>(SOURCE_COUNT * panel_numbers.size());
    for (int field = 0; field < SOURCE_COUNT; ++field)
      joined.write(fields_[field], field * panel_numbers.size());
    return joined;
  }

  std::vector<Real> panels;
  std::vector<int> panel_numbers, share_starts{0};

 private:
  void add_quarters(const Panel& panel) {
    if (panel_numbers.size() > 50'000'000)
      throw InputError(
          "the triangles are many wavelengths long; check the wavenumber and the unit of the mesh");
    for (const auto& quarter : quarters({{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})) {
      Panel part = panel;
      for (int corner = 0; corner < 3; ++corner) {
        const Barycentric place{quarter[corner].x, quarter[corner].y, quarter[corner].z};
        part.corners[corner] = point_at(panel.corners, place);
        part.strengths[corner] = {panel.at(place)[0] / 4.0, panel.at(place)[1] / 4.0};
      }
      add(part);
    }
  }

  const Accuracy& accuracy_;
  double unit_;
  int least_rule_;
  std::array<std::vector<TrianglePoint>, RULE_COUNT> rules_;
  std::array<std::vector<Real>, SOURCE_COUNT> fields_;
};

enum class Output { value, value_and_gradient, far_field };

/// Gives one or four numbers a target, for lengths in the frame's unit and about its origin.
template <class Real>
class SourceSum {
 public:
  SourceSum(const Device& device, const Potential& potential, const Frame& frame, Output output,
            const Options& options)
      : device_(device),
        frame_(frame),
        output_(output),
        options_(options),
        outputs_(output == Output::value_and_gradient ? 4 : 1),
        derivatives_((potential.double_layer ? 1 : 0) + (outputs_ == 4 ? 1 : 0)),
        equation_(potential.equation),
        panels_(make_panels(potential, frame)),
        is_complex_(equation_.is_complex()) {
    for (const Panel& panel : panels_)
      for (const Strengths& strengths : panel.strengths)
        is_complex_ = is_complex_ || has_imaginary_part(strengths);
  }

  Vector at(std::span<const Vec3> targets) {
    std::vector<Vec3> local(targets.size());
    std::ranges::transform(targets, local.begin(), [&](Vec3 target) {
      return output_ == Output::far_field ? normalized(target) : frame_.to_local(target);
    });
    return output_ != Output::far_field &&
                   prefers_compression(device_, count_of(targets), count_of(panels_), options_)
               ? compressed_at(local)
               : directly_at(local);
  }

 private:
  Vector directly_at(std::span<const Vec3> targets) {
    // Shares of the sources keep a GPU busy with few targets, and stay in a CPU's cache for a whole group.
    constexpr int panels_a_share = 160, group_size = 64;
    upload_sources(indices(count_of(panels_)), panels_a_share);
    const std::size_t shares = share_starts_.size() - 1,
                      lot = std::max<std::size_t>(group_size, (std::size_t{1} << 20) / shares);
    Vector sums(targets.size() * outputs_);
    for (std::size_t first = 0; first < targets.size(); first += lot) {
      const auto some = targets.subspan(first, std::min(lot, targets.size() - first));
      Grid grid = Grid::covering(some.size(), group_size);
      grid.groups[1] = shares;
      const Vector parts = launch(grid, some, {}, {});
      for (std::size_t k = 0; k < parts.size(); ++k)
        sums[first * outputs_ + k % (some.size() * outputs_)] += parts[k];
      options_.progress.report(static_cast<double>(first + some.size()) /
                               static_cast<double>(targets.size()));
    }
    return sums;
  }

  Vector compressed_at(std::span<const Vec3> targets) {
    const Complex k = equation_.wavenumber() * frame_.unit;
    const FarPotential far(
        {device_, equation_.is_complex() ? Equation::helmholtz(k) : Equation::modified_helmholtz(k.imag()),
         is_complex_, options_.precision},
        panels_, targets);
    const std::vector<int>& order = far.target_tree().order;
    Vector ordered = far.sums(outputs_, derivatives_, options_);
    if (!far.near().items.empty()) {
      std::vector<Vec3> points(targets.size());
      std::ranges::transform(order, points.begin(), [&](int target) { return targets[target]; });
      upload_sources(far.panel_tree().order, LEAF);
      std::ranges::transform(ordered,
                             launch(Grid::covering(points.size(), LEAF), points,
                                    device_.upload(far.near().starts), device_.upload(far.near().items)),
                             ordered.begin(), std::plus());
    }
    Vector sums(ordered.size());
    for (std::size_t slot = 0; slot < order.size(); ++slot)
      std::copy_n(&ordered[slot * outputs_], outputs_,
                  &sums[static_cast<std::size_t>(order[slot]) * outputs_]);
    return sums;
  }

  void upload_sources(std::span<const int> order, int panels_a_share) {
    const Accuracy accuracy(options_, equation_, derivatives_, Basis::discontinuous_linear);
    SourceArrays<Real> arrays(accuracy, frame_, output_ == Output::far_field ? 0 : 1);
    for (int k = 0; k < count_of(order); ++k) {
      arrays.add(panels_[order[k]]);
      if ((k + 1) % panels_a_share == 0 || k + 1 == count_of(order)) arrays.close_share();
    }
    sources_ = arrays.upload(device_);
    near_panels_ = device_.upload(arrays.panels);
    panel_numbers_ = device_.upload(arrays.panel_numbers);
    share_starts_ = device_.upload(arrays.share_starts);
    std::vector<double> values = accuracy.settings(frame_);
    values[SETTING_CELL_TOLERANCE] /=
        outputs_ == 4 ? 50 : 4;  // one point does not average errors as a pair does
    settings_ = device_.upload_as<Real>(values);
    table_ = device_.upload_as<Real>(rule_table().values);
    index_ = device_.upload(rule_table().index);
  }

  /// The sums of each share of the grid.
  [[nodiscard]] Vector launch(const Grid& grid, std::span<const Vec3> targets, const Buffer<int>& near_starts,
                              const Buffer<int>& near_shares) const {
    const Specialization specialization = specialize_green(equation_, is_complex_, options_.precision)
                                              .define("HAS_GRADIENT", outputs_ == 4 ? 1 : 0);
    const auto points = upload_points<Real>(device_, targets, std::identity());
    const auto results = device_.allocate<Real>(grid.groups[1] * targets.size() * outputs_ * 2);
    if (output_ == Output::far_field)
      device_.kernel<void(In<Real>, In<Real>, int, In<int>, In<Real>, int, Out<Real>)>(
          field_program(), "far_field_at", specialization)(grid, settings_, sources_,
                                                           count_of(panel_numbers_), share_starts_, points,
                                                           count_of(targets), results);
    else
      device_.kernel<void(In<Real>, In<Real>, In<int>, In<Real>, In<int>, int, In<int>, In<int>, In<int>,
                          In<Real>, In<Real>, int, Out<Real>)>(field_program(), "potential_at",
                                                               specialization)(
          grid, settings_, table_, index_, sources_, panel_numbers_, count_of(panel_numbers_), share_starts_,
          near_starts, near_shares, near_panels_, points, count_of(targets), results);
    return from_parts(results.download(), true);
  }

  const Device& device_;
  Frame frame_;
  Output output_;
  const Options& options_;
  int outputs_, derivatives_;
  Equation equation_;
  std::vector<Panel> panels_;
  bool is_complex_;
  Buffer<Real> settings_, table_, sources_, near_panels_;
  Buffer<int> index_, panel_numbers_, share_starts_;
};

Vector sum_sources(const Device& device, const Potential& potential, const Frame& frame,
                   std::span<const Vec3> targets, Output output, const Options& options) {
  for (const Vec3& target : targets) {
    const bool is_valid =
        output == Output::far_field ? is_finite(normalized(target)) : norm(frame.to_local(target)) < 1e12;
    if (!is_valid)
      throw InputError("a field cannot be evaluated at the point or in the direction {}",
                       format_point(target));
  }
  if (targets.empty()) return {};
  return with_precision(options.precision, [&]<class Real>(Real) {
    return SourceSum<Real>(device, potential, frame, output, options).at(targets);
  });
}

}  // namespace

Vector evaluate(const Device& device, const Potential& potential, std::span<const Vec3> points,
                const Options& options) {
  return sum_sources(device, potential, Frame(bounds_of(potential)), points, Output::value, options);
}

std::vector<FieldSample> evaluate_with_gradient(const Device& device, const Potential& potential,
                                                std::span<const Vec3> points, const Options& options) {
  const Frame frame(bounds_of(potential));
  const Vector sums = sum_sources(device, potential, frame, points, Output::value_and_gradient, options);
  std::vector<FieldSample> samples;
  for (std::size_t k = 0; k < sums.size(); k += 4)
    samples.push_back(
        {sums[k], {sums[k + 1] / frame.unit, sums[k + 2] / frame.unit, sums[k + 3] / frame.unit}});
  return samples;
}

Vector far_field(const Device& device, const Potential& potential, std::span<const Vec3> directions,
                 const Options& options) {
  if (!potential.equation.is_complex()) throw InputError("only a Helmholtz potential has a far field");
  const Frame frame(bounds_of(potential));
  Vector amplitudes = sum_sources(device, potential, frame, directions, Output::far_field, options);
  for (std::size_t k = 0; k < amplitudes.size(); ++k)
    amplitudes[k] *= frame.unit * std::exp(Complex(0, -1) * potential.equation.wavenumber() *
                                           dot(normalized(directions[k]), frame.origin));
  return amplitudes;
}

}  // namespace fieldline::bem
