#include "problems/acoustics/output.hpp"

#include "problems/common/boundary_elements.hpp"

namespace fieldline {
namespace {

const LabelsKey fields_key{{.name = "fields",
                            .fallback = R"(["pressure", "spl", "velocity"])",
                            .choices = {"pressure", "spl", "velocity"},
                            .help = "Arrays for VTK, on the surface and on planes and meshes of probes."}};
const TableKey output_key{{.name = "output", .members = {&fields_key}, .help = "Files."}};

/// In dB re 20 uPa, from a peak amplitude.
double sound_pressure_level(Complex pressure) {
  return 20 * std::log10(std::abs(pressure) / std::numbers::sqrt2 / 20e-6);
}

template <class Function>
std::vector<double> each(const bem::Vector& values, Function&& function) {
  std::vector<double> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), function);
  return numbers;
}

std::vector<FieldArray> complex_arrays(const std::string& name, const std::string& unit,
                                       const bem::Vector& values) {
  return {{fmt::format("{}_re_{}", name, unit), each(values, [](Complex value) { return value.real(); })},
          {fmt::format("{}_im_{}", name, unit), each(values, [](Complex value) { return value.imag(); })}};
}

std::vector<FieldArray> pressure_arrays(const bem::Vector& pressures) {
  std::vector<FieldArray> arrays = complex_arrays("pressure", "pa", pressures);
  arrays.push_back({"spl_db", each(pressures, sound_pressure_level)});
  return arrays;
}

/// The values at the points of one set.
struct Samples {
  bem::Vector scattered, total;
};

/// `first_cells` are the frequency and the excitation.
void add_rows(Table& table, const std::vector<Table::Cell>& first_cells, const PointSet& set,
              const Samples& samples) {
  for (std::size_t i = 0; i < set.points.size(); ++i) {
    const Vec3 point = set.points[i];
    const Complex total = samples.total[i], scattered = samples.scattered[i];
    std::vector<Table::Cell>& row = table.rows.emplace_back(first_cells);
    row.insert(row.end(),
               {set.name, point.x, point.y, point.z, set.angles.empty() ? NAN : set.angles[i], total.real(),
                total.imag(), sound_pressure_level(total), scattered.real(), scattered.imag()});
  }
}

}  // namespace

KeyList AcousticOutput::keys() { return {&PointSet::map_key, &PointSet::far_field_key, &output_key}; }

AcousticOutput::AcousticOutput(const Section& root, bool is_interior, Warnings& warnings)
    : probes_(read_point_sets(root, PointSet::map_key, &warnings)),
      far_fields_(read_point_sets(root, PointSet::far_field_key)),
      fields_(root[output_key][fields_key]) {
  if (is_interior && !far_fields_.empty())
    root.fail(&PointSet::far_field_key, "an interior problem has no far field; remove it, or change `side`");
}

void AcousticOutput::check(const bem::AcousticDomain& domain, Warnings& warnings) const {
  for (const PointSet& probe : probes_) {
    const auto is_outside = [&](Vec3 point) {
      return domain.place_of(point) == bem::AcousticDomain::Place::solid;
    };
    if (const auto count = std::ranges::count_if(probe.points, is_outside); count > 0)
      warnings.add("The probe '{}' has {} {}, where there is no fluid and no pressure; the first is {}.",
                   probe.name, counted(count, "point"),
                   domain.is_interior() ? "outside the cavity"
                   : domain.ground()    ? "inside a body or below the ground"
                                        : "inside the body",
                   format_point(*std::ranges::find_if(probe.points, is_outside)));
  }
  for (const PointSet& pattern : far_fields_) {
    const auto points_down = [&](Vec3 direction) {
      return domain.ground() && domain.ground()->is_left_by(-direction);
    };
    if (const auto count = std::ranges::count_if(pattern.points, points_down); count > 0)
      warnings.add("The far field '{}' has {} into the ground, where there is no sound.", pattern.name,
                   counted(count, "direction"));
  }
}

Json AcousticOutput::report(Result& result, const Device& device, const bem::Options& options,
                            const bem::AcousticModel& model, const SweepPoint& sweep_point,
                            const bem::SoundField& sound) const {
  const std::string& excitation = sweep_point.excitation;
  const std::vector<Table::Cell> first_cells{model.frequency, excitation};
  const auto add_field = [&](const std::string& name, FieldPiece piece) {
    piece.point_data = chosen_arrays(std::move(piece.point_data), fields_);
    piece.cell_data = chosen_arrays(std::move(piece.cell_data), fields_);
    if (!piece.point_data.empty() || !piece.cell_data.empty())
      result.fields.push_back({excitation.empty() ? name : fmt::format("{}-{}", name, excitation),
                               model.frequency, std::move(piece)});
  };
  const double radiated = sound.radiated_power(device, options), absorbed = sound.absorbed_power();
  Json numbers{{"radiated_power_w", radiated}, {"absorbed_power_w", absorbed}};
  result.table("power", {"frequency_hz", "excitation", "radiated_power_w", "absorbed_power_w"})
      .rows.push_back({model.frequency, excitation, radiated, absorbed});

  for (const PointSet& probe : probes_) {
    Samples samples{sound.scattered_pressure(device, probe.points, options), {}};
    for (const Vec3& point : probe.points)
      samples.total.push_back(samples.scattered[samples.total.size()] + sound.incident_pressure(point));
    add_member(numbers["probes"], probe.name) = {{"pressure_pa", json_of(samples.total)},
                                                 {"spl_db", each(samples.total, sound_pressure_level)},
                                                 {"scattered_pa", json_of(samples.scattered)}};
    add_rows(result.table("probes", {"frequency_hz", "excitation", "probe", "x_m", "y_m", "z_m", "angle_deg",
                                     "pressure_re_pa", "pressure_im_pa", "spl_db", "scattered_re_pa",
                                     "scattered_im_pa"}),
             first_cells, probe, samples);
    show_point_set(result, probe, "spl_db", each(samples.total, sound_pressure_level), sweep_point);
    if (!probe.triangles.empty())
      add_field("probe-" + probe.name, {probe.points, probe.triangles, pressure_arrays(samples.total)});
  }
  for (const PointSet& pattern : far_fields_) {
    Samples samples{sound.scattered_far_field(device, pattern.points, options), {}};
    for (const Vec3& direction : pattern.points)
      samples.total.push_back(samples.scattered[samples.total.size()] + sound.incident_far_field(direction));
    numbers["far_fields"][pattern.name] = {{"amplitude_pa_m", json_of(samples.total)},
                                           {"spl_1m_db", each(samples.total, sound_pressure_level)},
                                           {"scattered_pa_m", json_of(samples.scattered)}};
    add_rows(result.table("far_fields", {"frequency_hz", "excitation", "far_field", "x", "y", "z",
                                         "angle_deg", "amplitude_re_pa_m", "amplitude_im_pa_m", "spl_1m_db",
                                         "scattered_re_pa_m", "scattered_im_pa_m"}),
             first_cells, pattern, samples);
    show_point_set(result, pattern, "spl_1m_db", each(samples.total, sound_pressure_level), sweep_point);
  }
  for (const auto& [name, power] : {std::pair{"radiated_power_w", radiated}, {"absorbed_power_w", absorbed}})
    result.plot({"frequency_hz", name, "", Plot::Style::logarithmic})
        .curve(excitation)
        .add(model.frequency, power);
  const SurfaceMesh& mesh = *model.domain->mesh();
  const bem::Vector& pressures = sound.surface_pressure();
  if (sweep_point.has_pictures)
    result.scenes.push_back({"spl_db", sweep_point.caption("on the surface"),
                             std::make_shared<Stage>(Stage{mesh}), each(pressures, sound_pressure_level)});
  add_field("surface", {mesh.vertices, mesh.triangles, pressure_arrays(pressures),
                        complex_arrays("velocity", "m_s", sound.surface_velocity())});
  return numbers;
}

}  // namespace fieldline
