#include "particles/sph/sides.hpp"

#include "fieldline/base/lists.hpp"
#include "ranks/archive.hpp"

namespace fieldline::sph {
namespace {

/// The table of a zone's waves reaches this many depths above the bed.
constexpr double table_depths = 1.5;

/// Its columns and rows: thirty to a wavelength.
std::pair<int, int> table_size(const WaveFace& face) {
  const double per_metre = 30 / (2 * pi) * face.waves.sea.wavenumber(2 * pi / face.waves.period);
  const auto points = [&](double length) {
    return static_cast<int>(std::clamp(length * per_metre, 16.0, 400.0));
  };
  return {points(face.zone_length), points(table_depths * face.waves.sea.depth)};
}

std::vector<double> evenly(int count, double length) {
  return transformed(indices(count), [&](int n) { return length * n / (count - 1); });
}

Vec3 inward_of(int face) { return -vector_of(step_through(face)); }

}  // namespace

static void pack(Packer& packer, Sides::Feed& feed) {
  packer(feed.speed, feed.travel, feed.excess, feed.smoothed, feed.trim);
}

Sides::Sides(const Context& context) : context_(context), feeds_(context.model.openings.size()) {
  const Model& model = context.model;
  for (const Opening& opening : model.openings)
    inventories_.push_back({find_wetted_section(*model.basin, opening.face, opening.up, true)});
  for (const WaveFace& face : model.wave_faces) {
    waves_.emplace_back();
    if (face.waves.components.empty()) continue;
    const auto [columns, rows] = table_size(face);
    waves_.back().emplace(face.waves, evenly(columns, face.zone_length),
                          evenly(rows, table_depths * face.waves.sea.depth));
  }
  // Where nothing feeds it, a stream begins to leave as it flows.
  if (model.initial_velocity &&
      std::ranges::none_of(model.openings, [](const Opening& one) { return one.speed != nullptr; }))
    for (std::size_t n = 0; n < feeds_.size(); ++n) {
      const Opening& outlet = model.openings[n];
      Vec3 middle = model.basin->beyond(outlet.face).center();
      middle[outlet.up.axis] = outlet.up.sign * (outlet.level + inventories_[n].section.bed) / 2;
      feeds_[n].trim = dot(model.initial_velocity(middle), inward_of(outlet.face));
    }
  steer(0, 0);
  table = context.upload(rows(0));
}

void Sides::offer(const Index3& site, Vec3 position, double volume, double pressure) {
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    const int face = context_.model.openings[n].face;
    if (site[face / 2] != (face % 2 == 0 ? 0 : context_.model.basin->grid.size[face / 2] - 1)) continue;
    Particles& layer = inventories_[n].layer;
    layer.positions.push_back(position);
    layer.volumes.push_back(volume);
    layer.pressures.push_back(pressure);
  }
}

void Sides::watch(const Solver& solver) {
  const Basin& basin = *context_.model.basin;
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    const Opening& outlet = context_.model.openings[n];
    if (outlet.speed) continue;
    // Over some of the lowest particles of its layer, as far within the domain as they reach.
    std::vector<Vec3> points;
    const double deep = std::midpoint(outlet.level, inventories_[n].section.bed);
    const std::vector<Vec3>& layer = inventories_[n].layer.positions;
    for (int tried = 0; tried < 64 && count_of(points) < (basin.dimensions == 2 ? 1 : 8); ++tried) {
      Vec3 point = layer[static_cast<int>(scattered(tried) * count_of(layer))];
      point[outlet.face / 2] =
          (outlet.face % 2 == 0 ? basin.domain.lower : basin.domain.upper)[outlet.face / 2];
      if (outlet.up.sign * point[outlet.up.axis] <= deep || tried == 63)
        points.push_back(point + basin.support / 2 * inward_of(outlet.face));
    }
    inventories_[n].gauge = make_gauge(solver, outlet.up, points);
  }
}

void Sides::measure() {
  const Bounds& box = context_.model.basin->box;
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    if (!inventories_[n].gauge) continue;
    const Opening& outlet = context_.model.openings[n];
    const std::vector<WaterColumn> columns = inventories_[n].gauge();
    feeds_[n].excess =
        outlet.up.sign * (outlet.up.sign > 0 ? box.lower : box.upper)[outlet.up.axis] - outlet.level;
    for (const WaterColumn& column : columns) feeds_[n].excess += column.height / count_of(columns);
  }
}

/// The outlets pass what the inlets bring, and let long waves leave (Flather 1976).
void Sides::steer(double time, double step) {
  const Model& model = context_.model;
  time = std::min(time, model.horizon);
  double discharge = 0, outlet_area = 0;
  for (std::size_t n = 0; n < feeds_.size(); ++n)
    if (const auto& speed = model.openings[n].speed)
      discharge += (feeds_[n].speed = speed(time)) * inventories_[n].section.area;
    else
      outlet_area += inventories_[n].section.area;
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    const Opening& outlet = model.openings[n];
    if (outlet.speed) continue;
    Feed& feed = feeds_[n];
    const double depth = inventories_[n].section.area / inventories_[n].section.width,
                 celerity = std::sqrt(norm(model.gravity(time)) * depth);
    feed.smoothed += (feed.excess - feed.smoothed) * std::min(step * celerity / (depth / 4), 1.0);
    const double release = celerity * feed.smoothed / depth,
                 wanted = feed.trim - discharge / outlet_area - release;
    // No more comes in than a broken dam would give.
    feed.speed = std::clamp(wanted, -context_.scheme.sound_speed / 10, 8 * celerity / 27);
    const double length = (model.basin->domain.upper - model.basin->domain.lower)[outlet.face / 2];
    if (feed.speed == wanted) feed.trim -= step * celerity / (3 * length) * release;
  }
}

Particles Sides::advance(double time, double step) {
  Particles fed;
  if (count() == 0) return fed;
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    const int face = context_.model.openings[n].face;
    const double spacing = context_.model.basin->spacing[face / 2];
    Feed& feed = feeds_[n];
    feed.travel += step * feed.speed;
    if (feed.travel < -spacing / 2) feed.travel += spacing;
    if (feed.travel < spacing) continue;
    feed.travel -= spacing;
    const Particles& layer = inventories_[n].layer;
    for (std::size_t k = 0; k < layer.positions.size(); ++k) {
      fed.positions.push_back(layer.positions[k] + feed.travel * inward_of(face));
      fed.velocities.push_back(feed.speed * inward_of(face));
      fed.pressures.push_back(layer.pressures[k]);
      fed.volumes.push_back(layer.volumes[k]);
    }
  }
  steer(time, step);
  table.write(rows(time));
  return fed;
}

std::vector<double> Sides::rows(double time) const {
  const Model& model = context_.model;
  std::vector<double> all(std::size_t{side_size} * count());
  std::size_t first = 0;
  const auto next_row = [&](int face) {
    double* const row = &all[std::exchange(first, first + side_size)];
    const int axis = face / 2;
    row[side_axis] = axis;
    row[side_inward] = inward_of(face)[axis];
    row[side_plane] =
        context_.scaled(face % 2 == 0 ? model.basin->domain.lower : model.basin->domain.upper)[axis];
    return row;
  };
  for (std::size_t n = 0; n < feeds_.size(); ++n) {
    double* const row = next_row(model.openings[n].face);
    row[side_speed] = row[side_inward] * feeds_[n].speed / context_.scheme.sound_speed;
  }
  for (std::size_t n = 0; n < waves_.size(); ++n) {
    const WaveFace& face = model.wave_faces[n];
    const Sea& sea = face.waves.sea;
    double* const row = next_row(face.face);
    row[side_length] = face.zone_length / context_.length;
    row[side_up_axis] = face.up.axis;
    row[side_up_sign] = face.up.sign;
    row[side_rate] = context_.duration * std::sqrt(sea.gravity / sea.depth);
    const std::optional<WaveTrain::Table>& waves = waves_[n];
    if (!waves) continue;
    const auto [columns, heights] = table_size(face);
    row[side_waves] = count_of(all);
    row[side_bed] = (face.section.bed - face.up.sign * context_.grid.origin[face.up.axis]) / context_.length;
    row[side_columns] = columns;
    row[side_rows] = heights;
    row[side_per_row] = (heights - 1) * context_.length / (table_depths * sea.depth);
    for (const double velocity : waves->velocities(time))
      all.push_back(velocity / context_.scheme.sound_speed);
  }
  return all;
}

void Sides::serialize(Archive& archive) { archive.members("sides")("feeds", feeds_); }

}  // namespace fieldline::sph
