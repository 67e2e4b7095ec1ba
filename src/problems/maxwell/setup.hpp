#pragma once

#include "problems/maxwell/model.hpp"
#include "problems/maxwell/observers/far_fields.hpp"
#include "problems/maxwell/observers/probes.hpp"
#include "problems/maxwell/schedule.hpp"

namespace fieldline {

/// A `maxwell` case, read and checked.
struct MaxwellSetup {
  [[nodiscard]] static KeyList keys();

  MaxwellSetup(const Section& root, Device its_device, Warnings& warnings, MeshChoice choice = {});

  [[nodiscard]] const dg::Model& model() const { return *space.model; }
  [[nodiscard]] Json method() const;
  /// The place in the sweep of the frequency that gets pictures.
  [[nodiscard]] int pictured() const {
    return ports.entries.empty() ? count_of(bands.sweep) - 1 : count_of(bands.sweep) / 2;
  }

  Device device;
  bool is_companion;
  dg::Scheme scheme;
  MaxwellBands bands;
  MaxwellModel space;
  MaxwellPorts ports;
  MaxwellSources sources;
  std::vector<MaxwellProbe> probes;
  MaxwellFarFields far_fields;
  MaxwellSchedule schedule;
  std::optional<FieldExpressions> exact;
  std::vector<std::string> fields;  ///< for VTK
  bool writes_volume = true;
  int curved = 0, in_pml = 0;  ///< counts of elements
  double memory_bytes = 0;

  /// That an element takes in a step, on average.
  [[nodiscard]] double substeps() const;

 private:
  /// Gives the model the factors of this order at the edges of its walls so far. A companion has none, so
  /// that it shows how much they change.
  [[nodiscard]] const std::shared_ptr<dg::Model>& correct_edges();
  /// The same, and a PML that suits the sources.
  [[nodiscard]] const std::shared_ptr<dg::Model>& complete_model();
  void read_output(const Section& root);
  void size_memory(const Section& root);
};

/// Warns where the mesh is too coarse for a frequency. `origin` says where one comes from that the case does
/// not state.
void diagnose_frequency(const MaxwellSetup& setup, double frequency, std::string_view origin,
                        Warnings& warnings);

/// One that is typical of its signals or initial fields, if the mesh is too coarse for it.
[[nodiscard]] std::optional<double> frequency_to_refine_for(const MaxwellSetup& setup);
/// Warns where the mesh is too coarse for the case, and refuses one that is far too coarse for its band.
void diagnose_resolution(const MaxwellSetup& setup, const Section& root, Warnings& warnings);

}  // namespace fieldline
