#include "fieldline/case/result.hpp"

#include <algorithm>

#include "fieldline/base/error.hpp"
#include "fieldline/base/host.hpp"

namespace fieldline {
namespace {

void require_memory_to_keep(const std::string& name, double numbers) {
  const double bytes = numbers * sizeof(double);
  if (bytes > 1e6 && 3 * bytes > static_cast<double>(available_host_memory()))
    throw RunError(
        "the host has no memory to keep {} more of the field '{}'; raise output.interval, list fewer "
        "output.fields, or use the command, which writes them as it goes",
        format_bytes(bytes), name);
}

}  // namespace

Table& Result::table(const std::string& name, std::vector<std::string> columns) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found != tables.end() ? *found : tables.emplace_back(Table{name, std::move(columns)});
}

Curve& Plot::curve(const std::string& label) {
  const auto found = std::ranges::find(curves, label, &Curve::label);
  return found != curves.end() ? *found : curves.emplace_back(Curve{label});
}

Plot& Result::plot(const Plot& heading) {
  const auto key_of = [](const Plot& plot) { return std::array{plot.x, plot.y, plot.subject}; };
  while (plot_places.size() < plots.size())
    plot_places.emplace(key_of(plots[plot_places.size()]), plot_places.size());
  const auto place = plot_places.lower_bound(key_of(heading));
  return place != plot_places.end() && place->first == key_of(heading) ? plots.at(place->second)
                                                                       : plots.emplace_back(heading);
}

Json& add_member(Json& object, const std::string& name) {
  if (object.is_null()) object = Json::object();
  return object.get_ref<Json::object_t&>().emplace_back(name, Json()).second;
}

void Result::add(const GridField& field) {
  if (sink) return sink(field);
  const auto is_replaced = [&](const GridField& kept) {
    return kept.name == field.name && kept.step >= field.step;
  };
  if (const auto last = std::ranges::find(grids.rbegin(), grids.rend(), field.name, &GridField::name);
      last != grids.rend() && is_replaced(*last))
    std::erase_if(grids, is_replaced);
  const auto keep = [&](GridPiece& piece) {
    require_memory_to_keep(field.name, static_cast<double>(piece.grid.cell_count()) * piece.columns());
    const auto values = std::make_shared<const std::vector<double>>(piece.read(0, piece.grid.row_count()));
    const std::ptrdiff_t width = std::ptrdiff_t{piece.columns()} * piece.grid.size[0];
    piece.read = [=](int first_row, int rows) {
      return std::vector<double>(values->begin() + width * first_row,
                                 values->begin() + width * (first_row + rows));
    };
  };
  GridField kept = field;
  keep(kept.piece);
  for (GridPiece& piece : kept.finer) keep(piece);
  grids.push_back(std::move(kept));
}

void Result::add_field(Field field) {
  if (field_sink) return field_sink(field);
  require_memory_to_keep(field.name, 8.0 * count_of(field.piece.points));
  fields.push_back(std::move(field));
}

void Result::warn(const Warning& sentence) {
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
