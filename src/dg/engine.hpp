#pragma once

// The discrete equations on a device: their arrays, and the launches of one stage.

#include "dg/batches.hpp"
#include "dg/element.hpp"
#include "dg/media.hpp"
#include "dg/memory.hpp"
#include "fieldline/dg/solver.hpp"
#include "ranks/archive.hpp"

namespace fieldline::dg {

class Engine {
 public:
  /// The coefficients of one element.
  using Coefficients = std::vector<Fields>;

  /// `time_step` is that of the highest level.
  Engine(Device its_device, std::shared_ptr<const Model> its_model, const Scheme& its_scheme,
         double time_step, std::span<const int> levels = {});

  [[nodiscard]] Reals upload(std::span<const double> values) const {
    return {device, scheme.precision, values};
  }
  [[nodiscard]] Reals zeros(std::size_t count) const { return {device, scheme.precision, count}; }
  [[nodiscard]] Reals new_fields() const { return zeros(size_); }
  /// Each thread takes a copy of the function. Memory variables stay as they are.
  void write(const Reals& fields, const std::function<Coefficients(int element)>& of) const;
  void read(const Reals& fields, const std::function<void(int element, const Coefficients&)>& visit) const;
  void serialize(Archive& archive, const Reals& fields) const;

  /// In source_terms.cpp.
  void set_sources(const Sources& sources);
  /// Gives each signal its values at some moments, which are sums of those at `times`. `weights` has a row
  /// for each moment of a run of times, and serves each run in turn. From the first time on, sources act
  /// unless all their signals have ended.
  void load_signals(std::span<const double> times, const Matrix& weights = Matrix::Ones(1, 1));

  /// Of the elements up to a level. It also fills in the ghosts of the stage's fields. `moment` is one of
  /// `load_signals`.
  void run(const Host::Stage& stage, int moment, int level = 0) const;
  /// Only the ghosts of the sheets, and their memory.
  void run_sheets(const Host::Stage& stage, int moment, int level) const;
  /// Before a stage of a Taylor series.
  void serve_borders(const Reals& state, const Reals& fields, int derivative, int level) const;
  /// `change` becomes the rate of change times each element's step, which is a multiple of the span in metres
  /// of light travel. With one step for all it lacks conduction, and needs no `spare`.
  void find_change(const Reals& fields, const Reals& change, const Reals& spare, double span,
                   int moment = 0) const;
  /// The watts that the flux takes from these fields outside the PML, beyond the true loss. It overwrites the
  /// two other arrays.
  [[nodiscard]] double numerical_loss(const Reals& fields, const Reals& first, const Reals& second);
  /// As a Combination.
  void combine(const Reals& sum, const Reals& first, double weight, const Reals& second, double span = 0,
               int column = Shared::medium_decay) const;
  [[nodiscard]] Energy energy(const Reals& fields) const;
  /// Besides the arrays of fields.
  [[nodiscard]] std::size_t device_bytes() const;
  /// That this rank sends in one stage of every step of each level.
  [[nodiscard]] std::size_t halo_bytes() const;

  const Device device;
  const std::shared_ptr<const Model> model;
  const Scheme scheme;
  const ReferenceElement reference;
  const Batches batches;
  const double shortest_step;
  const Media media;
  const KernelSet value_kernels{device, value_program(), {scheme.precision}};

 private:
  /// At a point of the quadrature, whose padding repeats the last.
  [[nodiscard]] Chart chart_at(int element, int point) const;
  [[nodiscard]] Host::Elements upload_elements() const;
  /// Of one memory variable of the PML.
  [[nodiscard]] std::int64_t pml_size() const {
    return std::int64_t{6} * (batches.pml_end - batches.first_pml) * quadrature_.points * batches.lanes;
  }
  [[nodiscard]] Reals upload_pml_points() const;
  [[nodiscard]] Reals upload_curved_metrics() const;
  [[nodiscard]] WorkList list_of(std::vector<int> some_batches) const;
  void list_batches();
  [[nodiscard]] MemoryPlan memory_plan() const { return {device, *model, scheme, batches, shortest_step}; }
  /// Calls `body(first batch, numbers)` with the numbers of some batches at a time.
  void in_chunks(const std::function<void(int, std::span<double>)>& body) const;

  RowProgram stage_program_, point_program_;
  KernelSet stage_kernels_, point_kernels_;
  Host::Quadrature quadrature_;
  std::size_t batch_size_;
  Host::Elements elements_;
  PoleMemory poles_;
  SheetMemory sheets_;
  std::size_t size_;  ///< of an array of fields
  /// Of batches. The first read no other rank's elements.
  WorkList interior_, at_cut_, curved_, in_pml_, borders_;
  std::vector<Halo> halos_;  ///< for each level
  Reals energy_parts_, saved_derivatives_;
  WorkList with_sources_;  ///< of slots
  Host::SourceArrays sources_, sheet_sources_;
  std::vector<Signal> signals_;
  double quiet_time_ = 0;  ///< when the last signal ends
  bool has_signals_ = false;
  mutable HaloExchange halo_exchange_{device};
};

}  // namespace fieldline::dg
