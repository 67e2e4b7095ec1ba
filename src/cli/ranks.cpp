#include "cli/ranks.hpp"

#include <cstdio>
#include <thread>

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

#ifdef FIELDLINE_HAS_MPI
#include "cli/mpi_transport.hpp"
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

int launched_count(int otherwise) {
  return launcher_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, otherwise);
}

/// Without --mpi, srun starts its tasks with no way to reach each other. The shell of a batch script or of a
/// terminal is one process, whatever the job's size.
void refuse_plain_srun() {
  const bool is_step = std::getenv("SLURM_STEP_ID") != nullptr || launcher_number({"SLURM_PROCID"}, 0) > 0;
  const int tasks =
      launcher_number({"SLURM_STEP_NUM_TASKS"}, is_step ? launcher_number({"SLURM_NTASKS"}, 1) : 1);
  if (tasks > 1 && launched_rank() < 0 && std::getenv("SLURM_PTY_PORT") == nullptr)
    throw InputError(
        "srun has started {} tasks that cannot reach each other, and each would solve the whole case. Use "
        "`srun --mpi=pmix` to share the case, `srun -n 1` for one process, or add --alone where each task "
        "has a case of its own",
        tasks);
}

/// Set where the processes of a launcher cannot join.
bool is_stranded = false;
#ifdef FIELDLINE_HAS_MPI
std::shared_ptr<MpiTransport> world;
#endif

}  // namespace

bool is_first_launched() { return launched_rank() <= 0; }

Communicator join_ranks(const Arguments& arguments) {
  if (arguments.is_alone) return {};
  refuse_plain_srun();
  if (launched_rank() < 0 || launched_count(2) == 1) return {};
#ifdef FIELDLINE_HAS_MPI
  setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // Open MPI would add its own account to an error
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  world = std::make_shared<MpiTransport>();
  if (world->size == 1 && launched_count(1) > 1) {
    is_stranded = true;
    throw InputError(
        "this launcher does not belong to the MPI that Fieldline was built with; use that one's, or build "
        "again");
  }
  const int sharers = world->count_sharers();
  if (arguments.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    set_thread_count(std::max(1, thread_count() / sharers));
  return Communicator(world);
#else
  is_stranded = true;
  throw InputError(
      "this build has no MPI, so its processes cannot share a case; build from the source with MPI "
      "installed, or run without the launcher");
#endif
}

int leave_ranks(int status) {
#ifdef FIELDLINE_HAS_MPI
  if (!world) return status;
  std::fflush(stdout);
  status = Communicator(world).gather_all(std::vector{status})[0];
  if (status == 0) {
    world->mailbox().release();
    return MPI_Finalize();
  }
  // An exit would make the launcher report a crash.
  if (world->rank == 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Barrier(MPI_COMM_WORLD);
#endif
  return status;
}

void let_another_tell() { std::this_thread::sleep_for(std::chrono::seconds(10)); }

int fail_ranks(const char* message, int status) {
  bool tells = !is_stranded || is_first_launched();
#ifdef FIELDLINE_HAS_MPI
  if (world && !is_stranded) tells = world->claims_error();
#endif
  if (!tells) let_another_tell();
  std::fprintf(stderr, "error: %s\n", message);
#ifdef FIELDLINE_HAS_MPI
  if (world) MPI_Abort(MPI_COMM_WORLD, status);
#endif
  return status;
}

}  // namespace fieldline::cli
