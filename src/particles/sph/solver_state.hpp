#pragma once

#include "fieldline/particles/solver.hpp"
#include "particles/sph/message.hpp"

namespace fieldline::sph {

/// The particles near the cuts of a rank's slab, by their indices after the last sort.
struct SlabHalo {
  explicit SlabHalo(const Device& device) : counter(device), beside(device.new_queue()) {}

  Flags zones;
  Ints marks, listed;
  Scanner<int> counter;
  Queue beside;
  std::vector<int> boundary;
  std::vector<std::vector<int>> sent, received;  ///< for each partner: its near ghosts, and ours
  int ghosts = 0;
  std::size_t sent_bytes = 0;  ///< in this step
};

/// The fluid holds a rank's own particles and its ghosts. Between steps `fluid.unsorted.places` holds the
/// accelerations, and `fluid.unsorted.motions` is free.
struct Solver::State {
  State(const Device& device, const Model& model, const Scheme& scheme);

  /// Those that this rank needs.
  [[nodiscard]] HostColumns initial_particles() const;
  void load(const HostColumns& given);

  [[nodiscard]] Host::Flow flow_at(double at) const;
  [[nodiscard]] Host::HalfStep half_of(double step, int zone) const;
  void kick(double step) const;
  void drift(const Queue& queue, int zone, double step) const;
  void accelerate(const Queue& queue, int zone, double step) const;
  /// After the particles have moved: sorts them, moves the walls, and accelerates.
  void finish_step(double step);
  /// Finds the CFL speed and the counts of all ranks. Throws RunError where the flow has blown up.
  void reduce_over_ranks(double own_cfl_speed);

  // In ranks.cpp.
  [[nodiscard]] bool is_needed_in(int zone, std::uint32_t key) const;
  [[nodiscard]] bool is_needed_here(std::uint32_t key) const;
  [[nodiscard]] std::vector<std::string> messages_for(std::span<const int> ranks,
                                                      const Message& message) const;
  void reserve(int count);
  void size_work_space();
  void find_halo();
  /// Updates the boundary, and the interior while the partners' messages travel.
  void overlap(const std::function<void(const Queue&, int zone)>& update,
               const std::function<std::vector<std::string>()>& pack,
               const std::function<void(std::vector<std::string>)>& unpack);
  void drift_and_migrate(double step);
  void accelerate_and_exchange(double step);
  [[nodiscard]] std::vector<int> own_particles() const;
  [[nodiscard]] Message pack_own();
  /// Sends the particles in each rank's message to their owners under these cuts. Each cell keeps its order.
  void redistribute(Message message, std::vector<int> cuts);
  /// Of all ranks, as `even_cuts` takes it.
  [[nodiscard]] std::vector<int> count_before_layers(std::span<const std::uint32_t> own_keys) const;
  void rebalance();

  Context context;
  Walls walls;
  ParticleSet fluid;
  Buffer<float> cfl_speeds;
  Scanner<float> scanner;
  Reals surveys;
  SlabHalo halo;
  Packer packer{context};
  int total = 0, largest_share = 0;  ///< of the fluid on all ranks
  int rebalancings = 0;
  double time = 0, cfl_speed = 1;
  std::int64_t steps = 0;
};

[[nodiscard]] inline Vec3 vector_at(const double* numbers) { return {numbers[0], numbers[1], numbers[2]}; }

/// Items of `survey_fluid`, at most.
inline constexpr int survey_items = 4096;

}  // namespace fieldline::sph
