#include <ostream>

#include "case/shapes/shape_keys.hpp"
#include "case/shapes/shape_matching.hpp"
#include "fieldline/io/surface_file.hpp"
#include "io/shape_model_file.hpp"
#include "problems/common/boundary_elements.hpp"
#include "problems/problems.hpp"

namespace fieldline {
namespace {

constexpr double largest_model_mesh = 4e7;  // triangles

const IntegerKey sample_count_key{
    {.name = "samples", .fallback = "0", .range = {0, 10000}, .help = "Random shapes to write."}};
const TableKey project_key{{.name = "project",
                            .members = Geometry::keys(),
                            .help = "A shape whose nearest in the model is found: the mesh with its vertices "
                                    "moved, or any scan of it."}};
const LabelsKey shape_files_key{{.name = "files",
                                 .fallback = R"(["model", "modes", "samples"])",
                                 .choices = {"model", "modes", "samples"},
                                 .help = "model.fls, modes.vtu, and each sample as MSH and VTK."}};
const TableKey shape_output_key{{.name = "output", .members = {&shape_files_key}, .help = "Files."}};

using SharedModel = std::shared_ptr<const ShapeModel>;

FieldArray vector_array(std::string name, std::span<const Vec3> vectors, double factor = 1) {
  FieldArray array{std::move(name), {}, 3};
  array.values.reserve(3 * vectors.size());
  for (const Vec3& way : vectors)
    array.values.insert(array.values.end(), {factor * way.x, factor * way.y, factor * way.z});
  return array;
}

/// For VTK, and as a mesh that a case can take.
void add_shape(Result& result, const SharedModel& model, const std::string& name, std::optional<int> index,
               const std::vector<double>& coefficients) {
  const std::vector<Vec3> displacement = model->displacement(coefficients);
  SurfaceMesh shape = displaced(model->reference, displacement);
  result.add_field({name,
                    index,
                    {std::move(shape.vertices),
                     std::move(shape.triangles),
                     {vector_array("displacement_m", displacement)}}});
  result.files.push_back({index ? fmt::format("{}_{:04}", name, *index) : name, "msh",
                          [model, coefficients](std::ostream& file) {
                            file << format_msh(
                                displaced(model->reference, model->displacement(coefficients)));
                          }});
}

class ShapeModelJob final : public Job {
 public:
  ShapeModelJob(const Section& root, Device device, const SurfaceInput* surface, Warnings& warnings)
      : device_(std::move(device)),
        input_(root, surface, surface != nullptr ? surface->uncut_mesh(true) : SurfaceMesh(), warnings),
        samples_(root[sample_count_key]),
        files_(root[shape_output_key][shape_files_key]) {
    root.overview()->add(mesh(), "surface", Overview::named_groups(mesh()));
    root.overview()->caption = counted(mesh().triangle_count(), "triangle");
    if (!root.has(project_key)) return;
    const Geometry target(root[project_key], warnings);
    target_ = target.mesh(std::nullopt);
    if (const auto match = ShapeMatcher(mesh(), surface, nullptr).match(target))
      matched_target_ = displaced(mesh(), match->displacement).vertices;
    diagnose_placement(mesh().vertices, matched_target_.value_or(target_->vertices),
                       matched_target_.has_value(), root.place(&project_key), warnings);
  }

  [[nodiscard]] Plan plan() const override {
    return {mesh().triangle_count(),
            3LL * count_of(mesh().vertices),
            input_.process.bytes(),
            {{"nystroem_points", input_.process.used_points()}, {"mesh", describe_mesh(mesh(), {})}}};
  }

  void run(Result& result, const Progress& progress) override {
    const auto model =
        std::make_shared<const ShapeModel>(input_.build(device_, result, progress.part(0, 0.6)));
    result.answers = {"modes", "captured", "rms_displacement_m", "projection"};
    report_modes(result, *model);
    if (writes("model"))
      result.files.push_back(
          {"model", "fls", [model](std::ostream& file) { write_shape_model(file, *model); }});
    if (samples_ > 0) report_samples(result, model, progress.part(0.6, 1, "sampling"));
    if (target_) report_projection(result, model);
  }

 private:
  [[nodiscard]] const SurfaceMesh& mesh() const { return input_.process.reference; }
  [[nodiscard]] bool writes(std::string_view what) const { return std::ranges::count(files_, what) > 0; }

  void report_modes(Result& result, const ShapeModel& model) const {
    result.results = {
        {"modes", model.mode_count()},
        {"variances_m2", model.variances},
        {"total_variance_m2", model.total_variance},
        {"captured", model.captured()},
        {"rms_displacement_m", std::sqrt(model.captured() * model.total_variance / count_of(model.mean))}};
    const auto stage = std::make_shared<const Stage>(Stage{displaced(mesh(), model.mean)});
    FieldPiece piece{
        stage->mesh.vertices, mesh().triangles, {vector_array("mean_displacement_m", model.mean)}};
    result.scenes.push_back({"rms_displacement_m", "about the mean shape", stage, model.vertex_variances()});
    Curve variances, fractions;
    double sum = 0;
    for (int mode = 0; mode < model.mode_count(); ++mode) {
      const double variance = model.variances[mode], fraction = (sum += variance) / model.total_variance;
      variances.add(mode, variance);
      fractions.add(mode, fraction);
      result.table("variances", {"mode", "variance_m2", "captured"})
          .rows.push_back({1.0 * mode, variance, fraction});
      if (writes("modes"))
        piece.point_data.push_back(
            vector_array(fmt::format("mode_{:03}_m", mode), model.mode(mode), std::sqrt(variance)));
      if (mode < 2)
        result.scenes.push_back(
            outward_scene(stage, model.mode(mode), std::sqrt(variance), fmt::format("in mode {}", mode)));
    }
    for (double& square : result.scenes[0].values) square = std::sqrt(square);
    piece.point_data.push_back({"rms_displacement_m", result.scenes[0].values});
    if (writes("modes")) result.add_field({"modes", {}, std::move(piece)});
    result.plot({"mode", "variance_m2", "", Plot::Style::logarithmic}).curves = {variances};
    result.plot({"mode", "captured"}).curves = {fractions};
  }

  static Scene outward_scene(const std::shared_ptr<const Stage>& stage, std::span<const Vec3> displacement,
                             double factor, std::string caption) {
    Scene scene{"outward_displacement_m", std::move(caption), stage, {}, true};
    for (int t = 0; const auto& [a, b, c] : stage->mesh.triangles)
      scene.values.push_back(factor * dot(unit_normal(stage->mesh.corners(t++)),
                                          centroid({displacement[a], displacement[b], displacement[c]})));
    return scene;
  }

  void report_samples(Result& result, const SharedModel& model, const Progress& progress) const {
    const FoldCheck find_fold(mesh());
    Table table{"samples", {"sample", "fold"}};
    for (int mode = 0; mode < model->mode_count(); ++mode)
      table.columns.push_back(fmt::format("coefficient_{}", mode));
    std::vector<int> folded;
    for (int index = 0;
         const std::vector<double>& coefficients : shape_model::draw(*model, samples_, input_.seed)) {
      const std::vector<Vec3> displacement = model->displacement(coefficients);
      const SurfaceMesh shape = displaced(mesh(), displacement);
      const std::optional<std::string> fold = find_fold(shape);
      if (fold) folded.push_back(index);
      std::ranges::copy(coefficients, std::back_inserter(table.rows.emplace_back(
                                          std::vector<Table::Cell>{1.0 * index, fold.value_or("")})));
      if (index == 0)
        result.scenes.insert(result.scenes.begin(), outward_scene(std::make_shared<Stage>(Stage{shape}),
                                                                  displacement, 1, "of sample 0"));
      if (writes("samples")) add_shape(result, model, "sample", index, coefficients);
      progress.report(1.0 * ++index / samples_);
    }
    result.results["samples"] = {{"drawn", samples_}, {"folded", folded}};
    if (!folded.empty())
      result.warn(
          "{} of the {} samples fold the surface, and are unfit to compute on. In sample {}, {}. "
          "Lower the deviation, raise the length, or align the examples.",
          folded.size(), samples_, folded[0], std::get<std::string>(table.rows[folded[0]][1]));
    result.tables.push_back(std::move(table));
  }

  void report_projection(Result& result, const SharedModel& model) const {
    const shape_model::Projection found = matched_target_ ? shape_model::project(*model, *matched_target_)
                                                          : shape_model::fit(*model, target_.value());
    const auto length = [](const std::vector<double>& values) {
      return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    };
    result.method["projection"] = matched_target_ ? "vertices" : "surface";
    result.results["projection"] = {
        {"coefficients", found.coefficients},
        {"mahalanobis_distance", length(found.coefficients)},
        {"rms_distance_m", length(found.distances) / std::sqrt(count_of(found.distances))},
        {"max_distance_m", std::ranges::max(found.distances)}};
    add_shape(result, model, "projection", std::nullopt, found.coefficients);
    if (found.stray_fraction > 0)
      result.warn(
          "{:.2g} % of the projected surface lies far from the rest, up to {:.3g} m, and was "
          "left out of the fit. The distances include it.",
          100 * found.stray_fraction, std::ranges::max(found.distances));
    if (!found.has_converged)
      result.warn(
          "The fit to the projected surface did not settle. Align it with the mesh by project.rotate and "
          "project.translate.");
    if (length(found.coefficients) > std::sqrt(model->mode_count()) + 4)
      result.warn(
          "The projected shape is {:.3g} standard deviations from the mean, where samples are about {:.2g}, "
          "so the model would hardly draw it. Check its place, or raise the deviation.",
          length(found.coefficients), std::sqrt(model->mode_count()));
    if (const auto fold = FoldCheck(mesh())(displaced(mesh(), model->displacement(found.coefficients))))
      result.warn("The projection is unfit to compute on: {}.", *fold);
  }

  Device device_;
  ShapeInput input_;
  int samples_;
  std::vector<std::string> files_;
  std::optional<SurfaceMesh> target_;
  std::optional<std::vector<Vec3>> matched_target_;  ///< where each vertex of the mesh is in it
};

std::unique_ptr<Job> prepare_shape_model(const Section& root, const Device& device, Warnings& warnings) {
  if (!root.has(SurfaceInput::mesh_key))
    return std::make_unique<ShapeModelJob>(root, device, nullptr, warnings);
  const SurfaceInput surface(root, warnings);
  if (const double count = surface.least_triangle_count(),
      most = std::min(largest_model_mesh, static_cast<double>(available_host_memory()) / 1000);
      count > most)
    throw InputError(
        "{}: the mesh would have {:.3g} triangles or more, past the {:.3g} that a model can have here. Raise "
        "mesh.size",
        surface.place(), count, most);
  return std::make_unique<ShapeModelJob>(root, device, &surface, warnings);
}

}  // namespace

Problem shape_model_problem() {
  return {"shape-model",
          "Random smooth deformations of a surface: their modes, samples of them, and the nearest to a given "
          "shape.",
          KeyList{&sample_count_key} + ShapeInput::keys() +
              KeyList{&SurfaceInput::mesh_key, &SurfaceInput::group_key, &project_key, &shape_output_key},
          prepare_shape_model};
}

}  // namespace fieldline
