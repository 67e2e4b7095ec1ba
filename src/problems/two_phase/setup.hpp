#pragma once

// The phases of a case, what they do at its boundaries, and where they start.

#include "fieldline/lbm/phase_flow_model.hpp"
#include "problems/flow/setup.hpp"

namespace fieldline {

class PhaseSetup {
 public:
  /// The model, `[[phase]]`, `[initial]`, and the boundaries and obstacles with their contact angles.
  [[nodiscard]] static KeyList keys();
  [[nodiscard]] static SpacingNeeds spacing_needs(const Section& root);
  static const NumberKey tension_key, interaction_key, reference_density_key;
  static const TablesKey phase_key;

  /// Reads all that needs no domain.
  explicit PhaseSetup(const Section& root);
  [[nodiscard]] bool has_given_model() const;
  /// `flow` was read from the same case.
  void complete(const FlowRegion& region, const FlowSetup& flow, Warnings& warnings);

  lbm::PhaseFlowModel model;
  std::vector<std::string> names;

 private:
  [[nodiscard]] int phase_named(const Section& entry, const KeySpec& key, const std::string& name) const;
  struct Angle {
    int phase;
    double radians;  ///< within that
  };
  [[nodiscard]] std::optional<Angle> read_angle(const Section& entry, const TableKey& key) const;
  /// Leaves the patch as it is where the entry has no angle.
  void read_wetting(const Section& entry, const TableKey& key, lbm::PhasePatch& patch) const;
  void read_patches(const FlowSetup& flow);
  void read_start(const FlowRegion& region, Warnings& warnings);

  Section root_;
};

}  // namespace fieldline
