#include "problems/common/adaptive_solve.hpp"

#include "run/result_packing.hpp"

namespace fieldline {
namespace {

/// Of the error, what one pass is to leave. Passes that are closer tell too little of it.
constexpr double least_reduction = 0.1, most_reduction = 0.35;
/// A pass may well gain twice what it aims at. One that may thus be the last refines all blind spots.
constexpr double least_last_reduction = least_reduction / 2;
/// Of the accuracy, what the next pass aims at.
constexpr double aim = 0.6;
/// An error that lags so far behind the estimator belongs to an answer without a limit.
constexpr double most_lag = 100;
constexpr double least_gain = 2, gain_of_halving = 2.8;
constexpr int most_passes = 20;
/// From so many unknowns on, an error that has hardly fallen in two passes is given up.
constexpr long long costly_unknowns = 20000;

/// The last pass costs the most, so it makes the longest stride.
double next_reduction(double needed) {
  while (needed < least_reduction) needed /= least_reduction;
  return std::min(needed, most_reduction);
}

}  // namespace

Fineness first_fineness(const Accuracy& accuracy, bool may_be_coarse) {
  Fineness fineness{.keeps_patches = accuracy.estimates};
  if (!accuracy.goal) return fineness;
  // A quadratic triangle with the angle a lies about a^4 / 300 of the radius within a ball.
  fineness.circle_edges = std::max(
      least_circle_edges, static_cast<int>(std::ceil(2 * pi / std::pow(300 * *accuracy.goal / 10, 0.25))));
  fineness.is_coarse = may_be_coarse;
  return fineness;
}

AdaptiveSolve::AdaptiveSolve(const Accuracy& accuracy, TrueSurface surface,
                             const std::optional<bem::Ground>& ground)
    : accuracy_(accuracy),
      ground_(ground),
      mesh_(CurvedMesh(surface.mesh, surface.patches)),
      shape_(std::move(surface.mesh)) {}

bem::SolveSettings AdaptiveSolve::for_pass(bem::SolveSettings settings, const Progress& progress) const {
  settings.options.progress = progress;
  settings.expected_tightening = tightening_;
  return settings;
}

void AdaptiveSolve::record(Result& result, const bem::SolveSettings& settings, const bem::SolveReport& report,
                           const SweepPoint& sweep_point) {
  record_solve(result, settings, report, sweep_point);
  tightening_ = report.tightening;
}

bem::ErrorEstimate AdaptiveSolve::estimate_from(std::span<const bem::Medium> media,
                                                std::span<const bem::Density> densities) const {
  std::optional<bem::Ground> exact = ground_;
  if (exact) exact->tolerance = 1e-9 * bounding_box(shape_.vertices).diagonal();
  return bem::estimate_error(mesh_.coarse, layers_.value(), fine_, media, exact, densities);
}

/// Rows may come closer to the ground than its tolerance.
std::optional<std::string> AdaptiveSolve::prepare_rows(SurfaceMesh shape) {
  std::optional<bem::Ground> exact = ground_;
  if (exact) (void)exact->settle(shape);
  if (exact) exact->tolerance = 0;
  return prepare(fine_ = layers_.value().applied_to(std::move(shape)), exact);
}

/// Straddling triangles may reach into a body that the true surface does not touch.
std::optional<AdaptiveSolve::Obstacle> AdaptiveSolve::lay_out() {
  layers_ = mesh_.layers();
  std::vector<std::vector<Vec3>> choices{passes_.empty() ? shape_.vertices : mesh_.coarse.mesh.vertices};
  if (accuracy_.goal || !passes_.empty()) choices.insert(choices.begin(), mesh_.coarse.straddling_vertices());
  std::string cause;
  for (std::vector<Vec3>& vertices : choices) {
    shape_ = mesh_.coarse.mesh;
    shape_.vertices = std::move(vertices);
    try {
      const std::optional<std::string> shortfall = prepare_rows(shape_);
      return shortfall ? std::optional(Obstacle{"the next mesh " + *shortfall, true}) : std::nullopt;
    } catch (const InputError& error) {
      cause = error.what();
    }
  }
  return Obstacle{"on a finer mesh " + cause, false};
}

void AdaptiveSolve::back_to(const bem::AdaptiveMesh& mesh, const SurfaceMesh& shape) {
  mesh_ = mesh;
  shape_ = shape;
  layers_ = mesh_.layers();
}

std::optional<AdaptiveSolve::Obstacle> AdaptiveSolve::refine(const bem::ErrorEstimate& estimate,
                                                             double reduction, bool is_everywhere) {
  const bem::AdaptiveMesh before = mesh_;
  const SurfaceMesh shape = shape_;
  for (;; reduction = std::sqrt(reduction)) {
    mesh_ = before.refined(estimate, reduction, is_everywhere && has_blind_spots());
    if (!accuracy_.goal) mesh_.grade();
    std::optional<Obstacle> obstacle = lay_out();
    is_checked_ = is_everywhere || !has_blind_spots();
    if (!obstacle) return obstacle;
    if (obstacle->second && reduction < most_reduction) continue;
    back_to(before, shape);
    return obstacle;
  }
}

bem::ErrorEstimate AdaptiveSolve::solve_pass(Result& result, const Progress& progress) {
  const Stopwatch watch;
  solve(result, progress.part(0, 1, passes_.empty() ? "" : fmt::format("pass {}", passes_.size() + 1)));
  bem::ErrorEstimate found = estimate(result);
  // The estimator may see more on a finer mesh, and so need not fall. Halving all triangles gains 2^(3/2).
  const double total = found.total() + 1e-300, gain = std::exchange(last_total_, total) / total;
  const double measure =
      passes_.empty() ? total
                      : passes_.back().measure /
                            (is_checked_ && has_blind_spots() ? gain_of_halving : std::max(gain, least_gain));
  passes_.push_back({measure, result.unknowns, result.results, watch.seconds()});
  return found;
}

void AdaptiveSolve::show_error(Result& result, const bem::ErrorEstimate& estimate) const {
  std::vector<double> levels(shape_.triangles.size());
  for (const std::vector<double>& column : estimate.columns)
    std::ranges::transform(levels, column, levels.begin(), std::plus());
  const double mean = std::reduce(levels.begin(), levels.end()) / area(shape_);
  if (result.scenes.empty() || !(mean > 0)) return;
  for (int t = 0; t < count_of(levels); ++t)
    levels[t] = 10 * std::log10(levels[t] / area(shape_.corners(t)) / mean);
  result.scenes.push_back({"error_density_db", "over its mean, on the surface",
                           std::make_shared<Stage>(Stage{{shape_.vertices, shape_.triangles}}),
                           std::move(levels), true});
}

/// The mesh stays. A finer one shows what the estimator does not.
void AdaptiveSolve::estimate_only(Result& result, const Progress& progress) {
  Result finer = result;
  const bem::ErrorEstimate found = solve_pass(result, progress);
  show_error(result, found);
  if (trusts_estimate() && !bem::AdaptiveMesh(mesh_).grade()) return;
  const bem::AdaptiveMesh given = mesh_;
  const SurfaceMesh shape = shape_;
  if (const std::optional<Obstacle> obstacle = refine(found, most_reduction, true)) {
    result.warn("The errors are not known, as {}.", obstacle->first);
    result.errors = Json::object();
    return;
  }
  (void)solve_pass(finer, progress);
  passes_.add_errors(result, passes_.front().measure);
  back_to(given, shape);
}

void AdaptiveSolve::run(Result& result, const Progress& progress, Checkpoints& checkpoints) {
  double first_ratio = 0;  // of the relative error to the measure
  std::vector<double> errors;
  const auto kept = checkpoints.keep([&](Archive& archive) {
    archive.members("passes")("mesh", mesh_)("done", static_cast<std::vector<Pass>&>(passes_))(
        "first_ratio", first_ratio)("is_checked", is_checked_)("last_total", last_total_)("errors", errors)(
        "tightening", tightening_);
  });
  checkpoints.end_restoring();
  if (!checkpoints.is_nested()) checkpoints.resumed_from_step = std::ssize(passes_);
  if (bem::AdaptiveMesh graded = mesh_; accuracy_.goal && passes_.empty() && graded.grade())
    back_to(graded, graded.coarse.mesh);
  if (const std::optional<Obstacle> obstacle = lay_out()) throw RunError("{}", obstacle->first);
  if (!accuracy_.estimates) return solve(result, progress);
  if (!accuracy_.goal) {
    estimate_only(result, progress);
    if (!result.errors.empty()) (void)judge(result);
    return passes_.report(result);
  }
  const double goal = *accuracy_.goal;
  bem::AdaptiveMesh solved;
  SurfaceMesh solved_shape;
  double reached = NAN;
  for (const Result blank = result;;) {
    bem::ErrorEstimate found;
    try {
      Result next = blank;
      for (const double tightening = tightening_;
           !checkpoints.finishes([&] { found = solve_pass(next, progress); });) {
        tightening_ = tightening;  // the pass begins again
        checkpoints.pause(std::ssize(passes_));
      }
      result = std::move(next);
    } catch (const RunError& failure) {
      if (result.errors.empty() || typeid(failure) == typeid(WriteError)) throw;
      accuracy_.report_miss(result, {reached}, fmt::format("on a finer mesh {}", failure.what()), false);
      back_to(solved, solved_shape);
      break;
    }
    solved = mesh_;
    solved_shape = shape_;
    const bool is_compared = passes_.size() > 1;
    if (is_compared) passes_.add_errors(result, passes_.back().measure, !trusts_estimate());
    const double error = judge(result), ratio = error / passes_.back().measure;
    show_error(result, found);
    reached = is_compared || trusts_estimate() ? error : NAN;
    if (reached <= goal && (is_checked_ || trusts_estimate())) break;
    if (std::isnan(reached)) result.errors = errors_by(result.results, [](double) { return NAN; });
    if (passes_.size() == 2) first_ratio = ratio;
    errors.push_back(error);
    const bool is_stuck =
        errors.size() > 3 && passes_.end()[-2].unknowns > costly_unknowns && error > 0.7 * errors.end()[-3];
    std::optional<Obstacle> obstacle;
    if (found.of_blur > goal * static_cast<double>(found.columns.size()) && found.of_blur > found.total())
      obstacle = {"the curved triangles of the first mesh follow the true surface no closer; lower mesh.size",
                  false};
    else if (is_stuck || count_of(passes_) == most_passes || (is_compared && ratio > most_lag * first_ratio))
      obstacle = {
          "an answer does not converge; a probe may lie on an edge, a gap may need a lower mesh.size, or a "
          "cavity may resonate without loss",
          false};
    else
      obstacle = refine(found, next_reduction(aim * goal / error), goal > least_last_reduction * error);
    if (obstacle) {
      accuracy_.report_miss(result, {reached}, obstacle->first, obstacle->second);
      break;
    }
    checkpoints.pause(std::ssize(passes_));
  }
  result.method["accuracy"] = goal;
  passes_.report(result);
}

void AdaptiveSolve::run(Result& result, const Progress& progress, Checkpoints& checkpoints,
                        const Uncertainty& uncertainty, const Communicator& ranks,
                        std::optional<double> frequency) {
  Result nominal = result;
  Checkpoints none;
  if (ranks.is_first() && accuracy_.estimates) run(nominal, progress.part(0, 0.1), none);
  double tightening = 1;
  unpack(ranks.broadcast(packed(mesh_, shape_.vertices, tightening_)), mesh_, shape_.vertices, tightening);
  shape_.triangles = mesh_.coarse.mesh.triangles;
  shape_.groups = mesh_.coarse.mesh.groups;
  layers_ = mesh_.layers();
  const auto solve_shape = [&](Result& sample, std::optional<SurfaceMesh> shape, const Progress& part) {
    if (!shape && accuracy_.estimates) {
      sample = nominal;
      return;
    }
    if (const auto shortfall = prepare_rows(std::move(shape).value_or(shape_)))
      throw RunError("the shape {}", *shortfall);
    tightening_ = tightening;  // no sample depends on those before it
    solve(sample, part);
  };
  const auto keep_in_ground = [&](Vec3 vertex, Vec3 way) {
    const bool is_in_ground = ground_ && ground_->height_of(vertex) <= ground_->tolerance.value();
    return is_in_ground ? way - dot(way, ground_->normal) * ground_->normal : way;
  };
  uncertainty.run(result, shape_, solve_shape, ranks, checkpoints,
                  progress.part(accuracy_.estimates ? 0.1 : 0, 1), frequency, keep_in_ground);
}

}  // namespace fieldline
