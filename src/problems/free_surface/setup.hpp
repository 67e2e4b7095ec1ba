#pragma once

// From the keys of a free-surface case to its basin, its walls and its fluid.

#include "fieldline/particles/model.hpp"
#include "problems/flow/region.hpp"
#include "problems/free_surface/passages.hpp"

namespace fieldline {

/// A boundary or an obstacle whose load is reported.
struct LoadedBody {
  std::string kind, name;
  int body = 0;
  SurfaceMesh surface = {};  ///< of an obstacle, before its motion
};

struct SurfaceDomain {
  /// `[[boundary]]` and `[[obstacle]]`
  [[nodiscard]] static KeyList keys();
  [[nodiscard]] static SpacingNeeds spacing_needs(const Section& root, const Section& fluid);
  /// A member of `[fluid]`.
  static const TablesKey region_key;
  /// A member of `[[boundary]]`.
  static const TextKey type_key;

  /// What the fluid and the run mean to the solids.
  struct Conditions {
    double support;  ///< the radius of the smoothing kernel, in spacings
    double density;
    Vec3 gravity;  ///< at the start
    std::optional<double> duration;
  };

  SurfaceDomain(const Section& root, const Section& fluid, const FlowRegion& region,
                const Conditions& conditions, Warnings& warnings);

  void require_clearance(const Section& root, const sph::Model& model) const;
  void diagnose_walls(const sph::Model& model, Vec3 gravity, Warnings& warnings) const;

  sph::Basin basin;
  std::vector<LoadedBody> loaded;
  Passages passages;

 private:
  bool has_mesh_;

  void read_boundaries(const std::vector<Section>& entries, const FlowRegion& region);
  void read_obstacles(const std::vector<Section>& entries, const FlowRegion& region,
                      const Conditions& conditions, Warnings& warnings);
  void read_fluid(const Section& fluid, const FlowRegion& region, Warnings& warnings);
};

/// A vector whose components depend on these variables.
[[nodiscard]] std::function<Vec3(const Arguments&)> read_vector(const Section& section, const VectorKey& key,
                                                                std::string_view variables);

}  // namespace fieldline
