#include "fieldline/particles/neighbors.hpp"

#include <bit>

#include "fieldline/device/sort.hpp"
#include "particles/search/named.hpp"
#include "particles/search/program.hpp"

namespace fieldline {
namespace {

using Ids = Buffer<std::uint64_t>;
using Ints = Buffer<int>;

/// Three of these fit into an id.
constexpr double most_cells = 1 << 21;
/// The widest load of lanes.
constexpr std::size_t padding = 16;

struct Host : HostTypes {
  using uint64 = std::uint64_t;
#include "particles/kernels/search_parameters.h"
};

/// A cell is wider than the radius by what rounding can add to the distance of two points: some multiples of
/// epsilon times the largest coordinate. Where that would pass a 32nd of the radius, the farthest points
/// share the cells at a limit.
Host::Axis divide_open(double low, double high, double radius, double epsilon) {
  const double origin = std::clamp(0.0, low, high);
  const double limit = std::min(std::max(origin - low, high - origin), radius / (256 * epsilon));
  const double per_metre = 1 / (radius + 8 * epsilon * (radius + limit));
  const auto cell_at = [&](double place) {
    return std::floor(std::clamp(place - origin, -limit, limit) * per_metre);
  };
  const auto cells = static_cast<std::int64_t>(std::min(cell_at(high) - cell_at(low) + 2, most_cells));
  return {cells, static_cast<std::int64_t>(cell_at(low)), origin, limit, per_metre, 0, 0};
}

Host::Axis divide(int axis, double radius, const Space& space, const Bounds& extent, double epsilon) {
  if (axis >= space.dimensions) return {1, 0, 0, 0, 0, 0, 0};
  const double low = extent.lower[axis], high = extent.upper[axis], farthest = std::max(-low, high);
  if (!space.is_periodic[axis]) return divide_open(low, high, radius, epsilon);
  const double origin = space.box.lower[axis], period = space.box.upper[axis] - origin;
  if (farthest * epsilon > period)
    throw InputError("a point lies {:.3g} periods from the box along {}, so rounding hides its place in it",
                     farthest / period, "xyz"[axis]);
  const double width = radius + 16 * epsilon * (radius + farthest + std::abs(origin) + period);
  const double cells = std::clamp(std::floor(period / width), 1.0, most_cells);
  const double limit = farthest + std::abs(origin);
  return {static_cast<std::int64_t>(cells), 0, origin, limit, cells / period, period, 1 / period};
}

[[noreturn]] void refuse_position(const std::string& name, const ParticleArray& array, int axis) {
  const std::vector<double> values = array.reals({"xyz"[axis]}).download();
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  throw InputError("{} of the particle {} of '{}' is {}; positions must be finite", "xyz"[axis],
                   array.integers("id").download()[bad - values.begin()], name, *bad);
}

template <class Real>
Bounds extent_of(const Device& device, const std::map<std::string, ParticleArray>& arrays, int dimensions) {
  const Scanner<Real> scanner(device);
  Bounds all;
  for (const auto& [name, array] : arrays) {
    if (array.size() == 0) continue;
    Bounds own{{}, {}};
    for (int axis = 0; axis < dimensions; ++axis) {
      const Buffer<Real> values(array.reals({"xyz"[axis]}).memory());
      own.lower[axis] = scanner.reduce(values, array.size(), Reduction::minimum);
      own.upper[axis] = scanner.reduce(values, array.size(), Reduction::maximum);
      if (!std::isfinite(own.lower[axis]) || !std::isfinite(own.upper[axis]))
        refuse_position(name, array, axis);
    }
    all.add(own);
  }
  return is_finite(all.lower) ? all : Bounds{{}, {}};
}

}  // namespace

struct Neighborhood::State {
  struct Snapshot {
    Cells cells;
    Host::SortedPoints sorted;
  };

  [[nodiscard]] Cells list_cells(const Ids& sorted) const {
    const int count = count_of(sorted);
    const Scanner<int> scanner(device);
    const Ints of_particle = device.allocate<int>(count);
    kernels.launch("mark_last_of_cells", grid_over(count), count, sorted, of_particle);
    const int filled = scanner.reduce(of_particle, count, Reduction::sum);
    scanner.scan(of_particle, count, of_particle);
    Cells cells{device.allocate<std::uint64_t>(filled), device.zeros<int>(filled + 1),
                device.allocate<int>(filled), of_particle};
    kernels.launch("list_cells", grid_over(count), count, sorted, of_particle, cells.ids, cells.starts);
    kernels.launch("count_in_cells", grid_over(filled), filled, cells.starts, cells.counts);
    device.finish();
    return cells;
  }

  [[nodiscard]] Snapshot sort(ParticleArray& array, int dimensions) const {
    const int count = count_of(array);
    Ids ids = device.allocate<std::uint64_t>(count);
    Ints order = device.allocate<int>(count);
    const Host::Points points{count, array.reals("x"), array.reals("y"),
                              dimensions == 3 ? array.reals("z") : Reals()};
    kernels.launch("find_cell_ids", grid_over(count), axes, points, ids);
    const std::uint64_t last_id = static_cast<std::uint64_t>(axes.x.cells) * axes.y.cells * axes.z.cells - 1;
    RadixSort<std::uint64_t> sorter(device, count);
    sorter.find_order(ids, order, count, static_cast<int>(std::bit_width(last_id)));
    array.reorder(order);
    const Cells cells = list_cells(ids);
    const Ints& labels = order;  // which is no longer needed
    labels.memory().copy_from(array.integers("id").memory());
    const auto padded = [&](const Reals& column) {
      Reals copy(device, precision, column.size() == 0 ? 0 : count + padding);
      copy.memory().copy_from(column.memory());
      return copy;
    };
    return {cells,
            {{count, padded(points.x), padded(points.y), padded(points.z)},
             labels,
             cells.of_particle,
             count_of(cells.ids),
             cells.ids,
             cells.starts}};
  }

  struct Found {
    NeighborLists lists;
    Ints partners = {};  ///< in pairs
    Buffer<std::int64_t> rows = {};
  };

  /// Counts, allocates, and searches again.
  [[nodiscard]] Found search(const std::string& of, const std::string& among, int mode,
                             bool wants_rows = false) const {
    const Host::SortedPoints &own = named(snapshots, of, "array").sorted,
                             &other = named(snapshots, among, "array").sorted;
    const int count = own.points.count;
    Found found{{device.zeros<std::int64_t>(count + 1), {}}};
    NeighborLists& lists = found.lists;
    const int run = device.info().is_gpu ? 1 : 64;  // a run shares the ranges of its cell
    const auto pass = [&] {
      kernels.launch(
          "find_neighbors", Grid::covering(pieces(count, run), 64),
          Host::Search{mode, run, radius * radius, lists.starts, lists.indices, found.partners, found.rows},
          axes, own, other);
    };
    if (other.points.count > 0) pass();
    const Scanner<std::int64_t> scanner(device);
    scanner.scan(lists.starts, count + 1, lists.starts);
    std::int64_t total = 0;
    lists.starts.read({&total, 1}, count);
    const double bytes = static_cast<double>(total) * (wants_rows ? 16 : mode == Host::search_pairs ? 8 : 4);
    if (bytes > static_cast<double>(device.available_memory()))
      throw InputError("{} neighbours need {}, more than {} has; lower the radius", total,
                       format_bytes(bytes), device.info().name);
    if (wants_rows) found.rows = device.allocate<std::int64_t>(2 * total);
    if (!wants_rows) lists.indices = device.allocate<int>(total);
    if (!wants_rows && mode == Host::search_pairs) found.partners = device.allocate<int>(total);
    if (total > 0) pass();
    device.finish();
    return found;
  }

  Device device;
  Precision precision;
  double radius;
  Host::Axes axes;
  KernelSet kernels{device, search_program(), {precision}};
  std::map<std::string, Snapshot> snapshots = {};
};

std::array<int, 3> Neighborhood::cells_along_axes() const {
  const auto& [x, y, z] = state_->axes;
  return {static_cast<int>(x.cells), static_cast<int>(y.cells), static_cast<int>(z.cells)};
}

const Cells& Neighborhood::cells(const std::string& array) const {
  return named(state_->snapshots, array, "array").cells;
}

NeighborLists Neighborhood::lists(const std::string& of, const std::string& among) const {
  return state_->search(of, among, of == among ? Host::search_within : Host::search_between).lists;
}

NeighborPairs Neighborhood::pairs(const std::string& array) const {
  const State::Found found = state_->search(array, array, Host::search_pairs);
  return {found.lists.indices, found.partners};
}

Buffer<std::int64_t> Neighborhood::pair_rows(const std::string& array) const {
  return state_->search(array, array, Host::search_pairs, true).rows;
}

ParticleDomain::ParticleDomain(Device device, double radius, const Space& space, Precision precision)
    : device_(std::move(device)), radius_(radius), space_(space), precision_(precision) {
  // Its square must be a normal float.
  if (!(radius >= 1e-15 && radius <= 1e15))
    throw InputError("the radius is {}, outside the limits of 1e-15 to 1e15", radius);
  if (space.dimensions != 2 && space.dimensions != 3)
    throw InputError("a space has 2 or 3 dimensions, not {}", space.dimensions);
  for (int axis = 0; axis < space.dimensions; ++axis)
    if (const double period = space.box.upper[axis] - space.box.lower[axis];
        space.is_periodic[axis] && !(period >= 1e-15 && period <= 1e30))
      throw InputError("{} is periodic, but the box gives it a period of {}", "xyz"[axis], period);
}

ParticleArray& ParticleDomain::add(const std::string& name, std::span<const Vec3> positions) {
  const auto [entry, is_new] = arrays_.try_emplace(name, device_, positions, precision_);
  if (!is_new) throw InputError("the domain has an array '{}' already; choose another name", name);
  return entry->second;
}

ParticleArray& ParticleDomain::operator[](const std::string& name) { return named(arrays_, name, "array"); }

Neighborhood ParticleDomain::sort_into_cells() {
  const Host::Axes axes = with_precision(precision_, [&]<class Real>(Real) {
    const Bounds extent = extent_of<Real>(device_, arrays_, space_.dimensions);
    const auto along = [&](int axis) {
      return divide(axis, radius_, space_, extent, std::numeric_limits<Real>::epsilon());
    };
    return Host::Axes{along(0), along(1), along(2)};
  });
  auto state = std::make_shared<Neighborhood::State>(Neighborhood::State{device_, precision_, radius_, axes});
  for (auto& [name, array] : arrays_) state->snapshots[name] = state->sort(array, space_.dimensions);
  Neighborhood found;
  found.state_ = std::move(state);
  return found;
}

NeighborPairs neighbor_pairs(const Device& device, std::span<const Vec3> points, double radius,
                             const Space& space) {
  ParticleDomain domain(device, radius, space);
  domain.add("points", points);
  return domain.sort_into_cells().pairs("points");
}

}  // namespace fieldline
