#include "geometry/bodies/bodies.hpp"
#include "problems/acoustics/output.hpp"
#include "problems/acoustics/sources.hpp"
#include "problems/acoustics/sweep.hpp"
#include "problems/common/boundary_elements.hpp"
#include "problems/common/memory.hpp"
#include "problems/problems.hpp"
#include "run/resumable_job.hpp"
#include "study/uncertainty.hpp"

namespace fieldline {
namespace {

constexpr double elements_per_wavelength = 6;

const SweepKey frequency_key{{.name = "frequency",
                              .unit = "Hz",
                              .range = positive,
                              .help = "One or several frequencies; a range has 10,000 at most."}};
const TextKey side_key{{.name = "side",
                        .fallback = "\"exterior\"",
                        .choices = {"exterior", "interior"},
                        .help = "Where the fluid is."}};
const NumberKey sound_speed_key{{.name = "sound_speed",
                                 .unit = "m/s",
                                 .fallback = "343",
                                 .range = positive,
                                 .help = "The default is for air at 20 C."}};
const NumberKey density_key{{.name = "density",
                             .unit = "kg/m^3",
                             .fallback = "1.2",
                             .range = positive,
                             .help = "The default is for air at 20 C."}};
const TableKey medium_key{
    {.name = "medium", .members = {&sound_speed_key, &density_key}, .help = "The fluid."}};

const PointKey ground_point_key{
    {.name = "point", .unit = "m", .fallback = "[0, 0, 0]", .help = "Any point of the plane."}};
const PointKey ground_normal_key{
    {.name = "normal", .fallback = "[0, 0, 1]", .help = "Direction into the fluid."}};
const NumberKey ground_tolerance_key{
    {.name = "tolerance",
     .unit = "m",
     .range = {0},
     .help = "Vertices closer to the plane are moved into it. By default 1e-4 of the mesh's diagonal."}};
const TableKey ground_key{
    {.name = "ground",
     .members = {&ground_point_key, &ground_normal_key, &ground_tolerance_key},
     .help = "An endless rigid plane: the ground, or a baffle. Triangles may lie in it."}};

std::optional<bem::Ground> read_ground(const Section& root) {
  if (!root.has(ground_key)) return std::nullopt;
  return bem::Ground{root[ground_key][ground_point_key], root[ground_key].direction(ground_normal_key),
                     root[ground_key].optional(ground_tolerance_key)};
}

using Domain = std::shared_ptr<const bem::AcousticDomain>;

class AcousticsJob final : public ResumableJob {
 public:
  AcousticsJob(const Section& root, Device device, Warnings& warnings)
      : device_(std::move(device)),
        settings_(read_solve_settings(root, device_, false)),
        frequencies_(root[frequency_key]),
        sound_speed_(root[medium_key][sound_speed_key]),
        density_(root[medium_key][density_key]),
        is_interior_(root[side_key] == "interior"),
        has_regions_(root.has(SurfaceInput::group_key)),
        ground_(read_ground(root)),
        sources_(root, is_interior_),
        output_(root, is_interior_, warnings),
        surface_(root, warnings) {
    if (surface_.least_triangle_count() > largest_unchecked_mesh)
      require_memory(surface_, device_, settings_, least_unknowns(std::nullopt), true);
    const auto mesh = std::make_shared<const SurfaceMesh>(united_mesh(std::nullopt, warnings));
    given_ = finest_ = make_domain(*mesh);
    surface_.save(mesh);
    sources_.show(*root.overview(), mesh, is_interior_);
    longest_edge_ = longest_edge(*given_->mesh());
    require_memory(surface_, device_, settings_, unknowns(given_), true);
    refine_for_highest_frequency(root, warnings);
    if (!needs_refining(std::ranges::min(frequencies_))) warnings.append(given_->warnings());
    warnings.append(finest_->warnings());
    sources_.check(*given_, frequencies_, warnings);
    output_.check(*given_, warnings);
    uncertainty_ = Uncertainty::read(root, surface_, *mesh, warnings);
    if (const int ranks = device_.ranks().size(); ranks > count_of(frequencies_) && !uncertainty_)
      warnings.add(Severity::note, "Ranks share out the frequencies, so {} of the {} have no work.",
                   ranks - count_of(frequencies_), ranks);
  }

  [[nodiscard]] Plan plan() const override {
    const SurfaceMesh& mesh = *finest_->mesh();
    return Uncertainty::with_samples(
        {mesh.triangle_count(),
         unknowns(finest_),
         system_bytes(device_, settings_, unknowns(finest_), true),
         {{"compression", settings_.compresses(device_, unknowns(finest_), true)},
          {"frequencies", frequencies_.size()},
          {"excitations", sources_.excitation_names().size()},
          {"mesh", describe_mesh(mesh)}}},
        uncertainty_);
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override { return {"frequency"}; }

  void serialize_plan(Archive& archive, const Checkpoints& /*checkpoints*/, Warnings& warnings) override {
    bool cuts_regions = !archive.is_reading;
    archive.members("plan")("cuts_regions", cuts_regions);
    if (!cuts_regions && has_regions_)
      warnings.emplace_back(
          "The frequencies in the checkpoint have groups of whole triangles, and the others have the exact "
          "areas of their regions. Start afresh for one curve.");
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    result.method = {{"formulation", given_->surrounds_body() ? "burton-miller" : "direct"},
                     {"basis", "linear"}};
    result.answers = {"frequency_hz", "spl_db", "spl_1m_db", "radiated_power_w", "absorbed_power_w"};
    if (uncertainty_) uncertainty_->draw(device_, result);
    const Communicator& ranks = device_.ranks();
    Study sweep = frequency_study(frequencies_, ranks);
    for (int index = 0; index < count_of(frequencies_); ++index) {
      const double frequency = frequencies_[index];
      const double triangles = std::max(
          surface_.least_triangle_count(size_limit(frequency)) * (needs_refining(frequency) ? 1.5 : 0),
          1.0 * given_->mesh()->triangle_count());
      // In pairs of triangles. Compressed, each meets about so many others.
      sweep.runs[index].work =
          triangles *
          (settings_.compresses(device_, triangles / 2, true) ? std::min(triangles, 12000.0) : triangles);
    }
    sweep.is_collective = shares_out_shapes();
    sweep.solve = [&](int index, Result& part, const Progress& stage, Checkpoints& own) {
      SweepPoint point = SweepPoint::in_sweep(frequencies_, index, "");
      point.has_curves = true;  // another list of frequencies may want them
      run_frequency(part, point, sweep.is_collective ? ranks : Communicator(), own, stage);
    };
    sweep.run(ranks, checkpoints, result, progress);
  }

 private:
  /// In place of the frequencies.
  [[nodiscard]] bool shares_out_shapes() const {
    return uncertainty_ && (device_.ranks().is_alone() || device_.ranks().size() > count_of(frequencies_));
  }
  [[nodiscard]] static int unknowns(const Domain& domain) {
    return count_of(domain->with_images()->vertices);
  }
  /// A surface has at least half as many vertices as triangles.
  [[nodiscard]] double least_unknowns(std::optional<double> limit) const {
    return surface_.least_triangle_count(limit) / 2;
  }
  [[nodiscard]] double size_limit(double frequency) const {
    return sound_speed_ / frequency / elements_per_wavelength;
  }
  [[nodiscard]] bool needs_refining(double frequency) const { return longest_edge_ > size_limit(frequency); }
  [[nodiscard]] double highest_frequency() const { return *std::ranges::max_element(frequencies_); }

  [[nodiscard]] SurfaceMesh united_mesh(std::optional<double> limit, Warnings& warnings) const {
    SurfaceMesh mesh = surface_.mesh(limit);
    warnings.append(with_place(surface_.place(), [&] { return unite_bodies(mesh, true); }));
    return mesh;
  }

  [[nodiscard]] Domain make_domain(SurfaceMesh mesh) const {
    const std::vector<int> thin = sources_.thin_triangles(mesh);
    return with_place(surface_.place(), [&] {
      return std::make_shared<bem::AcousticDomain>(std::move(mesh), is_interior_, thin, ground_);
    });
  }
  [[nodiscard]] Domain refined_domain(double frequency) const {
    Warnings repeated;
    return make_domain(united_mesh(size_limit(frequency), repeated));
  }

  void refine_for_highest_frequency(const Section& root, Warnings& warnings) {
    const double highest = highest_frequency();
    if (!needs_refining(highest)) return;
    const auto require_fit = [&](double unknowns) {
      const double across = bounding_box(given_->mesh()->vertices).diagonal();
      if (const auto shortfall = memory_shortfall(device_, settings_, unknowns, true))
        refuse_for_memory(
            device_,
            fmt::format(
                "{}: at {:g} Hz the mesh, {:.4g} m across, spans {:.0f} wavelengths. With six elements a "
                "wavelength it {}. Check mesh.unit, or lower the frequency",
                root.place(&frequency_key), highest, across, across * highest / sound_speed_, *shortfall));
    };
    require_fit(least_unknowns(size_limit(highest)));
    finest_ = refined_domain(highest);
    require_fit(unknowns(finest_));
    warnings.add(Severity::note,
                 "Above {:.4g} Hz the mesh has fewer than six elements a wavelength, so it is refined at "
                 "each such frequency: from {} to {} triangles at {:g} Hz.",
                 sound_speed_ / longest_edge_ / elements_per_wavelength, given_->mesh()->triangle_count(),
                 finest_->mesh()->triangle_count(), highest);
  }

  void run_frequency(Result& result, const SweepPoint& sweep_point, const Communicator& ranks,
                     Checkpoints& checkpoints, const Progress& progress) const {
    const double frequency = sweep_point.frequency.value();
    const Domain domain = !needs_refining(frequency)         ? given_
                          : frequency == highest_frequency() ? finest_
                                                             : refined_domain(frequency);
    const auto solve_shape = [&](Result& sample, std::optional<SurfaceMesh> shape, const Progress& part) {
      const Domain own = shape ? make_domain(std::move(*shape)) : domain;
      Warnings repeated;
      if (shape) sources_.check(*own, std::array{frequency}, repeated);
      sample.results = solve(sample, own, sweep_point, part);
    };
    if (!uncertainty_) return solve_shape(result, std::nullopt, progress);
    const auto keep_in_ground = [&ground = domain->ground()](Vec3 vertex, Vec3 way) {
      const bool is_in_ground = ground && ground->height_of(vertex) <= ground->tolerance.value();
      return is_in_ground ? way - dot(way, ground->normal) * ground->normal : way;
    };
    uncertainty_->run(result, *domain->mesh(), solve_shape, ranks, checkpoints, progress, frequency,
                      keep_in_ground);
  }

  Json solve(Result& result, const Domain& domain, SweepPoint sweep_point, const Progress& progress) const {
    const double frequency = sweep_point.frequency.value();
    for (const std::string& warning : domain->warnings()) result.warn(warning);
    const SurfaceMesh& mesh = *domain->mesh();
    const bem::AcousticModel model{domain, frequency, sound_speed_, density_,
                                   sources_.walls(mesh, frequency)};
    bem::SolveSettings settings = settings_;
    settings.options.progress = progress;
    bem::SolveReport report;
    std::vector<bem::SoundField> sounds;
    try {
      sounds = solve_acoustics(device_, model, sources_.excitations(mesh, frequency), settings, report);
    } catch (const RunError& error) {
      throw RunError("at {:g} Hz: {}", frequency, error.what());
    }
    record_solve(result, settings, report, sweep_point);

    Json entry{{"frequency_hz", frequency},
               {"elements", mesh.triangle_count()},
               {"elements_per_wavelength", sound_speed_ / frequency / longest_edge(mesh)},
               {"iterations", report.solver.iterations}};
    for (std::size_t e = 0; e < sounds.size(); ++e) {
      const std::string& name = sweep_point.excitation = sources_.excitation_names()[e];
      (sounds.size() == 1 ? entry : entry["excitations"][name])
          .update(
              output_.report(result, device_, settings_.for_fields(device_), model, sweep_point, sounds[e]));
    }
    return entry;
  }

  Device device_;
  bem::SolveSettings settings_;
  std::vector<double> frequencies_;
  double sound_speed_, density_;
  bool is_interior_, has_regions_;
  std::optional<bem::Ground> ground_;
  AcousticSources sources_;
  AcousticOutput output_;
  SurfaceInput surface_;
  Domain given_, finest_;
  std::optional<Uncertainty> uncertainty_;
  double longest_edge_ = 0;  ///< of the given mesh
};

}  // namespace

Problem acoustics_problem() {
  return {"acoustics",
          "Sound of one frequency at a time, around bodies and screens or inside closed surfaces.",
          KeyList{&frequency_key, &side_key} + solver_keys() +
              KeyList{&SurfaceInput::mesh_key, &SurfaceInput::group_key, &medium_key, &ground_key,
                      &AcousticSources::boundary_key, &AcousticSources::source_key} +
              AcousticOutput::keys() + KeyList{&Uncertainty::key()},
          prepare<AcousticsJob>};
}

}  // namespace fieldline
