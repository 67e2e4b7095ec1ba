#include "case/shapes/shape_keys.hpp"

#include "case/shapes/shape_matching.hpp"
#include "fieldline/base/host.hpp"
#include "fieldline/base/lists.hpp"
#include "io/shape_model_file.hpp"

namespace fieldline {
namespace {

using shape_model::Correlation;
using shape_model::Term;

constexpr double most_knots = 2000, most_fields = 5000;
constexpr double least_quiet_fraction = 0.9, least_quiet_vertex_fraction = 0.7;

const TextKey covariance_type_key{
    {.name = "type",
     .choices = {"gaussian", "b-spline", "scaling", "empirical"},
     .help = "Smooth bumps, bumps of several sizes, a change of size, or what examples show."}};
const NumberKey deviation_key{
    {.name = "deviation",
     .unit = "m",
     .range = {1e-18, 1e12},
     .help = "Standard deviation of each coordinate, for \"gaussian\" and \"b-spline\"."}};
const NumberKey relative_deviation_key{
    {.name = "relative_deviation",
     .range = {1e-12, 1},
     .help = "Standard deviation of the size over the size, for \"scaling\"."}};
const NumberKey factor_key{{.name = "factor",
                            .fallback = "1",
                            .range = {1e-6, 1e6},
                            .help = "Multiplies the deviations of \"empirical\"."}};
const NumberKey length_key{
    {.name = "length",
     .unit = "m",
     .range = {1e-15, 1e15},
     .help = "Of the correlation exp(-r^2 / length^2), or between the knots of the coarsest B-splines."}};
const IntegerKey levels_key{
    {.name = "levels",
     .fallback = "3",
     .range = {1, 10},
     .help = "Of B-splines. Each has half the length and half the deviation of the one before."}};
const PointKey scaling_center_key{
    {.name = "center",
     .unit = "m",
     .help = "Stays in place under scaling. By default the centroid of the surface of the groups."}};
const TablesKey examples_key{
    {.name = "examples",
     .members = Geometry::keys(),
     .help =
         "Other shapes of the mesh, or of its groups. A `file` may be a pattern, as in \"scans/*.stl\"."}};
const PathKey model_key{{.name = "model", .help = "A saved model, in place of `examples`."}};
const KeyList factor_keys{&length_key, &levels_key, &scaling_center_key, &examples_key, &model_key};
const TablesKey times_key{
    {.name = "times",
     .members = KeyList{&covariance_type_key} + factor_keys,
     .help = "Covariances that multiply this one. Each is scaled to a mean variance of 1."}};

const TablesKey covariance_key{
    {.name = "covariance",
     .members = KeyList{&covariance_type_key, &SurfaceInput::groups_key, &deviation_key,
                        &relative_deviation_key, &factor_key} +
                factor_keys + KeyList{&times_key},
     .help = "A way in which the vertices of some groups move. Several are independent, and add up."}};
const IntegerKey modes_key{
    {.name = "modes",
     .range = {1, 5000},
     .help = "By default all of scalings and examples, and up to 300 smooth ones: those that capture 99 % of "
             "the variance, and 90 % of each entry's and each vertex's."}};
const IntegerKey nystroem_points_key{
    {.name = "nystroem_points",
     .fallback = "500",
     .range = {1, 1e9},
     .help = "Vertices at which a smooth covariance is decomposed. No more are taken than the mesh has."}};
const IntegerKey shape_seed_key{
    {.name = "seed", .fallback = "1", .range = {0, 2e9}, .help = "Of the samples."}};

void require_memory_fit(const Section& entry, double fields, std::size_t vertices) {
  if (fields > most_fields)
    entry.fail(nullptr, "this has {:.0f} independent shapes, past the limit of {:.0f}", fields, most_fields);
  if (const double bytes = 2 * fields * static_cast<double>(vertices * sizeof(Vec3)),
      free = static_cast<double>(available_host_memory());
      bytes > free)
    entry.fail(nullptr,
               "its {:.0f} shapes need {} of memory, but the host has {}; take fewer, or raise mesh.size",
               fields, format_bytes(bytes), format_bytes(free));
}

/// One entry of `[[covariance]]`, on the vertices of its groups.
class TermInput {
 public:
  TermInput(const Section& entry, const SurfaceMesh& mesh)
      : entry_(entry), triangles_(SurfaceInput::select(mesh, entry)), part_(submesh(mesh, triangles_)) {
    for (const int t : triangles_)
      vertices_.insert(vertices_.end(), mesh.triangles[t].begin(), mesh.triangles[t].end());
    sort_unique(vertices_);
    factors_.push_back({entry});
    for (const Section& factor : entry[times_key]) factors_.push_back({factor});
  }

  /// Comes first for all entries, as the other factors depend on the mean.
  void read_empirical(const SurfaceInput* surface, std::span<Vec3> whole_mean, Warnings& warnings) {
    for (auto& [section, term] : factors_) {
      if (section[covariance_type_key] != "empirical") continue;
      std::vector<Vec3> mean;
      term = section.one_of({&examples_key, &model_key}) == &model_key
                 ? read_model(section, mean)
                 : read_examples(section, surface, mean, warnings);
      add_mean(section, mean, whole_mean, warnings);
    }
  }

  void add_term(shape_model::Process& process, const SurfaceMesh& mean_shape, Warnings& warnings) {
    const SurfaceMesh part = submesh(mean_shape, triangles_);
    Term product{std::vector(vertices_.size(), size())};
    if (const double across = bounding_box(mean_shape.vertices).diagonal();
        entry_.has(deviation_key) && size() > across / 4)
      warnings.add("{} is in metres, and large for a mesh that is {:.3g} m across.",
                   entry_.place(&deviation_key), across);
    for (auto& [section, term] : factors_) {
      const std::string type = section[covariance_type_key];
      if (type == "scaling")
        term = shape_model::scaling_term(part.vertices,
                                         section.optional(scaling_center_key).value_or(centroid_of(part)), 1);
      else if (type != "empirical")
        term = {std::vector(vertices_.size(), 1.0), {read_correlation(section, part, warnings)}};
      const double mean_variance = term.total_variance() / 3 / count_of(vertices_);
      if (!(mean_variance > std::pow(1e-14 * bounding_box(part.vertices).diagonal(), 2)) &&
          !term.fields.empty())
        section.fail(nullptr, "the shapes are all the same, so nothing varies");
      if (&section != &factors_[0].section)
        for (double& deviation : term.deviations) deviation /= std::sqrt(mean_variance);
      require_memory_fit(entry_, std::max(1.0, 1.0 * count_of(product.fields)) * count_of(term.fields),
                         mean_shape.vertices.size());
      product = std::move(product) * std::exchange(term, {});
    }
    product.deviations = on_whole_mesh(product.deviations, mean_shape);
    for (std::vector<Vec3>& field : product.fields) field = on_whole_mesh(field, mean_shape);
    process.lost_variance += product.total_variance() * (1 / captured_ - 1);
    process.terms.push_back(std::move(product));
  }

 private:
  struct Factor {
    Section section;
    Term term = {};
  };

  /// The same examples may serve several factors, but their mean counts once.
  void add_mean(const Section& section, std::span<const Vec3> mean, std::span<Vec3> whole_mean,
                Warnings& warnings) const {
    double own = 0, earlier = 0, apart = 0;
    for (std::size_t n = 0; n < mean.size(); ++n) {
      const Vec3 before = whole_mean[vertices_[n]];
      own = std::max(own, norm(mean[n]));
      earlier = std::max(earlier, norm(before));
      apart = std::max(apart, distance(before, mean[n]));
    }
    const double rounding = 1e-6 * bounding_box(part_.vertices).diagonal();
    if (earlier > 0 && apart <= rounding) return;
    if (std::min(own, earlier) > rounding)
      warnings.add(
          "{} has a mean that moves the mesh by up to {:.3g} m. It is added to that of an "
          "earlier covariance, which moves it by {:.3g} m.",
          section.place(), own, earlier);
    for (std::size_t n = 0; n < mean.size(); ++n)
      whole_mean[vertices_[n]] = whole_mean[vertices_[n]] + mean[n];
  }

  [[nodiscard]] double size() const {
    const std::string type = entry_[covariance_type_key];
    if (type == "scaling" && entry_.has(deviation_key))
      entry_.fail(
          &deviation_key,
          "scaling takes relative_deviation: for a sphere, the deviation of the radius over the radius");
    return entry_[type == "scaling"     ? relative_deviation_key
                  : type == "empirical" ? factor_key
                                        : deviation_key];
  }

  template <class T>
  [[nodiscard]] std::vector<T> on_whole_mesh(const std::vector<T>& values, const SurfaceMesh& mesh) const {
    std::vector<T> all(mesh.vertices.size());
    for (std::size_t n = 0; n < values.size(); ++n) all[vertices_[n]] = values[n];
    return all;
  }

  static Vec3 centroid_of(const SurfaceMesh& mesh) {
    Vec3 sum;
    for (int t = 0; t < mesh.triangle_count(); ++t)
      sum = sum + area(mesh.corners(t)) * centroid(mesh.corners(t));
    return sum / area(mesh);
  }

  static Correlation read_correlation(const Section& section, const SurfaceMesh& part, Warnings& warnings) {
    Correlation correlation{Correlation::Kind::gaussian, section[length_key]};
    if (section[covariance_type_key] == "b-spline") {
      correlation.kind = Correlation::Kind::b_spline;
      correlation.levels = section[levels_key];
      const double knots =
          std::ldexp(bounding_box(part.vertices).diagonal() / correlation.length, correlation.levels - 1);
      if (knots > most_knots)
        section.fail(&length_key,
                     "the finest level has {:.3g} knots across the mesh, past the limit of {:.0f}; raise "
                     "length, lower levels, or check mesh.unit",
                     knots, most_knots);
    }
    if (longest_edge(part) > 2 * correlation.length)
      warnings.add(
          "{} is less than half the longest edge, {:.3g} m, so the mesh cannot follow the bumps. "
          "Lower mesh.size, or check mesh.unit.",
          section.place(&length_key), longest_edge(part));
    return correlation;
  }

  [[nodiscard]] Term read_model(const Section& section, std::vector<Vec3>& mean) {
    const ShapeModel model =
        section.within(&model_key, [&, path = section[model_key]] { return read_shape_model(path); });
    const SurfaceInterpolation onto_part(model.reference, part_.vertices);
    const double farthest =
        std::ranges::max(onto_part.places, {}, &SurfaceInterpolation::Place::distance).distance;
    if (farthest >
        std::min(0.25 * longest_edge(model.reference), 0.03 * bounding_box(part_.vertices).diagonal()))
      section.fail(&model_key,
                   "the model is of another surface: the mesh is up to {:.3g} m from it. Give the mesh the "
                   "unit and the place that it had then, or name the groups that the model covers",
                   farthest);
    require_memory_fit(section, model.mode_count(), vertices_.size());
    mean = onto_part(model.mean);
    captured_ *= model.captured();
    Term term{std::vector(vertices_.size(), 1.0)};
    for (int mode = 0; mode < model.mode_count(); ++mode)
      for (Vec3& way : term.fields.emplace_back(onto_part(model.mode(mode))))
        way = std::sqrt(model.variances[mode]) * way;
    return term;
  }

  /// They match the mesh as it is, or as it was before mesh.size refined it.
  [[nodiscard]] Term read_examples(const Section& section, const SurfaceInput* surface,
                                   std::vector<Vec3>& mean, Warnings& warnings) const {
    ShapeMatcher matcher(part_, surface, &entry_);
    std::vector<std::vector<Vec3>> displacements;
    for (const Section& example : section[examples_key])
      Geometry::for_each(example, warnings, [&](const Geometry& geometry, const std::string& place) {
        require_memory_fit(section, count_of(displacements) + 1, vertices_.size());
        std::optional<ShapeMatcher::Match> match = matcher.match(geometry);
        if (!match)
          throw InputError(
              "{}: an example must be the mesh with its vertices moved, but this one has {}. A shape-model "
              "case with [project] makes such a mesh from a scan",
              place, matcher.describe_mismatch(geometry));
        diagnose_placement(match->from, match->to, true, place, warnings);
        displacements.push_back(std::move(match->displacement));
      });
    return section.within(&examples_key,
                          [&] { return shape_model::empirical_term(std::move(displacements), mean); });
  }

  Section entry_;
  std::vector<int> triangles_, vertices_;
  SurfaceMesh part_;
  std::vector<Factor> factors_;
  double captured_ = 1;  ///< by its saved models
};

SurfaceMesh mesh_of_first_empirical(const std::vector<Section>& entries) {
  for (const Section& entry : entries) {
    if (entry[covariance_type_key] != "empirical") continue;
    if (entry.one_of({&examples_key, &model_key}) == &model_key)
      return entry.within(&model_key, [&, path = entry[model_key]] { return read_shape_model(path); })
          .reference;
    if (!entry[examples_key].empty()) return reference_among(entry[examples_key]);
  }
  entries[0].fail(nullptr, "the case has no mesh; add [mesh] with a file or a shape");
}

/// The mesh, the mean and the terms from the `[[covariance]]` entries of `table`.
shape_model::Process read_covariances(const Section& table, const SurfaceInput* surface, SurfaceMesh mesh,
                                      Warnings& warnings) {
  const std::vector<Section> entries = table[covariance_key];
  if (entries.empty())
    table.fail(&covariance_key,
               "nothing varies; add a covariance, such as [{{ type = \"gaussian\", deviation = 0.001, length "
               "= 0.1 }}]");
  shape_model::Process process{
      surface != nullptr ? std::move(mesh) : mesh_of_first_empirical(entries), {}, {}};
  process.mean.resize(process.reference.vertices.size());
  std::vector<TermInput> inputs;
  for (const Section& entry : entries)
    inputs.emplace_back(entry, process.reference).read_empirical(surface, process.mean, warnings);
  const SurfaceMesh mean_shape = displaced(process.reference, process.mean);
  for (TermInput& input : inputs) input.add_term(process, mean_shape, warnings);
  return process;
}

}  // namespace

KeyList ShapeInput::keys() { return {&modes_key, &nystroem_points_key, &shape_seed_key, &covariance_key}; }

ShapeInput::ShapeInput(const Section& table, const SurfaceInput* surface, SurfaceMesh mesh,
                       Warnings& warnings)
    : process(read_covariances(table, surface, std::move(mesh), warnings)), seed(table[shape_seed_key]) {
  process.modes = table.optional(modes_key);
  if (process.used_points() > 0) process.nystroem_points = table[nystroem_points_key];
  if (process.nystroem_rows() > shape_model::most_nystroem_rows)
    table.fail(&nystroem_points_key, "{} points are past the limit of {} for this covariance",
               process.used_points(),
               shape_model::most_nystroem_rows / (process.nystroem_rows() / process.used_points()));
  if (const auto free = static_cast<double>(available_host_memory()); process.bytes() > free)
    table.fail(&modes_key,
               "the model needs about {} of memory, but the host has {}; lower modes, or raise mesh.size",
               format_bytes(process.bytes()), format_bytes(free));
}

ShapeModel ShapeInput::build(const Device& device, Result& result, const Progress& progress) const {
  ShapeModel model = shape_model::build(device, process, progress);
  const int points = process.used_points();
  result.method["modes"] = model.mode_count();
  if (points > 0) result.method["nystroem_points"] = points;
  const char* const advice =
      process.lost_variance > model.total_variance / 20 ? "Build the saved model again with more modes."
      : points > 0 && points < count_of(model.mean)     ? "Raise modes, and then nystroem_points."
                                                        : "Raise modes.";
  if (model.captured() < least_quiet_fraction)
    result.warn(
        "With {}, the model captures only {:.3g} % of the variance, so the samples vary too little. {}",
        counted(model.mode_count(), "mode"), 100 * model.captured(), advice);
  else if (const auto [vertex, captured] = weakest_vertex(process, model);
           captured < least_quiet_vertex_fraction)
    result.warn(
        "With {}, the model captures only {:.0f} % of the variance near {}, so the samples vary "
        "too little there. {}",
        counted(model.mode_count(), "mode"), 100 * captured, format_point(model.reference.vertices[vertex]),
        advice);
  else if (const auto term = doubtful_term(process, model))
    result.warn("With {}, the model may miss most of covariance.{}, which is small beside the others. {}",
                counted(model.mode_count(), "mode"), *term, advice);
  return model;
}

}  // namespace fieldline
