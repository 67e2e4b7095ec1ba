#include "lbm/boundaries/wall_model.hpp"

#include <numeric>

#include "fieldline/base/error.hpp"

namespace fieldline::lbm {

WallModel::WallModel(DeviceLattice& lattice, double viscosity) : lattice_(lattice) {
  lattice.add_link_state("wall_links", lattice.parameters.walls, WALL_LINES, false);
  lattice.add_link_state("wall_faces", lattice.parameters.faces, FACE_COLUMNS, true);
  SurfelTable table(*lattice.domain, lattice.cells);
  const Device& device = lattice.device;
  surfels_ = {.count = count_of(table.surfels),
              .viscosity = viscosity,
              .faces = device.upload(table.faces),
              .shapes = device.upload(table.surfels),
              .face_starts = device.upload(table.face_starts),
              .face_weights = device.upload(table.face_weights),
              .surfel_starts = device.upload(table.surfel_starts),
              .surfel_weights = device.upload(table.surfel_weights),
              .pushed_cells = device.upload(table.pushed_cells),
              .push_starts = device.upload(table.push_starts),
              .push_weights = device.upload(table.push_weights),
              .face_means = lattice.zeros(table.faces.size() * MEAN_COLUMNS),
              .means = lattice.zeros(table.surfels.size() * MEAN_COLUMNS),
              .states = lattice.zeros(table.surfels.size() * SURFEL_COLUMNS)};
  areas_ = std::move(table.areas);
  blocked_ = std::move(table.blocked);
  numbers_ = std::move(table.numbers);
}

void WallModel::steer() const {
  const int faces = static_cast<int>(surfels_.faces.size());
  lattice_.launch("gather_at_faces", Grid::covering(faces, 64), surfels_, lattice_.next_pass(0, faces));
  lattice_.kernels.launch("average_over_surfels", Grid::covering(surfels_.means.size(), 64), surfels_);
  lattice_.sum_over_ranks(surfels_.means);
  lattice_.kernels.launch("steer_surfels", Grid::covering(surfels_.count, 64), surfels_);
  lattice_.launch("spread_to_faces", Grid::covering(faces, 64), surfels_, faces);
  if (const auto count = static_cast<int>(surfels_.pushed_cells.size()); count > 0)
    lattice_.launch("push_cells", Grid::covering(count, 64), surfels_, lattice_.next_pass(0, count));
}

double WallModel::mean_y_plus() const {
  const std::vector<double> states = surfels_.states.download();
  double sum = 0;
  for (std::size_t n = 0; n < areas_.size(); ++n)
    sum += areas_[n] * states[n * SURFEL_COLUMNS + SURFEL_FRICTION];
  return sum / std::reduce(areas_.begin(), areas_.end()) / (2 * surfels_.viscosity);
}

BendFinder WallModel::bend_finder() const {
  return [this, states = surfels_.states.download()](int patch, Vec3 place, Vec3 normal) {
    double sum = 0, weights = 0;
    for (const auto [surfel, weight] :
         surfels_around(lattice_.domain->grid(), numbers_[patch], place, normal)) {
      sum += weight * areas_[surfel] * states[std::size_t{1} * surfel * SURFEL_COLUMNS + SURFEL_BEND];
      weights += weight * areas_[surfel];
    }
    return weights > 0 ? std::optional(sum / weights) : std::nullopt;
  };
}

Vec3 WallModel::blocked_flow() const {
  const std::vector<double> states = surfels_.states.download();
  Vec3 sum;
  for (std::size_t n = 0; n < blocked_.size(); ++n)
    for (int axis = 0; axis < 3; ++axis)
      sum[axis] += blocked_[n][axis] * states[n * SURFEL_COLUMNS + SURFEL_SLIP + axis];
  return sum;
}

std::size_t WallModel::device_bytes() const {
  return surfels_.faces.memory().bytes() + surfels_.face_means.memory().bytes() +
         surfels_.face_weights.memory().bytes() + surfels_.surfel_weights.memory().bytes() +
         surfels_.push_weights.memory().bytes();
}

void WallModel::serialize(Archive& archive) const {
  std::vector<double> states = surfels_.states.download();
  archive.members("walls")("surfels", states);
  if (states.size() != surfels_.states.size()) throw InputError("the walls are those of another lattice");
  if (archive.is_reading) surfels_.states.write(states);
}

}  // namespace fieldline::lbm
