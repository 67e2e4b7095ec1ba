#include "io/meshes/msh.hpp"

#include <set>
#include <unordered_map>

#include "fieldline/base/numbers.hpp"
#include "fieldline/base/text.hpp"

namespace fieldline {
namespace {

struct ElementType {
  int dimension, nodes;
};

/// Gmsh's element types 1 to 31.
constexpr std::array<ElementType, 31> element_types{
    {{1, 2},  {2, 3},  {2, 4},  {3, 4}, {3, 8}, {3, 6},  {3, 5},  {1, 3},  {2, 6}, {2, 9},  {3, 10},
     {3, 27}, {3, 18}, {3, 14}, {0, 1}, {2, 8}, {3, 20}, {3, 15}, {3, 13}, {2, 9}, {2, 10}, {2, 12},
     {2, 15}, {2, 15}, {2, 21}, {1, 4}, {1, 5}, {1, 6},  {3, 20}, {3, 35}, {3, 56}}};

class MshReader {
 public:
  explicit MshReader(FileScanner& file) : file_(file) {}

  MshFile read() {
    while (!file_.at_end()) {
      const std::string section(file_.line());
      if (!section.starts_with('$') || (version_ == 0 && section != "$MeshFormat" && section != "$Comments"))
        file_.fail("expected a section of a Gmsh mesh but found '{}'; export from Gmsh as MSH 4.1 or 2.2",
                   excerpt(section));
      read_section(section);
      file_.expect("$End" + section.substr(1));
    }
    return std::move(mesh_);
  }

 private:
  void read_section(const std::string& section) {
    if (section == "$MeshFormat") return read_format();
    if (section == "$PhysicalNames") return read_names();
    if (section == "$Entities") return read_entities(false);
    if (section == "$PartitionedEntities") return read_entities(true);
    if (section == "$Nodes") return version_ == 2 ? read_nodes_2(false) : read_nodes_4();
    if (section == "$ParametricNodes") return read_nodes_2(true);
    if (section == "$Elements") return version_ == 2 ? read_elements_2() : read_elements_4();
    file_.skip(file_.rest().find("$End" + section.substr(1)));
  }

  int integer() { return is_binary_ ? file_.binary<std::int32_t>() : static_cast<int>(file_.integer()); }
  long long size() {
    return is_binary_ && has_wide_sizes_ ? file_.binary<std::int64_t>()
           : is_binary_                  ? integer()
                                         : file_.integer();
  }
  std::size_t count() { return file_.checked_count(size()); }
  double real() { return is_binary_ ? file_.binary<double>() : file_.number(); }
  void skip_reals(int reals) {
    for (int i = 0; i < reals; ++i) real();
  }
  std::vector<int> integer_list() {
    std::vector<int> list(count());
    for (int& value : list) value = std::abs(integer());  // a sign gives an orientation
    return list;
  }
  /// A count that is text in binary files too.
  std::size_t count_line() { return file_.checked_count(file_.to_integer(file_.line())); }

  void read_format() {
    const double version = file_.number();
    if (version != 4.1 && (version < 2 || version >= 3))
      file_.fail("MSH version {} is not read; save the mesh from Gmsh as version 4.1 or 2.2", version);
    version_ = static_cast<int>(version);
    is_binary_ = file_.integer() != 0;
    has_wide_sizes_ = file_.integer() == 8 && version_ == 4;
    file_.line();
    if (is_binary_) file_.swaps_bytes = integer() != 1;
  }

  void read_names() {
    for (std::size_t left = count_line(); left > 0; --left) {
      const std::array key{file_.integer(), file_.integer()};
      std::string_view name = file_.line();
      if (name.size() >= 2 && name.front() == '"' && name.back() == '"')
        name = name.substr(1, name.size() - 2);
      mesh_.names[{key[0], key[1]}] = name;
    }
  }

  void read_entities(bool is_partitioned) {
    if (is_partitioned) {
      size();
      for (std::size_t ghost_values = 2 * count(); ghost_values > 0; --ghost_values) integer();
    }
    const std::array counts{count(), count(), count(), count()};
    for (int dimension = 0; dimension < 4; ++dimension)
      for (std::size_t i = 0; i < counts[dimension]; ++i) {
        const std::pair entity{dimension, integer()};
        if (is_partitioned) {
          if (integer() != dimension) interfaces_.insert(entity);
          integer();
          integer_list();
        }
        skip_reals(dimension == 0 ? 3 : 6);
        physical_tags_[entity] = integer_list();
        if (dimension > 0) mesh_.boundaries[entity] = integer_list();
      }
  }

  void read_node(long long tag) {
    node_indices_[tag] = count_of(mesh_.nodes);
    mesh_.nodes.push_back(file_.finite_point({real(), real(), real()}));
  }

  void read_nodes_2(bool is_parametric) {
    for (std::size_t left = count_line(); left > 0; --left) {
      read_node(size());
      if (!is_parametric) continue;
      const int dimension = integer();
      integer();
      skip_reals(dimension % 3);
    }
  }

  /// The number of blocks; the totals after it are not needed.
  std::size_t read_block_count() {
    const std::size_t blocks = count();
    for (int total = 0; total < 3; ++total) size();
    return blocks;
  }

  void read_nodes_4() {
    for (std::size_t blocks = read_block_count(); blocks > 0; --blocks) {
      const std::array header{integer(), integer(), integer()};  // dimension, entity, whether parametric
      std::vector<long long> tags(count());
      for (long long& tag : tags) tag = size();
      for (const long long tag : tags) {
        read_node(tag);
        if (header[2] != 0) skip_reals(header[0]);
      }
    }
  }

  [[nodiscard]] MshFile::Block new_block(int type, int entity, std::vector<int> physical_tags) const {
    if (type < 1 || type > count_of(element_types))
      file_.fail("{} are not read; mesh with triangles of order 1 or 2, or tetrahedra of order 1 to 3",
                 name_of_element_type(type));
    return {type, element_types[type - 1].dimension, element_types[type - 1].nodes, entity,
            std::move(physical_tags)};
  }

  void read_element_nodes(MshFile::Block& block, long long number) {
    block.tags.push_back(number);
    for (int i = 0; i < block.nodes_per_element; ++i) {
      const long long tag = size();
      const auto found = node_indices_.find(tag);
      if (found == node_indices_.end())
        file_.fail("an element uses node {}, which the file does not have; export it again", tag);
      block.nodes.push_back(found->second);
    }
  }

  void read_element_2(int number, int type, int tag_count) {
    std::vector<int> tags(file_.checked_count(tag_count));
    for (int& tag : tags) tag = integer();
    tags.resize(2);
    std::vector<int> physical;
    if (tags[0] != 0) physical.push_back(std::abs(tags[0]));
    std::vector<MshFile::Block>& blocks = mesh_.blocks;
    if (blocks.empty() || blocks.back().type != type || blocks.back().entity != tags[1] ||
        blocks.back().physical_tags != physical)
      blocks.push_back(new_block(type, tags[1], physical));
    read_element_nodes(blocks.back(), number);
  }

  void read_elements_2() {
    for (auto left = static_cast<long long>(count_line()); left > 0;) {
      if (!is_binary_) {
        const std::array header{integer(), integer(), integer()};  // number, type, tag count
        read_element_2(header[0], header[1], header[2]);
        --left;
        continue;
      }
      const std::array header{integer(), integer(), integer()};  // type, element count, tag count
      for (int i = 0; i < header[1]; ++i, --left) read_element_2(integer(), header[0], header[2]);
    }
  }

  void read_elements_4() {
    for (std::size_t blocks = read_block_count(); blocks > 0; --blocks) {
      const std::array header{integer(), integer(), integer()};  // dimension, entity, type
      const std::pair entity{header[0], header[1]};
      MshFile::Block block = new_block(header[2], header[1], physical_tags_[entity]);
      for (std::size_t left = count(); left > 0; --left) read_element_nodes(block, size());
      if (!interfaces_.contains(entity)) mesh_.blocks.push_back(std::move(block));
    }
  }

  FileScanner& file_;
  MshFile mesh_;
  int version_ = 0;
  bool is_binary_ = false, has_wide_sizes_ = false;
  std::unordered_map<long long, int> node_indices_;
  std::map<std::pair<int, int>, std::vector<int>> physical_tags_;  ///< by dimension and entity
  std::set<std::pair<int, int>> interfaces_;
};

}  // namespace

std::string name_of_element_type(int type) {
  const std::map<std::string, std::set<int>> families{
      {"quadrangles", {3, 10, 16, 36, 37, 38, 39, 40, 41}},
      {"hexahedra", {5, 12, 17, 92, 93, 94, 99, 100, 101}},
      {"prisms", {6, 13, 18, 90, 91, 106, 111, 112, 113}},
      {"pyramids", {7, 14, 19, 118, 119, 120, 125, 126, 127}},
      {"tetrahedra of an order above 3", {30, 31, 71, 72, 73, 74, 75}},
      {"incomplete tetrahedra", {32, 33, 137}}};
  const auto family =
      std::ranges::find_if(families, [&](const auto& entry) { return entry.second.contains(type); });
  return fmt::format("{} (Gmsh's element type {})", family == families.end() ? "elements" : family->first,
                     type);
}

MshFile read_msh(FileScanner& file) { return MshReader(file).read(); }

}  // namespace fieldline
