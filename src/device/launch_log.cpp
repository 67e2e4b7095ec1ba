#include "device/launch_log.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>

namespace fieldline::trace {

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_argument(std::string& tail, std::string_view value) {
  const auto size = static_cast<std::uint32_t>(value.size());
  tail.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(value);
}

LaunchLog* LaunchLog::get() {
  static LaunchLog* const log = [] {
    const char* const folder = std::getenv(folder_variable);
    return folder != nullptr ? new LaunchLog(folder) : nullptr;
  }();
  return log;
}

LaunchLog::LaunchLog(const char* folder) : folder_(folder) {
  begin_process();
  pthread_atfork([] { get()->mutex_.lock(); }, [] { get()->mutex_.unlock(); },
                 [] { get()->begin_process(), get()->mutex_.unlock(); });
}

void LaunchLog::begin_process() {
  std::uint64_t first = 0;
  has_failed_ = getrandom(&first, sizeof(first), 0) < 0;
  last_id_ = first;
  file_ = {};
  used_ = 0;
}

void LaunchLog::append(RecordKind kind, std::span<const std::byte> record, std::string_view tail) {
  const std::size_t size = padded_size(sizeof(RecordHead) + record.size() + tail.size());
  const std::scoped_lock lock(mutex_);
  if (used_ + size > file_.size()) {
    if (has_failed_) return;
    const int error = errno;
    has_failed_ = !open_file(size);
    if (has_failed_) unlink((folder_ + '/' + intact_marker).c_str());
    errno = error;
    if (has_failed_) return;
  }
  put(kind, record, tail);
}

void LaunchLog::put(RecordKind kind, std::span<const std::byte> record, std::string_view tail) {
  auto* const head = reinterpret_cast<RecordHead*>(&file_[used_]);
  const std::size_t size = sizeof(RecordHead) + record.size() + tail.size();
  head->kind = kind;
  std::byte* const end = std::copy(record.begin(), record.end(), reinterpret_cast<std::byte*>(head + 1));
  std::copy(tail.begin(), tail.end(), reinterpret_cast<char*>(end));
  // Last, so that a record is there whole or not at all.
  std::atomic_ref(head->size).store(size, std::memory_order_release);
  used_ += padded_size(size);
}

// No descriptor stays open, as the program may close or count them.
bool LaunchLog::open_file(std::size_t least_bytes) {
  const std::string_view name = std::string_view(program_invocation_short_name).substr(0, 200);
  const std::size_t bytes =
      std::max(std::clamp<std::size_t>(2 * file_.size(), 1 << 16, 1 << 20), least_bytes + 256);
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) return false;
  std::string path = folder_ + '/' + log_prefix + "XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return false;
  // Without its blocks, a full disk would end the program by a signal.
  void* const memory = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes)) == 0
                           ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                           : MAP_FAILED;
  close(descriptor);
  if (memory == MAP_FAILED) return false;
  if (!file_.empty()) munmap(file_.data(), file_.size());
  file_ = {static_cast<std::byte*>(memory), bytes};
  used_ = 0;
  const ProcessRecord process{getpid()};
  put(ProcessRecord::kind, std::as_bytes(std::span(&process, 1)), name);
  return true;
}

}  // namespace fieldline::trace
