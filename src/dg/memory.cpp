#include "dg/memory.hpp"

#include "dg/media.hpp"
#include "dg/sheets.hpp"

namespace fieldline::dg {
namespace {

std::vector<Filter> material_filters(const MemoryPlan& plan) {
  return transformed(plan.model.materials, [&](const Material& material) {
    if (material.is_inert) return Filter();
    const double permittivity = stepped(material, plan.time_step).permittivity;
    Filter filter = current_filter(material.poles, permittivity);
    if (plan.batches.top_level > 0)
      filter.direct += material.conductivity / (vacuum_permittivity * permittivity);
    return filter;
  });
}

int most_sections(std::span<const Filter> filters) {
  int most = 0;
  for (const Filter& filter : filters) most = std::max(most, count_of(filter.sections));
  return most;
}

}  // namespace

void serialize_memory(Archive& archive, const std::string& name, const Striped& lines,
                      std::span<const int> ids_by_place) {
  const std::vector<int> places = indices_where(
      count_of(ids_by_place), [&](int place) { return ids_by_place[place] != Batches::no_element; });
  Records records(archive, name, transformed(places, [&](int place) { return ids_by_place[place]; }));
  lines.serialize(records, places);
}

PoleMemory::PoleMemory(const MemoryPlan& plan, std::int64_t start) {
  const Batches& batches = plan.batches;
  const int lanes = batches.lanes, row = 2 * lanes;
  const std::vector<Filter> filters = material_filters(plan);
  const auto filter_of = [&](int element) -> const Filter& {
    return filters[plan.model.material_of[element]];
  };
  list = WorkList(plan.device, batches.batches_with([&](int element) {
    return filter_of(element).direct != 0 || !filter_of(element).sections.empty();
  }),
                  [&](int batch) { return batches.level_of_batch(batch); });
  const int sections = most_sections(filters), rows = 2 + 3 * sections;
  std::vector<double> numbers(list.items.size() * rows * row);
  for (int place = 0; place < count_of(list.items) * lanes; ++place) {
    const int element = batches.elements[list.items[place / lanes] * lanes + place % lanes];
    if (element == Batches::no_element) continue;
    double* next = &numbers[static_cast<std::size_t>(place / lanes) * rows * row + 2 * (place % lanes)];
    const auto add_row = [&](double first, double second) {
      next[0] = first;
      next[1] = second;
      next += row;
    };
    add_row(1, 0);
    add_row(filter_of(element).direct / speed_of_light, 0);
    for (const Filter::Section& section : filter_of(element).sections) {
      const auto [first, zeroth, damping, frequency] = section.entries();
      add_row(first / speed_of_light, zeroth / speed_of_light);
      add_row(damping, 0);
      add_row(frequency, -frequency);
    }
  }
  poles = {sections, start, {plan.device, plan.scheme.precision, numbers}};
  end = start +
        std::int64_t{3} * count_of(list.items) * sections * tetrahedron_basis_size(plan.scheme.order) * row;
}

void PoleMemory::serialize(Archive& archive, const MemoryPlan& plan, const Reals& fields) const {
  const std::string name = "elements.poles";
  if (poles.sections == 0 || archive.lacks(name)) return;
  const std::size_t lanes = plan.batches.lanes, number = size_of(plan.scheme.precision);
  std::vector<int> ids;
  for (const int batch : list.items)
    for (const int element : std::span(plan.batches.elements).subspan(batch * lanes, lanes))
      ids.push_back(element == Batches::no_element || plan.model.material(element).poles.empty()
                        ? Batches::no_element
                        : element);
  serialize_memory(archive, name,
                   {fields.memory(), 2 * number,
                    std::size_t{3} * poles.sections * tetrahedron_basis_size(plan.scheme.order), lanes,
                    poles.memory * number},
                   ids);
}

SheetMemory::SheetMemory(const MemoryPlan& plan, std::int64_t start) {
  const Batches& batches = plan.batches;
  const Shared::Tables& tables = tables_of<double>(plan.scheme.order);
  list = WorkList(plan.device, indices(count_of(batches.sheets)),
                  [&](int sheet) { return batches.levels[batches.sheets[sheet] / 4]; });
  WallFilters filters(plan.model);
  int sections = 0;  // of all ranks, so that a checkpoint suits any
  for (const int side : find_sheets(plan.model))
    sections = std::max(sections, count_of(filters.of(Sheet(plan.model, side, plan.time_step)).sections));
  std::vector<int> links, face_nodes;
  std::vector<double> numbers;
  for (const int side : batches.sheets) {
    const Sheet sheet(plan.model, side, plan.time_step);
    const Filter& filter = filters.of(sheet);
    for (const int own : sheet.sides) links.push_back(4 * batches.slots[own / 4] + own % 4);
    if (sheet.sides.size() == 1) links.push_back(-1);
    const std::size_t size = numbers.size() + Shared::sheet_entries + Shared::section_entries * sections;
    numbers.insert(numbers.end(), sheet.weights.begin(), sheet.weights.end());
    numbers.insert(numbers.end(), sheet.metric.begin(), sheet.metric.end());
    numbers.insert(numbers.end(), {sheet.admittance * vacuum_impedance, filter.direct});
    for (const Filter::Section& section : filter.sections)
      std::ranges::copy(section.entries(), std::back_inserter(numbers));
    numbers.resize(size);
  }
  for (const int* nodes : tables.sheet_nodes)
    face_nodes.insert(face_nodes.end(), nodes, nodes + tables.face_nodes);
  sheets = {sections,
            batches.first_sheet,
            start,
            plan.device.upload(links),
            plan.device.upload(face_nodes),
            {plan.device, plan.scheme.precision, numbers}};
  end = start + std::int64_t{4} * count_of(batches.sheets) * sections * tables.face_nodes;
}

void SheetMemory::serialize(Archive& archive, const MemoryPlan& plan, const Reals& fields) const {
  const std::string name = "elements.sheets";
  if (sheets.sections == 0 || archive.lacks(name)) return;
  const std::size_t number = size_of(plan.scheme.precision);
  serialize_memory(archive, name,
                   {fields.memory(), 4 * number * sheets.sections * triangle_basis_size(plan.scheme.order), 1,
                    1, sheets.memory * number},
                   plan.batches.sheets);
}

}  // namespace fieldline::dg
