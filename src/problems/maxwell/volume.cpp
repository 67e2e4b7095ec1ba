#include "problems/maxwell/volume.hpp"

namespace fieldline {

std::vector<Vec3> lattice_positions(const VolumeMesh& mesh, std::span<const int> elements, int order) {
  const std::vector<TetrahedronPoint> lattice = lattice_points(order);
  std::vector<Vec3> positions;
  positions.reserve(lattice.size() * elements.size());
  for (const int element : elements)
    for (const Chart& chart : mesh.charts(element, lattice)) positions.push_back(chart.position);
  return positions;
}

void add_incident(std::vector<dg::Fields>& values, std::span<const Vec3> positions, const MaxwellRun& run,
                  double factor) {
  const dg::Model& model = run.setup.model();
  const dg::Sources& sources = run.excitation.sources;
  const std::vector<int>& elements = run.solver.elements();
  for (std::size_t n = 0; n < values.size() && !sources.waves.empty(); ++n)
    if (const int element = elements[n / (values.size() / elements.size())]; !model.is_in_layer(element))
      values[n] = values[n] + factor * sources.incident(model, element, positions[n], run.solver.time());
}

void write_volume(const MaxwellRun& run, std::optional<double> time, Result& result) {
  const VolumeMesh& mesh = run.setup.model().mesh();
  const int order = std::max(run.setup.scheme.order, mesh.curves.empty() ? 1 : 3);
  FieldPiece piece{.points = lattice_positions(mesh, run.solver.elements(), order),
                   .tetrahedron_order = order};
  std::vector<dg::Fields> values = run.solver.fields_at(lattice_points(order));
  add_incident(values, piece.points, run, 1);
  piece.point_data = chosen_arrays(arrays_of(values), run.setup.fields);
  result.add_field({named_for("fields", run.excitation), time, std::move(piece), true});
}

}  // namespace fieldline
