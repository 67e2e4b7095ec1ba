#pragma once

#include "fieldline/device/either_precision.hpp"
#include "lbm/boundaries/wall_leaks.hpp"
#include "lbm/cpu/wavefront.hpp"

namespace fieldline::lbm {

/// What the kernels are given.
struct Arrays {
  Arrays(const Device& its_device, const Domain& domain, const Scheme& scheme, Addressing addressing);

  [[nodiscard]] std::size_t places() const { return std::size_t{1} * cells.rows * cells.pitch; }
  [[nodiscard]] std::size_t slots() const { return places() * directions; }
  /// The lattice that a step writes.
  [[nodiscard]] const Memory& written() const {
    return next_populations.bytes() > 0 ? next_populations : populations;
  }
  [[nodiscard]] Specialization bulk_specialization(int pattern) const;
  /// For a bulk kernel.
  [[nodiscard]] Grid grid_over(int rows, int item_cells = 1) const;
  /// For as many of `steps` as gain by being taken at once in the core, where the cache holds so many rows.
  /// None where the device or the scheme merges no steps.
  [[nodiscard]] std::optional<Wavefront> plan_merging(double rows_in_cache, int steps) const;
  /// Passes the LATTICE_PARAMETERS up to the profile, and then the rest.
  template <class AnyKernel, class... Rest>
  void launch(const AnyKernel& kernel, const Queue& queue, const Grid& grid, const Rest&... rest) const {
    kernel(queue, grid, cells.size[0], cells.size[1], cells.size[2], cells.pitch, cells.row_masks,
           cells.links, flags, shear_rate, odd_rate, bulk_rate, ghost_rate, smagorinsky, force.x, force.y,
           force.z, rest...);
  }

  Device device;
  bool takes_rows;                ///< a group is one work item, which loops over rows
  Specialization specialization;  ///< what all kernels need
  int directions;
  CellTable cells;
  LinkTable links;
  WallLeaks leaks;
  /// With two lattices, a step reads the first and writes the second, and then they change places.
  Memory populations, next_populations;
  Reals values, link_state, profile;
  int thinnest_core;  ///< of all ranks, in layers for each thread

  int flags = 0;
  double shear_rate = 1, odd_rate = 1, bulk_rate = 1, ghost_rate = 1, smagorinsky = 0;
  Vec3 force;
  int knot = 0;
  double slope = 0;
};

/// Launches the kernels with the types of one storage. Parameters are those of the kernels of the same names.
class Engine {
 public:
  /// `arrays` must outlive it.
  [[nodiscard]] static std::unique_ptr<Engine> make(const Arrays& arrays, Storage storage);
  virtual ~Engine() = default;

  virtual void collide_and_stream(const Queue& queue, int pattern, RowRange rows) = 0;
  /// But for the last `receive_at_border`.
  virtual void merge_steps(int first_step, const Wavefront& plan) = 0;
  /// From the lattice that is written.
  virtual void send_at_border(const Queue& queue, RowRange rows, int done, bool is_shifted) = 0;
  virtual void receive_at_border(const Queue& queue, RowRange rows, int done, bool is_shifted) = 0;
  /// Up to the groups' means, of this rank's links.
  virtual void average_leaks(int done) = 0;
  virtual void set_leak_sources() = 0;
  virtual void aim_links(int patch, double scale, double per_speed, double offset) = 0;
  virtual void sum_links(int patch, const Reals& state, int which, int sums, int shares, const Reals& weights,
                         const Reals& parts) = 0;

  virtual void read_cells(int first, int count, bool is_shifted, int columns, const Reals& fields) = 0;
  virtual void write_cells(int first, int count, bool is_shifted, bool keeps_stress, const Reals& fields) = 0;
  virtual void copy_populations(int first, int count, bool is_shifted, bool is_restoring,
                                const Memory& lattice, const Memory& records) = 0;
  virtual void sum_cells(bool is_shifted, const Buffer<int>& starts, const Buffer<int>& cells,
                         const Reals& weights, const Reals& sums) = 0;
  /// Returns records of TOTAL_COLUMNS.
  virtual std::vector<double> find_totals(bool is_shifted, const Reals& earlier) = 0;
};

}  // namespace fieldline::lbm
