#pragma once

// Keys that choose an enumerator.

#include "fieldline/case/case.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {

template <class Name, std::size_t count>
[[nodiscard]] std::vector<std::string> choices_of(const std::array<Name, count>& names) {
  return {names.begin(), names.end()};
}

/// The enumerator at the place of the key's value among its choices.
template <class Enumeration>
[[nodiscard]] Enumeration read_choice(const Section& section, const TextKey& key) {
  return static_cast<Enumeration>(std::ranges::find(key.choices, section[key]) - key.choices.begin());
}

/// Of a key that chooses "single" or "double". Throws UnsuitedDevice where the device lacks that.
[[nodiscard]] inline Precision read_precision(const Section& section, const TextKey& key,
                                              const Device& device) {
  const bool is_double = section[key] == "double";
  if (is_double && !device.info().has_double)
    throw UnsuitedDevice("{}: {} has no double precision, and would need \"single\"", section.place(&key),
                         device.info().name);
  return is_double ? Precision::float64 : Precision::float32;
}

}  // namespace fieldline
