#pragma once

// The state of a run as named arrays, in a form that depends neither on the device nor on the ranks. One
// function `serialize(Archive&)` of each part both saves and restores it. All ranks call it.

#include "base/packer.hpp"
#include "ranks/communicator.hpp"

namespace fieldline {

class Archive {
 public:
  Archive(Communicator its_ranks, bool its_is_reading)
      : ranks(std::move(its_ranks)), is_reading(its_is_reading) {}
  virtual ~Archive() = default;

  /// Some records of an array, from the one numbered `first` on. Each record is written by one rank, and any
  /// may read it. Reading throws InputError where they are missing.
  virtual void move(const std::string& name, std::int64_t first, std::size_t record_bytes,
                    std::span<std::byte> bytes) = 0;
  /// Of an array that is being read; 0 where there is none.
  [[nodiscard]] virtual std::int64_t record_count(const std::string& name) const = 0;
  /// Whether it is read, and has no such array.
  [[nodiscard]] bool lacks(const std::string& name) const { return is_reading && record_count(name) == 0; }

  /// Of the arrays that can be read.
  [[nodiscard]] virtual std::vector<std::string> names() const { return {}; }

  /// Values that are the same on all ranks, each as the array GROUP.NAME.
  [[nodiscard]] Members members(const std::string& group) { return members_of(group, ranks.is_first()); }
  /// The same for values that this rank alone has.
  [[nodiscard]] Members own_members(const std::string& group) { return members_of(group, true); }
  /// A whole array whose records are bytes.
  void write_bytes(const std::string& name, std::string bytes);
  [[nodiscard]] std::string read_bytes(const std::string& name);

  const Communicator ranks;
  const bool is_reading;

 private:
  [[nodiscard]] Members members_of(const std::string& group, bool writes);
};

/// This rank's records of an array, one after another.
class Records {
 public:
  /// They follow each other in the array, from `first` on.
  Records(Archive& archive, std::string name, std::int64_t first)
      : archive_(archive), name_(std::move(name)), next_(first) {}
  /// They belong to the things with these numbers, which go into the array NAME.ids.
  Records(Archive& archive, std::string name, std::vector<int> ids);

  [[nodiscard]] bool is_reading() const { return archive_.is_reading; }
  void move_next(std::size_t record_bytes, std::span<std::byte> bytes);

 private:
  Archive& archive_;
  std::string name_;
  std::int64_t next_ = 0;
  std::vector<int> places_;  ///< in the array, where they are read by their ids
};

}  // namespace fieldline
