#pragma once

// The discrete equations on a device: their arrays, and the launches of one stage.

#include "dg/batches.hpp"
#include "dg/drive.hpp"
#include "dg/programs.hpp"
#include "fieldline/device/either_precision.hpp"
#include "fieldline/dg/solver.hpp"
#include "ranks/archive.hpp"

namespace fieldline::dg {

/// The numbers of kernels/update.h. The spans are in metres of light travel.
struct Stage {
  double keep = 0, carry = 0, weight = 1, span = 0, decay_span = 0;
  bool stores_residual = false;
  /// Which of the times of `Engine::load_signals` the sources take, if they act.
  std::optional<int> moment = {};
};

class Engine {
 public:
  /// The coefficients of one element.
  using Coefficients = std::vector<Fields>;

  Engine(Device its_device, std::shared_ptr<const Model> its_model, const Scheme& its_scheme,
         double time_step);

  /// An array for the fields, with zeros.
  [[nodiscard]] Reals new_fields() const { return {device, scheme.precision, size_}; }
  /// Each thread takes a copy of the function. The layer's memory stays as it is.
  void write(const Reals& fields, const std::function<Coefficients(int element)>& of) const;
  void read(const Reals& fields, const std::function<void(int element, const Coefficients&)>& visit) const;
  void serialize(Archive& archive, const Reals& fields) const;

  void set_drive(SourceTerms drive);
  void load_signals(std::span<const double> times);
  /// When the last signal ends.
  [[nodiscard]] double quiet_time() const { return quiet_time_; }

  /// Also fills in the ghosts of `fields`.
  void run(const Stage& stage, const Reals& fields, const Reals& next, const Reals& residual) const;
  /// sum = (first + weight second) exp(-span rate), with the rate in that column of the media.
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

 private:
  template <class... Others>
  using StageKernel = RealKernel<Reals, Reals, Reals, Buffer<int>, Reals, double, double, double, double,
                                 double, int, int, int, Others...>;

  struct Driven {
    std::vector<Signal> signals;
    Buffer<int> slots, term_starts, term_signals;
    Reals profiles, values;
    RealKernel<int, Buffer<int>, Buffer<int>, Buffer<int>, Reals, Reals, int, Buffer<int>, Reals, Reals,
               Reals, double, double, double, int>
        kernel;
  };

  [[nodiscard]] Reals upload(std::span<const double> values) const {
    return {device, scheme.precision, values};
  }
  /// At a point of the quadrature, whose padding repeats the last.
  [[nodiscard]] Chart chart_at(int element, int point) const;
  void prepare_curved();
  void prepare_layer();
  /// Calls `body(first batch, numbers)` with room for some batches at a time.
  void in_chunks(const std::function<void(int, std::span<double>)>& body) const;

  RowProgram stage_program_, point_program_;
  int points_;
  std::size_t batch_size_, memory_start_, size_;
  Buffer<int> links_, kinds_;
  Reals media_, metrics_, weights_, energy_shares_;
  Reals to_points_, from_points_, curved_metrics_, layer_entries_;
  StageKernel<int, Buffer<int>, Reals> stage_kernel_;
  std::optional<StageKernel<int, Reals, Reals, Reals>> curved_kernel_;
  std::optional<StageKernel<int, Reals, Reals, Reals, int64>> layer_kernel_;
  RealKernel<int, int, int, int, int, int, Reals, Buffer<int>, Reals, Reals, Reals, Reals, Reals, Reals>
      energy_kernel_;
  mutable std::optional<
      RealKernel<int64, int64, int, int, Buffer<int>, Reals, int, double, Reals, double, Reals, Reals>>
      combine_kernel_;
  std::optional<Driven> driven_;
  double quiet_time_ = 0;
  mutable HaloExchange halo_exchange_{device};
};

}  // namespace fieldline::dg
