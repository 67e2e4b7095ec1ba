// The order and the signs of a guide's modes, which the ports at its two ends must agree on.

#include "dg/guide_modes.hpp"

#include "dg/guide_problem.hpp"
#include "fieldline/base/error.hpp"

namespace fieldline::dg {
namespace {

/// Modes whose squared wavenumbers are nearer than this fraction of the largest that the materials allow are
/// one degenerate mode.
constexpr double same_square = 1e-4;
/// Of two unit fields. A smaller one is due to the mesh.
constexpr double least_overlap = 0.02;

using Pattern = std::vector<Phasors>;

class ModeSorter {
 public:
  ModeSorter(std::span<const SidePoint> points, const CrossSection& section, std::optional<Vec3> axis)
      : points_(points), section_(section) {
    const Bounds box = bounding_box(transformed(points, &SidePoint::position));
    const auto add_test = [&](const std::function<Vec3(std::size_t)>& field) {
      Pattern test(points.size());
      for (std::size_t n = 0; n < test.size(); ++n) test[n].re.e = test[n].re.h = field(n);
      tests_.push_back(with_unit_norm(test));
    };
    if (axis) add_test([&](std::size_t) { return *axis; });
    for (const std::vector<Vec3>& gradients : section.conductors)
      add_test([&](std::size_t n) { return -1 * gradients[n]; });
    for (int degree = 0; degree < 6; ++degree)
      for (int powers = 0; powers < triangle_basis_size(degree); ++powers)
        for (const Vec3 way : {Vec3{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}) {
          const Exponents a = basis_exponents(degree)[tetrahedron_basis_size(degree - 1) + powers];
          add_test([&](std::size_t n) {
            const Vec3 at = (points[n].position - box.center()) / box.diagonal();
            return (std::pow(at.x, a[1]) * std::pow(at.y, a[2]) * std::pow(at.z, a[3]) + 1e-100) * way;
          });
        }
  }

  /// Within each degenerate mode, the first test that any of it has a share of picks the next pattern.
  [[nodiscard]] std::vector<GuideMode> first(std::span<const GuideMode> found, double scale,
                                             int count) const {
    std::vector<GuideMode> sorted;
    while (count_of(sorted) < count) {
      std::vector<GuideMode> rest = degenerate_with(found, found[sorted.size()], scale);
      for (const Pattern& test : tests_) {
        if (rest.empty()) break;
        GuideMode mode = projection(rest, test);
        if (std::abs(product(mode.pattern, &Fields::e, mode.pattern)) < least_overlap * least_overlap)
          continue;
        sorted.push_back(completed(std::move(mode), count_of(sorted)));
        rest.insert(rest.begin(), sorted.back());
        orthogonalize(rest);
        rest.erase(rest.begin());
      }
      for (GuideMode& mode : rest) sorted.push_back(completed(std::move(mode), count_of(sorted)));
    }
    sorted.resize(count);
    return sorted;
  }

  [[nodiscard]] std::vector<GuideMode> following(std::span<const GuideMode> found, double scale,
                                                 std::span<const GuideMode> before) const {
    std::vector<GuideMode> sorted;
    for (const GuideMode& earlier : before) {
      const auto overlap = [&](const GuideMode& mode) {
        double squares = 0;
        for (std::size_t n = 0; n < points_.size(); ++n)
          for (const Vec3& e : {mode.pattern[n].re.e, mode.pattern[n].im.e})
            squares += norm(points_[n].area) * dot(e, e);
        return std::norm(product(mode.pattern, &Fields::e, earlier.pattern)) / squares;
      };
      const std::size_t lines = section_.conductors.size();
      const std::span<const GuideMode> alike = earlier.is_line ? found.first(lines) : found.subspan(lines);
      sorted.push_back(
          completed(projection(degenerate_with(alike, *std::ranges::max_element(alike, {}, overlap), scale),
                               earlier.pattern),
                    count_of(sorted)));
    }
    return sorted;
  }

  /// The current that follows from E jumps between triangles, and the solver's flux would take the power of
  /// those jumps. This replaces it by that of the modes that were solved for H.
  void smooth_current(GuideMode& mode, std::span<const GuideMode> magnetic, double scale) const {
    const Vec3 normal = normalized(points_[0].area);
    const Pattern field = transformed(mode.pattern, [&](const Phasors& at) {
      return Phasors{{cross(normal, at.re.h), {}}, {cross(normal, at.im.h), {}}};
    });
    const std::size_t lines = section_.conductors.size();
    Pattern sum(field.size()), smooth = mode.pattern;
    for (const GuideMode& other : mode.is_line ? magnetic.first(lines) : magnetic.subspan(lines))
      if (mode.is_line || std::abs(other.square - mode.square) < 0.05 * (scale + std::abs(mode.square)))
        add_multiple(
            sum,
            product(other.pattern, &Fields::h, field) / product(other.pattern, &Fields::h, other.pattern),
            other.pattern);
    for (std::size_t n = 0; n < sum.size(); ++n)
      smooth[n] = {{{}, cross(sum[n].re.e, normal)}, {{}, cross(sum[n].im.e, normal)}};
    const Complex factor = product(smooth, &Fields::h, mode.pattern);
    if (!(std::abs(factor - 1.0) < 0.2)) return;  // a cut-off mode that the two solutions do not share
    for (std::size_t n = 0; n < sum.size(); ++n)
      mode.pattern[n] =
          Phasors{{mode.pattern[n].re.e, {}}, {mode.pattern[n].im.e, {}}} + 1.0 / factor * smooth[n];
  }

 private:
  /// The integral of one field of the first with E of the second, without a conjugate.
  [[nodiscard]] Complex product(const Pattern& a, Vec3 Fields::*field, const Pattern& b) const {
    Complex sum = 0;
    for (std::size_t n = 0; n < a.size(); ++n) {
      const Vec3 re = a[n].re.*field, im = a[n].im.*field;
      sum += norm(points_[n].area) *
             Complex(dot(re, b[n].re.e) - dot(im, b[n].im.e), dot(re, b[n].im.e) + dot(im, b[n].re.e));
    }
    return sum;
  }

  static Pattern scaled(Pattern pattern, Complex factor) {
    for (Phasors& value : pattern) value = factor * value;
    return pattern;
  }

  [[nodiscard]] Pattern with_unit_norm(const Pattern& pattern) const {
    return scaled(pattern, 1.0 / std::sqrt(product(pattern, &Fields::e, pattern)));
  }

  /// It leaves each with a unit E, and drops those of which little is left.
  void orthogonalize(std::vector<GuideMode>& modes) const {
    for (std::size_t k = 0; k < modes.size(); ++k) {
      const auto size_of_e = [&](const GuideMode& mode) {
        return std::abs(product(mode.pattern, &Fields::e, mode.pattern));
      };
      if (k > 0) std::swap(modes[k], *std::ranges::max_element(std::span(modes).subspan(k), {}, size_of_e));
      if (k > 0 && size_of_e(modes[k]) < 1e-8) return modes.resize(k);
      Pattern& own = modes[k].pattern;
      own = with_unit_norm(own);
      for (GuideMode& other : std::span(modes).subspan(k + 1))
        add_multiple(other.pattern, -product(own, &Fields::h, other.pattern) / product(own, &Fields::h, own),
                     own);
    }
  }

  [[nodiscard]] std::vector<GuideMode> degenerate_with(std::span<const GuideMode> found, const GuideMode& one,
                                                       double scale) const {
    std::vector<GuideMode> alike;
    for (const GuideMode& mode : found)
      if (std::abs(mode.square - one.square) < same_square * scale) {
        alike.push_back(mode);
        alike.back().pattern = with_unit_norm(mode.pattern);
      }
    orthogonalize(alike);
    return alike;
  }

  /// A TE and a TM mode may share their wavenumber, but never their impedance, so only the strongest kind
  /// counts.
  [[nodiscard]] GuideMode projection(std::span<const GuideMode> modes, const Pattern& field) const {
    const auto factor_of = [&](const GuideMode& mode) {
      return product(mode.pattern, &Fields::h, mode.pattern);
    };
    const auto share_of = [&](const GuideMode& mode) {
      return product(mode.pattern, &Fields::h, field) / factor_of(mode);
    };
    const GuideMode& strongest =
        *std::ranges::max_element(modes, {}, [&](const GuideMode& mode) { return std::abs(share_of(mode)); });
    GuideMode sum{Pattern(field.size()), strongest.square, 0};
    for (const GuideMode& mode : modes)
      if (std::abs(factor_of(mode) / factor_of(strongest) - 1.0) < 0.01)
        add_multiple(sum.pattern, share_of(mode), mode.pattern);
    return sum;
  }

  [[nodiscard]] GuideMode completed(GuideMode mode, int index) const {
    mode.pattern = with_unit_norm(mode.pattern);
    const Complex factor = product(mode.pattern, &Fields::h, mode.pattern);
    mode.admittance = factor * mode.square;
    for (Phasors& value : mode.pattern) {
      const Phasors current = 1.0 / factor * value;
      value = {{value.re.e, current.re.h}, {value.im.e, current.im.h}};
    }
    mode.is_line = index < count_of(section_.conductors);
    if (!mode.is_line) return mode;
    Complex squares = 0;
    for (const std::vector<Vec3>& gradients : section_.conductors)
      squares += std::pow(product(mode.pattern, &Fields::h,
                                  transformed(gradients,
                                              [](Vec3 gradient) {
                                                return Phasors{{gradient, {}}, {}};
                                              })),
                          2);
    mode.line_current = std::sqrt(squares);
    return mode;
  }

  std::span<const SidePoint> points_;
  const CrossSection& section_;
  std::vector<Pattern> tests_;  ///< of unit size
};

}  // namespace

std::vector<std::vector<GuideMode>> solve_guide(const Model& model, std::span<const SidePoint> points,
                                                int order, std::span<const double> frequencies,
                                                int least_modes, std::optional<Vec3> axis) {
  constexpr int spare = 2;  // which may be degenerate with the last, or overtake it
  // Their potentials then have the degree that the solver's fields allow.
  const int degree = std::min(order + 1, 4);
  const CrossSection section(model, points, degree, false);
  const ModeSorter sorter(points, section, axis);
  GuideProblem problem(model, points, section);
  std::vector<std::vector<GuideMode>> all;
  int count = std::max(least_modes, count_of(section.conductors));
  for (const double frequency : frequencies) {
    problem.set_frequency(frequency);
    std::vector<GuideMode> found = problem.modes(count + spare);
    while (all.empty() && found[count].square.real() > 0) {
      if (++count > Port::most_modes)
        throw InputError(
            "more than {} modes travel in the port at {:.4g} Hz; make it smaller, or check mesh.unit",
            Port::most_modes, frequency);
      found = problem.modes(count + spare);
    }
    all.push_back(all.empty() ? sorter.first(found, problem.largest_square(), count)
                              : sorter.following(found, problem.largest_square(), all.back()));
  }
  const auto is_at_edge = [&](const SidePoint& at) { return model.edge_factor(at.side / 4) > 1; };
  if (section.conductors.empty() && std::ranges::none_of(points, is_at_edge)) return all;
  const CrossSection dual_section(model, points, degree, true);
  GuideProblem dual(model, points, dual_section);
  for (std::size_t node = 0; node < all.size(); ++node) {
    dual.set_frequency(frequencies[node]);
    const std::vector<GuideMode> magnetic = dual.modes(count + spare);
    for (GuideMode& mode : all[node]) sorter.smooth_current(mode, magnetic, dual.largest_square());
  }
  return all;
}

}  // namespace fieldline::dg
