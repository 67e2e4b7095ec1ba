#pragma once

// Neighbours within a fixed radius. Only cells that hold a particle are stored, so memory follows the
// particles.

#include "fieldline/particles/particle_array.hpp"

namespace fieldline {

struct Space {
  int dimensions = 3;  ///< with 2, z is ignored
  /// Along a periodic axis the distance is that to the nearest image, and points may lie in any period.
  std::array<bool, 3> is_periodic{};
  Bounds box = {};  ///< gives the periods; it means nothing along the other axes
};

/// The cells that hold particles of one array.
struct Cells {
  Buffer<std::uint64_t> ids;  ///< ascending; (z * cells along y + y) * cells along x + x
  Buffer<int> starts;         ///< cell c holds the particles from starts[c] up to starts[c + 1]
  Buffer<int> counts;
  Buffer<int> of_particle;  ///< an index into the three above
};

/// The neighbours of particle i are `indices` from starts[i] up to starts[i + 1].
struct NeighborLists {
  Buffer<std::int64_t> starts;
  Buffer<int> indices;
};

/// Each pair once, by "id", the lower one first.
struct NeighborPairs {
  Buffer<int> first, second;
};

/// The arrays of a ParticleDomain as they lay when it sorted them. Neighbours are at most the radius apart.
class Neighborhood {
 public:
  [[nodiscard]] std::array<int, 3> cells_along_axes() const;
  [[nodiscard]] const Cells& cells(const std::string& array) const;
  /// By index in the sorted arrays. A particle is not its own neighbour.
  [[nodiscard]] NeighborLists lists(const std::string& of, const std::string& among) const;
  [[nodiscard]] NeighborPairs pairs(const std::string& array) const;
  /// The same, with the two indices of a pair side by side.
  [[nodiscard]] Buffer<std::int64_t> pair_rows(const std::string& array) const;

 private:
  friend class ParticleDomain;
  struct State;
  std::shared_ptr<const State> state_;
};

/// Named arrays of particles that share a space and its cells.
class ParticleDomain {
 public:
  ParticleDomain(Device device, double radius, const Space& space = {},
                 Precision precision = Precision::float64);

  ParticleArray& add(const std::string& name, std::span<const Vec3> positions);
  [[nodiscard]] ParticleArray& operator[](const std::string& name);

  /// Reorders each array by cell, keeping the order within a cell. A position that is not finite is an
  /// InputError.
  Neighborhood sort_into_cells();

 private:
  Device device_;
  double radius_;
  Space space_;
  Precision precision_;
  std::map<std::string, ParticleArray> arrays_;
};

/// By index in `points`.
[[nodiscard]] NeighborPairs neighbor_pairs(const Device& device, std::span<const Vec3> points, double radius,
                                           const Space& space = {});

}  // namespace fieldline
