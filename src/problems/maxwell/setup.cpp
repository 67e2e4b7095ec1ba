#include "problems/maxwell/setup.hpp"

#include "case/geometry/volume_keys.hpp"
#include "fieldline/dg/edges.hpp"
#include "fieldline/dg/layer.hpp"
#include "problems/common/memory.hpp"
#include "study/accuracy.hpp"

namespace fieldline {
namespace {

const TableKey exact_key{
    {.name = "exact",
     .members = {&FieldExpressions::e_key, &FieldExpressions::h_key},
     .help = "The true fields, in x, y, z and t. `error_l2` compares those given at the end."}};
const LabelsKey fields_key{
    {.name = "fields",
     .fallback = R"(["e", "h"])",
     .choices = {"e", "h"},
     .help = "Arrays for VTK. A volume of more than 2 million nodes is written only where this "
             "key or `interval` is given."}};
const TableKey output_key{
    {.name = "output", .members = {&fields_key, &TimeSpan::interval_key}, .help = "Files."}};

constexpr double most_nodes_by_default = 2e6;
constexpr double host_bytes_per_element = 350, host_bytes_per_written_node = 550;

void require_memory_fit(const Device& device, const dg::Footprint& footprint, double elements) {
  require_memory_for(fmt::format("a mesh of {:.4g} tetrahedra", elements), device, footprint,
                     host_bytes_per_element * elements,
                     "Check mesh.unit and the band, or use a coarser mesh, a lower order, single precision "
                     "or fewer frequencies");
}

MaxwellSizing sizing_for(const Section& root, int order, const MaxwellBands& bands) {
  MaxwellSizing sizing{order, bands.of_interest().value_or(Band()).to};
  sizing.dipoles = MaxwellSources::mark(root);
  for (const PointSet& probe : read_point_sets(root, PointSet::probe_key))
    std::ranges::copy(
        probe.points,
        std::back_inserter(probe.triangles.empty() && !probe.is_line ? sizing.probes : sizing.maps));
  sizing.has_near_fields = !bands.resonances || !bands.sweep.empty();
  sizing.has_far_fields = !root[PointSet::far_field_key].empty();
  return sizing;
}

}  // namespace

KeyList MaxwellSetup::keys() {
  return KeyList{&Accuracy::key} + MaxwellSchedule::scheme_keys() + KeyList{&MaxwellBands::frequency_key} +
         MaxwellModel::keys() + KeyList{&MaxwellPorts::key} + MaxwellSources::keys() +
         KeyList{&exact_key,           &MaxwellSchedule::time_key, &MaxwellBands::resonances_key,
                 &PointSet::probe_key, &PointSet::far_field_key,   &output_key};
}

MaxwellSetup::MaxwellSetup(const Section& root, Device its_device, Warnings& warnings, MeshChoice choice)
    : device(std::move(its_device)),
      is_companion(root.level() < 0),
      scheme(read_maxwell_scheme(root, device)),
      bands(root, choice.knows_free_space && MaxwellModel::is_in_free_space(root)),
      space(
          root, bands.of_interest(), bands.asked().has_value(),
          sizing_for(root, MaxwellSchedule::given_order(root), bands), std::move(choice),
          [&](double elements) {
            require_memory_fit(device, dg::estimate_footprint(scheme, elements), elements);
          },
          warnings),
      ports(root,
            bands.resonances && bands.sweep.empty() ? std::vector{bands.resonances->center()} : bands.sweep,
            scheme.order, root[MaxwellPorts::key].empty() ? *space.model : *correct_edges(), warnings),
      sources(root, bands, ports, model(), warnings),
      probes(MaxwellProbe::read(root, model(), warnings)),
      far_fields(root, bands, model(), scheme.order, warnings),
      schedule(root, root[output_key], complete_model(), scheme, bands, sources) {
  if (root.has(exact_key)) exact.emplace(root[exact_key], "xyzt");
  if (!bands.sweep.empty() && probes.empty() && far_fields.patterns.empty() && ports.entries.empty())
    root.fail(&MaxwellBands::frequency_key,
              "nothing is reported at these frequencies; add a [[port]], a [[probe]] or a [[far_field]]");
  size_memory(root);
  read_output(root);
  diagnose_resolution(*this, root, warnings);
}

const std::shared_ptr<dg::Model>& MaxwellSetup::correct_edges() {
  if (space.is_graded && !is_companion)
    space.model->edge_factors = dg::edge_factors(model(), scheme.order, !space.is_from_gmsh);
  return space.model;
}

const std::shared_ptr<dg::Model>& MaxwellSetup::complete_model() {
  // Only pulses leave no static fields. A line that runs into the PML needs it to absorb down to 0 Hz.
  if (std::optional<dg::Pml>& pml = space.model->pml;
      pml && std::isinf(sources.highest_frequency) && !dg::find_mirrors(model()).gap)
    pml->shift = dg::static_shift(model());
  return correct_edges();
}

void MaxwellSetup::size_memory(const Section& root) {
  const int elements = model().mesh().element_count();
  curved = count_of(model().mesh().curves);
  in_pml = elements - count_of(model().elements_outside_pml());
  double points = far_fields.surface ? count_of(far_fields.surface->locations()) : 0;
  for (const MaxwellProbe& probe : probes) points += count_of(probe.locations);
  const double number = static_cast<double>(size_of(scheme.precision)),
               sums = 12 * number * points * count_of(bands.sweep);
  double poles = 0, anisotropic = 0;
  for (int element = 0; element < elements; ++element) {
    poles += count_of(model().material(element).poles);
    anisotropic += model().material(element).is_anisotropic() ? 2 : 0;
  }
  const auto stepping =
      static_cast<double>(std::ranges::count_if(schedule.levels, [](int level) { return level > 0; }));
  dg::Footprint footprint =
      dg::estimate_footprint(scheme, elements, curved + anisotropic, in_pml, poles, stepping / 3);
  if (model().pml && model().pml->shift > 0)
    footprint.bytes += dg::estimate_footprint(scheme, 0, 0, in_pml).bytes;
  if (schedule.extrapolates)
    footprint.bytes += 6 * number * dg::Sampler::most_kept * (points + std::clamp(4.0 * elements, 8e3, 2e5));
  memory_bytes = footprint.bytes + sums + 2 * number * points * (6 + tetrahedron_basis_size(scheme.order));
  root.within(&VolumeInput::mesh_key, [&] {
    require_memory_fit(device, {memory_bytes, std::max(footprint.largest_buffer_bytes, sums)}, elements);
  });
}

void MaxwellSetup::read_output(const Section& root) {
  const Section output = root[output_key];
  const double nodes = 1.0 * model().mesh().element_count() * tetrahedron_basis_size(scheme.order);
  writes_volume = output.has(fields_key) || schedule.span.interval || nodes <= most_nodes_by_default;
  // The saved case must not ask for what the default leaves out.
  fields = writes_volume ? output[fields_key] : fields_key.choices;

  writes_volume = writes_volume && !fields.empty() && !is_companion;
  if (!writes_volume) return;
  if (const double bytes =
          host_bytes_per_written_node * nodes / device.ranks().size() * device.ranks().size_on_host();
      bytes > static_cast<double>(available_host_memory()))
    output.fail(&fields_key,
                "writing {:.3g} nodes needs {} of memory, but the host has {}; set this key to []", nodes,
                format_bytes(bytes), format_bytes(static_cast<double>(available_host_memory())));
  schedule.span.require_few_snapshots(schedule.steps * schedule.time_step, schedule.time_step);
}

double MaxwellSetup::substeps() const {
  if (schedule.levels.empty()) return 1;
  const int top = std::ranges::max(schedule.levels);
  double sum = 0;
  for (const int level : schedule.levels) sum += 1 << (top - level);
  return sum / count_of(schedule.levels);
}

Json MaxwellSetup::method() const {
  Json chosen{{"order", scheme.order},
              {"flux", dg::flux_names[static_cast<int>(scheme.flux)]},
              {"integrator", dg::integrator_names[static_cast<int>(scheme.integrator)]},
              {"time_step_s", schedule.time_step},
              {"stable_step_s", schedule.stable.seconds},
              {"step_limited_by", model().mesh().describe(schedule.stable.element)},
              {"curved_elements", curved},
              {"layer_elements", in_pml}};
  if (schedule.levels.empty()) return chosen;
  std::vector<int> counts(std::ranges::max(schedule.levels) + 1);
  for (const int level : schedule.levels) ++counts[level];
  chosen["shortest_step_s"] = schedule.shortest_step();
  chosen["elements_by_step"] = counts;
  return chosen;
}

}  // namespace fieldline
