#include "study/uncertainty.hpp"

#include "run/result_packing.hpp"
#include "study/result_statistics.hpp"
#include "study/study.hpp"

namespace fieldline {
namespace {

constexpr std::size_t most_sample_columns = 64, most_sample_warnings = 3;

const IntegerKey shapes_key{{.name = "samples",
                             .fallback = "32",
                             .range = {2, 10000},
                             .help = "Shapes to solve on, beside the one as drawn."}};
const TextKey sampling_key{
    {.name = "sampling",
     .fallback = "\"balanced\"",
     .choices = {"balanced", "independent"},
     .help = "Balanced shapes have exactly the model's mean, and its variance in each mode."}};

/// The first numbers of each sample, and why one has none.
class SampleLog {
 public:
  SampleLog(std::vector<std::string> first_titles, std::vector<Table::Cell> first_cells)
      : table_{"samples", std::move(first_titles)}, first_cells_(std::move(first_cells)) {
    table_.columns.insert(table_.columns.end(), {"sample", "not_solved"});
    first_number_ = table_.columns.size();
  }

  void begin(const Result& nominal) {
    known_ = nominal.warnings;
    for (const auto& [path, value] : varying_numbers(nominal.results))
      if (table_.columns.size() < most_sample_columns) table_.columns.push_back(path);
  }

  void add_solved(const Result& sample) {
    const auto numbers = varying_numbers(sample.results);
    for (const Warning& warning : sample.warnings)
      if (warnings_.size() < most_sample_warnings && std::ranges::count(known_, warning) == 0)
        warnings_.add("Sample {}: {}", table_.rows.size(), std::string(known_.emplace_back(warning)));
    std::vector<Table::Cell>& row = add_row("");
    for (std::size_t n = first_number_; n < row.size(); ++n) row[n] = numbers.at(n - first_number_).second;
    moments_.add({&numbers.at(0).second, 1});
    if (moments_.count < 2) return;
    settling_.add(moments_.count, moments_.means[0]);
    settling_.spread.push_back(moments_.spreads()[0]);
  }

  void add_unsolved(const std::string& reason) {
    if (unsolved_.empty()) first_reason_ = fmt::format("In sample {}, {}", table_.rows.size(), reason);
    unsolved_.push_back(count_of(table_.rows));
    add_row(reason);
  }

  void require_two_solved() const {
    if (moments_.count < 2)
      throw RunError(
          "{} of the {} samples cannot be solved. {}. Lower the deviation, raise the length, or align the "
          "examples",
          unsolved_.size(), table_.rows.size(), first_reason_);
  }

  void report(Result& nominal, bool has_plot) {
    nominal.results["samples"] = {
        {"drawn", table_.rows.size()}, {"solved", moments_.count}, {"not_solved", unsolved_}};
    if (!unsolved_.empty())
      nominal.warn(fmt::format(
          "{} of the {} samples fold the surface or are otherwise unfit, and were not solved. {}. The "
          "statistics leave them out, so the spreads are likely too small; samples.csv lists them.",
          unsolved_.size(), table_.rows.size(), first_reason_));
    for (const std::string& warning : warnings_) nominal.warn(warning);
    const std::string& first = table_.columns[first_number_];
    if (has_plot) nominal.plot({"samples", first.substr(0, first.find('.')), first}).curves = {settling_};
    nominal.tables.push_back(std::move(table_));
  }

  friend void serialize(Members& members, SampleLog& log) {
    members("table", log.table_)("known", log.known_)("warnings", log.warnings_)("unsolved", log.unsolved_);
    members("first_reason", log.first_reason_)("moments", log.moments_)("settling", log.settling_);
  }

 private:
  std::vector<Table::Cell>& add_row(const std::string& reason) {
    std::vector<Table::Cell> row = first_cells_;
    row.insert(row.end(), {1.0 * count_of(table_.rows), reason});
    row.resize(table_.columns.size(), double{NAN});
    return table_.rows.emplace_back(std::move(row));
  }

  Table table_;
  std::vector<Table::Cell> first_cells_;
  std::size_t first_number_;
  Warnings known_, warnings_;
  std::vector<int> unsolved_;
  std::string first_reason_;
  ResultStatistics::Moments moments_;  ///< of the first number
  Curve settling_;
};

}  // namespace

const TableKey& Uncertainty::key() {
  static const TableKey table{
      {.name = "uncertainty",
       .members = KeyList{&shapes_key, &sampling_key} + ShapeInput::keys(),
       .help = "Solves again on shapes from a shape model, for the mean and the spread of each result."}};
  return table;
}

std::optional<Uncertainty> Uncertainty::read(const Section& root, const SurfaceInput& surface,
                                             const SurfaceMesh& mesh, Warnings& warnings) {
  if (!root.has(key())) return std::nullopt;
  return Uncertainty(root[key()], surface, mesh, warnings);
}

Uncertainty::Uncertainty(const Section& table, const SurfaceInput& surface, const SurfaceMesh& mesh,
                         Warnings& warnings)
    : input_(table, &surface, mesh, warnings),
      count_(table[shapes_key]),
      is_balanced_(table[sampling_key] == "balanced") {}

void Uncertainty::draw(const Device& device, Result& result) {
  model_ = input_.build(device, result, {});
  draws_ = shape_model::draw(model_, count_, input_.seed);
  if (is_balanced_) shape_model::balance(draws_);
  result.method["captured"] = model_.captured();
  result.method["sampling"] = is_balanced_ ? "balanced" : "independent";
}

void Uncertainty::run(Result& result, const SurfaceMesh& mesh, const Solver& solve, const Communicator& ranks,
                      Checkpoints& checkpoints, const Progress& progress, std::optional<double> frequency,
                      const Constraint& constrain) const {
  const SurfaceInterpolation onto_mesh(model_.reference, mesh.vertices);
  const auto shape_of = [&](std::span<const double> coefficients) {
    std::vector<Vec3> displacement = onto_mesh(model_.displacement(coefficients));
    if (constrain) std::ranges::transform(mesh.vertices, displacement, displacement.begin(), constrain);
    return displaced(mesh, displacement);
  };
  const FoldCheck find_fold(mesh);
  const std::vector<std::string> first_titles(frequency ? 1 : 0, "frequency_hz");
  const std::vector<Table::Cell> first_cells(first_titles.size(), frequency.value_or(0));
  SampleLog log(first_titles, first_cells);
  ResultStatistics statistics;

  Study study{"shape", "shapes", {{"as-drawn", "as drawn"}}, {}, {}};
  for (int index = 0; index < count_; ++index)
    study.runs.push_back({std::to_string(index), fmt::format("sample {}", index)});
  study.solve = [&](int run, Result& sample, const Progress& part, Checkpoints&) {
    if (run == 0) return solve(sample = result, std::nullopt, part);
    SurfaceMesh shape = shape_of(draws_.at(run - 1));
    try {
      if (const auto fold = find_fold(shape)) throw InputError("{}", *fold);
      solve(sample, std::move(shape), part);
    } catch (const InputError& error) {
      sample = Result();
      sample.results["not_solved"] = error.what();
    } catch (const RunError& error) {
      throw RunError("{}: {}", study.runs[run].label, error.what());
    }
  };
  study.absorb = [&](int run, Result sample, Result& nominal) {
    if (run == 0) {
      nominal = std::move(sample);
      log.begin(nominal);
    } else if (sample.results.contains("not_solved")) {
      log.add_unsolved(sample.results["not_solved"]);
    } else {
      statistics.add(sample);
      log.add_solved(sample);
    }
  };
  study.sums = [&](Archive& archive) {
    archive.members("uncertainty")("nominal", result)("pictures", result.scenes)("log", log)("statistics",
                                                                                             statistics);
  };
  study.conclude = [&](Result& nominal) {
    log.require_two_solved();
    statistics.report(nominal, first_titles, first_cells);
    log.report(nominal, !frequency);
  };
  study.run(ranks, checkpoints, result, progress);
}

}  // namespace fieldline
