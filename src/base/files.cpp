#include "fieldline/base/files.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "fieldline/base/error.hpp"

namespace fieldline {

std::string read_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw InputError("{}: this is a folder; name a file", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError("{}: cannot read the file: {}; check the path", path.string(), std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  stream_file(path, [&](std::ostream& file) { file << bytes; });
}

void stream_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  std::filesystem::path partial = path;
  partial += fmt::format(".{:08x}.part", std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  std::error_code ignored;
  try {
    write(file);
  } catch (...) {
    std::filesystem::remove(partial, ignored);
    throw;
  }
  file.close();
  std::error_code error(file ? 0 : errno, std::generic_category());
  if (file) std::filesystem::rename(partial, path, error);
  if (file && !error) return;
  std::filesystem::remove(partial, ignored);
  throw RunError("{}: cannot write the file: {}", path.string(), error.message());
}

}  // namespace fieldline
