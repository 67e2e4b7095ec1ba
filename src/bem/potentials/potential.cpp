#include "fieldline/bem/potential.hpp"

#include "bem/compression/channels.hpp"
#include "bem/compression/far_blocks.hpp"
#include "bem/spaces/layout.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/bem/compressed.hpp"

namespace fieldline::bem {
namespace {

using Strengths = std::array<Complex, 2>;  ///< of the single and the double layer

/// A triangle with linear densities, in local coordinates. They are scaled so that the kernels need no
/// further factor.
struct Panel {
  Corners corners;
  Vec3 normal;
  std::array<Strengths, 3> strengths{};

  [[nodiscard]] Strengths at(const Barycentric& place) const {
    Strengths sum{};
    for (int corner = 0; corner < 3; ++corner)
      for (int layer = 0; layer < 2; ++layer) sum[layer] += place[corner] * strengths[corner][layer];
    return sum;
  }
};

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
std::vector<Panel> make_panels(const Potential& potential, const LocalCoordinates& coordinates) {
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
                               [&](Vec3 point) { return coordinates.to_local(point); });
      }
      Panel& panel = panels[panel_of[element.triangle]];
      panel.normal = density->space.normal(element);
      const double scale = area(panel.corners) * (layer == 0 ? coordinates.unit : 1) / (4 * pi);
      for (int corner = 0; corner < 3; ++corner)
        if (element.functions[corner] >= 0)
          panel.strengths[corner][layer] = scale * density->coefficients[element.functions[corner]];
    }
  }
  return panels;
}

/// The arrays of kernels/potential.h.
class SourceArrays {
 public:
  SourceArrays(const Accuracy& accuracy, const LocalCoordinates& coordinates, int least_rule)
      : accuracy_(accuracy), unit_(coordinates.unit), least_rule_(least_rule) {}

  /// A panel too large for every rule at this wavenumber is quartered.
  void add(const Panel& panel) {
    const double size = radius(panel.corners) * unit_;
    int rule = least_rule_;
    while (rule < RULE_COUNT && size > accuracy_.reach(rule).largest_radius) ++rule;
    // The last rule will do where the wave dies away nearby.
    if (rule == RULE_COUNT && accuracy_.reach(rule - 1).beyond < 10 * size) --rule;
    if (rule == RULE_COUNT) return add_quarters(panel);

    const double reach = accuracy_.reach(rule).of(size) / unit_;
    const Vec3 center = centroid(panel.corners);
    panel_numbers_.push_back(count_of(panels_) / PANEL_SIZE);
    for (const auto& [place, weight] : symmetric_rule(rule)) {
      const Vec3 point = point_at(panel.corners, place);
      for (int axis = 0; axis < 3; ++axis) {
        fields_[SOURCE_POSITION + axis].push_back(point[axis]);
        fields_[SOURCE_NORMAL + axis].push_back(panel.normal[axis]);
        fields_[SOURCE_CENTER + axis].push_back(center[axis]);
      }
      for (int field = SOURCE_STRENGTHS; const Complex& strength : panel.at(place)) {
        fields_[field++].push_back(weight * strength.real());
        fields_[field++].push_back(weight * strength.imag());
      }
      fields_[SOURCE_REACH_SQUARED].push_back(reach * reach);
    }
    panel_numbers_.resize(fields_[0].size(), -1);

    std::array<double, PANEL_SIZE> packed{};
    for (std::size_t corner = 0; corner < 3; ++corner) {
      store_with_remainder(&packed[PANEL_CORNERS + 3 * corner], 9, panel.corners[corner]);
      packed[PANEL_NORMAL + corner] = panel.normal[static_cast<int>(corner)];
      std::ranges::copy(to_parts(panel.strengths[corner], true), &packed[PANEL_STRENGTHS + 4 * corner]);
    }
    panels_.insert(panels_.end(), packed.begin(), packed.end());
  }

  /// Ends a chunk of the sources, padded with copies of the last that have no strength.
  void close_chunk() {
    panel_numbers_.resize(padded(count_of(panel_numbers_)), -1);
    for (int field = 0; field < SOURCE_COUNT; ++field) {
      const bool is_strength = field >= SOURCE_STRENGTHS && field < SOURCE_CENTER;
      fields_[field].resize(panel_numbers_.size(), is_strength ? 0 : fields_[field].back());
    }
    chunk_starts_.push_back(count_of(panel_numbers_));
  }

  [[nodiscard]] Host::LayerSources upload(const Device& device, Precision precision) const {
    const Reals joined = allocate_reals(device, precision, SOURCE_COUNT * panel_numbers_.size());
    for (int field = 0; field < SOURCE_COUNT; ++field)
      joined.write(fields_[field], field * panel_numbers_.size());
    return {.fields = joined,
            .count = count_of(panel_numbers_),
            .chunk_starts = device.upload(chunk_starts_),
            .panel_numbers = device.upload(panel_numbers_),
            .panels = {device, precision, panels_}};
  }

 private:
  void add_quarters(const Panel& panel) {
    constexpr std::size_t most_sources = 50'000'000;  // over 5 GB
    if (panel_numbers_.size() > most_sources)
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
  std::array<std::vector<double>, SOURCE_COUNT> fields_;
  std::vector<double> panels_;
  std::vector<int> panel_numbers_, chunk_starts_{0};
};

enum class Output { value, value_and_gradient, far_field };

/// Gives one or four numbers a target, for lengths in local coordinates.
class PotentialSum {
 public:
  PotentialSum(const Device& device, const Potential& potential, const LocalCoordinates& coordinates,
               Output output, const Options& options)
      : device_(device),
        coordinates_(coordinates),
        output_(output),
        options_(options),
        outputs_(output == Output::value_and_gradient ? 4 : 1),
        derivatives_((potential.double_layer ? 1 : 0) + (outputs_ == 4 ? 1 : 0)),
        equation_(potential.equation),
        panels_(make_panels(potential, coordinates)),
        is_complex_(equation_.is_complex()) {
    for (const Panel& panel : panels_)
      for (const Strengths& strengths : panel.strengths)
        is_complex_ = is_complex_ || has_imaginary_part(strengths);
  }

  Vector at(std::span<const Vec3> targets) {
    const std::vector<Vec3> local = transformed(targets, [&](Vec3 target) {
      return output_ == Output::far_field ? normalized(target) : coordinates_.to_local(target);
    });
    return output_ != Output::far_field &&
                   prefers_compression(device_, count_of(targets), count_of(panels_), options_)
               ? compressed_at(local)
               : directly_at(local);
  }

 private:
  Vector directly_at(std::span<const Vec3> targets) {
    // Chunks of the sources keep a GPU busy with few targets, and stay in a CPU's cache for a whole group.
    constexpr int panels_a_chunk = 160, group_size = 64;
    upload_sources(indices(count_of(panels_)), panels_a_chunk);
    const std::size_t chunks = sources_.chunk_starts.size() - 1,
                      batch = std::max<std::size_t>(group_size, (std::size_t{1} << 20) / chunks);
    Vector sums(targets.size() * outputs_);
    for (std::size_t first = 0; first < targets.size(); first += batch) {
      const auto some = targets.subspan(first, std::min(batch, targets.size() - first));
      Grid grid = Grid::covering(some.size(), group_size);
      grid.groups[1] = chunks;
      const Vector parts = launch(grid, some, {});
      for (std::size_t k = 0; k < parts.size(); ++k)
        sums[first * outputs_ + k % (some.size() * outputs_)] += parts[k];
      options_.progress.report(static_cast<double>(first + some.size()) /
                               static_cast<double>(targets.size()));
    }
    return sums;
  }

  Vector compressed_at(std::span<const Vec3> targets) {
    const Complex k = equation_.wavenumber() * coordinates_.unit;
    const Equation local =
        equation_.is_complex() ? Equation::helmholtz(k) : Equation::modified_helmholtz(k.imag());
    const ClusterTree panel_tree(transformed(panels_, [](const Panel& panel) {
      return Ball{centroid(panel.corners), radius(panel.corners)};
    }));
    const ClusterTree target_tree(transformed(targets, [](Vec3 point) { return Ball{point}; }));
    const Partition partition = make_partition(target_tree, panel_tree, local.wavenumber(), faintest_wave);
    const std::vector<int>& order = target_tree.order;
    Vector ordered = far_sums({device_, local, is_complex_, options_.precision}, targets, target_tree,
                              panel_tree, partition);
    if (!partition.near.items.empty()) {
      const std::vector<Vec3> points = transformed(order, [&](int target) { return targets[target]; });
      upload_sources(panel_tree.order, LEAF);
      const Vector near =
          launch(Grid::covering(points.size(), LEAF), points, upload_lists(device_, partition.near));
      std::ranges::transform(ordered, near, ordered.begin(), std::plus());
    }
    Vector sums(ordered.size());
    for (std::size_t slot = 0; slot < order.size(); ++slot)
      std::copy_n(&ordered[slot * outputs_], outputs_,
                  &sums[static_cast<std::size_t>(order[slot]) * outputs_]);
    return sums;
  }

  /// The part that goes through skeletons, for the targets in the order of their tree.
  [[nodiscard]] Vector far_sums(const Arithmetic& arithmetic, std::span<const Vec3> targets,
                                const ClusterTree& target_tree, const ClusterTree& panel_tree,
                                const Partition& partition) const {
    const Accuracy accuracy(options_, arithmetic.equation, derivatives_, Basis::discontinuous_linear);
    const auto on_panels = [&](const ClusterTree::Cluster& leaf, const Ball& clear) {
      SourceSums rows;
      for (int slot = leaf.begin; slot < leaf.end; ++slot) {
        const Panel& panel = panels_[panel_tree.order[slot]];
        for_each_sample(accuracy, panel.corners, clear, [&](const Barycentric& place, double fraction) {
          const auto [single, dual] = panel.at(place);
          const Complex multiple =
              rows.add_source(point_at(panel.corners, place), panel.normal, single, dual);
          rows.terms.push_back({slot - leaf.begin, count_of(rows.sources) - 1, fraction * multiple});
        });
      }
      return rows;
    };
    // One point does not average errors as a triangle does, and a gradient magnifies those of small clusters.
    const auto tolerance = [&](double gap) {
      return options_.tolerance / 2 * (derivatives_ == 2 ? std::min(1.0, 2 * gap) : 1) / (1 + derivatives_) /
             damping_margin(arithmetic.equation, gap);
    };
    const LocalCoordinates unchanged;  // the panels and the targets are local already
    const auto sources = std::make_shared<const Skeletons>(
        arithmetic, unchanged, FarSide{panel_tree, partition.trial_gaps, on_panels, tolerance, true, false},
        options_.progress.part(0, 0.5));
    const Reals ones = arithmetic.upload(to_parts(Vector(panels_.size(), 1), arithmetic.is_complex));

    // Gradients have skeletons of their own: one that held charges too would leak the value into them.
    Vector all(targets.size() * outputs_);
    for (int first = 0, rows = 1; first < outputs_; first += rows, rows = 3) {
      const auto at_targets = [&](const ClusterTree::Cluster& leaf, const Ball& /*clear*/) {
        SourceSums found;
        for (int row = 0; row < (leaf.end - leaf.begin) * rows; ++row) {
          Vec3 axis;
          axis[row % rows] = first;
          found.sources.push_back({targets[target_tree.order[leaf.begin + row / rows]], axis, 1 - first});
          found.terms.push_back({row, row, 1});
        }
        return found;
      };
      const auto receivers = std::make_shared<const Skeletons>(
          arithmetic, unchanged,
          FarSide{target_tree, partition.test_gaps, at_targets, tolerance, false, true, rows},
          options_.progress.part(0.5, 1).part(1.0 * first / outputs_, 1.0 * (first + rows) / outputs_));
      const Reals found = arithmetic.zeros(targets.size() * rows);
      FarBlocks(arithmetic, unchanged, partition.far, receivers, sources, 1).add_product(1, ones, found);
      const Vector values = from_parts(found.download(), arithmetic.is_complex);
      for (std::size_t k = 0; k < values.size(); ++k) all[k / rows * outputs_ + first + k % rows] = values[k];
    }
    return all;
  }

  void upload_sources(std::span<const int> order, int panels_a_chunk) {
    const Accuracy accuracy(options_, equation_, derivatives_, Basis::discontinuous_linear);
    SourceArrays arrays(accuracy, coordinates_, output_ == Output::far_field ? 0 : 1);
    for (int k = 0; k < count_of(order); ++k) {
      arrays.add(panels_[order[k]]);
      if ((k + 1) % panels_a_chunk == 0 || k + 1 == count_of(order)) arrays.close_chunk();
    }
    sources_ = arrays.upload(device_, options_.precision);
    std::vector<double> values = accuracy.settings(coordinates_);
    // One point does not average errors as a pair does.
    values[SETTING_CELL_TOLERANCE] /= outputs_ == 4 ? 50 : 4;
    settings_ = {device_, options_.precision, values};
    rules_ = upload_square_rules(device_, options_.precision);
  }

  /// The sums of each chunk of the grid.
  [[nodiscard]] Vector launch(const Grid& grid, std::span<const Vec3> points,
                              const Host::IndexLists& near) const {
    const Precision precision = options_.precision;
    const KernelSet kernels(
        device_, field_program(),
        specialize_green(equation_, is_complex_, precision).define("HAS_GRADIENT", outputs_ == 4 ? 1 : 0));
    const Host::Targets targets{
        upload_points(device_, precision, points, {}), count_of(points),
        allocate_reals(device_, precision, grid.groups[1] * points.size() * outputs_ * 2)};
    if (output_ == Output::far_field)
      kernels.launch("far_field_at", grid, settings_, sources_, targets);
    else
      kernels.launch("potential_at", grid, settings_, rules_, sources_, near, targets);
    return from_parts(targets.results.download(), true);
  }

  const Device& device_;
  LocalCoordinates coordinates_;
  Output output_;
  const Options& options_;
  int outputs_, derivatives_;
  Equation equation_;
  std::vector<Panel> panels_;
  bool is_complex_;
  Reals settings_;
  Host::SquareRules rules_;
  Host::LayerSources sources_{};
};

Vector sum_sources(const Device& device, const Potential& potential, const LocalCoordinates& coordinates,
                   std::span<const Vec3> targets, Output output, const Options& options) {
  for (const Vec3& target : targets) {
    const bool is_valid = output == Output::far_field ? is_finite(normalized(target))
                                                      : norm(coordinates.to_local(target)) < 1e12;
    if (!is_valid)
      throw InputError("a field cannot be evaluated at the point or in the direction {}",
                       format_point(target));
  }
  if (targets.empty()) return {};
  return PotentialSum(device, potential, coordinates, output, options).at(targets);
}

}  // namespace

Vector evaluate(const Device& device, const Potential& potential, std::span<const Vec3> points,
                const Options& options) {
  return sum_sources(device, potential, LocalCoordinates(bounds_of(potential)), points, Output::value,
                     options);
}

std::vector<FieldSample> evaluate_with_gradient(const Device& device, const Potential& potential,
                                                std::span<const Vec3> points, const Options& options) {
  const LocalCoordinates coordinates(bounds_of(potential));
  const Vector sums =
      sum_sources(device, potential, coordinates, points, Output::value_and_gradient, options);
  std::vector<FieldSample> samples;
  for (std::size_t k = 0; k < sums.size(); k += 4)
    samples.push_back(
        {sums[k],
         {sums[k + 1] / coordinates.unit, sums[k + 2] / coordinates.unit, sums[k + 3] / coordinates.unit}});
  return samples;
}

Vector far_field(const Device& device, const Potential& potential, std::span<const Vec3> directions,
                 const Options& options) {
  if (!potential.equation.is_complex()) throw InputError("only a Helmholtz potential has a far field");
  const LocalCoordinates coordinates(bounds_of(potential));
  Vector amplitudes = sum_sources(device, potential, coordinates, directions, Output::far_field, options);
  for (std::size_t k = 0; k < amplitudes.size(); ++k)
    amplitudes[k] *= coordinates.unit * std::exp(Complex(0, -1) * potential.equation.wavenumber() *
                                                 dot(normalized(directions[k]), coordinates.origin));
  return amplitudes;
}

}  // namespace fieldline::bem
