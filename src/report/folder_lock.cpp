#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "fieldline/base/error.hpp"
#include "report/report.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

/// A regular file, as NFS and Lustre keep the lock on a folder to one host.
constexpr const char* lock_name = ".fieldline-lock";

[[noreturn]] void refuse_folder(const fs::path& folder, std::string_view reason) {
  throw InputError("{}: cannot write results there: {}; choose another folder with --out", folder.string(),
                   reason);
}

bool is_named_by(int descriptor, const fs::path& path) {
  struct stat open {
  }, named{};
  return fstat(descriptor, &open) == 0 && stat(path.c_str(), &named) == 0 && open.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  for (fs::path missing = folder_; !missing.empty() && !fs::exists(missing, error);
       missing = missing.parent_path())
    made_.push_back(missing);
  fs::create_directories(folder_, error);
  if (error) {
    remove_folder();
    refuse_folder(folder_, error.message());
  }
  // A launcher may return while its ranks still free their devices.
  for (const Stopwatch watch;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    descriptor_ = open((folder_ / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) refuse_folder(folder_, std::strerror(errno));
    // A file system without locks cannot tell. The last holder has removed the file that it held.
    const bool is_free = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    if (is_free && is_named_by(descriptor_, folder_ / lock_name)) return;
    close(descriptor_);
    if (watch.seconds() > 5)
      throw InputError("{}: another run is writing to this folder; choose another with --out",
                       folder_.string());
  }
}

FolderLock::~FolderLock() {
  std::error_code ignored;
  fs::remove(folder_ / lock_name, ignored);
  close(descriptor_);
  remove_folder();
}

void FolderLock::remove_folder() const {
  for (const fs::path& folder : made_) rmdir(folder.c_str());
}

}  // namespace fieldline
