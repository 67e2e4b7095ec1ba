#include "device/kernel_cache.hpp"

#include <zlib.h>

#include <functional>

#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"

namespace fieldline::detail {
namespace {

/// An entry is this header, the key and the binary.
std::string header(std::string_view key, std::string_view binary) {
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(binary.data()), binary.size());
  return fmt::format("fieldline kernel 1 {:016x} {:016x} {:08x}\n", key.size(), binary.size(), checksum);
}

}  // namespace

KernelCache::KernelCache() : folder_(cache_folder("kernels")) {}

std::filesystem::path KernelCache::path_of(std::string_view key) const {
  return folder_ / fmt::format("{:016x}.kernel", std::hash<std::string_view>()(key));
}

std::optional<std::string> KernelCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  std::string entry;
  try {
    entry = read_file(path_of(key));
  } catch (const InputError&) {
    return std::nullopt;
  }
  const std::size_t start = header({}, {}).size() + key.size();
  if (entry.size() <= start) return std::nullopt;
  std::string binary = entry.substr(start);
  if (!entry.starts_with(header(key, binary).append(key))) return std::nullopt;
  return binary;
}

void KernelCache::store(std::string_view key, std::string_view binary) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  try {
    write_file(path_of(key), header(key, binary).append(key).append(binary));
  } catch (const RunError&) {
    return;  // the next process compiles again
  }
}

}  // namespace fieldline::detail
