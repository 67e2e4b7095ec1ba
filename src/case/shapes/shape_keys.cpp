#include "case/shapes/shape_keys.hpp"

#include "fieldline/base/host.hpp"

namespace fieldline {
namespace {

constexpr double least_quiet_fraction = 0.9, least_quiet_vertex_fraction = 0.7;

const IntegerKey modes_key{
    {.name = "modes",
     .range = {1, 5000},
     .help = "By default all of scalings and examples, and up to 300 smooth ones: those that capture 99 % of "
             "the variance, and 90 % of each entry's and each vertex's."}};
const IntegerKey nystroem_points_key{
    {.name = "nystroem_points",
     .fallback = "500",
     .range = {1, 1e9},
     .help = "Vertices at which a smooth covariance is decomposed. No more are taken than the mesh has."}};
const IntegerKey shape_seed_key{
    {.name = "seed", .fallback = "1", .range = {0, 2e9}, .help = "Of the samples."}};

}  // namespace

KeyList ShapeInput::keys() { return {&modes_key, &nystroem_points_key, &shape_seed_key, &covariance_key}; }

ShapeInput::ShapeInput(const Section& table, const SurfaceInput* surface, SurfaceMesh mesh,
                       Warnings& warnings)
    : process(read_covariances(table, surface, std::move(mesh), warnings)), seed(table[shape_seed_key]) {
  process.modes = table.optional(modes_key);
  if (process.used_points() > 0) process.nystroem_points = table[nystroem_points_key];
  if (process.nystroem_rows() > shape_model::most_nystroem_rows)
    table.fail(&nystroem_points_key, "{} points are past the limit of {} for this covariance",
               process.used_points(),
               shape_model::most_nystroem_rows / (process.nystroem_rows() / process.used_points()));
  if (const auto free = static_cast<double>(available_host_memory()); process.bytes() > free)
    table.fail(&modes_key,
               "the model needs about {} of memory, but the host has {}; lower modes, or raise mesh.size",
               format_bytes(process.bytes()), format_bytes(free));
}

ShapeModel ShapeInput::build(const Device& device, Result& result, const Progress& progress) const {
  ShapeModel model = shape_model::build(device, process, progress);
  const int points = process.used_points();
  result.method["modes"] = model.mode_count();
  if (points > 0) result.method["nystroem_points"] = points;
  const char* const advice =
      process.lost_variance > model.total_variance / 20 ? "Build the saved model again with more modes."
      : points > 0 && points < count_of(model.mean)     ? "Raise modes, and then nystroem_points."
                                                        : "Raise modes.";
  if (model.captured() < least_quiet_fraction)
    result.warn(fmt::format(
        "With {}, the model captures only {:.3g} % of the variance, so the samples vary too little. {}",
        counted(model.mode_count(), "mode"), 100 * model.captured(), advice));
  else if (const auto [vertex, captured] = weakest_vertex(process, model);
           captured < least_quiet_vertex_fraction)
    result.warn(
        fmt::format("With {}, the model captures only {:.0f} % of the variance near {}, so the samples vary "
                    "too little there. {}",
                    counted(model.mode_count(), "mode"), 100 * captured,
                    format_point(model.reference.vertices[vertex]), advice));
  else if (const auto term = doubtful_term(process, model))
    result.warn(
        fmt::format("With {}, the model may miss most of covariance.{}, which is small beside the others. {}",
                    counted(model.mode_count(), "mode"), *term, advice));
  return model;
}

}  // namespace fieldline
