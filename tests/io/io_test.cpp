#include <bit>

#include "fieldline/io/surface_file.hpp"
#include "geometry/edges.hpp"
#include "geometry/repair.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

using testing::ElementsAre;

SurfaceMesh load(const std::filesystem::path& path) {
  Warnings warnings;
  SurfaceMesh mesh = read_surface(path, warnings);
  EXPECT_THAT(repair(mesh), testing::IsEmpty()) << path;
  return mesh;
}

double group_area(const SurfaceMesh& mesh, const std::string& group) {
  return area(mesh, triangles_in(mesh, std::array{group}));
}

template <class T>
std::string bytes_of(std::initializer_list<T> values, bool is_big_endian = false) {
  std::string bytes;
  for (const T value : values) {
    auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (is_big_endian) std::reverse(raw.begin(), raw.end());
    bytes.append(raw.begin(), raw.end());
  }
  return bytes;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

// Each holds the triangle (0, 0, 0), (2, 0, 0), (0, 3, 0), in a group "7".
const std::string text_stl =
    "solid 7\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex +2.0E+00 0 0\nvertex 0 3 "
    "0\nendloop\nendfacet\nendsolid 7\n";
const std::string obj =
    "# a triangle\nv 0 0 0\nv 2 0 0 1 1 1\nv 0 3 0 # apex\nvt 0 0\ng 7\nf 1/1 2//1 \\\n -1/1/1\n";
const std::string ply_header =
    "ply\nformat ascii 1.0\ncomment element x\nelement vertex 3\nproperty float z\nproperty float "
    "x\nproperty float y\n"
    "element face 1\nproperty list uchar int vertex_indices\nproperty int label\nend_header\n";
const std::string text_ply = ply_header + "0 0 0\n0 2 0\n0 0 3\n3 0 1 2 7\n";
const std::string msh =
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n10 0 0 0\n20 2 0 0\n90 0 3 "
    "0\n$EndNodes\n$Elements\n2\n1 15 2 0 1 10\n"
    "2 2 2 7 1 10 20 90\n$EndElements\n";
const std::vector<std::pair<std::string, std::string>> text_files{
    {"a.STL", text_stl}, {"a.obj", obj}, {"a.ply", text_ply}, {"a.msh", msh}};

std::string binary_stl(int announced) {
  return std::string("solid, as some programs write").append(51, ' ') + bytes_of({announced}) +
         bytes_of<float>({0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0}) + "  ";
}

std::string binary_ply(bool is_big) {
  return replaced(ply_header, "ascii", is_big ? "binary_big_endian" : "binary_little_endian") +
         bytes_of<float>({0, 0, 0, 0, 2, 0, 0, 0, 3}, is_big) + '\3' + bytes_of({0, 1, 2, 7}, is_big);
}

TEST(SurfaceFile, ReadsTextWithAnyLineEndingAndAByteOrderMark) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : text_files)
    for (const std::string& variant : {text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"),
                                       "\xEF\xBB\xBF" + text, text.substr(0, text.size() - 1)})
      EXPECT_EQ(group_area(load(folder.file(name, variant)), "7"), 3) << variant;
}

TEST(SurfaceFile, ReadsBinaryStlAndPly) {
  const TemporaryFolder folder;
  EXPECT_EQ(area(load(folder.file("a.stl", binary_stl(1)))), 3);
  for (const bool is_big : {false, true})
    EXPECT_EQ(group_area(load(folder.file("a.ply", binary_ply(is_big))), "7"), 3);
}

TEST(SurfaceFile, ReadsEveryEncodingOfGmsh) {
  for (const char* name : {"22_binary", "22_overlap", "41_binary", "41_parametric", "41_part2"}) {
    const SurfaceMesh mesh = load(data_file(fmt::format("box_{}.msh", name)));
    EXPECT_NO_THROW(require_closed(mesh, name));
    EXPECT_NEAR(group_area(mesh, "walls"), 3.76, 1e-12) << name;
  }
}

TEST(SurfaceFile, ACutFileIsRefusedOrWhole) {
  const TemporaryFolder folder;
  for (const auto& [name, whole] :
       {text_files[0], text_files[2], text_files[3], {"b.stl", binary_stl(1)}, {"b.ply", binary_ply(true)}})
    for (std::size_t size = 0; size < whole.size(); ++size) {
      try {
        EXPECT_EQ(area(load(folder.file(name, whole.substr(0, size)))), 3) << name << size;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr(name));
      }
    }
}

TEST(SurfaceFile, FaultsNameThePlaceAndTheCause) {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& name, const std::string& text) {
    return load(folder.file(name, text));
  };
  EXPECT_ERROR(read("a.stl", binary_stl(2)), InputError,
               "truncated file: the header announces 2 triangles, but 1 follow");
  EXPECT_ERROR(read("a.stl", binary_stl(0)), InputError, "data for 1");
  EXPECT_ERROR(read("a.stl", replaced(text_stl, "0 3 0", "0 nan 0")), InputError,
               "a.stl:6: the vertex (0, nan, 0) is not finite");
  EXPECT_ERROR(read("a.obj", replaced(obj, "0 3 0", "0 3,5 0")), InputError,
               "a.obj:4: expected a finite number but found '3,5'");
  EXPECT_ERROR(read("a.obj", obj + "f 1 2 4\n"), InputError, "a.obj:9: a face uses vertex 4");
  EXPECT_ERROR(read("a.ply", replaced(text_ply, "vertex 3", "vertex 3000000000")), InputError,
               "truncated file");
  EXPECT_ERROR(read("a.msh", replaced(msh, "20 90\n", "20 91\n")), InputError,
               "a.msh:13: an element uses node 91");
  EXPECT_ERROR(read("a.msh", replaced(msh, "2.2", "4.0")), InputError, "version 4.1 or 2.2");
  EXPECT_ERROR(read("a.sldprt", "part"), InputError, ".msh, .stl, .obj or .ply");
}

TEST(Ply, StripsAreTheTrianglesThatTheyRunThrough) {
  Warnings warnings;
  const SurfaceMesh mesh = read_surface(
      TemporaryFolder().file(
          "a.ply",
          "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
          "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
          "0 0 0\n1 0 0\n0 1 0\n0 0 1\n11 0 2 1 3 -1 1 1 0 3 2 -1\n"),
      warnings);
  EXPECT_THAT(mesh.triangles,
              ElementsAre(Triangle{0, 2, 1}, Triangle{1, 2, 3}, Triangle{0, 1, 3}, Triangle{0, 3, 2}));
}

}  // namespace
}  // namespace fieldline
