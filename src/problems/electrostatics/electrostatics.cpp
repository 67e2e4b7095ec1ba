#include "fieldline/bem/electrostatics.hpp"

#include "base/bernstein_matrices.hpp"
#include "fieldline/geometry/shells.hpp"
#include "geometry/bodies/bodies.hpp"
#include "geometry/edges.hpp"
#include "problems/common/boundary_elements.hpp"
#include "problems/problems.hpp"
#include "run/resumable_job.hpp"
#include "study/uncertainty.hpp"

namespace fieldline {
namespace {

const TextKey basis_key{
    {.name = "basis",
     .fallback = "\"constant\"",
     .choices = {"constant", "linear"},
     .help = "How the charge varies on each triangle. Linear has three times the unknowns."}};
const NumberKey medium_permittivity_key{
    {.name = "relative_permittivity", .fallback = "1", .range = positive, .help = "Outside all materials."}};
const NumberKey screening_key{{.name = "screening_length",
                               .unit = "m",
                               .range = positive,
                               .help = "Debye length of an electrolyte or a plasma. It excludes materials."}};
const TableKey medium_key{{.name = "medium",
                           .members = {&medium_permittivity_key, &screening_key},
                           .help = "What surrounds everything."}};

const TextKey name_key{{.name = "name", .help = "Name in the results."}};
const NumberKey potential_key{{.name = "potential", .unit = "V", .help = "Potential against infinity."}};
const NumberKey charge_key{
    {.name = "charge", .unit = "C", .help = "Charge of a floating conductor, in place of `potential`."}};
const TablesKey conductor_key{
    {.name = "conductor",
     .members = {&name_key, &SurfaceInput::groups_key, &potential_key, &charge_key},
     .help = "A solid or a sheet at one potential. Rows of the capacitance matrix are in this order."}};

const TextKey material_name_key{{.name = "name", .help = "Name in messages."}};
const NumberKey permittivity_key{
    {.name = "relative_permittivity", .range = positive, .help = "Of the material."}};
const TablesKey material_key{
    {.name = "material",
     .members = {&material_name_key, &SurfaceInput::groups_key, &permittivity_key},
     .help =
         "A dielectric that fills what its closed surfaces enclose. Where several do, the smallest counts."}};

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["charge", "total_charge", "potential", "field"])",
                            .choices = {"charge", "total_charge", "potential", "field"},
                            .help = "Arrays for VTK: free and total charge density on the surface, potential "
                                    "and field on planes and meshes of probes."}};
const TableKey output_key{{.name = "output", .members = {&fields_key}, .help = "Files."}};

/// A conductor's given potential, or its given charge.
struct ConductorCondition {
  bool is_floating;
  double value;
};

using Capacitances = std::vector<std::vector<double>>;

class ElectrostaticsJob final : public ResumableJob {
 public:
  ElectrostaticsJob(const Section& root, Device device, Warnings& warnings)
      : device_(std::move(device)),
        settings_(read_solve_settings(root, device_, root[material_key].empty())),
        probes_(read_point_sets(root, PointSet::map_key, &warnings)),
        fields_(root[output_key][fields_key]) {
    const SurfaceInput surface(root, warnings);
    model_.basis = root[basis_key] == "linear" ? bem::Basis::discontinuous_linear : bem::Basis::constant;
    if (surface.least_triangle_count() > largest_unchecked_mesh)
      require_memory(surface, device_, settings_, surface.least_triangle_count(), false);
    SurfaceMesh mesh = surface.mesh();
    read_model(root, mesh);
    with_place(surface.place(), [&] { join(std::move(mesh), warnings); });
    read_medium(root[medium_key]);
    surface.save(model_.mesh);
    show(*root.overview());
    warn_of_mesh(warnings);
    if (surface.has_file()) warn_of_holes(warnings);
    with_place(surface.place(), [&] { solver_.emplace(model_); });
    require_memory(surface, device_, settings_, solver_->unknowns(), false);
    uncertainty_ = Uncertainty::read(root, surface, *model_.mesh, warnings);
  }

  [[nodiscard]] Plan plan() const override {
    return Uncertainty::with_samples(
        {model_.mesh->triangle_count(),
         solver_->unknowns(),
         system_bytes(device_, settings_, solver_->unknowns(), false),
         {{"compression", settings_.compresses(device_, solver_->unknowns(), false)},
          {"mesh", describe_mesh(*model_.mesh)}}},
        uncertainty_);
  }

  [[nodiscard]] bool is_resumable() const override { return uncertainty_.has_value(); }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    result.method = {{"formulation", "total-charge"},
                     {"basis", solver_->space().basis() == bem::Basis::constant ? "constant" : "linear"}};
    result.answers = {"capacitance_f", "potential_v", "charge_c", "energy_j", "field_v_m"};
    if (!uncertainty_) return solve(result, *solver_, progress);
    uncertainty_->draw(device_, result);
    const auto solve_shape = [this](Result& sample, std::optional<SurfaceMesh> shape, const Progress& part) {
      if (!shape) return solve(sample, *solver_, part);
      bem::ElectrostaticModel model = model_;
      model.mesh = std::make_shared<SurfaceMesh>(std::move(*shape));
      bem::Electrostatics solver(std::move(model));
      solve(sample, solver, part);
    };
    uncertainty_->run(result, *model_.mesh, solve_shape, device_.ranks(), checkpoints, progress);
  }

 private:
  /// Its pictures and fields are on the mesh as drawn.
  void solve(Result& result, bem::Electrostatics& solver, const Progress& progress) const {
    bem::SolveSettings settings = settings_;
    settings.options.progress = progress.part(0, probes_.empty() ? 1 : 0.9);
    const bem::SolveReport report = solver.solve(device_, settings);
    record_solve(result, settings, report);

    const std::vector<double> potentials = conductor_potentials(solver.capacitance());
    report_conductors(result, solver.capacitance(), potentials);
    result.results["iterations"] = report.solver.iterations;
    settings.options.progress = progress.part(0.9, 1, "probing");
    for (const PointSet& probe : probes_)
      report_probe(result, probe, solver.sample(device_, potentials, probe.points, settings));
    std::vector<FieldArray> charges{{"charge_density_c_m2", solver.free_charge_density(potentials)},
                                    {"total_charge_density_c_m2", solver.total_charge_density(potentials)}};
    const FieldArray& shown = charges[model_.dielectrics.empty() ? 0 : 1];
    result.scenes.push_back(
        {shown.name, "on the surface", std::make_shared<Stage>(Stage{*model_.mesh}), shown.values, true});
    FieldPiece surface{
        model_.mesh->vertices, model_.mesh->triangles, {}, chosen_arrays(std::move(charges), fields_)};
    if (!surface.cell_data.empty()) result.fields.push_back({"surface", {}, std::move(surface)});
  }

  void read_model(const Section& root, const SurfaceMesh& mesh) {
    const std::vector<Section> conductors = root[conductor_key];
    if (conductors.empty())
      root.fail(&conductor_key, "the case has no conductor; add [[conductor]] with a name and a potential");
    names_ = read_names(conductors, name_key);
    for (const Section& conductor : conductors) {
      model_.conductors.push_back({conductor[name_key], SurfaceInput::select(mesh, conductor)});
      const bool is_floating = conductor.one_of({&potential_key, &charge_key}) == &charge_key;
      conditions_.push_back({is_floating, conductor[is_floating ? charge_key : potential_key]});
    }
    for (const Section& material : root[material_key])
      model_.dielectrics.push_back({material.optional(material_name_key)
                                        .value_or(fmt::format("material.{}", model_.dielectrics.size())),
                                    SurfaceInput::select(mesh, material), material[permittivity_key]});
  }

  void join(SurfaceMesh mesh, Warnings& warnings) {
    std::vector<Role> roles;
    for (const bem::Conductor& conductor : model_.conductors) roles.push_back({conductor.triangles, true});
    for (const auto& material : model_.dielectrics) roles.push_back({material.triangles});
    warnings.append(join_bodies(mesh, roles));
    auto role = roles.begin();
    for (bem::Conductor& conductor : model_.conductors)
      if ((conductor.triangles = std::move(role++->triangles)).empty())
        throw InputError("a later part fills all of the conductor '{}'; give each its own groups",
                         conductor.name);
    for (auto& material : model_.dielectrics)
      if ((material.triangles = std::move(role++->triangles)).empty())
        warnings.add("Other parts fill all of the material '{}', so it has no effect.", material.name);
    std::erase_if(model_.dielectrics, [](const auto& material) { return material.triangles.empty(); });
    model_.mesh = std::make_shared<SurfaceMesh>(std::move(mesh));
  }

  void show(Overview& overview) const {
    std::vector<Group> parts;
    for (const auto& material : model_.dielectrics)
      parts.push_back({fmt::format("{} (permittivity {:g})", material.name, material.relative_permittivity),
                       {},
                       material.triangles});
    for (const bem::Conductor& conductor : model_.conductors)
      parts.push_back({conductor.name, {}, conductor.triangles});
    overview.add(model_.mesh, "left out", parts);
    overview.caption = counted(model_.mesh->triangle_count(), "triangle");
  }

  void read_medium(const Section& medium) {
    model_.relative_permittivity = medium[medium_permittivity_key];
    if (!medium.has(screening_key)) return;
    model_.inverse_screening_length = 1 / medium[screening_key];
    if (longest_edge(*model_.mesh) * model_.inverse_screening_length > 200)
      medium.fail(&screening_key,
                  "the longest edge of the mesh, {:.3g} m, is past the limit of 200 screening lengths; check "
                  "mesh.unit, or lower mesh.size",
                  longest_edge(*model_.mesh));
  }

  void warn_of_mesh(Warnings& warnings) const {
    for (const bem::Conductor& conductor : model_.conductors) {
      const SurfaceMesh part = submesh(*model_.mesh, conductor.triangles);
      if (const double fraction = longest_edge(part) / bounding_box(part.vertices).diagonal();
          fraction > 0.25)
        warnings.add(
            "Triangles span up to {:.0f} % of the conductor '{}', so its capacitance may come "
            "out several percent low. Set mesh.size to refine them.",
            100 * fraction, conductor.name);
    }
    if (const int unused = model_.mesh->triangle_count() - count_of(model_.used_triangles()); unused > 0)
      warnings.add(Severity::note, "Left out {} that no conductor or material names.",
                   counted(unused, "triangle"));
  }

  /// A bent sheet may be a solid with a hole, or what is left of a truncated file.
  void warn_of_holes(Warnings& warnings) const {
    std::vector<bool> is_on_boundary(model_.mesh->triangles.size());
    for (const HalfEdge& half : find_open_edges(*model_.mesh)) is_on_boundary[half.triangle] = true;
    for (const bem::Conductor& conductor : model_.conductors) {
      SurfaceMesh part = submesh(*model_.mesh, conductor.triangles);
      for (const Shell& shell : orient_shells(part)) {
        const auto open = std::ranges::find_if(shell.triangles,
                                               [&](int t) { return is_on_boundary[conductor.triangles[t]]; });
        Vec3 outline{};
        for (const int t : shell.triangles) outline = outline + area_vector(part.corners(t));
        if (open == shell.triangles.end() || norm(outline) > 0.99 * area(part, shell.triangles)) continue;
        warnings.add(
            "The conductor '{}' has open edges, one near {}, so it is taken as a thin sheet. If "
            "it is a solid, "
            "fill its holes, or export the file again.",
            conductor.name, format_point(centroid(part.corners(*open))));
        break;
      }
    }
  }

  /// Those of floating conductors follow from their charges.
  [[nodiscard]] std::vector<double> conductor_potentials(const Capacitances& capacitance) const {
    const int count = count_of(conditions_);
    Matrix matrix = Matrix::Identity(count, count);
    std::vector<double> given(count);
    for (int i = 0; i < count; ++i) {
      const std::vector<double>& row = capacitance[i];
      given[i] = conditions_[i].value / (conditions_[i].is_floating ? row[i] : 1);
      for (int j = 0; j < count && conditions_[i].is_floating; ++j) matrix(i, j) = row[j] / row[i];
    }
    std::vector<double> potentials = times(inverse(matrix), given);
    for (int i = 0; i < count; ++i)
      if (!conditions_[i].is_floating) potentials[i] = given[i];
    return potentials;
  }

  void report_conductors(Result& result, const Capacitances& capacitance,
                         const std::vector<double>& potentials) const {
    result.results["capacitance_f"] = capacitance;
    Table matrix{"capacitance", {"capacitance_f"}},
        conductors{"conductors", {"conductor", "potential_v", "charge_c"}};
    double energy = 0;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const double charge =
          std::inner_product(potentials.begin(), potentials.end(), capacitance[i].begin(), 0.0);
      energy += charge * potentials[i] / 2;
      result.results["conductors"][names_[i]] = {{"potential_v", potentials[i]}, {"charge_c", charge}};
      conductors.rows.push_back({names_[i], potentials[i], charge});
      matrix.columns.push_back(names_[i]);
      matrix.rows.push_back({names_[i]});
      matrix.rows.back().insert(matrix.rows.back().end(), capacitance[i].begin(), capacitance[i].end());
    }
    result.results["energy_j"] = energy;
    result.tables.insert(result.tables.end(), {matrix, conductors});
  }

  void report_probe(Result& result, const PointSet& probe,
                    const std::vector<bem::ElectrostaticSample>& samples) const {
    Table& table = result.table(
        "probes", {"probe", "x_m", "y_m", "z_m", "potential_v", "field_x_v_m", "field_y_v_m", "field_z_v_m"});
    FieldArray potentials{"potential_v", {}}, components{"field_v_m", {}, 3};
    std::vector<Vec3> fields;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const Vec3 point = probe.points[i], field = fields.emplace_back(samples[i].field);
      potentials.values.push_back(samples[i].potential);
      components.values.insert(components.values.end(), {field.x, field.y, field.z});
      table.rows.push_back(
          {probe.name, point.x, point.y, point.z, samples[i].potential, field.x, field.y, field.z});
    }
    add_member(result.results["probes"], probe.name) = {{"potential_v", potentials.values},
                                                        {"field_v_m", json_of(fields)}};
    for (const FieldArray* array : {&potentials, &components})
      show_point_set(result, probe, array->name, magnitudes(*array));
    FieldPiece piece{probe.points, probe.triangles, chosen_arrays({potentials, components}, fields_)};
    if (!piece.triangles.empty() && !piece.point_data.empty())
      result.fields.push_back({"probe-" + probe.name, {}, std::move(piece)});
  }

  Device device_;
  bem::SolveSettings settings_;
  std::vector<PointSet> probes_;
  std::vector<std::string> fields_, names_;
  std::vector<ConductorCondition> conditions_;
  bem::ElectrostaticModel model_{};
  std::optional<bem::Electrostatics> solver_;
  std::optional<Uncertainty> uncertainty_;
};

}  // namespace

Problem electrostatics_problem() {
  return {"electrostatics", "Capacitance, charges and fields of conductors and dielectrics.",
          KeyList{&basis_key} + solver_keys() +
              KeyList{&SurfaceInput::mesh_key, &SurfaceInput::group_key, &medium_key, &conductor_key,
                      &material_key, &PointSet::map_key, &output_key, &Uncertainty::key()},
          prepare<ElectrostaticsJob>};
}

}  // namespace fieldline
