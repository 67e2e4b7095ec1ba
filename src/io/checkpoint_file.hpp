#pragma once

// An archive on disk; docs/checkpoints.md has the format. All ranks call these with a folder that they share.

#include <filesystem>

#include "ranks/archive.hpp"

namespace fieldline {

inline constexpr const char* checkpoint_name = "checkpoint.flc";

/// CRC-32, carried on from that of the bytes before.
[[nodiscard]] std::uint32_t checksum_of(std::span<const std::byte> bytes, std::uint32_t before = 0);

/// Replaces the folder's checkpoint in one step, once the new one is whole on the disk. Otherwise it throws
/// RunError on all ranks, and leaves the old one.
void save_checkpoint(const std::filesystem::path& folder, const Communicator& ranks,
                     const std::function<void(Archive&)>& serialize);

/// Null where the folder has none. Reads it through once, and throws InputError where it is damaged or of a
/// later format.
[[nodiscard]] std::unique_ptr<Archive> open_checkpoint(const std::filesystem::path& folder,
                                                       const Communicator& ranks);

/// Presents a checkpoint of format 1, whose values have places but no names, in today's format.
[[nodiscard]] std::unique_ptr<Archive> migrate_format_1(std::unique_ptr<Archive> stored);

/// The names of all its files, also of those that a killed run left.
[[nodiscard]] std::vector<std::string> checkpoint_files(const std::filesystem::path& folder);

}  // namespace fieldline
