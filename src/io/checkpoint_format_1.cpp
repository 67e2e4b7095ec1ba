#include "io/checkpoint_format_1.hpp"

#include <fnmatch.h>

#include <map>

#include "fieldline/base/error.hpp"

namespace fieldline {
namespace {

// A shape is a sequence of: n, a number; v, three; t, a text; [SHAPE], a list; {NAME:SHAPE ...}, a struct.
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
    "dip:n "
    "adhesion:n} surface_tension:n capillary_number:n slow_speed:n contrast:v drive_pressure:n compression:n "
    "spurious_speed:n}";

/// What an array held, and today's array for each value. A name that begins with a dot follows the old one.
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
        bytes += kind == 't' ? copy<std::string>() : kind == 'v' ? copy<Vec3>() : copy<std::int64_t>();
      }
    }
    return bytes;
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
    for (const std::string& array : stored_->names())
      for (const Layout& layout : layouts)
        if (fnmatch(layout.array.c_str(), array.c_str(), 0) == 0 &&
            fnmatch(("*" + layout.problem + "*").c_str(), keys["problem"].c_str(), 0) == 0) {
          split(array, layout.members);
          break;
        }
  }

  void move(const std::string& name, std::int64_t first, std::size_t record_bytes,
            std::span<std::byte> bytes) override {
    if (!arrays_.contains(name)) return stored_->move(name, first, record_bytes, bytes);
    arrays_.at(name).copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), first);
  }
  [[nodiscard]] std::int64_t record_count(const std::string& name) const override {
    return arrays_.contains(name) ? std::ssize(arrays_.at(name)) : stored_->record_count(name);
  }

 private:
  void split(const std::string& array, std::string_view shape) {
    Transcriber transcriber(stored_->read_bytes(array));
    for (auto& [name, bytes] : transcriber.members(shape))
      arrays_[name.starts_with('.') ? array + name : name] = std::move(bytes);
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
