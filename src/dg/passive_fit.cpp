#include "dg/passive_fit.hpp"

#include "base/least_squares.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline::dg {
namespace {

constexpr int most_poles = 10, most_iterations = 25;
/// Over the highest frequency. A faster pole would shorten the time step.
constexpr double fastest_pole = 8;

/// A pole without its strength: the logarithms of its width and of its frequency, in hertz.
struct PoleShape {
  enum class Kind { debye, drude, lorentz } kind;
  std::array<double, 2> logarithms;

  [[nodiscard]] int freedoms() const { return kind == Kind::lorentz ? 2 : 1; }
  [[nodiscard]] Pole pole() const {
    const double width = std::exp(logarithms[0]);
    if (kind == Kind::debye) return debye_pole(1, 1 / (2 * pi * width));
    return kind == Kind::drude ? drude_pole(width, width) : lorentz_pole(1, std::exp(logarithms[1]), width);
  }
};

struct Trial {
  std::vector<PoleShape> shapes;
  std::vector<double> strengths;  ///< of the constant, the conductance, and the shapes
  std::vector<double> errors;
  double squares = Bounds::infinity;
};

class PassiveFitter {
 public:
  PassiveFitter(std::span<const FitTarget> targets, FitTerms terms)
      : targets_(targets),
        terms_(terms),
        lowest_(std::log(std::ranges::min(targets, {}, &FitTarget::frequency).frequency)),
        highest_(std::log(std::ranges::max(targets, {}, &FitTarget::frequency).frequency)),
        limit_(highest_ + std::log(fastest_pole)),
        wanted_(column([](const FitTarget& target) { return target.value; })) {}

  [[nodiscard]] Trial solve(std::vector<PoleShape> shapes) const {
    std::vector<std::vector<double>> columns{
        column([&](const FitTarget&) { return Complex(terms_.has_constant ? 1 : 0); }),
        column([](const FitTarget& target) { return Complex(0, 1 / (2 * pi * target.frequency)); })};
    for (const PoleShape& shape : shapes)
      columns.push_back(
          column([pole = shape.pole()](const FitTarget& target) { return pole.at(target.frequency); }));
    Trial trial{std::move(shapes), nonnegative_least_squares(columns, wanted_), wanted_, 0};
    for (std::size_t row = 0; row < wanted_.size(); ++row) {
      for (std::size_t k = 0; k < columns.size(); ++k)
        trial.errors[row] -= trial.strengths[k] * columns[k][row];
      trial.squares += trial.errors[row] * trial.errors[row];
    }
    return trial;
  }

  /// The best of each kind is refined, as a poor start may end best.
  [[nodiscard]] Trial with_another_pole(const Trial& from) const {
    std::array<Trial, 3> best;
    for (const PoleShape& candidate : candidates()) {
      std::vector<PoleShape> shapes = from.shapes;
      shapes.push_back(candidate);
      Trial& kept = best[static_cast<int>(candidate.kind)];
      if (Trial trial = solve(shapes); trial.squares < kept.squares) kept = std::move(trial);
    }
    for (Trial& trial : best)
      if (!trial.shapes.empty()) trial = refined(trial);
    return std::ranges::min(best, {}, &Trial::squares);
  }

 private:
  template <class Function>
  [[nodiscard]] std::vector<double> column(const Function& value_at) const {
    std::vector<double> rows;
    for (const FitTarget& target : targets_) {
      const Complex value = value_at(target);
      rows.insert(rows.end(), {value.real() / target.real_scale, value.imag() / target.imaginary_scale});
    }
    return rows;
  }

  [[nodiscard]] std::vector<PoleShape> candidates() const {
    using enum PoleShape::Kind;
    std::vector<PoleShape> all;
    for (int n = 0; n <= 16; ++n) {
      const double place = std::lerp(lowest_ - 2, limit_, n / 16.0);
      all.push_back({debye, {place, 0}});
      if (!terms_.has_resonances) continue;
      all.push_back({drude, {std::lerp(lowest_ - 7, highest_, n / 16.0), 0}});
      for (const double frequency : {place, std::lerp(lowest_, highest_, n / 16.0)})
        for (const double narrower : {0, 2, 4, 8})
          all.push_back({lorentz, {frequency - narrower, frequency}});
    }
    return all;
  }

  [[nodiscard]] Trial moved(const Trial& from, std::span<const double> steps) const {
    std::vector<PoleShape> shapes = from.shapes;
    for (int next = 0; PoleShape & shape : shapes)
      for (int k = 0; k < shape.freedoms(); ++k)
        shape.logarithms[k] =
            std::clamp(shape.logarithms[k] + std::clamp(steps[next++], -1.0, 1.0), lowest_ - 20, limit_);
    return solve(shapes);
  }

  /// By Levenberg and Marquardt.
  [[nodiscard]] Trial refined(Trial trial) const {
    constexpr double nudge = -1e-5;
    int count = 0;
    for (const PoleShape& shape : trial.shapes) count += shape.freedoms();
    double restraint = 1e-2;
    for (int iteration = 0; iteration < most_iterations && restraint < 1e3; ++iteration) {
      std::vector<std::vector<double>> slopes(count);
      for (int k = 0; k < count; ++k) {
        std::vector<double> steps(count);
        steps[k] = nudge;
        slopes[k] = moved(trial, steps).errors;
        for (std::size_t row = 0; row < wanted_.size(); ++row)
          slopes[k][row] = (trial.errors[row] - slopes[k][row]) / nudge;
        slopes[k].resize(wanted_.size() + count);
        slopes[k][wanted_.size() + k] = restraint * std::sqrt(trial.squares);
      }
      std::vector<double> errors = trial.errors;
      errors.resize(wanted_.size() + count);
      Trial next = moved(trial, least_squares(slopes, errors));
      const double gain = 1 - next.squares / trial.squares;
      restraint *= gain > 0 ? 0.3 : 10;
      if (gain > 0) trial = std::move(next);
      if (gain > 0 && gain < 1e-3) break;
    }
    return trial;
  }

  std::span<const FitTarget> targets_;
  FitTerms terms_;
  double lowest_, highest_, limit_;  ///< logarithms of frequencies
  std::vector<double> wanted_;
};

}  // namespace

PassiveFit fit_passive(std::span<const FitTarget> targets, FitTerms terms, double tolerance) {
  const PassiveFitter fitter(targets, terms);
  Trial best = fitter.solve({});
  const auto is_off = [&](double error) { return std::abs(error) > tolerance; };
  while (count_of(best.shapes) < most_poles && std::ranges::any_of(best.errors, is_off)) {
    Trial next = fitter.with_another_pole(best);
    if (next.squares > 0.85 * best.squares) break;
    best = std::move(next);
  }
  PassiveFit fit{best.strengths[0], best.strengths[1]};
  for (std::size_t k = 0; k < best.shapes.size(); ++k)
    if (best.strengths[k + 2] > 0)
      fit.poles.emplace_back(best.shapes[k].pole()).strength *= best.strengths[k + 2];
  return fit;
}

}  // namespace fieldline::dg
