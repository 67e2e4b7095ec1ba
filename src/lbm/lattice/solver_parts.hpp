#pragma once

// The inside of a Solver, which a PhaseSolver shares.

#include "base/parallel.hpp"
#include "fieldline/lbm/solver.hpp"
#include "lbm/lattice/engine.hpp"
#include "lbm/lattice/halos.hpp"
#include "ranks/archive.hpp"

namespace fieldline::lbm {

/// Fields pass between host and device in pieces of about this many cells.
inline constexpr int piece_cells = 1 << 18;

/// Throws InputError where an array of `from` has another size than its namesake in `to`.
void copy_state(const std::map<std::string, Memory>& from, const std::map<std::string, Memory>& to);

/// Adds the first `sums` columns of the records of all ranks, and takes the greatest of the others.
[[nodiscard]] std::vector<double> fold_records(const Communicator& ranks, const std::vector<double>& records,
                                               int columns, int sums);

struct Solver::Parts {
  Parts(const Device& device, std::shared_ptr<const Domain> its_domain, const Scheme& its_scheme,
        Forcing its_forcing)
      : domain(std::move(its_domain)),
        scheme(its_scheme),
        forcing(its_forcing),
        arrays(device, *domain, scheme,
               estimate_footprint(device.info(), domain->velocities, domain->grid().size,
                                  static_cast<double>(count_open(domain->fluid)), 0, scheme)
                   .addressing),
        engine(Engine::make(arrays, scheme.storage)),
        halo(population_halo(device, *domain, arrays.cells, bytes_of(scheme.storage))),
        halo_exchange(device) {
    halo_exchange.reserve({&halo, &arrays.links.halo});
  }

  [[nodiscard]] Reals zeros(std::size_t count) const {
    return {arrays.device, precision_of(scheme.storage), count};
  }
  /// Made when first needed.
  const Reals& earlier_velocities() {
    if (earlier.size() == 0) earlier = zeros(arrays.places() * domain->velocities.dimensions());
    return earlier;
  }
  /// Throws InputError unless these are rows of the table, and there is one rank.
  [[nodiscard]] RowRange checked_rows(int first, int count) const;

  [[nodiscard]] int pattern_of(int step) const {
    if (scheme.streaming == Streaming::two_lattices) return LOADS_SHIFTED;
    return step % 2 == 0 ? 0 : LOADS_SHIFTED | STORES_SHIFTED;
  }
  /// That of the next step.
  [[nodiscard]] int pattern() const { return pattern_of(steps); }
  [[nodiscard]] bool is_shifted() const { return (pattern() & LOADS_SHIFTED) != 0; }

  /// Steps, or stages of steps, which are numbered from 0.
  struct Passes {
    std::optional<Wavefront> plan;  ///< without one, there is one pass
    std::function<void(int pass, RowRange rows, const Queue& queue)> update;
    std::function<void(const Wavefront&)> merge;
    /// What the other ranks need after a pass.
    std::function<std::vector<HaloExchange::Order>(int pass)> orders;
  };
  /// Each pass begins at the rims, and does the rest while those travel. Returns the number of passes.
  int run(const Passes& passes);
  /// Adds what a step has written of one lattice, and of the state of its links.
  void add_orders(std::vector<HaloExchange::Order>& orders, int step, const Memory& written,
                  const Reals& link_state) const;
  /// Counts steps that all rows have taken and sent, and lets the border receive.
  void end_steps(int count);
  /// Renews the sources that make up for the leaks of walls.
  void balance_leaks();
  /// Sends the speeds at pressure boundaries to the links that take them.
  void share_speeds();

  [[nodiscard]] std::size_t largest_piece() const {
    return std::min<std::size_t>(arrays.places(), piece_cells + arrays.cells.pitch + domain->grid().size[0]);
  }
  /// Calls `visit(first row of the grid, end row, first place, places)` for pieces of these rows that have
  /// own cells.
  template <class Visit>
  void for_each_piece(RowRange rows, Visit visit) const {
    const CellTable& cells = arrays.cells;
    const int first_row = std::max(rows.first, cells.slab.own.first),
              end_row = std::min(rows.end, cells.slab.own.end);
    for (int row = first_row, end = row; row < end_row; row = end) {
      while (end < end_row && cells.start_of(end) - cells.start_of(row) < piece_cells) ++end;
      if (const int count = cells.start_of(end) - cells.start_of(row); count > 0)
        visit(row, end, cells.start_of(row), count);
    }
  }

  /// Calls `visit(value, place)` for the fluid cells of some rows, on all threads.
  template <class T, class Visit>
  void evaluate(const OfCell<T>& function, int first_row, int end_row, Visit visit) const {
    const int height = domain->grid().size[1];
    parallel_for_with_copies(end_row - first_row, function, [&](const OfCell<T>& own, int n) {
      const int row = first_row + n;
      arrays.cells.for_each_cell(row, [&](int x, int place) {
        visit(own({x, row % height, row / height}), place);
      });
    });
  }

  const Reals& scratch() {
    if (fields.memory().bytes() == 0) fields = zeros(largest_piece() * FIELD_COLUMNS);
    return fields;
  }

  /// Some rows of the grid as [cell][columns]. `read(first place, places, scratch)` fills one piece.
  [[nodiscard]] std::vector<double> read_rows(int first, int count, std::size_t columns,
                                              const std::function<void(int, int, const Reals&)>& read);
  /// As `Solver::sampler`, with [sum][columns]. `add(starts, places, weights, sums)` launches the kernel.
  using Adder = std::function<void(const Buffer<int>&, const Buffer<int>&, const Reals&, const Reals&)>;
  [[nodiscard]] std::function<std::vector<double>()> sampler(const Stencils& stencils, std::size_t columns,
                                                             const Adder& add) const;
  /// As `Solver::link_sampler`, of the mean of the lines `which` and `which + 1` of `state`.
  [[nodiscard]] std::function<std::vector<double>()> link_sampler(int patch, const Reals& state, int which,
                                                                  int sums,
                                                                  std::span<const double> weights) const;

  void keep_pieces(
      Archive& archive, const std::string& name,
      const std::function<void(Records&, std::vector<int>& places, int first, int count)>& keep) const;
  void serialize_populations(Archive& archive, const std::string& name, const Memory& populations) const;
  /// Arrays of [row][line][pitch], and of [line][record].
  void serialize_cells(Archive& archive, const std::string& name, const Reals& numbers) const;
  void serialize_links(Archive& archive, const std::string& name, const Reals& numbers);

  [[nodiscard]] const Communicator& ranks() const { return arrays.device.ranks(); }

  std::shared_ptr<const Domain> domain;
  Scheme scheme;
  Forcing forcing;
  Arrays arrays;
  std::unique_ptr<Engine> engine;
  Halo halo;
  HaloExchange halo_exchange;
  Reals earlier, fields;
  int steps = 0;
  std::vector<int> renewed_patches;
};

}  // namespace fieldline::lbm
