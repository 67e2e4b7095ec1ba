#pragma once

#include "particles/sph/chooser.hpp"
#include "particles/sph/message.hpp"
#include "particles/sph/sides.hpp"
#include "particles/sph/walls.hpp"

namespace fieldline::sph {

/// The particles near the cuts of a rank's slab, by their indices after the last sort.
struct SlabHalo {
  explicit SlabHalo(const Context& context) : chooser(context), beside(context.device.new_queue()) {}

  Flags zones;
  Chooser chooser;
  Queue beside;
  Host::Selection outer{}, boundary{};  ///< all but the interior, and those of them that this rank owns
  std::vector<Host::Selection> sent, received;  ///< for each partner: its near ghosts, and ours
  std::vector<Host::Selection> leaving;         ///< for each partner: what it needs after the drift
  int ghosts = 0;
  std::size_t sent_bytes = 0;  ///< in this step
};

/// The fluid holds a rank's own particles and its ghosts. Between steps `fluid.unsorted` holds the stresses,
/// which belong to the places in `fluid.sorted`. Those have since been shifted to `shifted`.
struct Solver::State {
  State(const Device& device, const Model& model, const Scheme& scheme);

  /// Those that this rank needs.
  [[nodiscard]] HostColumns initial_particles();
  /// Those of them that this rank needs.
  [[nodiscard]] HostColumns columns_of(const Particles& particles) const;
  void load(const HostColumns& given);

  [[nodiscard]] Host::Flow flow() const;
  /// For meters, which see no ghosts in it.
  [[nodiscard]] Host::ParticleArrays shifted_fluid() const;
  [[nodiscard]] Host::Stresses stresses() const {
    return {fluid.unsorted.places,
            fluid.unsorted.motions,
            fluid.unsorted.accelerations,
            in_wall,
            pressures,
            overlaps,
            volumes};
  }
  [[nodiscard]] RecordMover::Arrays unsorted() const { return {fluid.arrays(fluid.unsorted), stresses()}; }
  [[nodiscard]] Host::Step step_of(double step, int first_zone, int last_zone) const;
  /// Makes room for more unsorted particles, and returns their places.
  [[nodiscard]] Host::Selection extend(int count);
  /// After the particles have moved: sorts them, moves the walls, and accelerates.
  void finish_step(double step);
  /// Of the particles in a zone, if the device takes lists.
  void list_neighbors(const Queue& queue, int zone) const;
  void find_stresses(const Queue& queue, double step, int zone) const;
  /// Waits for the device, drops the particles that have gone, and counts those of all ranks. Throws RunError
  /// where the flow has blown up.
  void take_stock();
  /// That but for the throw, which the CFL speed of all ranks decides. Returns that speed.
  double reduce_over_ranks(double own_cfl_speed);

  // In ranks.cpp.
  [[nodiscard]] bool is_needed_here(std::uint32_t key) const;
  /// For each rank, those that it owns.
  [[nodiscard]] std::vector<std::string> messages_for_owners(const Message& message) const;
  void reserve(int count);
  void size_work_space();
  void find_halo();
  /// Adds those that have come from other ranks, as particles or as ghosts.
  void migrate();
  /// Of the boundary, and of the interior while the partners' messages travel.
  void find_and_exchange_stresses(double step);
  [[nodiscard]] std::vector<int> own_particles() const;
  [[nodiscard]] Message pack_own();
  /// Sends the particles in each rank's message to their owners under these cuts. Each cell keeps its order.
  void redistribute(Message message, std::vector<int> cuts);
  /// Of all ranks, as `even_cuts` takes it.
  [[nodiscard]] std::vector<int> count_before_layers(std::span<const std::uint32_t> own_keys) const;
  void rebalance();

  Context context;
  Movers movers;
  Walls walls;
  Sides sides;
  ParticleSet fluid;
  Reals shifted, in_wall, pressures, overlaps, volumes;
  Host::Lists lists{};
  Buffer<float> cfl_speeds;
  Scanner<float> scanner;
  int survey_items;  ///< of `survey_fluid`, at most
  Reals surveys, folded_surveys;
  SlabHalo halo;
  RecordMover packer{context};
  int total = 0, largest_share = 0;  ///< of the fluid on all ranks
  int rebalancings = 0, lost = 0, next_id = 0;
  double time = 0;
  double cfl_speed = 1;  ///< that the steps follow
  /// That of the last step, once stock has been taken of it.
  std::optional<double> last_cfl_speed;
  std::int64_t steps = 0;
};

/// The items of `survey_fluid` that are folded into one survey.
inline constexpr int survey_group = 64;

}  // namespace fieldline::sph
