#pragma once

#include "fieldline/particles/solver.hpp"
#include "particles/parcel.hpp"

namespace fieldline::sph {

/// The particles near the cuts of a rank's slab, by their indices after the last sort.
struct Border {
  explicit Border(const Device& device) : counter(device), beside(device.new_queue()) {}

  Flags zones;
  Ints marks, listed;
  Scanner<int> counter;
  Queue beside;
  std::vector<int> rim;
  std::vector<std::vector<int>> sent, received;  ///< for each partner: its near ghosts, and ours
  int ghosts = 0;
  std::size_t sent_bytes = 0;  ///< in this step
};

/// The fluid holds a rank's own particles and its ghosts. Between steps `fluid.loose.places` holds the
/// accelerations, and `fluid.loose.motions` is free.
struct Solver::State {
  State(const Device& device, const Model& model, const Scheme& scheme);

  /// Takes those that this rank needs from `for_each`, which visits all particles with their ids.
  using Visit = std::function<void(int id, Vec3 position,
                                   const std::function<std::pair<Vec3, double>()>& velocity_and_pressure)>;
  void load(const std::function<void(const Visit&)>& for_each);

  void kick(double step) const;
  void drift(const Queue& queue, int zone, double step) const;
  void accelerate(const Queue& queue, int zone, double step) const;
  /// After the particles have moved: sorts them, moves the walls, and accelerates.
  void settle(double step);
  /// Finds the pace and the counts of all ranks. Throws RunError where the flow has blown up.
  void take_census(double own_pace);

  // In ranks.cpp.
  [[nodiscard]] bool is_needed_in(int zone, std::uint32_t key) const;
  [[nodiscard]] std::vector<std::string> parcels_for(std::span<const int> ranks, const Parcel& parcel) const;
  void reserve(int count);
  void size_work_space();
  void find_border();
  /// Updates the rim, and the core while the partners' parcels travel.
  void overlap(const std::function<void(const Queue&, int zone)>& update,
               const std::function<std::vector<std::string>()>& pack,
               const std::function<void(std::vector<std::string>)>& unpack);
  void drift_and_migrate(double step);
  void accelerate_and_share(double step);
  [[nodiscard]] std::vector<int> own_particles() const;
  [[nodiscard]] Parcel fetch_own();
  /// Makes the parcels of all ranks the fluid between these cuts. Each cell keeps its order.
  void deal_out(Parcel parcel, std::vector<int> cuts);
  /// Of all ranks, as `even_cuts` takes it.
  [[nodiscard]] std::vector<int> count_before_layers(std::span<const std::uint32_t> own_keys) const;
  void rebalance();

  Frame frame;
  Walls walls;
  Swarm fluid;
  Buffer<float> paces;
  Scanner<float> scanner;
  Reals surveys;
  Border border;
  Porter porter;
  int total = 0, largest_share = 0;  ///< of the fluid on all ranks
  int rebalancings = 0;
  double time = 0, pace = 1;
  std::int64_t steps = 0;
};

/// Items of `survey_fluid`, at most.
inline constexpr int survey_items = 4096;

}  // namespace fieldline::sph
