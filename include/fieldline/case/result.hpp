#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/case/figures.hpp"
#include "fieldline/io/csv.hpp"
#include "fieldline/io/vtk.hpp"

namespace fieldline {

using Json = nlohmann::ordered_json;

struct Overview;

struct Field {
  std::string name;
  /// Fields of one name with a time or a frequency form a series, as those on a grid do.
  std::optional<double> step;
  FieldPiece piece;
  bool is_share = false;  ///< of one rank; otherwise each has the whole
  int level = 0;
};

/// A field on a grid. Its piece can be read only while it is being handed over.
struct GridField {
  std::string name;
  /// Fields of one name with a time form a series. A time that is not later than the last starts it again.
  std::optional<double> step;
  GridPiece piece;
  int level = 0;                      ///< of refinement. A finer field takes the place of those of its name
  std::vector<GridPiece> finer = {};  ///< with the same arrays, where the cells differ in size
};

/// A file in another format than CSV and VTK. Its content is made when it is written.
struct ResultFile {
  std::string name, extension;
  std::function<void(std::ostream&)> write;
};

/// Takes large fields as they arise, so that they need not stay in memory.
using GridSink = std::function<void(const GridField&)>;
using FieldSink = std::function<void(const Field&)>;

/// What a run found, in a form that is the same for every problem.
struct Result {
  std::string problem;
  Precision precision = Precision::float64;
  Json method = Json::object();  ///< what the solver chose
  long long elements = 0, unknowns = 0, steps = 0;
  double substeps = 1;  ///< that an element takes in each, on average
  Warnings warnings;
  Json results = Json::object();
  std::vector<Table> tables;
  std::vector<Field> fields;
  GridSink sink;
  std::vector<GridField> grids;  ///< copies of the fields, where there is no sink
  FieldSink field_sink = {};
  /// The quantities among `results` that answer the user's question. A table whose first title is one of them
  /// is that quantity as a matrix.
  std::vector<std::string> answers = {};
  std::vector<Scene> scenes = {};  ///< the first is the main picture
  std::vector<Plot> plots = {};
  std::optional<Animation> animation = {};
  std::vector<ResultFile> files = {};
  std::multimap<std::array<std::string, 3>, std::size_t> plot_places = {};  ///< the index that `plot` keeps
  std::shared_ptr<const Overview> overview = {};                            ///< of the set-up
  /// The estimated absolute error of each number in `results`, at the same place. It is null or missing where
  /// there is none.
  Json errors = Json::object();
  std::vector<std::string> missed = {};  ///< why the accuracy was not reached

  /// The table of this name, which is added with these columns if there is none.
  Table& table(const std::string& name, std::vector<std::string> columns);
  /// The plot of these quantities and this subject, which is added if there is none.
  Plot& plot(const Plot& heading);
  void add(const GridField& field);
  /// To `field_sink`, or without one to `fields`.
  void add_field(Field field);
  /// Adds a warning unless it is already there.
  void warn(const Warning& sentence);
  template <class First, class... Args>
  void warn(fmt::format_string<First, Args...> text, First&& first, Args&&... args) {
    warn(fmt::format(text, std::forward<First>(first), std::forward<Args>(args)...));
  }
};

/// Whether its first title names a quantity, and its other titles are those of its rows.
[[nodiscard]] inline bool is_matrix_table(const Table& table) {
  return table.columns.size() == table.rows.size() + 1 && table.columns[0].starts_with(table.name + '_');
}

/// The arrays of `all` whose names begin with one of `wanted`.
[[nodiscard]] std::vector<FieldArray> chosen_arrays(std::vector<FieldArray> all,
                                                    const std::vector<std::string>& wanted);

/// A member whose name is known to be new. It saves the search through all others, as `object[name]` makes.
[[nodiscard]] Json& add_member(Json& object, const std::string& name);

/// Numbers stay numbers, complex ones become [re, im] and points [x, y, z].
[[nodiscard]] inline Json json_of(double value) { return value; }
[[nodiscard]] inline Json json_of(Complex value) { return {value.real(), value.imag()}; }
[[nodiscard]] inline Json json_of(Vec3 value) { return {value.x, value.y, value.z}; }
template <class T>
[[nodiscard]] Json json_of(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(json_of(value));
  return list;
}

}  // namespace fieldline
