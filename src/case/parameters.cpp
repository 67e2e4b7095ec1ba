// `[parameters]`: numbers with names, for the expressions of a case.

#include "base/units/unit_conversion.hpp"
#include "case/document.hpp"
#include "fieldline/case/case.hpp"

namespace fieldline {
namespace {

constexpr double most_runs = 10000;

bool is_in_word(char letter) { return std::isalnum(letter & 0xFF) != 0 || letter == '_'; }

void require_good_name(const Section& table, const std::string& name) {
  if (name.empty() || !std::ranges::all_of(name, is_in_word) || std::isdigit(name[0]) != 0)
    table.fail(nullptr, "the name '{}' must be of the letters a to z, digits and _, and begin with no digit",
               shortened(name, 80));
  if (Expression::is_reserved(name))
    table.fail(nullptr, "'{}' has a meaning of its own in expressions; choose another name", name);
}

/// The steps of a range leave 0.30000000000000004 for 0.3, and 5e-17 for 0.
void round_range(std::vector<double>& values) {
  const double size = std::max(std::abs(values.front()), std::abs(values.back()));
  const bool holds_zero = values.front() < 0;
  for (double& value : values)
    value = holds_zero && std::abs(value) < 1e-14 * size
                ? 0
                : parse_number(fmt::format("{:.13g}", value)).value();
}

}  // namespace

const TableKey ParameterSets::key{
    {.name = "parameters",
     .help =
         "Numbers with names of your choice, for an expression in place of any number. Each is a number, an "
         "expression of the others, or a list or a range, which gives one run for each value."}};

Expression detail::Document::expression(const std::string& formula, std::string_view variables) {
  for (auto word = formula.begin(); word != formula.end();) {
    const auto end = std::find_if_not(word, formula.end(), is_in_word);
    mentioned.emplace(word, end);
    word = std::find_if(end, formula.end(), is_in_word);
  }
  return {formula, variables, parameters};
}

void Case::bind(const NamedNumbers& parameters) const {
  document_->parameters = parameters;
  for (const auto& [name, value] : parameters) {
    const std::string path = detail::child_path(ParameterSets::key.name, name);
    document_->used.insert(path);
    if (const auto formula = document_->find(path)->value<std::string>())
      (void)document_->expression(*formula, "");
  }
}

ParameterSets Case::parameters() const {
  const Section table = root()[ParameterSets::key];
  const auto node_of = [&](const std::string& name) {
    return document_->find(detail::child_path(ParameterSets::key.name, name));
  };
  ParameterSets all;
  NamedNumbers plain;
  std::vector<std::string> derived;
  for (const std::string& name : root().names_in(ParameterSets::key).value_or(std::vector<std::string>())) {
    require_good_name(table, name);
    if (node_of(name)->is_string())
      derived.push_back(name);
    else if (node_of(name)->is_array() || node_of(name)->is_table())
      all.swept.push_back(name);
    else
      plain[name] = table[NumberKey{{.name = name, .help = ""}}];
  }
  bind(plain);
  all.sets = {plain};
  for (const std::string& name : all.swept) {
    std::vector<double> values = table[SweepKey{{.name = name, .help = ""}}];
    if (node_of(name)->is_table()) round_range(values);
    if (1.0 * count_of(values) * count_of(all.sets) > most_runs)
      table.fail(nullptr, "the combinations are past the limit of {:g} runs; take fewer values", most_runs);
    for (const NamedNumbers& set : std::exchange(all.sets, {}))
      for (const double value : values) all.sets.emplace_back(set)[name] = value;
  }
  for (NamedNumbers& set : all.sets) {
    bind(set);
    for (const std::string& name : derived) {
      const NumberKey formula{{.name = name, .help = ""}};
      if (const auto given = parse_quantity(node_of(name)->value_or(std::string()));
          given && !given->unit.empty())
        table.fail(&formula, "a parameter has no unit; give it in that of the keys that use it");
      set[name] = table.within(
          &formula, [&] { return document_->expression(node_of(name)->value_or(std::string()), "")({}); });
      if (!std::isfinite(set[name])) table.fail(&formula, "the expression has no finite value");
    }
  }
  // What all runs share may stand outside them, in `expect`.
  NamedNumbers shared = all.sets.front();
  for (const NamedNumbers& set : all.sets)
    std::erase_if(shared, [&](const auto& entry) { return set.at(entry.first) != entry.second; });
  bind(shared);
  return all;
}

}  // namespace fieldline
