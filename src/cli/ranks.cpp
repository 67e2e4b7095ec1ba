#include "cli/ranks.hpp"

#include <sched.h>

#include <cstdio>
#include <thread>

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

#ifdef FIELDLINE_HAS_MPI
#include <mpi.h>
#endif

namespace fieldline::cli {
namespace {

/// The first of these variables that is set.
int launcher_number(std::initializer_list<const char*> names, int otherwise) {
  for (const char* name : names)
    if (const char* const value = std::getenv(name)) return std::atoi(value);
  return otherwise;
}

int launched_rank() { return launcher_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}, -1); }

int launched_count() {
  return launched_rank() < 0
             ? 1
             : launcher_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 2);
}

/// Set where the processes of a launcher cannot join.
bool is_stranded = false;

}  // namespace

bool is_first_launched() { return launched_rank() <= 0; }

#ifdef FIELDLINE_HAS_MPI

namespace {

enum Tag { data_tag, alarm_tag };

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host_);
    MPI_Comm_rank(host_, &rank_on_host);
    MPI_Comm_size(host_, &size_on_host);
  }

  void send(int to, std::span<const std::byte> bytes) override {
    in_pieces(bytes, [&](const void* data, int count) {
      MPI_Isend(data, count, MPI_BYTE, to, data_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    });
  }
  void expect(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](void* data, int count) {
      MPI_Irecv(data, count, MPI_BYTE, from, data_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    });
  }
  void wait() override {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }
  void receive(int from, std::span<std::byte> bytes) override {
    in_pieces(bytes, [&](void* data, int count) {
      MPI_Recv(data, count, MPI_BYTE, from, data_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }
  void gather_all(std::span<const std::byte> own, std::span<std::byte> all) override {
    const auto count = static_cast<int>(own.size());
    MPI_Allgather(own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, MPI_COMM_WORLD);
  }
  void sum(std::span<double> values) override {
    in_pieces(values, [&](void* data, int count) {
      MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  /// The ranks of this host that may run on this one's cores.
  [[nodiscard]] int count_sharers() const {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof(own), &own);
    std::vector<cpu_set_t> all(size_on_host);
    MPI_Allgather(&own, sizeof(own), MPI_BYTE, all.data(), sizeof(own), MPI_BYTE, host_);
    return static_cast<int>(std::ranges::count_if(all, [&](cpu_set_t other) {
      CPU_AND(&other, &other, &own);
      return CPU_COUNT(&other) > 0;
    }));
  }

  /// Whether this rank is the one to tell of an error: the first to meet one or, of several at once, the
  /// lowest.
  bool claims_error() {
    const auto has_alarm_below = [](int end) {
      int is_there = 0;
      for (int round = 0; round < 20; ++round)  // a probe may only fetch what the next one finds
        for (int from = 0; from < end && is_there == 0; ++from)
          MPI_Iprobe(from, alarm_tag, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
      return is_there != 0;
    };
    if (has_alarm_below(size)) return false;
    for (int to = 0; to < size; ++to)
      if (to != rank)
        MPI_Isend(nullptr, 0, MPI_BYTE, to, alarm_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    for (const Stopwatch watch; rank > 0 && watch.seconds() < 0.3;
         std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      if (has_alarm_below(rank)) return false;
    return true;
  }

 private:
  /// MPI counts in ints.
  template <class T, class Move>
  static void in_pieces(std::span<T> all, Move move) {
    constexpr std::size_t most = 1 << 30;
    for (std::size_t first = 0; first < all.size(); first += most)
      move(&all[first], static_cast<int>(std::min(most, all.size() - first)));
  }

  MPI_Comm host_{};
  std::vector<MPI_Request> requests_;
};

std::shared_ptr<MpiTransport> world;

}  // namespace

Communicator join_ranks(const Arguments& arguments) {
  if (arguments.is_alone || launched_count() == 1) return {};
  setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // Open MPI would add its own account to an error
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  world = std::make_shared<MpiTransport>();
  if (world->size == 1 && launcher_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, 1) > 1) {
    is_stranded = true;
    throw InputError(
        "this launcher does not belong to the MPI that Fieldline was built with; use that one's, or build "
        "again");
  }
  const int sharers = world->count_sharers();
  if (arguments.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    set_thread_count(std::max(1, thread_count() / sharers));
  return Communicator(world);
}

int leave_ranks(int status) {
  if (!world) return status;
  std::fflush(stdout);
  status = Communicator(world).gather_all(std::vector{status})[0];
  if (status == 0) return MPI_Finalize();
  // An exit would make the launcher report a crash.
  if (world->rank == 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Barrier(MPI_COMM_WORLD);
  return status;
}

#else

Communicator join_ranks(const Arguments& arguments) {
  if (arguments.is_alone || launched_count() == 1) return {};
  is_stranded = true;
  throw InputError(
      "this build has no MPI, so its processes cannot share a case; build from the source with MPI "
      "installed, or run without the launcher");
}

int leave_ranks(int status) { return status; }

#endif

void fail_ranks(const char* message, int status) {
  bool tells = !is_stranded || is_first_launched();
#ifdef FIELDLINE_HAS_MPI
  if (world && !is_stranded) tells = world->claims_error();
#endif
  // The one that tells ends the others.
  if (!tells) std::this_thread::sleep_for(std::chrono::seconds(10));
  std::fprintf(stderr, "error: %s\n", message);
#ifdef FIELDLINE_HAS_MPI
  if (world) MPI_Abort(MPI_COMM_WORLD, status);
#endif
  (void)status;
}

}  // namespace fieldline::cli
