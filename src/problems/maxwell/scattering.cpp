#include "problems/maxwell/scattering.hpp"

#include "base/bernstein_matrices.hpp"
#include "io/touchstone.hpp"
#include "run/result_packing.hpp"

namespace fieldline {
namespace {

using ComplexRows = std::vector<std::vector<Complex>>;

const Plot magnitude_plot{"frequency_hz", "s_db"};
const Plot smith_plot{"", "reflection", "Smith chart, from the dot up in frequency", Plot::Style::smith};

/// Of each channel.
struct PortWaves {
  PortWaves(const MaxwellPorts& ports, double frequency, std::span<const Complex> spectra) {
    for (const auto& [name, index, mode] : ports.channels) {
      const MaxwellPorts::Entry& entry = ports.entries[index];
      int first = 0;
      for (const MaxwellPorts::Entry& earlier : std::span(ports.entries).first(index))
        first += earlier.port.signal_count();
      const dg::PortState state = entry.port.state(mode, frequency, spectra.subspan(first));
      const bool is_listed = count_of(lines) < ports.listed;
      lines.push_back(state.impedance);
      references.push_back(entry.impedance && is_listed ? *entry.impedance : state.impedance);
      const dg::PortState moved = state.moved(is_listed ? entry.offset : 0);
      incoming.push_back(moved.incoming(references.back()));
      outgoing.push_back(moved.outgoing(references.back()));
    }
  }

  std::vector<Complex> lines, references, incoming, outgoing;
};

/// As a real one of twice the size.
ComplexRows complex_inverse(const ComplexRows& rows) {
  const int size = count_of(rows);
  Matrix real(2 * size, 2 * size);
  for (int i = 0; i < size; ++i)
    for (int j = 0; j < size; ++j) {
      real(i, j) = real(size + i, size + j) = rows[i][j].real();
      real(i, size + j) = -(real(size + i, j) = rows[i][j].imag());
    }
  real = inverse(real);
  return transformed(indices(size), [&](int i) {
    return transformed(indices(size), [&](int j) { return Complex(real(i, j), real(size + i, j)); });
  });
}

/// The runs at one frequency, so combined that a watt enters the driven channel, and nothing the others.
std::vector<SweepFields> matched_fields(const MaxwellSetup& setup,
                                        std::span<const std::vector<SweepFields>> runs, int index) {
  const int channels = count_of(setup.ports.channels);
  const ComplexRows incoming = transformed(runs, [&](const std::vector<SweepFields>& run) {
    return PortWaves(setup.ports, setup.bands.sweep[index], run[index].port_spectra).incoming;
  });
  const ComplexRows shares = complex_inverse({incoming.begin(), incoming.begin() + channels});
  std::vector<SweepFields> all(runs.size());
  for (int driven = 0; driven < channels; ++driven)
    for (int run = 0; run < channels; ++run)
      all[driven].add(std::numbers::sqrt2 * shares[driven][run], runs[run][index]);
  for (int run = channels; run < count_of(runs); ++run) {
    all[run] = runs[run][index];
    for (int channel = 0; channel < channels; ++channel)
      all[run].add(-incoming[run][channel] / std::numbers::sqrt2, all[channel]);
  }
  return all;
}

void report_matrix(const MaxwellPorts& ports, const Network::Point& point, const PortWaves& waves,
                   Json& numbers, Result& result) {
  ComplexRows own = point.s;
  for (int i = 0; i < ports.listed; ++i)
    for (int j = 0; j < ports.listed; ++j) {
      const Complex s = own[i][j] = std::conj(point.s[i][j]);
      const double decibels = 20 * std::log10(std::abs(s));
      result.table("scattering", {"frequency_hz", "to", "from", "re", "im", "magnitude_db"})
          .rows.push_back({point.frequency, ports.channels[i].name, ports.channels[j].name, s.real(),
                           s.imag(), decibels});
      if (j <= i)
        result.plot(magnitude_plot)
            .curve(fmt::format(fmt::runtime(ports.listed < 10 ? "S{}{}" : "S{},{}"), i + 1, j + 1))
            .add(point.frequency, decibels);
    }
  numbers["s"] = json_of(own);
  for (int i = 0; i < ports.listed; ++i) {
    const MaxwellPorts::Channel& channel = ports.channels[i];
    Json& entry = numbers["ports"][channel.name];
    entry["impedance_ohm"] = json_of(waves.references[i] * (1.0 + own[i][i]) / (1.0 - own[i][i]));
    entry["return_loss_db"] = -20 * std::log10(std::abs(own[i][i]));
    if (ports.entries[channel.entry].is_wave) {
      entry["line_impedance_ohm"] = json_of(waves.lines[i]);
      entry["effective_index"] =
          json_of(ports.entries[channel.entry].port.wavenumber(channel.mode, point.frequency) *
                  dg::speed_of_light / (2 * pi * point.frequency));
    }
    result.plot(smith_plot).curve(channel.name).add(point.s[i][i].real(), point.s[i][i].imag());
  }
}

}  // namespace

Json& place_of(const MaxwellSetup& setup, const MaxwellExcitation& excitation, Json& tree) {
  const auto count = std::ranges::count_if(
      setup.sources.excitations, [&](const MaxwellExcitation& any) { return has_results(setup, any); });
  return count == 1 ? tree : tree["excitations"][excitation.name];
}

void reserve_port_plots(const MaxwellSetup& setup, Result& result) {
  if (setup.ports.entries.empty() || setup.bands.sweep.empty()) return;
  result.plot(magnitude_plot);
  result.plot(smith_plot);
}

void report_scattering(const MaxwellSetup& setup, std::span<const std::vector<SweepFields>> runs,
                       Result& result) {
  const MaxwellPorts& ports = setup.ports;
  const std::vector<double>& sweep = setup.bands.sweep;
  Network network{transformed(std::span(ports.channels).first(ports.listed), &MaxwellPorts::Channel::name)};
  std::vector<int> rising = indices(count_of(sweep));
  std::ranges::stable_sort(rising, {}, [&](int index) { return sweep[index]; });
  for (const int index : rising) {
    const std::vector<SweepFields> fields = matched_fields(setup, runs, index);
    const std::vector<PortWaves> waves = transformed(
        fields, [&](const SweepFields& own) { return PortWaves(ports, sweep[index], own.port_spectra); });
    // Engineers count time as exp(j omega t).
    Network::Point point{sweep[index], ComplexRows(ports.listed), {}};
    for (int i = 0; i < ports.listed; ++i) {
      point.references.push_back(std::conj(waves[0].references[i]));
      for (int j = 0; j < ports.listed; ++j)
        point.s[i].push_back(std::conj(waves[j].outgoing[i]) / std::numbers::sqrt2);
    }
    Json& numbers = result.results["sweep"][index];
    report_matrix(ports, point, waves[0], numbers, result);
    for (int run = 0; run < count_of(runs); ++run) {
      const MaxwellExcitation& excitation = setup.sources.excitations[run];
      if (!has_results(setup, excitation)) continue;
      Json own = Json::object();
      for (int i = 0; !excitation.channel && i < ports.listed; ++i)
        own["received_power_w"][ports.channels[i].name] = std::norm(waves[run].outgoing[i]) / 2;
      report_fields(
          setup, excitation, index, fields[run],
          excitation.channel ? std::optional(FeedPower{1, 1 - std::norm(point.s[run][run])}) : std::nullopt,
          own, result);
      if (!own.empty()) place_of(setup, excitation, numbers).update(own);
    }
    if (network.points.empty() || network.points.back().frequency < point.frequency)
      network.points.push_back(std::move(point));
  }
  result.files.push_back({"ports", fmt::format("s{}p", ports.listed), writer_of(format_touchstone(network))});
}

}  // namespace fieldline
