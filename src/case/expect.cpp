#include "fieldline/case/expect.hpp"

#include <fmt/format.h>

#include <cmath>

namespace fieldline {
namespace {

constexpr Range not_negative{0};
const TextKey result_key{
    {.name = "result", .help = "Dotted path into the summary's results, such as `capacitance_f.0.0`."}};
const NumbersKey near_key{{.name = "near", .help = "The value it should have; a complex one is [re, im]."}};
const NumberKey rel_key{
    {.name = "rel", .range = not_negative, .help = "Largest relative error, in the 2-norm."}};
const NumberKey abs_key{
    {.name = "abs", .range = not_negative, .help = "Largest error of any one number, in place of `rel`."}};

/// Null where there is nothing. Names may hold dots themselves.
const Json* follow(const Json& node, std::string_view path) {
  if (path.empty()) return &node;
  if (!node.is_structured()) return nullptr;
  for (const auto& item : node.items()) {
    const std::string name = composed(item.key());
    if (path == name) return &item.value();
    if (path.starts_with(name + '.'))
      if (const Json* found = follow(item.value(), path.substr(name.size() + 1))) return found;
  }
  return nullptr;
}

void flatten(const Json& node, std::vector<double>& numbers) {
  if (!node.is_array()) return numbers.push_back(node.is_number() ? node.get<double>() : NAN);
  for (const Json& item : node) flatten(item, numbers);
}

}  // namespace

const TablesKey Expectation::key{{.name = "expect",
                                  .members = {&result_key, &near_key, &rel_key, &abs_key},
                                  .help = "Known answers. The exit status is 4 where one is missed."}};

Expectation::Expectation(const Section& entry)
    : place_(entry.place()),
      path_(entry[result_key]),
      wanted_(entry[near_key]),
      is_relative_(entry.one_of({&rel_key, &abs_key}) == &rel_key),
      allowed_(entry[is_relative_ ? rel_key : abs_key]) {}

std::optional<std::string> Expectation::miss(const Json& results) const {
  std::string dotted = composed(path_);  // a[0] may stand for a.0
  std::erase(dotted, ']');
  std::ranges::replace(dotted, '[', '.');
  const Json* const node = follow(results, dotted);
  if (node == nullptr)
    return fmt::format("{}: there is no result '{}'; summary.json shows those there are", place_, path_);
  std::vector<double> found;
  flatten(*node, found);
  if (found.size() != wanted_.size())
    return fmt::format("{}: {} has {}, not {}", place_, path_, counted(std::ssize(found), "number"),
                       wanted_.size());
  double error = 0, size = 0;
  bool all_within = true;
  for (std::size_t i = 0; i < found.size(); ++i) {
    error = std::hypot(error, found[i] - wanted_[i]);
    size = std::hypot(size, wanted_[i]);
    all_within = all_within && std::abs(found[i] - wanted_[i]) <= allowed_;
  }
  if (is_relative_ ? error <= allowed_ * size : all_within) return std::nullopt;
  return fmt::format("{}: {} is {:.7g}, but should be {:.7g} within {:g} ({})", place_, path_,
                     fmt::join(found, ", "), fmt::join(wanted_, ", "), allowed_,
                     is_relative_ ? "relative" : "absolute");
}

}  // namespace fieldline
