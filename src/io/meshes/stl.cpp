// STL, text and binary. Each solid of a text file is a group. Stored normals are ignored.

#include "io/meshes/formats.hpp"

namespace fieldline {
namespace {

constexpr std::size_t header_bytes = 80, facet_bytes = 50;

void add_facet(SurfaceMesh& mesh) {
  const int end = count_of(mesh.vertices);
  mesh.triangles.push_back({end - 3, end - 2, end - 1});
}

SurfaceMesh read_binary(FileScanner& file) {
  file.skip(header_bytes);
  const std::size_t count = file.binary<std::uint32_t>(), present = file.rest().size() / facet_bytes;
  if (present < count)
    file.fail("truncated file: the header announces {} triangles, but {} follow; copy or export it again",
              count, present);
  if (present > count && file.rest().find_first_not_of('\0', count * facet_bytes) != std::string_view::npos)
    file.fail("the header announces {} triangles, but there are data for {}; export the file again", count,
              present);
  SurfaceMesh mesh;
  for (std::size_t facet = 0; facet < count; ++facet) {
    file.skip(3 * sizeof(float));
    for (int corner = 0; corner < 3; ++corner)
      mesh.vertices.push_back(
          file.finite_point({file.binary<float>(), file.binary<float>(), file.binary<float>()}));
    file.skip(2);
    add_facet(mesh);
  }
  return mesh;
}

void read_text_facet(FileScanner& file, SurfaceMesh& mesh) {
  for (int word = 0; lower_case(file.word()) != "loop"; ++word)
    if (word == 5) file.fail("expected 'outer loop'; the file is damaged, so export it again");
  for (int corner = 0; corner < 3; ++corner) {
    file.expect("vertex");
    mesh.vertices.push_back(file.finite_point({file.number(), file.number(), file.number()}));
  }
  file.expect("endloop");
  file.expect("endfacet");
  add_facet(mesh);
}

SurfaceMesh read_text(FileScanner& file) {
  SurfaceMesh mesh;
  GroupIndex groups(mesh);
  for (int solid = 1; !file.at_end(); ++solid) {
    file.expect("solid");
    const std::string name(file.line());
    const int first = mesh.triangle_count();
    for (std::string word = lower_case(file.word()); !word.starts_with("end");
         word = lower_case(file.word())) {
      if (word == "facet")
        read_text_facet(file, mesh);
      else if (word == "color")
        file.line();
      else if (file.rest().empty())
        file.fail_truncated();
      else
        file.fail("expected 'facet' or 'endsolid' but found '{}'; export the file again", excerpt(word));
    }
    file.line();
    groups.extend(first, name, solid);
  }
  return mesh;
}

}  // namespace

SurfaceMesh read_stl(FileScanner& file) {
  // Binary headers may begin with "solid" too, but their triangle count and facets hold zero bytes.
  const std::string_view start = file.rest().substr(0, 1024);
  if (start.find('\0') != std::string_view::npos) return read_binary(file);
  return read_text(file);
}

}  // namespace fieldline
