#include "fieldline/geometry/shells.hpp"
#include "geometry/bodies/bodies.hpp"
#include "geometry/edges.hpp"
#include "problems/electrostatics/solve.hpp"
#include "problems/problems.hpp"
#include "run/resumable_job.hpp"

namespace fieldline {
namespace {

const TextKey basis_key{
    {.name = "basis",

     .choices = {"constant", "linear"},
     .help = "How the charge varies on each triangle. Linear has three times the unknowns. It is the default "
             "where that is sooner: on up to 3,000 flat triangles, for an accuracy below 1e-4."}};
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
const NumberKey potential_key{
    {.name = "potential",
     .unit = "V",
     .help = "Potential against infinity or the ground. For the matrix alone, no conductor needs one."}};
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

constexpr double usual_accuracy = 1e-3;
/// The triangles that a first mesh may grow to for the sake of gaps and probes.
constexpr double most_for_details = 20000;

class ElectrostaticsJob final : public ResumableJob {
 public:
  ElectrostaticsJob(const Section& root, Device device, Warnings& warnings)
      : accuracy_(root, usual_accuracy), case_{std::move(device)} {
    case_.settings = read_solve_settings(root, case_.device, root[material_key].empty(), accuracy_);
    case_.probes = read_point_sets(root, PointSet::map_key, &warnings);
    case_.fields = root[output_key][fields_key];
    const SurfaceInput surface(root, warnings);

    if (surface.least_triangle_count() > largest_unchecked_mesh)
      require_memory(surface, case_.device, case_.settings, surface.least_triangle_count(), false);
    model_.ground = read_ground(root);
    auto [mesh, patches] = first_mesh(root, surface);
    patches_ = std::move(patches);
    const bool is_linear_sooner =
        accuracy_.goal.value_or(1) < 1e-4 && mesh.triangle_count() <= 3000 && patches_.empty();
    if (root.has(basis_key) ? root[basis_key] == "linear" : is_linear_sooner)
      model_.basis = bem::Basis::discontinuous_linear;
    read_model(root, mesh);
    with_place(surface.place(), [&, &parts = mesh] { join(std::move(parts), warnings); });
    read_medium(root[medium_key]);
    surface.save(model_.mesh);
    show(*root.overview());
    warn_of_mesh(warnings);
    if (surface.has_file()) warn_of_holes(warnings);
    unknowns_ = with_place(surface.place(), [&] { return bem::Electrostatics(model_).unknowns(); });
    require_memory(surface, case_.device, case_.settings, unknowns_, false);
    uncertainty_ = Uncertainty::read(root, surface, *model_.mesh, warnings);
    description_ = describe_mesh(*model_.mesh, patches_);
    group_by_roles();
  }

  [[nodiscard]] Plan plan() const override {
    return Uncertainty::with_samples(
        {model_.mesh->triangle_count(),
         unknowns_,
         system_bytes(case_.device, case_.settings, unknowns_, false),
         {{"compression", case_.settings.compresses(case_.device, unknowns_, false)},
          {"mesh", description_}}},
        uncertainty_);
  }

  [[nodiscard]] bool is_resumable() const override {
    return uncertainty_ || (accuracy_.goal && case_.device.ranks().is_alone());
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    result.method = {{"formulation", "total-charge"},
                     {"basis", model_.basis == bem::Basis::constant ? "constant" : "linear"}};
    result.answers = {"capacitance_f", "potential_v", "charge_c", "energy_j", "field_v_m"};
    if (model_.conductors.size() > 1 || model_.ground || !model_.dielectrics.empty())
      result.answers.emplace_back("force_n");
    ElectrostaticSolve solve(case_, accuracy_, patches_);
    if (!uncertainty_) return solve.run(result, progress, checkpoints);
    uncertainty_->draw(case_.device, result);
    solve.run(result, progress, checkpoints, *uncertainty_, case_.device.ranks());
  }

 private:
  /// Its patches are as small as the accuracy, the gaps and the probes ask, as long as it fits in memory.
  [[nodiscard]] TrueSurface first_mesh(const Section& root, const SurfaceInput& surface) const {
    Fineness fineness = first_fineness(accuracy_, !root.has(Uncertainty::key()));
    const double for_charges = 1.0 * fineness.circle_edges / least_circle_edges;
    fineness.circle_edges = std::min(fineness.circle_edges, least_circle_edges);
    TrueSurface first = surface.mesh_with(fineness);
    // A coarse mesh does not show how narrow a gap is, so the finer one is asked again.
    for (int round = 0; round < 3 && accuracy_.goal && !first.patches.empty(); ++round) {
      const double triangles = first.mesh.triangle_count();
      std::vector<int> conductors(first.mesh.triangles.size(), -1);
      for (int c = 0; const Section& conductor : root[conductor_key]) {
        for (const int t : SurfaceInput::select(first.mesh, conductor)) conductors[t] = c;
        ++c;
      }
      const double for_details = std::min(patch_refinement(CurvedMesh(first.mesh, first.patches), conductors,
                                                           model_.ground, case_.probes, *accuracy_.goal),
                                          std::sqrt(most_for_details / triangles));
      double factor = std::max(round == 0 ? for_charges : 1, for_details > 1.1 ? 1.25 * for_details : 1);
      while (factor > 1 && memory_shortfall(case_.device, case_.settings,
                                            std::llround(2 * triangles * factor * factor), false))
        factor /= 1.2;
      if (factor <= 1) break;
      fineness.circle_edges = static_cast<int>(std::lround(factor * fineness.circle_edges));
      first = surface.mesh_with(fineness);
    }
    return first;
  }

  void read_model(const Section& root, const SurfaceMesh& mesh) {
    const std::vector<Section> conductors = root[conductor_key];
    if (conductors.empty())
      root.fail(&conductor_key, "the case has no conductor; add [[conductor]] with a name and a potential");
    (void)read_names(conductors, name_key);
    const bool is_driven =
        !case_.probes.empty() || std::ranges::any_of(conductors, [](const Section& conductor) {
          return conductor.has(potential_key) || conductor.has(charge_key);
        });
    for (const Section& conductor : conductors) {
      model_.conductors.push_back({conductor[name_key], SurfaceInput::select(mesh, conductor)});
      if (!is_driven) continue;
      const bool is_floating = conductor.one_of({&potential_key, &charge_key}) == &charge_key;
      case_.conditions.push_back({is_floating, conductor[is_floating ? charge_key : potential_key]});
    }
    for (const Section& material : root[material_key])
      model_.dielectrics.push_back({material.optional(material_name_key)
                                        .value_or(fmt::format("material.{}", model_.dielectrics.size())),
                                    SurfaceInput::select(mesh, material), material[permittivity_key]});
  }

  void group_by_roles() {
    SurfaceMesh mesh{model_.mesh->vertices, model_.mesh->triangles};
    for (bem::Conductor& conductor : model_.conductors)
      mesh.groups.push_back({"", {}, std::move(conductor.triangles)});
    for (bem::Dielectric& material : model_.dielectrics)
      mesh.groups.push_back({"", {}, std::move(material.triangles)});
    model_.mesh = std::make_shared<const SurfaceMesh>(std::move(mesh));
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
    if (model_.ground) warnings.append(model_.ground->settle(mesh));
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
      if (accuracy_.estimates) break;
      const SurfaceMesh part = submesh(*model_.mesh, conductor.triangles);
      if (const double fraction = longest_edge(part) / bounding_box(part.vertices).diagonal();
          fraction > 0.25)
        warnings.add(
            "Triangles span up to {:.0f} % of the conductor '{}', so its capacitance may come "
            "out several percent low. Remove `accuracy`, or set mesh.size.",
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

  Accuracy accuracy_;
  ElectrostaticCase case_;
  bem::ElectrostaticModel& model_ = case_.model;
  std::vector<QuadraticTriangle> patches_;
  int unknowns_ = 0;
  Json description_;
  std::optional<Uncertainty> uncertainty_;
};

}  // namespace

Problem electrostatics_problem() {
  return {"electrostatics", "Capacitance, charges and fields of conductors and dielectrics.",
          KeyList{&Accuracy::key, &basis_key} + solver_keys() +
              KeyList{&SurfaceInput::mesh_key, &SurfaceInput::group_key, &medium_key, &ground_key,
                      &conductor_key, &material_key, &PointSet::map_key, &output_key, &Uncertainty::key()},
          prepare<ElectrostaticsJob>};
}

}  // namespace fieldline
