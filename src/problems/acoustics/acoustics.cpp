#include "geometry/bodies/bodies.hpp"
#include "problems/acoustics/solve.hpp"
#include "problems/acoustics/sweep.hpp"
#include "problems/common/boundary_elements.hpp"
#include "problems/common/memory.hpp"
#include "problems/problems.hpp"
#include "run/resumable_job.hpp"

namespace fieldline {
namespace {

constexpr double elements_per_wavelength = 6, usual_accuracy = 1e-2;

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

/// The first mesh at some frequencies.
struct FirstMesh {
  TrueSurface surface;
  std::optional<bem::Ground> ground;  ///< with its tolerance
  std::shared_ptr<const bem::AcousticDomain> domain = {};
};
using Start = std::shared_ptr<const FirstMesh>;

class AcousticsJob final : public ResumableJob {
 public:
  AcousticsJob(const Section& root, const Device& device, Warnings& warnings)
      : accuracy_(root, usual_accuracy),
        case_{device,
              read_solve_settings(root, device, false, accuracy_),
              root[medium_key][sound_speed_key],
              root[medium_key][density_key],
              root[side_key] == "interior",
              {root, root[side_key] == "interior"},
              {root, root[side_key] == "interior", warnings}},
        frequencies_(root[frequency_key]),
        has_regions_(root.has(SurfaceInput::group_key)),
        fineness_(first_fineness(accuracy_, !root.has(Uncertainty::key()))),
        ground_(read_ground(root)),
        surface_(root, warnings) {
    if (surface_.least_triangle_count() > largest_unchecked_mesh)
      require_memory(surface_, device_, settings_, least_unknowns(std::nullopt), true);
    given_ = finest_ = make_start(std::nullopt, warnings);
    const auto mesh = std::make_shared<const SurfaceMesh>(given_->surface.mesh);
    surface_.save(mesh);
    case_.sources.show(*root.overview(), mesh, case_.is_interior);
    longest_edge_ = longest_edge(*given_->domain->mesh());
    require_memory(surface_, device_, settings_, unknowns(given_), true);
    refine_for_highest_frequency(root, warnings);
    if (!accuracy_.estimates && !needs_refining(std::ranges::min(frequencies_)))
      warnings.append(given_->domain->warnings());
    if (!accuracy_.estimates) warnings.append(finest_->domain->warnings());
    case_.sources.check(*given_->domain, frequencies_, warnings);
    if (!accuracy_.estimates) case_.sources.check_resolution(*given_->domain, warnings);
    case_.output.check(*given_->domain, warnings);
    uncertainty_ = Uncertainty::read(root, surface_, *mesh, warnings);
    if (const int ranks = device_.ranks().size(); ranks > count_of(frequencies_) && !uncertainty_)
      warnings.add(Severity::note, "Ranks share out the frequencies, so {} of the {} have no work.",
                   ranks - count_of(frequencies_), ranks);
  }

  [[nodiscard]] Plan plan() const override {
    const SurfaceMesh& mesh = *finest_->domain->mesh();
    return Uncertainty::with_samples(
        {mesh.triangle_count(),
         unknowns(finest_),
         system_bytes(device_, settings_, unknowns(finest_), true),
         {{"compression", settings_.compresses(device_, unknowns(finest_), true)},
          {"frequencies", frequencies_.size()},
          {"excitations", case_.sources.excitation_names().size()},
          {"mesh", describe_mesh(mesh, finest_->surface.patches)}}},
        uncertainty_);
  }

  [[nodiscard]] std::vector<std::string> free_keys() const override { return {"frequency", "accuracy"}; }

  void serialize_plan(Archive& archive, const Checkpoints& checkpoints, Warnings& warnings) override {
    bool cuts_regions = !archive.is_reading;
    archive.members("plan")("cuts_regions", cuts_regions);
    if (archive.is_reading && cuts_regions && checkpoints.has_changed("accuracy"))
      checkpoints.refuse("its frequencies have another accuracy");
    if (!cuts_regions && has_regions_)
      warnings.emplace_back(
          "The frequencies in the checkpoint have groups of whole triangles, and the others have the exact "
          "areas of their regions. Start afresh for one curve.");
  }

  void run_with(Result& result, const Progress& progress, Checkpoints& checkpoints) override {
    result.method = {{"formulation", given_->domain->surrounds_body() ? "burton-miller" : "direct"},
                     {"basis", "linear"}};
    result.answers = {"frequency_hz", "spl_db", "spl_1m_db", "radiated_power_w", "absorbed_power_w"};
    if (uncertainty_) uncertainty_->draw(device_, result);
    const Communicator& ranks = device_.ranks();
    Study sweep = frequency_study(frequencies_, ranks);
    for (int index = 0; index < count_of(frequencies_); ++index) {
      const double frequency = frequencies_[index];
      const double triangles = std::max(
          surface_.least_triangle_count(size_limit(frequency)) * (needs_refining(frequency) ? 1.5 : 0),
          1.0 * given_->domain->mesh()->triangle_count());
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
  [[nodiscard]] static int unknowns(const Start& start) {
    return count_of(start->domain->with_images()->vertices);
  }
  /// A surface has at least half as many vertices as triangles.
  [[nodiscard]] double least_unknowns(std::optional<double> limit) const {
    return surface_.least_triangle_count(limit) / 2;
  }
  [[nodiscard]] double size_limit(double frequency) const {
    return case_.sound_speed / frequency / elements_per_wavelength;
  }
  [[nodiscard]] bool needs_refining(double frequency) const { return longest_edge_ > size_limit(frequency); }
  [[nodiscard]] double highest_frequency() const { return *std::ranges::max_element(frequencies_); }

  [[nodiscard]] Start make_start(std::optional<double> limit, Warnings& warnings) const {
    Fineness fineness = fineness_;
    fineness.size = limit;
    FirstMesh start{surface_.mesh_with(fineness), ground_};
    with_place(surface_.place(), [&] {
      warnings.append(unite_bodies(start.surface.mesh, true));
      if (start.ground) warnings.append(start.ground->settle(start.surface.mesh));
      start.domain = case_.domain_of(start.surface.mesh, start.ground);
    });
    return std::make_shared<const FirstMesh>(std::move(start));
  }
  [[nodiscard]] Start refined_start(double frequency) const {
    Warnings repeated;
    return make_start(size_limit(frequency), repeated);
  }

  void refine_for_highest_frequency(const Section& root, Warnings& warnings) {
    const double highest = highest_frequency();
    if (!needs_refining(highest)) return;
    const auto require_fit = [&](double unknowns) {
      const double across = bounding_box(given_->domain->mesh()->vertices).diagonal();
      if (const auto shortfall = memory_shortfall(device_, settings_, unknowns, true))
        refuse_for_memory(
            device_,
            fmt::format(
                "{}: at {:g} Hz the mesh, {:.4g} m across, spans {:.0f} wavelengths. With six elements a "
                "wavelength it {}. Check mesh.unit, or lower the frequency",
                root.place(&frequency_key), highest, across, across * highest / case_.sound_speed,
                *shortfall));
    };
    require_fit(least_unknowns(size_limit(highest)));
    finest_ = refined_start(highest);
    require_fit(unknowns(finest_));
    if (accuracy_.goal) return;
    warnings.add(Severity::note,
                 "Above {:.4g} Hz the mesh has fewer than six elements a wavelength, so it is refined at "
                 "each such frequency: from {} to {} triangles at {:g} Hz.",
                 case_.sound_speed / longest_edge_ / elements_per_wavelength,
                 given_->domain->mesh()->triangle_count(), finest_->domain->mesh()->triangle_count(),
                 highest);
  }

  void run_frequency(Result& result, const SweepPoint& sweep_point, const Communicator& ranks,
                     Checkpoints& checkpoints, const Progress& progress) const {
    const double frequency = sweep_point.frequency.value();
    const Start start = !needs_refining(frequency)         ? given_
                        : frequency == highest_frequency() ? finest_
                                                           : refined_start(frequency);
    AcousticSolve solve(case_, accuracy_, start->surface, start->ground, sweep_point);
    result.answers = {"radiated_power_w", "spl_db", "spl_1m_db"};
    if (uncertainty_) return solve.run(result, progress, checkpoints, *uncertainty_, ranks, frequency);
    solve.run(result, progress, checkpoints);
  }

  Accuracy accuracy_;
  AcousticCase case_;
  const Device& device_ = case_.device;
  const bem::SolveSettings& settings_ = case_.settings;
  std::vector<double> frequencies_;
  bool has_regions_;
  Fineness fineness_;
  std::optional<bem::Ground> ground_;
  SurfaceInput surface_;
  Start given_, finest_;
  std::optional<Uncertainty> uncertainty_;
  double longest_edge_ = 0;  ///< of the given mesh
};

}  // namespace

Problem acoustics_problem() {
  return {"acoustics",
          "Sound of one frequency at a time, around bodies and screens or inside closed surfaces.",
          KeyList{&frequency_key, &side_key, &Accuracy::key} + solver_keys() +
              KeyList{&SurfaceInput::mesh_key, &SurfaceInput::group_key, &medium_key, &ground_key,
                      &AcousticSources::boundary_key, &AcousticSources::source_key} +
              AcousticOutput::keys() + KeyList{&Uncertainty::key()},
          prepare<AcousticsJob>};
}

}  // namespace fieldline
