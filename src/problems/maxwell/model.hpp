#pragma once

// The mesh, the materials, the walls and the PML of a `maxwell` case.

#include "fieldline/base/harmonic_inversion.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline {

struct MaxwellModel {
  [[nodiscard]] static KeyList keys();
  /// For tables that choose elements.
  static const LabelsKey volumes_key;

  /// `band` is what the case is about, if that is known.
  MaxwellModel(const Section& root, std::optional<Band> band,
               const std::function<void(double elements)>& require_memory_fit, Warnings& warnings);

  [[nodiscard]] static std::vector<int> select(const VolumeMesh& mesh, const Section& table);
  /// Warns of losses that are off at an end of the band in which there are results.
  [[nodiscard]] Warnings diagnose_losses(Band band) const;

  std::shared_ptr<dg::Model> model;

 private:
  /// A loss that is right at one frequency, and elsewhere too large by (frequency / f)^power.
  struct StatedLoss {
    std::string name;
    double frequency, power;
  };

  void read_materials(const Section& root);
  void read_walls(const Section& root, std::optional<Band> band);
  void read_pml(const Section& pml);

  std::vector<StatedLoss> stated_;
  std::vector<bool> is_named_wall_{false};  ///< for each of the model's, whether the case lists its groups
};

}  // namespace fieldline
