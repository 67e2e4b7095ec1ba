#pragma once

// Maxwell's equations in time, by the discontinuous Galerkin method.

#include <map>

#include "fieldline/device/device.hpp"
#include "fieldline/dg/sources.hpp"

namespace fieldline {
class Archive;
}

namespace fieldline::dg {

/// In joules.
struct Energy {
  double electric = 0, magnetic = 0;  ///< outside the PML
  double in_pml = 0;
  [[nodiscard]] double outside_pml() const { return electric + magnetic; }
  [[nodiscard]] double total() const { return outside_pml() + in_pml; }
};

/// Reads the fields at some points, and sums their Fourier transforms on the device. It must not outlive its
/// solver.
class Sampler {
 public:
  Sampler(Sampler&&) noexcept;
  ~Sampler();

  /// So many of the last samples can stand for all later ones.
  static constexpr int most_kept = 32;

  /// Takes the present fields, and adds them times exp(i omega t) to the sums.
  void sample();
  /// Keeps the last sample, in place of the oldest.
  void keep();
  /// Of the last sample.
  [[nodiscard]] std::vector<Fields> values() const;
  /// For one of the frequencies. The kept samples are added with the weights of the `tail`, the last one
  /// first.
  [[nodiscard]] std::vector<Phasors> sums(int frequency, std::span<const Complex> tail = {}) const;
  /// Saves or restores the last sample and the sums under this name.
  void serialize(Archive& archive, const std::string& name);

 private:
  friend class Solver;
  struct Parts;
  explicit Sampler(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

/// The ranks of the device each take some elements. They all make the same calls, and get the results of the
/// whole mesh.
class Solver {
 public:
  /// Each thread takes a copy.
  using FieldFunction = std::function<Fields(Vec3)>;

  /// With no field, at time 0. `stable_step` gives the longest time step. With `levels`, as
  /// from `local_steps`, that is the step of the highest of them, and each lower one takes half of it.
  Solver(const Device& device, std::shared_ptr<const Model> model, const Scheme& scheme, double time_step,
         std::span<const int> levels = {});
  Solver(Solver&&) noexcept;
  ~Solver();

  /// Interpolates at the nodes.
  void set_fields(const FieldFunction& fields);
  /// From values at the `lattice_points` of the order, laid out as by `fields_at`.
  void set_lattice_values(std::span<const Fields> values);
  /// Throws InputError for a dipole outside the mesh.
  void set_sources(const Sources& sources);
  void advance(int steps);

  [[nodiscard]] int steps() const;
  [[nodiscard]] double time() const;
  [[nodiscard]] std::size_t device_bytes() const;
  /// Those of this rank, ascending.
  [[nodiscard]] const std::vector<int>& elements() const;
  /// That this rank sends in a step.
  [[nodiscard]] std::size_t halo_bytes() const;

  [[nodiscard]] Energy energy() const;
  /// The watts that the upwind flux takes outside the PML, which the true equations would keep.
  [[nodiscard]] double numerical_loss() const;
  /// The root mean square of the angular frequencies in the fields, times the step. It is far below 1 for
  /// waves that the mesh resolves.
  [[nodiscard]] double phase_per_step() const;
  /// For each of `elements`, the fields at the same reference points.
  [[nodiscard]] std::vector<Fields> fields_at(std::span<const TetrahedronPoint> points) const;
  /// The integrals outside the PML of the squares of the error and of the exact fields, in which H counts
  /// as Z0 H.
  struct Deviation {
    Energy error, exact;
  };
  /// The waves of the sources count towards the solver's fields.
  [[nodiscard]] Deviation deviation_from(const FieldFunction& exact) const;
  [[nodiscard]] Sampler sampler(std::span<const Location> points,
                                std::span<const double> frequencies = {}) const;
  /// On sheets. It reads the total E, and the jump of H, whose cross product with the normal is the current.
  [[nodiscard]] Sampler sheet_sampler(std::span<const SidePoint> points) const;

  /// All that changes while it runs, besides the step. `restore` takes the same from a solver built alike.
  [[nodiscard]] std::map<std::string, Memory> state() const;
  void restore(const std::map<std::string, Memory>& state, int steps);
  /// A state without fields, and the way to make it a sum of states.
  [[nodiscard]] std::map<std::string, Memory> blank_state() const;
  void add_state_to(const std::map<std::string, Memory>& sum, double weight) const;
  /// Saves or restores that, with the step, for any device and ranks.
  void serialize(Archive& archive);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// On the device, without sources and samplers. `poles` counts pairs of them, over all elements, and
/// `borders` the elements beside shorter steps.
struct Footprint {
  double bytes, largest_buffer_bytes;
};
[[nodiscard]] Footprint estimate_footprint(const Scheme& scheme, double elements, double curved = 0,
                                           double in_pml = 0, double poles = 0, double borders = 0);

}  // namespace fieldline::dg
