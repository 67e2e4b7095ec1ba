#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {

/// `kind` is what a message calls a group.
template <class AnyGroup>
[[noreturn]] void throw_unknown_group(const std::vector<AnyGroup>& groups, const std::string& wanted,
                                      std::string_view kind, std::string_view advice) {
  if (groups.empty())
    throw InputError("there is no {0} '{1}': the mesh has no {0}s. {2}", kind, wanted, advice);
  constexpr int most_listed = 40;
  std::vector<std::string> labels, listed;
  for (const AnyGroup& group : groups) {
    labels.push_back(group.label());
    if (count_of(listed) < most_listed)
      listed.push_back(group.number && !group.name.empty() ? fmt::format("{} ({})", group.name, *group.number)
                                                           : group.label());
  }
  const bool is_of_part =
      std::ranges::any_of(labels, [&](const std::string& label) { return wanted.starts_with(label + "."); });
  throw InputError("there is no {} '{}'{} The mesh has {}{}{}", kind, wanted, suggestion(wanted, labels),
                   join(listed), labels.size() > listed.size() ? " and more" : "",
                   is_of_part ? ". What lies within another part is gone" : "");
}

/// The members, ascending, of the groups with these labels. A label is a number only where it is no name.
/// `advice` is for a mesh without groups.
template <class AnyGroup>
std::vector<int> members_of(const std::vector<AnyGroup>& groups, std::vector<int> AnyGroup::*members,
                            std::span<const std::string> labels, std::string_view kind,
                            std::string_view advice) {
  std::vector<int> found;
  for (const std::string& wanted : labels) {
    const bool is_name = std::any_of(groups.begin(), groups.end(),
                                     [&](const AnyGroup& group) { return is_same_name(group.name, wanted); });
    const std::size_t before = found.size();
    for (const AnyGroup& group : groups)
      if (is_name ? is_same_name(group.name, wanted)
                  : group.number && std::to_string(*group.number) == wanted)
        found.insert(found.end(), (group.*members).begin(), (group.*members).end());
    if (found.size() == before) throw_unknown_group(groups, wanted, kind, advice);
  }
  sort_unique(found);
  return found;
}

}  // namespace fieldline
