#include "problems/maxwell/walls.hpp"

#include "fieldline/dg/port.hpp"
#include "problems/maxwell/materials.hpp"
#include "problems/maxwell/sizing.hpp"

namespace fieldline {
namespace {

const NumberKey impedance_key{{.name = "impedance",
                               .unit = "ohm",
                               .range = {0, 1e12},
                               .help = "Tangential E over H, at all frequencies."}};
const NumberKey metal_key{{.name = "conductivity",
                           .unit = "S/m",
                           .range = {0, 1e20, true},
                           .help = "In place of the impedance: that is then this metal's, across the band."}};
const NumberKey metal_frequency_key{{.name = "frequency",
                                     .unit = "Hz",
                                     .range = positive,
                                     .help = "Around which the metal is right, in a case that has no band."}};
const BooleanKey symmetry_key{{.name = "symmetry",
                               .fallback = "false",
                               .help = "The \"pec\" wall is a plane of symmetry and no ground, as a \"pmc\" "
                                       "always is. Far fields and plane waves heed that."}};
const PointKey current_axis_key{{.name = "axis", .help = "Of the current in a lumped circuit."}};
const NumberKey resistance_key{
    {.name = "resistance", .unit = "ohm", .range = positive, .help = "Of a lumped circuit."}};
const NumberKey inductance_key{
    {.name = "inductance", .unit = "H", .range = positive, .help = "Of a lumped circuit."}};
const NumberKey capacitance_key{
    {.name = "capacitance", .unit = "F", .range = positive, .help = "Of a lumped circuit."}};
const TextKey circuit_key{{.name = "circuit",
                           .fallback = "\"series\"",
                           .choices = {"series", "parallel"},
                           .help = "How those that are given are joined."}};

/// In skin depths. A wave that crosses so many keeps less than a hundredth.
constexpr double least_wall_thickness = 5;
/// Conductivity times thickness, over the admittance of vacuum. So thin a film passes less than that at any
/// frequency.
constexpr double least_wall_conductance = 1000;

void read_circuit(const Section& entry, std::span<const int> sides, dg::Model& model) {
  if (!entry.has(resistance_key) && !entry.has(inductance_key) && !entry.has(capacitance_key))
    entry.fail(nullptr, "a key is missing; give a resistance, an inductance, a capacitance, or several");
  const Vec3 axis = entry.direction(current_axis_key);
  const dg::Port gap =
      entry.within(&MaxwellWalls::surfaces_key, [&] { return dg::Port(model, sides, 1, axis, 1); });
  const double factor =
      gap.wall.circuit.resistance;  // the impedance of a square of the sheet, over that of the whole
  model.set_wall(gap.sides, {.type = dg::Wall::Type::sheet,
                             .circuit = {factor * entry.optional(resistance_key).value_or(0),
                                         factor * entry.optional(inductance_key).value_or(0),
                                         entry.optional(capacitance_key).value_or(0) / factor,
                                         entry[circuit_key] == "parallel"}});
}

dg::Wall read_impedance(const Section& entry, bool has_band, dg::Model& model) {
  if (entry.one_of({&impedance_key, &metal_key}) == &impedance_key)
    return {dg::Wall::Type::impedance, entry[impedance_key]};
  if (has_band)
    (void)entry.optional(metal_frequency_key);
  else
    model.band = band_around(entry[metal_frequency_key]);
  return {.type = dg::Wall::Type::metal, .metal = {.conductivity = entry[metal_key]}};
}

void read_periods(const Section& entry, dg::Model& model) {
  const std::vector<std::string> labels = entry[MaxwellWalls::surfaces_key];
  if (labels.empty() || labels.size() % 2 != 0)
    entry.fail(&MaxwellWalls::surfaces_key, R"(periodic faces come in pairs, such as ["xmin", "xmax"])");
  for (std::size_t first = 0; first < labels.size(); first += 2)
    entry.within(&MaxwellWalls::surfaces_key, [&] {
      model.make_periodic(sides_in(model.mesh(), std::span(&labels[first], 1)),
                          sides_in(model.mesh(), std::span(&labels[first + 1], 1)));
    });
}

/// Elements of one good conductor that hang together.
struct ConductingBody {
  std::vector<int> elements, surface;  ///< the sides of its neighbours
  double volume = 0, area = 0, tallest = 0;
};

std::map<int, ConductingBody> conducting_bodies(const dg::Model& model) {
  const auto conducts = [&](int element) {
    return is_good_conductor(model.material(element), model.band.to);
  };
  DisjointSets joined(count_of(model.material_of));
  for (int side = 0; side < count_of(model.wall_of); ++side)
    if (const int other = model.neighbour(side).value_or(side / 4);
        model.material(side / 4).conductivity > 0 && conducts(side / 4) && conducts(other))
      joined.merge(side / 4, other);
  std::map<int, ConductingBody> bodies;
  for (const int element : indices_where(count_of(model.material_of), conducts)) {
    ConductingBody& body = bodies[joined.find(element)];
    const Chart chart = model.mesh().straight_chart(element);
    body.elements.push_back(element);
    body.volume += std::abs(chart.determinant()) / 6;
    for (int side = 4 * element; side < 4 * element + 4; ++side) {
      if (conducts(model.neighbour(side).value_or(element))) continue;
      body.surface.push_back(model.opposite[side]);
      body.area += norm(chart.area_vector(side % 4)) / 2;
      body.tallest =
          std::max(body.tallest, std::abs(chart.determinant()) / norm(chart.area_vector(side % 4)));
    }
  }
  return bodies;
}

}  // namespace

const LabelsKey MaxwellWalls::surfaces_key{
    {.name = "groups", .fallback = "[]", .help = "Surfaces of the mesh; none means all of its outside."}};
const TextKey MaxwellWalls::type_key{
    {.name = "type",
     .choices = {"pec", "pmc", "impedance", "absorbing", "lumped", "periodic"},
     .help = "A perfect electric or magnetic conductor, a lossy wall, one that lets waves out that meet it "
             "head-on, a circuit on a sheet, or pairs of faces that are joined."}};
const TablesKey MaxwellWalls::key{
    {.name = "boundary",
     .members = {&MaxwellMaterials::label_key, &surfaces_key, &type_key, &impedance_key, &metal_key,
                 &metal_frequency_key, &symmetry_key, &current_axis_key, &resistance_key, &inductance_key,
                 &capacitance_key, &circuit_key},
     .help = "A wall, on the outside or within. The outside that none names is \"pec\". A later entry "
             "replaces an earlier one."}};

std::vector<int> MaxwellWalls::select(const VolumeMesh& mesh, const Section& entry,
                                      const LabelsKey& groups_key) {
  const std::vector<std::string> labels = entry[groups_key];
  for (const auto& [group, place] : mesh.stray_faces)
    if (has_name(labels, group.name) || has_name(labels, std::to_string(group.number.value_or(0))))
      entry.fail(&groups_key,
                 "the triangle of '{}' at {} is not a face of the tetrahedra, so the fields would pass "
                 "through it. In Gmsh, embed "
                 "the surface in its volume (BooleanFragments does), or give the solids and the sheet as "
                 "[[mesh]] parts",
                 group.label(), format_point(place));
  return entry.within(&groups_key, [&] { return sides_in(mesh, labels); });
}

void MaxwellWalls::read(const Section& entry, bool has_band, dg::Model& model) {
  using enum dg::Wall::Type;
  const std::string type = entry[type_key];
  if (type == "periodic") return read_periods(entry, model);
  const VolumeMesh& mesh = model.mesh();
  const std::vector<int> sides = select(mesh, entry, surfaces_key);
  if (type == "lumped") return read_circuit(entry, sides, model);
  const auto inner =
      std::ranges::find_if(sides, [&](int side) { return mesh.opposite[side] != VolumeMesh::no_side; });
  if (type == "absorbing" && inner != sides.end())
    entry.fail(&surfaces_key, "an absorbing boundary must be on the outside, but {} has a neighbour there",
               mesh.describe(*inner / 4));
  dg::Wall wall{type == "pec" ? electric : type == "pmc" ? magnetic : absorbing};
  if (type == "impedance") wall = read_impedance(entry, has_band, model);

  if (type == "pec" || type == "pmc") wall.is_symmetry = entry.optional(symmetry_key).value_or(false);
  model.set_wall(sides, wall);
}

bool is_good_conductor(const dg::Material& material, double frequency) {
  const Complex permittivity = material.permittivity_at(frequency);
  return material.conductivity > 0 && permittivity.imag() > 100 * std::abs(permittivity.real());
}

void turn_conductors_into_walls(dg::Model& model, int order, Warnings& warnings) {
  std::map<std::pair<int, long>, int> walls;  // by their material and their depth, which bodies share
  bool is_noted = false;
  for (const auto& [first, body] : conducting_bodies(model)) {
    const dg::Material material = model.material(first);
    const auto depths_in = [&](double length, double frequency) {
      return length * material.wavenumber(frequency).imag();
    };
    const double lowest = std::max(model.band.from, model.band.to / 10),
                 thickness = 2 * body.volume / body.area;
    const bool is_opaque = depths_in(thickness, lowest) > least_wall_thickness ||
                           material.conductivity * thickness * dg::vacuum_impedance > least_wall_conductance;
    if (depths_in(body.tallest, model.band.to) <= most_skin_depths * order || !is_opaque) continue;
    for (const int side : body.surface) {
      const int inner = model.opposite[side], index = model.material_of[inner / 4];
      const auto [entry, is_new] =
          walls.try_emplace({index, std::lround(50 * std::log(thickness))}, count_of(model.walls));
      if (is_new)
        model.walls.push_back(
            {.type = dg::Wall::Type::metal, .metal = model.materials[index], .depth = thickness / 2});
      model.wall_of[side] = entry->second;
      model.wall_of[inner] = 0;
    }
    dg::Material inert = material;
    inert.is_inert = true;
    model.set_material(body.elements, inert);
    if (std::exchange(is_noted, true)) continue;
    warnings.add(Severity::note,
                 "The skin depth is far below the size of {}, so that conductor acts as a wall with its "
                 "surface impedance, and holds no field.",
                 model.mesh().describe(first));
  }
}

}  // namespace fieldline
