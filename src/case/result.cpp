#include "fieldline/case/result.hpp"

#include <algorithm>

namespace fieldline {

Table& Result::table(const std::string& name, std::vector<std::string> columns) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found != tables.end() ? *found : tables.emplace_back(Table{name, std::move(columns)});
}

void Result::add(const GridField& field) {
  if (sink) return sink(field);
  std::erase_if(grids,
                [&](const GridField& kept) { return kept.name == field.name && kept.step >= field.step; });
  const auto values =
      std::make_shared<const std::vector<double>>(field.piece.read(0, field.piece.grid.row_count()));
  const std::ptrdiff_t width = std::ptrdiff_t{field.piece.columns()} * field.piece.grid.size[0];
  grids.emplace_back(field).piece.read = [=](int first_row, int rows) {
    return std::vector<double>(values->begin() + width * first_row,
                               values->begin() + width * (first_row + rows));
  };
}

void Result::add_field(Field field) {
  if (field_sink) return field_sink(field);
  fields.push_back(std::move(field));
}

void Result::warn(const std::string& sentence) {
  if (std::ranges::find(warnings, sentence) == warnings.end()) warnings.push_back(sentence);
}

std::vector<FieldArray> chosen_arrays(std::vector<FieldArray> all, const std::vector<std::string>& wanted) {
  std::erase_if(all, [&](const FieldArray& array) {
    return std::ranges::none_of(wanted,
                                [&](const std::string& name) { return array.name.starts_with(name); });
  });
  return all;
}

}  // namespace fieldline
