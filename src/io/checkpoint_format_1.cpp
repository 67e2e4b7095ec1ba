#include <fnmatch.h>

#include "fieldline/base/error.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

// A shape is a sequence of: n, a number; v, three; t, a text; [SHAPE], a list; {NAME:SHAPE ...}, a struct;
// c, a cell of a table; r, a real that is now whole; 1, a truth that was not saved; *, the rest as a text.
const std::string totals =
    "{velocity:v speed:n square_speed:n density:n square_change:n most_speed:n most_density:n}";
const std::string phase = "{volume:n velocity:v mean_pressure:n extent:vv}";
const std::string phase_totals =
    "{fluid:" + totals +
    " order_parameter:n pressure:n interface_potential:n most_indicator:n phases:" + phase + phase + "}";
const std::string flow_plan =
    "{time_step:n steps:n ramp_steps:n ramps_walls:n sample_steps:n crossing_steps:n viscosity:n collision:n "
    "magic:n smagorinsky:n forcing:n speed:n mach:n reynolds:n cell_reynolds:n stream:v reference_pressure:n "
    "may_restart:n}";
const std::string phase_plan =
    "{flow:" + flow_plan +
    " density:n viscosity:n force:v viscosities:nn longest_odd_time:n least_bulk_time:n mobility:n "
    "lattice_contrast:v coexistence:{order_parameters:nn densities:nn pressure:n surface_tension:n slope:n "
    "dip:n adhesion:n} surface_tension:n capillary_number:n slow_speed:n contrast:v drive_pressure:n "
    "compression:n spurious_speed:n}";
const std::string series = "{times:[n] history:[n] last:[n] integral:[n] least:[n] most:[n] from:n}";
const std::string curve = "{label:t x:[n] y:[n]}";
const std::string arrays = "[{name:t values:[n] components:n}]";
const std::string findings =
    ".warnings:[{text:t}] .results:t .tables:[{name:t columns:[t] rows:[[c]]}] .fields:[{name:t step:[n] "
    "points:[v] triangles:[nnn] point_data:" +
    arrays + " cell_data:" + arrays + " tetrahedron_order:n}] .plots:[{x:t y:t subject:t style:n curves:[" +
    curve + "]}]";
const std::string scenes =
    "[{quantity:t caption:t values:[n] is_by_triangle:n vertices:[v] triangles:[nnn] particle_radius:n "
    "cells:[{size:nnn spacing:n origin:v is_periodic:nnn}] normal_axis:[n] solid_vertices:[v] "
    "solid_triangles:[nnn] frame:[vv] up:v}]";
const std::string ring_down =
    "{resonances:[{frequency:n decay_rate:n amplitude:n uncertainty:n}] doubtful:[n] end:n}";

/// What an array held, and today's array for each value. A name that is empty or begins with a dot follows
/// the old one. The first layout that fits counts.
struct Layout {
  std::string problem, array, members;  ///< the first two as patterns of a shell
};

const std::vector<Layout> layouts{
    {"*", "lattice", ".steps:n .knot:n .slope:n .flags:n .has_compared:n"},
    {"*", "drives",
     "boundary_values.shape_inflows:[n] boundary_values.inflow:n boundary_values.slow_excess:n "
     "boundary_values.offset:n boundary_values.last_span:n"},
    {"*", "guard",
     "divergence.most_speed:n divergence.most_density:n divergence.examined_speed:n divergence.is_alert:n"},
    {"*", "flow", ".totals:" + totals + " .first_density:n .next_check:n"},
    {"*", "steady", ".scale:n .error:n .least_error:n .changes:[n] .halved_to:n .halved_at:n"},
    {"*", "permeation", ".sums:nnnn .series:[n][n][n][n] .limits:[n] .history:[{step:n permeability:n}]"},
    {"*", "phases", ".first:" + phase_totals + " .totals:" + phase_totals + " .most_speed:n .next_check:n"},
    {"*", "elements", ".steps:n .is_as_given:n"},
    {"*", "particles",
     ".time:n .steps:n .cfl_speed:n .cells:v .edges:v .axis:n .cuts:[n] .rebalancings:n .flags:t"},
    {"flow", "plan", ".lattice:" + flow_plan + " .restarts:n .least_speed:n"},
    {"two-phase", "plan", ".lattice:" + phase_plan},
    {"maxwell", "plan", ".time_step:n .stride:n .steps:n"},
    {"free-surface", "plan", ".sound_speed:n .artificial_viscosity:n .up_axis:n .up_sign:n"},
    {"*", "plan.reference.*", ".direction:v .speed:n .area:n .length:n"},
    {"*", "case", ".version:t .step:n .given:[tt]"},
    {"*", "files", ".names:[t] .series:[t]"},
    {"*", "files.*", ".entries:[{step:n file:t}] .parts:[[t]]"},
    {"*", "findings", ".steps:n " + findings + " .scenes:" + scenes},
    {"*", "frequency.*.pictures", ":" + scenes},
    {"*", "frequency.*", ".precision:n .method:t " + findings + " .spreads:*"},
    {"maxwell", "run",
     "maxwell.goal:n maxwell.doublings:n maxwell.is_analysed:n snapshots.count:n .is_sampled:1 "
     "maxwell.found:" +
         ring_down},
    {"free-surface", "run", "snapshots.count:r .is_sampled:1"},
    {"steady", "run", "snapshots.count:n .is_sampled:1 steady.curve:" + curve},
    {"*", "run", "snapshots.count:n .stride:n .is_sampled:1"},
    {"two-phase", "series", "run.series:" + series + " phase.0.first_volume:n phase.1.first_volume:n"},
    {"free-surface", "series",
     "run.series:" + series + " fluid.peak_mach:n fluid.peak_compression:n fluid.first_loss:[n]"},
    {"*", "series", "run.series:" + series},
    {"*", "axes", ".index:n .columns:vvv .relaxation_times:t"},
    {"*", "excitations", ".index:n"},
    {"*", "excitation", ".is_reported:n .numbers:t .found:" + ring_down},
    {"*", "energy",
     ".history:" + series +
         " .measured_at:n .initial_electric:n .initial_magnetic:n .initial_in_pml:n .present:n "
         ".electric:n .peak:n .of_waves:n .whole_peak:n .driven:[n] .left_by_sources:n .last_inspected:n "
         ".rough_rises:n"},
    {"*", "section", ".time:n"},
    {"*", "ring_down", ".signals:[[n]]"},
};

/// Copies values from the old bytes, and names the members of their structs.
class Transcriber {
 public:
  explicit Transcriber(std::string bytes) : old_(std::move(bytes)) {}

  /// Consumes `shape` up to a closing brace or its end.
  NamedBytes members(std::string_view& shape) {
    NamedBytes found;
    while (!shape.empty() && shape.front() != '}') {
      const std::size_t colon = shape.find(':');
      const std::string name(shape.substr(0, colon));
      shape.remove_prefix(colon + 1);
      found[name] = sequence(shape);
      if (shape.starts_with(' ')) shape.remove_prefix(1);
    }
    return found;
  }
  [[nodiscard]] bool is_at_end() const { return old_.is_at_end(); }

 private:
  std::string sequence(std::string_view& shape) {
    std::string bytes;
    while (!shape.empty() && std::string_view(" ]}").find(shape.front()) == std::string_view::npos) {
      const char kind = shape.front();
      shape.remove_prefix(1);
      if (kind == '[') {
        bytes += list(shape);
      } else if (kind == '{') {
        NamedBytes named = members(shape);
        shape.remove_prefix(1);
        bytes += packed(named);
      } else {
        bytes += value(kind);
      }
    }
    return bytes;
  }

  std::string value(char kind) {
    if (kind == 't') return copy<std::string>();
    if (kind == 'v') return copy<Vec3>();
    if (kind == 'n') return copy<std::int64_t>();
    if (kind == '*') {
      std::string rest;
      while (!is_at_end()) rest += value('n');
      return packed(rest);
    }
    double real = 1;
    std::int64_t whole = 0;
    if (kind == 'r') old_(real);
    if (kind == 'c') old_(whole);
    if (kind != 'c') whole = std::llround(real);
    return packed(whole) + (kind == 'c' ? value(whole != 0 ? 't' : 'n') : "");
  }

  std::string list(std::string_view& shape) {
    std::size_t length = old_.length(0), end = 0;
    for (int depth = 1; depth > 0; ++end) depth += shape[end] == '[' ? 1 : shape[end] == ']' ? -1 : 0;
    std::string bytes = packed(length);
    for (std::size_t n = 0; n < length; ++n) {
      std::string_view item = shape;
      bytes += sequence(item);
    }
    shape.remove_prefix(end);
    return bytes;
  }

  template <class T>
  std::string copy() {
    T value{};
    old_(value);
    return packed(value);
  }

  Packer old_;
};

class MigratedArchive final : public Archive {
 public:
  explicit MigratedArchive(std::unique_ptr<Archive> stored)
      : Archive(stored->ranks, true), stored_(std::move(stored)) {
    std::string version;
    std::int64_t step = 0;
    NamedBytes keys;
    unpack(stored_->read_bytes("case"), version, step, keys);
    const std::string problem = keys["problem"] + (stored_->record_count("steady") > 0 ? "steady" : "");
    for (const std::string& array : stored_->names())
      for (const Layout& layout : layouts)
        if (fnmatch(layout.array.c_str(), array.c_str(), 0) == 0 &&
            fnmatch(("*" + layout.problem + "*").c_str(), problem.c_str(), 0) == 0) {
          split(array, layout.members);
          break;
        }
    // It does not tell which keys were given, and tolerances that were not now follow the accuracy.
    NamedBytes defaults;
    for (const char* key : {"solver.tolerance", "time.tolerance"}) defaults.insert(keys.extract(key));
    arrays_["case.given"] = packed(keys);
    arrays_["case.defaults"] = packed(defaults);
  }

  void move(const std::string& name, std::int64_t first, std::size_t record_bytes,
            std::span<std::byte> bytes) override {
    if (!arrays_.contains(name)) return stored_->move(name, first, record_bytes, bytes);
    arrays_.at(name).copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), first);
  }
  [[nodiscard]] std::int64_t record_count(const std::string& name) const override {
    return arrays_.contains(name) ? std::ssize(arrays_.at(name)) : stored_->record_count(name);
  }
  /// Of the arrays with names for their values.
  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& [name, bytes] : arrays_) all.push_back(name);
    return all;
  }

 private:
  void split(const std::string& array, std::string_view shape) {
    Transcriber transcriber(stored_->read_bytes(array));
    for (auto& [name, bytes] : transcriber.members(shape))
      arrays_[name.empty() || name.starts_with('.') ? array + name : name] = std::move(bytes);
    if (!transcriber.is_at_end())
      throw InputError("the saved state has more in '{}' than its format has", array);
  }

  std::unique_ptr<Archive> stored_;
  NamedBytes arrays_;
};

}  // namespace

std::unique_ptr<Archive> migrate_format_1(std::unique_ptr<Archive> stored) {
  return std::make_unique<MigratedArchive>(std::move(stored));
}

}  // namespace fieldline
