#include "problems/acoustics/sources.hpp"

#include "case/geometry/surface_input.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {
namespace {

const TextKey label_key{{.name = "name", .help = "A label for the reader."}};
const TextKey excitation_key{
    {.name = "excitation",
     .help =
         "Entries with different excitations are solved for separately. One without acts in all of them."}};
const TextKey convention_key{{.name = "convention",
                              .fallback = "\"exp(-iwt)\"",
                              .choices = {"exp(-iwt)", "exp(+jwt)"},
                              .help = "Time dependence of this entry's data, which need it where they have "
                                      "an imaginary part. Results are always for exp(-iwt)."}};

const TextKey boundary_type_key{{.name = "type",
                                 .choices = {"hard", "soft", "velocity", "impedance"},
                                 .help = "At rest, free of pressure, moving, or locally reacting."}};
const ValueKey normal_velocity_key{
    {.name = "normal_velocity", .unit = "m/s", .help = "Peak velocity into the fluid, in x, y, z and f."}};
const ValueKey axial_velocity_key{
    {.name = "axial_velocity",
     .unit = "m/s",
     .help = "Peak velocity of a piston along `axis`, in place of `normal_velocity`."}};
const PointKey axis_key{{.name = "axis", .help = "Direction in which a piston moves."}};
const ValueKey impedance_key{{.name = "impedance",
                              .unit = "Pa s/m",
                              .help = "Pressure over velocity into the wall, in x, y, z and f."}};

const BooleanKey thin_key{
    {.name = "thin",
     .fallback = "false",
     .help = "The groups are an open screen with fluid on both sides. It cannot have an impedance."}};

const TextKey source_type_key{
    {.name = "type", .choices = {"plane-wave", "point"}, .help = "A exp(ik d.x), or A exp(ikr) / r."}};
const PointKey direction_key{{.name = "direction", .help = "Where a plane wave travels to."}};
const PointKey position_key{{.name = "position", .unit = "m", .help = "Place of a point source."}};
const ValueKey amplitude_key{{.name = "amplitude",
                              .unit = "Pa, or Pa m for a point",
                              .fallback = "1",
                              .help = "The peak amplitude A, in f."}};

/// The linear function that agrees with `value` at three inner points. The corners themselves may lie on a
/// jump.
template <class Function>
std::array<Complex, 3> corner_values(const Corners& corners, Function&& value) {
  const Vec3 center = centroid(corners);
  std::array<Complex, 3> inner{};
  for (int k = 0; k < 3; ++k) inner[k] = value(0.5 * (center + corners[k]));
  std::array<Complex, 3> outer{};
  for (int k = 0; k < 3; ++k)
    outer[k] = inner[k] + ((inner[k] - inner[(k + 1) % 3]) + (inner[k] - inner[(k + 2) % 3])) / 3.0;
  return outer;
}

}  // namespace

const TablesKey AcousticSources::boundary_key{
    {.name = "boundary",
     .members = {&label_key, &SurfaceInput::groups_key, &boundary_type_key, &normal_velocity_key,
                 &axial_velocity_key, &axis_key, &impedance_key, &thin_key, &convention_key, &excitation_key},
     .help = "A condition on some groups; what none names is hard. A later entry replaces an earlier one, "
             "but velocities of different excitations stand side by side."}};
const TablesKey AcousticSources::source_key{
    {.name = "source",
     .members = {&label_key, &source_type_key, &direction_key, &position_key, &amplitude_key, &convention_key,
                 &excitation_key},
     .help = "An incident wave."}};

Complex AcousticSources::Entry::at(Vec3 point, double frequency) const {
  const Complex given = value.value()({.position = point, .frequency = frequency});
  return is_conjugate ? std::conj(given) : given;
}

AcousticSources::Entry AcousticSources::read_boundary(const Section& section) {
  Entry entry{section, section[boundary_type_key]};
  entry.is_thin = section[thin_key];
  if (entry.is_thin && entry.type == "impedance")
    section.fail(&thin_key, "a thin screen can be hard, soft or moving; give an absorbing one its thickness");
  if (entry.type == "impedance") entry.value = section.value(impedance_key, "xyzf");
  if (entry.type != "velocity") return entry;
  const bool is_piston = section.one_of({&normal_velocity_key, &axial_velocity_key}) == &axial_velocity_key;
  if (!is_piston && section.has(axis_key))
    section.fail(&axis_key, "a piston along an axis takes axial_velocity in place of normal_velocity");
  entry.value = section.value(is_piston ? axial_velocity_key : normal_velocity_key, "xyzf");
  if (is_piston) entry.vector = section.direction(axis_key);
  entry.excitation = section.optional(excitation_key).value_or("");
  return entry;
}

AcousticSources::Entry AcousticSources::read_source(const Section& section, bool is_interior) {
  Entry entry{section, section[source_type_key]};
  entry.value = section.value(amplitude_key.in(entry.type == "point" ? "Pa m" : "Pa"), "f");
  if (is_interior && entry.type == "plane-wave")
    section.fail(
        &source_type_key,
        "a plane wave cannot reach the inside of a closed surface; use a point source or a moving wall");
  entry.vector = entry.type == "point" ? section[position_key] : section.direction(direction_key);
  entry.excitation = section.optional(excitation_key).value_or("");
  return entry;
}

AcousticSources::AcousticSources(const Section& root, bool is_interior) {
  for (const Section& section : root[boundary_key]) boundaries_.push_back(read_boundary(section));
  for (const Section& section : root[source_key]) sources_.push_back(read_source(section, is_interior));
  for (std::vector<Entry>* entries : {&boundaries_, &sources_})
    for (Entry& entry : *entries) {
      (void)entry.section.optional(label_key);
      if (entry.value && entry.value->is_complex() && !entry.section.is_given(convention_key))
        entry.section.fail(nullptr,
                           "its data have an imaginary part, whose sign depends on the convention for time. "
                           "Add convention = "
                           "\"exp(+jwt)\", as in most measurements and engineering texts, where a spring has "
                           "a negative reactance, or "
                           "\"exp(-iwt)\", as in physics, where it has a positive one");
      if (entry.value) entry.is_conjugate = entry.section[convention_key] == "exp(+jwt)";
      if (!entry.excitation.empty() && !has_name(excitations_, entry.excitation))
        excitations_.push_back(entry.excitation);
    }
  if (excitations_.empty()) excitations_.emplace_back();
  if (sources_.empty() && std::ranges::find(boundaries_, "velocity", &Entry::type) == boundaries_.end())
    root.fail(nullptr, "nothing makes a sound; add a [[source]], or a [[boundary]] of the type \"velocity\"");
}

std::vector<std::vector<int>> AcousticSources::assign_boundaries(const SurfaceMesh& mesh) const {
  std::vector<std::vector<int>> holding(mesh.triangles.size());
  for (int later = 0; later < count_of(boundaries_); ++later) {
    const std::string& excitation = boundaries_[later].excitation;
    for (const int t : SurfaceInput::select(mesh, boundaries_[later].section)) {
      std::erase_if(holding[t], [&](int earlier) {
        return excitation.empty() || boundaries_[earlier].acts_in(excitation);
      });
      holding[t].push_back(later);
    }
  }
  return holding;
}

std::vector<int> AcousticSources::thin_triangles(const SurfaceMesh& mesh) const {
  std::vector<int> thin;
  for (const Entry& boundary : boundaries_)
    if (boundary.is_thin)
      std::ranges::copy(SurfaceInput::select(mesh, boundary.section), std::back_inserter(thin));
  sort_unique(thin);
  return thin;
}

void AcousticSources::show(Overview& overview, const std::shared_ptr<const SurfaceMesh>& mesh,
                           bool is_interior) const {
  std::vector<Group> parts = Overview::named_groups(*mesh);
  for (const Entry& boundary : boundaries_)
    if (const std::vector<std::string> groups = boundary.section[SurfaceInput::groups_key]; !groups.empty())
      parts.push_back(
          {fmt::format("{} ({})", boundary.section.optional(label_key).value_or(join(groups)), boundary.type),
           {},
           SurfaceInput::select(*mesh, boundary.section)});
  overview.add(mesh, is_interior ? "walls" : "surface", parts).is_around = is_interior;
  overview.caption = counted(mesh->triangle_count(), "triangle");
  for (int n = 0; const Entry& source : sources_) {
    const std::string name = source.section.optional(label_key).value_or(fmt::format("source.{}", n++));
    overview.mark(source.type == "point" ? Overview::Marker{name, true, {source.vector.value()}}
                                         : Overview::Marker{name, true, {}, source.vector});
  }
}

void AcousticSources::check(const bem::AcousticDomain& domain, std::span<const double> frequencies,
                            Warnings& warnings) const {
  const SurfaceMesh& mesh = *domain.mesh();
  std::vector<std::vector<int>> triangles_of(boundaries_.size());
  const auto holding = assign_boundaries(mesh);
  for (int t = 0; t < mesh.triangle_count(); ++t)
    for (const int boundary : holding[t]) triangles_of[boundary].push_back(t);
  for (std::size_t b = 0; b < boundaries_.size(); ++b) {
    const Entry& boundary = boundaries_[b];
    if (SurfaceInput::select(mesh, boundary.section).empty()) {
      warnings.add("{} has no effect: the body stands on the ground with these faces.",
                   boundary.section.place());
      continue;
    }
    if (boundary.type == "impedance" && std::ranges::any_of(triangles_of[b], [&](int t) {
          return domain.face(t) == bem::AcousticDomain::Face::thin;
        }))
      boundary.section.fail(&impedance_key,
                            "this holds on a thin screen, which cannot have an impedance; name other groups");
    if (triangles_of[b].empty())
      boundary.section.fail(
          nullptr,
          "later boundaries replace this one everywhere; put the general entry first, or name groups");
    if (!boundary.section[SurfaceInput::groups_key].empty() &&
        triangles_of[b].size() < SurfaceInput::select(mesh, boundary.section).size())
      warnings.add("{} is replaced by a later boundary on a part of its groups.", boundary.section.place());
    if (!boundary.value) continue;
    bool is_active = false;
    for (const double frequency : frequencies)
      is_active =
          boundary.at(centroid(mesh.corners(triangles_of[b].front())), frequency).real() < 0 || is_active;
    if (is_active && boundary.type == "impedance")
      warnings.add("{} has a negative real part, so the wall gives off energy.",
                   boundary.section.place(&impedance_key));
  }
  (void)walls(mesh, frequencies.front());
  (void)excitations(mesh, frequencies.front());

  for (const Entry& source : sources_) {
    const Vec3 position = source.vector.value();
    for (const double frequency : frequencies) (void)source.at(position, frequency);
    const std::optional<bem::Ground>& ground = domain.ground();
    if (ground && source.type != "point" && ground->is_left_by(position))
      source.section.fail(
          &direction_key,
          "the wave comes out of the ground; give the direction of the wave that falls on it");
    if (source.type != "point") continue;
    if (ground && ground->height_of(position) < 0 &&
        domain.place_of(position) != bem::AcousticDomain::Place::fluid)
      source.section.fail(&position_key, "{} is below the ground; move the source, or check ground.normal",
                          format_point(position));
    if (domain.place_of(position) != bem::AcousticDomain::Place::fluid)
      source.section.fail(
          &position_key,
          "{} is not in the fluid but on or {} the surface; move the source, or check `side` and mesh.unit",
          format_point(position), domain.is_interior() ? "outside" : "inside");
  }
}

void AcousticSources::check_resolution(const bem::AcousticDomain& domain, Warnings& warnings) const {
  for (const Entry& source : sources_) {
    if (source.type != "point") continue;
    const SurfaceQuery::Nearest nearest = domain.query().nearest(source.vector.value());
    if (nearest.distance < longest_edge(domain.mesh()->corners(nearest.triangle)) / 2)
      warnings.add(
          "{} is {:.3g} m from the surface, less than half a triangle, so the pressure around it "
          "is not resolved. Lower mesh.size.",
          source.section.place(&position_key), nearest.distance);
  }
}

std::vector<bem::Wall> AcousticSources::walls(const SurfaceMesh& mesh, double frequency) const {
  const auto holding = assign_boundaries(mesh);
  std::vector<bem::Wall> all(mesh.triangles.size());
  for (int t = 0; t < mesh.triangle_count(); ++t) {
    if (holding[t].empty()) continue;
    const Entry& boundary = boundaries_[holding[t].back()];
    all[t].is_soft = boundary.type == "soft";
    if (boundary.type != "impedance") continue;
    const Complex impedance = boundary.at(centroid(mesh.corners(t)), frequency);
    if (impedance == 0.0)
      boundary.section.fail(&impedance_key,
                            "the impedance is zero; for a wall without pressure use the type \"soft\"");
    all[t].admittance = 1.0 / impedance;
  }
  return all;
}

std::vector<bem::Excitation> AcousticSources::excitations(const SurfaceMesh& mesh, double frequency) const {
  const auto holding = assign_boundaries(mesh);
  std::vector<bem::Excitation> all;
  for (const std::string& name : excitations_) {
    bem::Excitation& excitation = all.emplace_back();
    for (const Entry& source : sources_) {
      const Vec3 vector = source.vector.value();
      if (source.acts_in(name) && source.type == "point")
        excitation.point_sources.push_back({vector, source.at(vector, frequency)});
      if (source.acts_in(name) && source.type != "point")
        excitation.plane_waves.push_back({vector, source.at(vector, frequency)});
    }
    for (int t = 0; t < mesh.triangle_count(); ++t)
      for (const int b : holding[t]) {
        const Entry& boundary = boundaries_[b];
        if (boundary.type != "velocity" || !boundary.acts_in(name)) continue;
        const double fraction = boundary.vector ? dot(*boundary.vector, unit_normal(mesh.corners(t))) : 1;
        excitation.velocities.resize(mesh.triangles.size());
        excitation.velocities[t] = corner_values(
            mesh.corners(t), [&](Vec3 point) { return fraction * boundary.at(point, frequency); });
      }
  }
  return all;
}

}  // namespace fieldline
