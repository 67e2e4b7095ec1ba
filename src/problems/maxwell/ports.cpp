#include "problems/maxwell/ports.hpp"

#include "case/overview.hpp"

#include "problems/maxwell/walls.hpp"

namespace fieldline {
namespace {

const TextKey port_name_key{
    {.name = "name", .help = "Of its results, and of the excitation that drives it."}};
const PointKey port_axis_key{{.name = "axis",
                              .help = "Of a lumped port, from one conductor to the other. For a wave port, "
                                      "of its first mode's E where that has a choice."}};
const NumberKey reference_key{{.name = "impedance",
                               .unit = "ohm",
                               .range = {0, 1e9, true},
                               .help = "To which the S-parameters refer. By default 50 for a lumped port, "
                                       "and the line's own for a wave port."}};
const IntegerKey modes_key{{.name = "modes",
                            .fallback = "1",
                            .range = {1, dg::Port::most_modes},
                            .help = "Of a wave port, from the lowest cutoff up."}};
const NumberKey offset_key{{.name = "offset",
                            .unit = "m",
                            .fallback = "0",
                            .help = "De-embeds a wave port: its waves count so far into the model."}};
const PointKey inward_key{
    {.name = "direction", .help = "Into the guide, for a wave port within the mesh. Its back is metal."}};

/// Those on the guide's side. The back, and what lies in the PML, get walls of their own.
std::vector<int> front_of_guide(const Section& entry, std::vector<int> sides, dg::Model& model) {
  const VolumeMesh& mesh = model.mesh();
  const auto is_inner = [&](int side) { return mesh.opposite[side] != VolumeMesh::no_side; };
  if (std::ranges::any_of(sides, is_inner)) {
    if (!entry.has(inward_key))
      entry.fail(&inward_key, "this key is missing; a wave port within the mesh needs it");
    std::erase_if(sides, [&, inward = entry.direction(inward_key)](int side) {
      return dot(normalized(mesh.side_chart(side).area_vector(side % 4)), inward) > -0.1;
    });
    if (sides.empty()) entry.fail(&inward_key, "it must point away from the plane of the port");
  }
  std::vector<int> in_pml = sides;
  std::erase_if(in_pml, [&](int side) { return !model.is_in_pml(side / 4) || is_inner(side); });
  model.set_wall(in_pml, {dg::Wall::Type::absorbing});
  std::erase_if(sides, [&](int side) { return model.is_in_pml(side / 4); });
  return sides;
}

/// The first mode must travel at all frequencies, and the last at some.
void require_above_cutoff(const Section& entry, const dg::Port& port, const dg::Model& model,
                          std::span<const double> frequencies) {
  const auto [lowest, highest] = std::ranges::minmax(frequencies);
  for (const auto& [mode, frequency] : {std::pair{0, lowest}, {entry[modes_key] - 1, highest}}) {
    const double square = std::pow(port.wavenumber(mode, frequency), 2).real();
    if (square > 0) continue;
    double in_material = 0;
    for (const int side : port.sides)
      in_material = std::max(in_material, model.material(side / 4).wavenumber(frequency).real());
    entry.fail(
        mode == 0 ? nullptr : &modes_key,
        "{:.4g} Hz lies below the cut-off of the port's mode {}, at about {:.4g} Hz, so no wave travels; {}",
        frequency, mode + 1, frequency * std::sqrt(1 - square / (in_material * in_material)),
        mode == 0 ? "raise `frequency`, or check mesh.unit and that the port spans both conductors of a line"
                  : "ask for fewer");
  }
}

MaxwellPorts::Entry read_port(const Section& entry, const std::string& name,
                              std::span<const double> frequencies, int order, dg::Model& model) {
  const LabelsKey& groups_key = MaxwellPorts::faces_key;
  if (entry[groups_key].empty()) entry.fail(&groups_key, "list the face or the sheet of the port");
  std::vector<int> sides = MaxwellWalls::select(model.mesh(), entry, groups_key);
  for (const int side : sides)
    if (model.wall(side) != nullptr && model.wall(side)->type == dg::Wall::Type::sheet)
      entry.fail(&groups_key, "another port or a lumped circuit lies on {} already",
                 model.mesh().describe(side / 4));
  if (entry[MaxwellPorts::type_key] == "lumped") {
    const double impedance = entry.optional(reference_key).value_or(50);
    const Vec3 axis = entry.direction(port_axis_key);
    dg::Port port = entry.within(&groups_key, [&] { return dg::Port(model, sides, order, axis, impedance); });
    model.set_wall(port.sides, port.wall);
    return {name, std::move(port), false, impedance};
  }
  sides = front_of_guide(entry, sides, model);
  const std::optional<Vec3> axis =
      entry.has(port_axis_key) ? std::optional(entry.direction(port_axis_key)) : std::nullopt;
  const int modes = entry[modes_key];
  dg::Port port =
      entry.within(&groups_key, [&] { return dg::Port(model, sides, order, frequencies, modes, axis); });
  require_above_cutoff(entry, port, model, frequencies);
  model.set_wall(port.sides, port.wall);
  for (const int side : port.sides)
    if (model.opposite[side] != VolumeMesh::no_side) model.wall_of[model.opposite[side]] = 0;
  return {name, std::move(port), true, entry.optional(reference_key), entry[offset_key]};
}

}  // namespace

const LabelsKey MaxwellPorts::faces_key{{.name = "groups", .help = "Surfaces of the mesh, in one plane."}};
const TextKey MaxwellPorts::type_key{
    {.name = "type",
     .choices = {"lumped", "wave"},
     .help = "A source with a resistance across a gap, or the cross-section of a guide or a line."}};
const TablesKey MaxwellPorts::key{
    {.name = "port",
     .members = {&port_name_key, &type_key, &faces_key, &port_axis_key, &reference_key, &modes_key,
                 &offset_key, &inward_key},
     .help = "Each is driven in turn, for the S-parameters at each `frequency`."}};

MaxwellPorts::MaxwellPorts(const Section& root, std::span<const double> frequencies, int order,
                           dg::Model& model, Warnings& warnings) {
  const std::vector<Section> sections = root[key];
  const std::vector<std::string> names = read_names(sections, port_name_key);
  std::vector<Channel> unlisted;
  for (int n = 0; n < count_of(sections); ++n) {
    const Entry& entry = entries.emplace_back(read_port(sections[n], names[n], frequencies, order, model));
    const int asked = entry.is_wave ? sections[n][modes_key] : 1;
    for (int mode = 0; mode < entry.port.mode_count(); ++mode)
      (mode < asked ? channels : unlisted)
          .push_back({mode == 0 ? entry.name : fmt::format("{}:{}", entry.name, mode + 1), n, mode});
    if (entry.port.mode_count() > asked)
      warnings.add(Severity::note,
                   "{} modes travel in the port '{}'. Those that `modes` leaves out are matched, and their "
                   "power is missing in the S-parameters.",
                   entry.port.mode_count(), entry.name);
    root.overview()->mark(
        {entry.name,
         true,
         {bounding_box(transformed(entry.port.points, &dg::SidePoint::position)).center()}});
  }
  listed = count_of(channels);
  channels.insert(channels.end(), unlisted.begin(), unlisted.end());
}

}  // namespace fieldline
