#pragma once

// The mesh, the materials, the walls and the PML of a `maxwell` case.

#include "fieldline/base/harmonic_inversion.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/dg/model.hpp"
#include "problems/maxwell/sizing.hpp"

namespace fieldline {

/// By default, the mesh is adapted to the case's band.
struct MeshChoice {
  double frequency = 0;                   ///< a higher one to adapt it to
  std::optional<VolumeMesh> stored = {};  ///< by a checkpoint
  bool is_adapted = true;                 ///< which it is not in checkpoints that have none stored
  bool knows_free_space = true;           ///< which checkpoints that began with longer pulses do not
};

struct MaxwellModel {
  [[nodiscard]] static KeyList keys();
  /// Whether waves can leave in all directions, or all above a ground.
  [[nodiscard]] static bool is_in_free_space(const Section& root);

  /// `band` is what the case is about, if that is known. It `is_asked` for, or else only that of pulses.
  MaxwellModel(const Section& root, std::optional<Band> band, bool is_asked, MaxwellSizing sizing,
               MeshChoice choice, const std::function<void(double elements)>& require_memory_fit,
               Warnings& warnings);

  [[nodiscard]] static std::vector<int> select(const VolumeMesh& mesh, const Section& table);

  /// Its walls and materials, and the mesh if Gmsh has made it.
  void show(const Section& root) const;

  std::shared_ptr<dg::Model> model;
  bool is_adapted = false;
  bool is_graded = false;  ///< towards the sharp edges of its walls
  bool is_from_gmsh = false;
  double edge_size = 1;  ///< of the elements at sharp edges, over that at the case's own level

 private:
  void read_walls(const Section& root, bool has_band);
  void read_pml(const Section& pml, bool is_open);
};

}  // namespace fieldline
