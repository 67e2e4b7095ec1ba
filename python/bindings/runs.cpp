// Cases, whole runs, stepped ones, and their results.

#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"
#include "io/checkpoint_file.hpp"
#include "problems/live_simulation.hpp"
#include "ranks/communicator.hpp"
#include "report/report.hpp"

namespace fieldline::python {
namespace {

struct Outcome {
  Result result;
  RunRecord record;
};

Outcome run(const Case& input, const std::string& device, const std::filesystem::path& name) {
  std::optional<Outcome> outcome;
  without_gil([&] {
    const LaunchPoll poll(signal_check());
    Stopwatch watch;
    Simulation simulation = Simulation::on_best_device(input, device, {});
    RunRecord record = record_of(simulation.input(), simulation.device().info(), watch.lap(), name);
    Result result = simulation.run(ProgressBar().progress());
    record.solve_seconds = watch.lap();
    record.missed = simulation.misses(result);
    outcome = {std::move(result), std::move(record)};
  });
  return std::move(outcome).value();
}

/// Each is its name and its columns, which are titles with numbers or texts.
nb::list tables_of(const Outcome& outcome) {
  nb::list tables;
  for (const auto& [name, titles, rows] : outcome.result.tables) {
    nb::list columns;
    for (std::size_t n = 0; n < titles.size(); ++n) {
      std::vector<double> numbers;
      nb::list texts;
      for (const std::vector<Table::Cell>& row : rows)
        if (const double* const number = std::get_if<double>(&row[n]))
          numbers.push_back(*number);
        else
          texts.append(to_text(std::get<std::string>(row[n])));
      columns.append(
          nb::make_tuple(to_text(titles[n]), !texts.empty() ? texts : to_numpy<double>(std::move(numbers))));
    }
    tables.append(nb::make_tuple(to_text(name), columns));
  }
  return tables;
}

nb::dict arrays_of(const std::vector<FieldArray>& arrays) {
  nb::dict named;
  for (const auto& [name, values, components] : arrays)
    named[name.c_str()] =
        to_numpy<double>(values, {values.size() / components, static_cast<std::size_t>(components)});
  return named;
}

nb::tuple piece_of(const Outcome& outcome, int index) {
  const FieldPiece& piece = outcome.result.fields.at(index).piece;
  return nb::make_tuple(to_numpy<double>(piece.points), to_numpy<int>(piece.triangles),
                        arrays_of(piece.point_data), arrays_of(piece.cell_data));
}

/// With each finer level as a field of its own.
std::vector<GridField> grids_of(const Outcome& outcome) {
  std::vector<GridField> all;
  for (const GridField& field : outcome.result.grids) {
    all.push_back({field.name, field.step, field.piece});
    for (int level = 0; const GridPiece& piece : field.finer)
      all.push_back({fmt::format("{}_level{}", field.name, ++level), field.step, piece});
  }
  return all;
}

/// The first cell's centre, the spacing, the names with their components, and the numbers as
/// [z][y][x][column].
nb::tuple grid_of(const Outcome& outcome, int index) {
  const GridPiece piece = grids_of(outcome).at(index).piece;
  const VoxelGrid& grid = piece.grid;
  nb::list arrays;
  for (const GridPiece::Array& array : piece.arrays)
    arrays.append(nb::make_tuple(array.name, array.components));
  std::vector<std::size_t> shape(grid.size.rbegin(), grid.size.rend());
  shape.push_back(piece.columns());
  const Vec3 first = grid.center_of({});
  return nb::make_tuple(nb::make_tuple(first.x, first.y, first.z), grid.spacing, arrays,
                        to_numpy<double>(piece.read(0, grid.row_count()), shape));
}

template <class Fields>
nb::list names_of(const Fields& fields) {
  nb::list names;
  for (const auto& field : fields) names.append(nb::make_tuple(to_text(field.name), field.step));
  return names;
}

void bind_outcome(nb::module_& module) {
  nb::class_<Outcome>(module, "Outcome")
      .def("summary",
           [](const Outcome& self) {
             return make_summary(self.result, self.record)
                 .dump(-1, ' ', false, Json::error_handler_t::replace);
           })
      .def("text",
           [](const Outcome& self) {
             return to_text(format_results(self.result.results, self.result.errors));
           })
      .def("tables", tables_of)
      .def("pieces", [](const Outcome& self) { return names_of(self.result.fields); })
      .def("grids", [](const Outcome& self) { return names_of(grids_of(self)); })
      .def("piece", piece_of)
      .def("grid", grid_of)
      .def_prop_rw(
          "case_text", [](const Outcome& self) { return to_text(self.record.resolved_case); },
          [](Outcome& self, std::string text) { self.record.resolved_case = std::move(text); })
      .def("report",
           [](const Outcome& self) {
             Report report;
             without_gil([&] { report = make_report(self.result, self.record); });
             return nb::make_tuple(to_text(report.body),
                                   nb::bytes(report.picture.data(), report.picture.size()));
           })
      .def("save", [](const Outcome& self, const std::filesystem::path& folder, bool overwrites) {
        Warnings warnings;
        without_gil([&] {
          const FolderLock lock(folder);
          ResultWriter writer({folder, self.record.inputs, {}, overwrites});
          warnings = writer.make_way();
          std::ranges::move(writer.finish(self.result, self.record), std::back_inserter(warnings));
        });
        return to_texts(warnings);
      });
}

/// Its state must stay whole, so signals are answered between steps.
class Live {
 public:
  Live(const Case& input, const std::string& device, const std::filesystem::path& name,
       const std::optional<std::filesystem::path>& resumed) {
    if (resumed) own_folders_.insert(std::filesystem::weakly_canonical(*resumed));
    without_gil([&] {
      const LaunchPoll poll(signal_check());
      const Stopwatch watch;
      passed_over = Device::open_suitable(device, {}, [&](const Device& candidate) {
        const Case own = input.copy();
        simulation_ = std::make_unique<LiveSimulation>(own, candidate, resumed);
        device_ = std::make_unique<SharedDevice>(SharedDevice{candidate});
        record_ = record_of(own, candidate.info(), watch.seconds(), name);
        record_.resumed_from_step = simulation_->steps();
      });
    });
  }

  template <class Work>
  auto read(Work&& work) {
    decltype(work(*simulation_)) found{};
    on_device(*device_, false, [&] { found = work(*simulation_); });
    return found;
  }

  template <class Work>
  void change(Work&& work) {
    on_device(*device_, false, [&] {
      const Stopwatch watch;
      work(*simulation_);
      record_.solve_seconds += watch.seconds();
    });
  }

  Outcome outcome() {
    return read([&](LiveSimulation& simulation) { return Outcome{simulation.result(), record_}; });
  }

  void checkpoint(const std::filesystem::path& folder, bool overwrites) {
    on_device(*device_, false, [&] {
      const FolderLock lock(folder);
      const std::filesystem::path place = std::filesystem::canonical(folder);
      if (!overwrites && !own_folders_.contains(place) && std::filesystem::exists(place / checkpoint_name))
        throw InputError(
            "{}: this holds the checkpoint of another run; resume from it, choose another folder, or pass "
            "overwrite=True",
            folder.string());
      simulation_->save_checkpoint(folder);
      own_folders_.insert(place);
    });
  }

  Warnings passed_over;

 private:
  std::unique_ptr<SharedDevice> device_;
  std::unique_ptr<LiveSimulation> simulation_;
  RunRecord record_;
  std::set<std::filesystem::path> own_folders_;  ///< whose checkpoints it has read or written
};

void bind_live(nb::module_& module) {
  nb::class_<Live>(module, "Live")
      .def(nb::init<const Case&, const std::string&, const std::filesystem::path&,
                    const std::optional<std::filesystem::path>&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("time", [](Live& self) { return self.read(std::mem_fn(&LiveSimulation::time)); })
      .def("steps", [](Live& self) { return self.read(std::mem_fn(&LiveSimulation::steps)); })
      .def("time_step", [](Live& self) { return self.read(std::mem_fn(&LiveSimulation::time_step)); })
      .def("step",
           [](Live& self, std::int64_t count) {
             self.change([&](auto& live) { live.step(count, signal_check()); });
           })
      .def("advance_to",
           [](Live& self, double time) {
             self.change([&](auto& live) { live.advance_to(time, signal_check()); });
           })
      .def("advance_to_end",
           [](Live& self) { self.change([](auto& live) { live.advance_to_end(signal_check()); }); })
      .def("checkpoint", &Live::checkpoint)
      .def("shapes",
           [](Live& self) {
             nb::dict shapes;
             for (const NamedField& entry : self.read(std::mem_fn(&LiveSimulation::fields)))
               shapes[entry.name.c_str()] = entry.shape;
             return shapes;
           })
      .def("get",
           [](Live& self, const std::string& name) {
             StateArray array = self.read([&](auto& live) { return live.get(name); });
             return to_numpy<double>(std::move(array.values), array.shape);
           })
      .def("set",
           [](Live& self, const std::string& name, const Numbers<double>& values) {
             self.change([&](auto& live) { live.set(name, span_of(values)); });
           })
      .def("take_warnings",
           [](Live& self) {
             Warnings warnings = self.read(std::mem_fn(&LiveSimulation::take_warnings));
             std::ranges::move(std::exchange(self.passed_over, {}), std::back_inserter(warnings));
             return to_texts(warnings);
           })
      .def("outcome", &Live::outcome);
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<Case>(module, "Case")
      .def_static("load",
                  [](const std::filesystem::path& file, const std::vector<std::string>& overrides) {
                    return Case::load(file, overrides);
                  })
      .def_static("parse", [](const std::string& text, const std::filesystem::path& folder,
                              const std::vector<std::string>& overrides) {
        return Case::parse(text, folder / "", overrides);
      });
  bind_outcome(module);
  bind_live(module);
  module.def("run", run);
}

}  // namespace fieldline::python
