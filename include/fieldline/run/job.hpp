#pragma once

#include <memory>

#include "fieldline/base/progress.hpp"
#include "fieldline/case/case.hpp"
#include "fieldline/case/result.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

/// What is known of a run before it starts.
struct Plan {
  long long elements = 0, unknowns = 0;
  double memory_bytes = 0;  ///< on the device
  Json details = Json::object();
};

/// A case that has been read and checked.
class Job {
 public:
  virtual ~Job() = default;
  [[nodiscard]] virtual Plan plan() const = 0;
  virtual void run(Result& result, const Progress& progress) = 0;
};

/// One value of the key `problem`.
struct Problem {
  std::string_view name, description;
  KeyList keys;
  /// Reads every key that it uses, and throws InputError for whatever can be known to be wrong without
  /// running.
  std::unique_ptr<Job> (*prepare)(const Section& root, const Device& device, Warnings& warnings);
};

}  // namespace fieldline
