#include "io/shape_model_file.hpp"

#include <ostream>

#include "base/packer.hpp"
#include "fieldline/base/error.hpp"
#include "fieldline/base/files.hpp"
#include "io/checkpoint_file.hpp"

namespace fieldline {
namespace {

constexpr std::string_view model_magic = "FLSHAPES";
constexpr int model_format = 1;

/// All but the modes, which follow it without a length.
void pack_head(Packer& packer, ShapeModel& model) {
  SurfaceMesh& mesh = model.reference;
  packer(mesh.vertices, mesh.triangles);
  mesh.groups.resize(packer.length(mesh.groups.size()));
  for (Group& group : mesh.groups) packer(group.name, group.number, group.triangles);
  packer(model.mean, model.total_variance, model.variances);
}

bool is_consistent(const ShapeModel& model) {
  const SurfaceMesh& mesh = model.reference;
  const auto all_below = [](const auto& values, int end) {
    return std::ranges::all_of(values, [&](int value) { return value >= 0 && value < end; });
  };
  return !mesh.triangles.empty() && !model.variances.empty() && model.mean.size() == mesh.vertices.size() &&
         std::ranges::all_of(mesh.triangles,
                             [&](const Triangle& t) { return all_below(t, count_of(mesh.vertices)); }) &&
         std::ranges::all_of(mesh.groups, [&](const Group& group) {
           return all_below(group.triangles, mesh.triangle_count());
         });
}

}  // namespace

void write_shape_model(std::ostream& file, const ShapeModel& model) {
  ShapeModel head{model.reference, model.mean, model.variances, {}, model.total_variance};
  Packer packer;
  packer.bytes = model_magic;
  int format = model_format;
  packer(format);
  pack_head(packer, head);
  const std::span<const std::byte> modes = std::as_bytes(std::span(model.modes));
  std::uint32_t checksum = checksum_of(modes, checksum_of(std::as_bytes(std::span(packer.bytes))));
  file << packer.bytes << std::string_view(reinterpret_cast<const char*>(modes.data()), modes.size())
       << packed(checksum);
}

ShapeModel read_shape_model(const std::filesystem::path& path) {
  std::string bytes = read_file(path);
  return with_place(path.string(), [&] {
    if (!bytes.starts_with(model_magic))
      throw InputError("this is no shape model; name the model.fls that a shape-model case wrote");
    const auto damaged = [] {
      return InputError("the file is damaged or cut short; copy or build it again");
    };
    if (bytes.size() < 24) throw damaged();
    std::int64_t format = 0, checksum = 0;
    const std::size_t size = bytes.size() - 8;
    unpack(bytes.substr(8, 8), format);
    unpack(bytes.substr(size), checksum);
    if (checksum != checksum_of(std::as_bytes(std::span(bytes).first(size)))) throw damaged();
    if (format != model_format)
      throw InputError("the model has the format {}, and this version reads only {}; update Fieldline",
                       format, model_format);
    Packer packer(std::move(bytes.erase(0, 16)));
    ShapeModel model;
    pack_head(packer, model);
    if (!is_consistent(model) || model.mean.size() * model.variances.size() > size / sizeof(Vec3))
      throw damaged();
    model.modes.resize(model.mean.size() * model.variances.size());
    packer.raw(model.modes.data(), model.modes.size() * sizeof(Vec3));
    return model;
  });
}

}  // namespace fieldline
