#include "problems/maxwell/sweep_fields.hpp"

#include "base/units/units.hpp"
#include "problems/maxwell/observers/section.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {
namespace {

/// Of values that are nothing but doubles.
template <class Value>
void serialize_doubles(Members& members, const std::string& name, std::vector<Value>& values) {
  std::string bytes = to_bytes(values);
  members(name, bytes);
  values.clear();
  append_bytes(values, bytes);
}

}  // namespace

void SweepFields::add(Complex factor, const SweepFields& other) {
  add_multiple(far_surface, factor, other.far_surface);
  probes.resize(other.probes.size());
  for (std::size_t n = 0; n < probes.size(); ++n) add_multiple(probes[n], factor, other.probes[n]);
  add_multiple(section, factor, other.section);
  dg::add_multiple(port_spectra, factor, other.port_spectra);
}

void serialize(Members& members, SweepFields& fields) {
  int probes = count_of(fields.probes);
  members("probes", probes);
  fields.probes.resize(probes);
  for (int n = 0; n < probes; ++n) serialize_doubles(members, fmt::format("probe.{}", n), fields.probes[n]);
  serialize_doubles(members, "far_surface", fields.far_surface);
  serialize_doubles(members, "section", fields.section);
  members("port_spectra", fields.port_spectra);
}

void report_fields(const MaxwellSetup& setup, const MaxwellExcitation& excitation, int index,
                   const SweepFields& fields, std::optional<FeedPower> feed, Json& numbers, Result& result) {
  if (setup.far_fields.surface)
    report_far_fields(setup, excitation, index, fields.far_surface, feed, numbers, result);
  report_probes(setup, excitation, index, fields.probes, numbers, result);
  if (!fields.section.empty())
    MaxwellSection::of_run(setup, excitation)
        .show(fields.section, "at " + format_quantity(setup.bands.sweep[index], "Hz"), excitation.name,
              result);
}

}  // namespace fieldline
