#pragma once

#include "fieldline/base/error.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

/// The entry of a map by name. A missing one is an InputError that lists the others.
template <class Map>
[[nodiscard]] auto& named(Map& map, const std::string& name, std::string_view kind) {
  if (const auto found = map.find(name); found != map.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  throw InputError("there is no {} '{}' among [{}]", kind, name, join(names));
}

}  // namespace fieldline
