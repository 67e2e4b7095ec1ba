#pragma once

// The discrete equations on a device: their arrays, and the launches of one stage.

#include "dg/batches.hpp"
#include "dg/element.hpp"
#include "dg/media.hpp"
#include "dg/programs.hpp"
#include "fieldline/dg/solver.hpp"
#include "ranks/archive.hpp"

namespace fieldline::dg {

class Engine {
 public:
  /// The coefficients of one element.
  using Coefficients = std::vector<Fields>;

  Engine(Device its_device, std::shared_ptr<const Model> its_model, const Scheme& its_scheme,
         double time_step);

  [[nodiscard]] Reals upload(std::span<const double> values) const {
    return {device, scheme.precision, values};
  }
  [[nodiscard]] Reals zeros(std::size_t count) const { return {device, scheme.precision, count}; }
  [[nodiscard]] Reals new_fields() const { return zeros(size_); }
  /// Each thread takes a copy of the function. The PML's memory stays as it is.
  void write(const Reals& fields, const std::function<Coefficients(int element)>& of) const;
  void read(const Reals& fields, const std::function<void(int element, const Coefficients&)>& visit) const;
  void serialize(Archive& archive, const Reals& fields) const;

  /// In source_terms.cpp.
  void set_sources(const Sources& sources);
  /// For the stages at these times. From the first on, sources act unless all their signals have ended.
  void load_signals(std::span<const double> times);

  /// Also fills in the ghosts of the stage's fields. `moment` is an index into the times of `load_signals`.
  void run(const Host::Stage& stage, int moment) const;
  /// `change` becomes the rate of change without conduction, times a span in metres of light travel.
  void find_change(const Reals& fields, const Reals& change, double span, int moment = 0) const {
    run({fields, change, {}, 0, 0, 1, span, 0, 0}, moment);
  }
  /// As a Combination.
  void combine(const Reals& sum, const Reals& first, double weight, const Reals& second, double span = 0,
               int column = Shared::medium_decay) const;
  [[nodiscard]] Energy energy(const Reals& fields) const;
  /// Besides the arrays of fields.
  [[nodiscard]] std::size_t device_bytes() const;

  const Device device;
  const std::shared_ptr<const Model> model;
  const Scheme scheme;
  const ReferenceElement reference;
  const Media media;
  const Batches batches;
  const Halo halo;
  const KernelSet value_kernels{device, value_program(), {scheme.precision}};

 private:
  /// At a point of the quadrature, whose padding repeats the last.
  [[nodiscard]] Chart chart_at(int element, int point) const;
  [[nodiscard]] Host::Elements upload_elements() const;
  [[nodiscard]] Reals upload_pml_points() const;
  /// Calls `body(first batch, numbers)` with the numbers of some batches at a time.
  void in_chunks(const std::function<void(int, std::span<double>)>& body) const;

  RowProgram stage_program_, point_program_;
  KernelSet stage_kernels_, point_kernels_;
  Host::Quadrature quadrature_;
  std::size_t batch_size_;
  Host::Elements elements_;
  std::size_t size_;  ///< of an array of fields
  Reals energy_parts_;
  Host::SourceArrays sources_;
  std::vector<Signal> signals_;
  double quiet_time_ = 0;  ///< when the last signal ends
  bool has_signals_ = false;
  mutable HaloExchange halo_exchange_{device};
};

}  // namespace fieldline::dg
