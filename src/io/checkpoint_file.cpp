#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <fstream>
#include <map>
#include <random>

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t checkpoint_format = 2;

struct Header {
  std::array<char, 12> mark{'F', 'L', 'C', 'H', 'E', 'C', 'K', 'P', 'O', 'I', 'N', 'T'};
  std::uint32_t format = checkpoint_format;
};

struct Trailer {
  std::uint64_t index_bytes = 0, index_checksum = 0;
};

struct Block {
  std::string array;
  std::int64_t first = 0, count = 0, record_bytes = 0;
  std::int64_t rank = 0, offset = 0, checksum = 0;

  friend void pack(Packer& packer, Block& block) {
    packer(block.array, block.first, block.count, block.record_bytes, block.rank, block.offset,
           block.checksum);
  }
};

std::string part_name(std::string_view token, std::int64_t rank) {
  return fmt::format("checkpoint-{}-rank{}.flc", token, rank);
}

std::string token_of(const std::string& name) { return name == checkpoint_name ? "" : name.substr(11, 8); }

/// The first rank's file has its token only until the checkpoint is whole.
void remove_parts(const fs::path& folder, const std::function<bool(const std::string& token)>& is_stale) {
  std::vector<std::string> names = checkpoint_files(folder);
  std::erase_if(
      names, [&](const std::string& name) { return name == checkpoint_name || !is_stale(token_of(name)); });
  std::error_code ignored;
  for (const std::string& name : names) fs::remove(folder / name, ignored);
}

bool reaches_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  const bool is_synced = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  const int reason = errno;
  close(descriptor);
  errno = reason;
  return is_synced;
}

/// After a failure it takes all calls and writes nothing, so that the ranks stay in step.
class PartWriter final : public Archive {
 public:
  PartWriter(const Communicator& its_ranks, fs::path path)
      : Archive(its_ranks, false), path_(std::move(path)), file_(path_, std::ios::binary) {
    const Header header;
    write(std::as_bytes(std::span(&header, 1)));
  }

  ~PartWriter() override {
    if (std::error_code ignored; file_.is_open()) fs::remove(path_, ignored);
  }

  void move(const std::string& name, std::int64_t first, std::size_t record_bytes,
            std::span<std::byte> bytes) override {
    if (bytes.empty()) return;
    const auto size = static_cast<std::int64_t>(record_bytes);
    blocks.push_back(
        {name, first, std::ssize(bytes) / size, size, ranks.rank(), written_, checksum_of(bytes)});
    write(bytes);
  }
  [[nodiscard]] std::int64_t record_count(const std::string& /*name*/) const override { return 0; }

  void write(std::span<const std::byte> bytes) {
    if (file_) file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    written_ += std::ssize(bytes);
    check(file_.good());
  }
  void finish() {
    file_.close();
    check(file_.good() && reaches_disk(path_));
  }
  void check(bool is_good) {
    if (!is_good && failure.empty()) failure = std::strerror(errno);
  }

  std::vector<Block> blocks;
  std::string failure;

 private:
  fs::path path_;
  std::ofstream file_;
  std::int64_t written_ = 0;
};

class CheckpointReader final : public Archive {
 public:
  CheckpointReader(const Communicator& its_ranks, fs::path folder)
      : Archive(its_ranks, true), folder_(std::move(folder)) {
    std::vector<Block> blocks;
    unpack(read_index(), token_, blocks);
    for (std::size_t n = ranks.rank(); n < blocks.size(); n += ranks.size()) verify(blocks[n]);
    for (const Block& block : blocks) arrays_[block.array][block.first + block.count] = block;
  }

  void move(const std::string& name, std::int64_t first, std::size_t record_bytes,
            std::span<std::byte> bytes) override {
    while (!bytes.empty()) {
      const std::map<std::int64_t, Block>& blocks = arrays_[name];
      const auto found = blocks.upper_bound(first);
      if (found == blocks.end() || found->second.first > first ||
          found->second.record_bytes != static_cast<std::int64_t>(record_bytes))
        throw InputError("{}: the array '{}' does not fit this run; remove --resume to start afresh",
                         (folder_ / checkpoint_name).string(), name);
      const Block& block = found->second;
      const std::span<std::byte> part =
          bytes.first(std::min(bytes.size(), (found->first - first) * record_bytes));
      read(block.rank, block.offset + (first - block.first) * block.record_bytes, part);
      first = found->first;
      bytes = bytes.subspan(part.size());
    }
  }
  [[nodiscard]] std::int64_t record_count(const std::string& name) const override {
    const auto found = arrays_.find(name);
    return found == arrays_.end() || found->second.empty() ? 0 : found->second.rbegin()->first;
  }
  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> found;
    found.reserve(arrays_.size());
    for (const auto& [name, blocks] : arrays_) found.push_back(name);
    return found;
  }

  std::uint32_t format = 0;

 private:
  [[nodiscard]] fs::path path_of(std::int64_t rank) const {
    return folder_ / (rank == 0 ? checkpoint_name : part_name(token_, rank));
  }

  [[noreturn]] void refuse(std::int64_t rank, std::string_view cause) const {
    throw InputError(
        "{}: the checkpoint is damaged: {}; restore it from a copy, or remove --resume to start afresh",
        path_of(rank).string(), cause);
  }

  void read(std::int64_t rank, std::int64_t offset, std::span<std::byte> bytes) {
    if (std::exchange(open_rank_, rank) != rank) {
      file_ = std::ifstream(path_of(rank), std::ios::binary);
      if (!file_) refuse(rank, fmt::format("this file of it cannot be read: {}", std::strerror(errno)));
      Header header;
      file_.read(reinterpret_cast<char*>(&header), sizeof(header));
      if (!file_ || header.mark != Header().mark) refuse(rank, "it does not begin as a checkpoint does");
      format = header.format;
      if (format < 1 || format > checkpoint_format)
        throw InputError(
            "{}: the checkpoint has the format {}, and this version reads 1 to {}; it is damaged, or needs "
            "the version that wrote it",
            path_of(rank).string(), header.format, checkpoint_format);
    }
    if (!file_.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      refuse(rank, "the file is cut short");
  }

  std::string read_index() {
    read(0, 0, {});
    const std::int64_t end =
        static_cast<std::int64_t>(fs::file_size(path_of(0))) - std::int64_t{sizeof(Trailer)};
    Trailer trailer;
    read(0, end, std::as_writable_bytes(std::span(&trailer, 1)));
    if (trailer.index_bytes == 0 || trailer.index_bytes > static_cast<std::uint64_t>(end))
      refuse(0, "the file is cut short, or has no index at its end");
    std::string index(trailer.index_bytes, 0);
    read(0, end - std::ssize(index), std::as_writable_bytes(std::span(index)));
    if (checksum_of(std::as_bytes(std::span(index))) != trailer.index_checksum)
      refuse(0, "the checksum of its index is wrong");
    return index;
  }

  void verify(const Block& block) {
    constexpr std::int64_t piece = 1 << 20;
    const std::int64_t size = block.count * block.record_bytes;
    std::vector<std::byte> bytes;
    std::uint32_t checksum = 0;
    for (std::int64_t done = 0; done < size; done += piece) {
      bytes.resize(std::min(piece, size - done));
      read(block.rank, block.offset + done, bytes);
      checksum = checksum_of(bytes, checksum);
    }
    if (checksum != block.checksum)
      refuse(block.rank, fmt::format("the checksum of '{}' is wrong", block.array));
  }

  fs::path folder_;
  std::string token_;
  std::map<std::string, std::map<std::int64_t, Block>> arrays_;  ///< the blocks of each, by their ends
  std::ifstream file_;
  std::int64_t open_rank_ = -1;
};

}  // namespace

std::uint32_t checksum_of(std::span<const std::byte> bytes, std::uint32_t before) {
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::vector<std::string> checkpoint_files(const fs::path& folder) {
  const std::string pattern = replaced("checkpoint-XXXXXXXX-rank[0-9]*.flc", "X", "[0-9a-f]");
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored))
    if (const std::string name = path.filename();
        name == checkpoint_name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
      names.push_back(name);
  return names;
}

void save_checkpoint(const fs::path& folder, const Communicator& ranks,
                     const std::function<void(Archive&)>& serialize) {
  if (ranks.is_first())
    remove_parts(folder, [&](const std::string& other) { return fs::exists(folder / part_name(other, 0)); });
  std::string token = ranks.broadcast(fmt::format("{:08x}", std::random_device()()));
  const fs::path own = folder / part_name(token, ranks.rank());
  PartWriter part(ranks, own);
  serialize(part);
  if (!ranks.is_first()) part.finish();
  const std::vector<std::string> reports = ranks.gather_on_first(packed(part.failure, part.blocks));
  if (ranks.is_first()) {
    for (const std::string& report : std::span(reports).subspan(1)) {
      std::string failure;
      std::vector<Block> blocks;
      unpack(report, failure, blocks);
      if (part.failure.empty()) part.failure = failure;
      part.blocks.insert(part.blocks.end(), blocks.begin(), blocks.end());
    }
    const std::string index = packed(token, part.blocks);
    const Trailer trailer{index.size(), checksum_of(std::as_bytes(std::span(index)))};
    part.write(std::as_bytes(std::span(index)));
    part.write(std::as_bytes(std::span(&trailer, 1)));
    part.finish();
    if (part.failure.empty()) part.check(std::rename(own.c_str(), (folder / checkpoint_name).c_str()) == 0);
    // The old parts go only once the new name is sure to outlast a power cut.
    const bool is_whole = part.failure.empty();
    if (!is_whole || reaches_disk(folder))
      remove_parts(folder, [&](const std::string& other) { return (other == token) != is_whole; });
  }
  if (const std::string failure = ranks.broadcast(part.failure); !failure.empty())
    throw RunError("{}: cannot write the checkpoint: {}", (folder / checkpoint_name).string(), failure);
}

std::unique_ptr<Archive> open_checkpoint(const fs::path& folder, const Communicator& ranks) {
  std::error_code ignored;
  if (ranks.gather_all(std::vector{fs::exists(folder / checkpoint_name, ignored) ? 1 : 0})[0] == 0)
    return nullptr;
  auto reader = std::make_unique<CheckpointReader>(ranks, folder);
  ranks.barrier();
  return reader->format == 1 ? migrate_format_1(std::move(reader)) : std::move(reader);
}

}  // namespace fieldline
