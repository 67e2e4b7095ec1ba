#include "lbm/lattice/engine.hpp"

#include "fieldline/base/host.hpp"
#include "fieldline/base/text.hpp"
#include "fieldline/device/binary16.hpp"

namespace fieldline::lbm {
namespace {

constexpr std::size_t folded_records = 256;
constexpr int group_items = 256;

template <class Stored>
class TypedEngine final : public Engine {
  using Real = Arithmetic<Stored>;
  static constexpr Precision precision =
      sizeof(Real) == sizeof(float) ? Precision::float32 : Precision::float64;

  template <class... Parameters>
  using LatticeKernel = Kernel<void(int, int, int, int, In<int>, In<int>, int, Real, Real, Real, Real, Real,
                                    Real, Real, Real, In<Real>, Parameters...)>;
  template <class... Parameters>
  using BorderKernel =
      LatticeKernel<In<BorderCell>, In<Link>, int, int, Real, In<Real>, Out<Real>, Parameters...>;
  template <class... Parameters>
  using LeakKernel =
      Kernel<void(In<BorderCell>, In<Link>, int, int, Real, In<Real>, Out<Real>, int, Parameters...)>;
  using CrossingKernel = BorderKernel<int, int, int, int, Out<Stored>>;
  using BulkKernel = LatticeKernel<int, int, int, In<Stored>, Out<Stored>>;

 public:
  explicit TypedEngine(const Arrays& arrays)
      : arrays_(arrays), device_(arrays.device), common_(arrays.specialization) {}

  void collide_and_stream(const Queue& queue, int pattern, RowRange rows) override {
    // With 16 bits, one cell does not keep enough bytes in flight.
    const bool takes_two = sizeof(Stored) == sizeof(binary16) && arrays_.directions <= 19 &&
                           arrays_.flags == 0 && !arrays_.cells.is_indirect();
    const int per_item = takes_two ? 2 : 1;
    std::optional<BulkKernel>& kernel = bulk_[{pattern, arrays_.flags}];
    if (!kernel)
      build(kernel, "collide_and_stream", bulk_program,
            arrays_.bulk_specialization(pattern)
                .define("MODEL_FLAGS", arrays_.flags)
                .define("ITEM_CELLS", per_item));
    launch(*kernel, queue, arrays_.grid_over(rows.count(), per_item), pattern, rows.first, rows.count(),
           populations(), Buffer<Stored>(arrays_.written()));
  }

  void merge_steps(int first_step, const Wavefront& plan) override {
    build(merge_, "merge_steps", bulk_program, common_);
    for (const int is_wedge : {0, 1})
      launch_at_border(*merge_, device_.queue(), Grid::covering(plan.slabs, 1), arrays_.links.row_borders,
                       arrays_.links.has_senders ? 1 : 0, first_step, plan.steps, plan.outer_is_y ? 1 : 0,
                       plan.strip, plan.first, plan.end, is_wedge, populations());
  }

  void send_at_border(const Queue& queue, RowRange rows, int done, bool is_shifted) override {
    if (arrays_.links.has_senders)
      visit_border(send_, "send_at_border", queue, rows, done, is_shifted, arrays_.written());
  }
  void receive_at_border(const Queue& queue, RowRange rows, int done, bool is_shifted) override {
    visit_border(receive_, "receive_at_border", queue, rows, done, is_shifted, arrays_.populations);
  }
  void average_leaks(int done) override {
    const WallLeaks& leaks = arrays_.leaks;
    launch_on_leaks(follow_leaks_, "follow_leaks", leaks.members.size() / 2, done, leaks.members);
    launch_on_leaks(sum_leaks_, "sum_leaks", leaks.share_sums.size(), leaks.members, leaks.share_starts,
                    reals(leaks.share_sums));
    built(average_leaks_, "average_leaks")(Grid::covering(leaks.groups, 64), leaks.groups, leaks.group_starts,
                                           reals(leaks.share_sums), reals(leaks.inverse_sizes),
                                           reals(leaks.group_means));
  }
  void set_leak_sources() override {
    const WallLeaks& leaks = arrays_.leaks;
    launch_on_leaks(set_sources_, "set_leak_sources", leaks.members.size() / 2, leaks.members,
                    reals(leaks.group_means));
  }
  void aim_links(int patch, double scale, double per_speed, double offset) override {
    const LinkTable& links = arrays_.links;
    if (links.count_in(patch) == 0) return;
    built(aim_, "aim_links")(Grid::covering(links.count_in(patch)), links.patch_starts[patch],
                             links.count_in(patch), links.records(), scale, per_speed, offset,
                             reals(arrays_.link_state), reals(arrays_.values));
  }
  void sum_links(int patch, const Reals& state, int which, int sums, int shares, const Reals& weights,
                 const Reals& parts) override {
    const LinkTable& links = arrays_.links;
    built(sum_links_, "sum_links")(Grid::covering(std::size_t{1} * sums * shares, 64),
                                   links.patch_starts[patch], links.count_in(patch), links.records(), which,
                                   sums, shares, reals(state), reals(weights), reals(parts));
  }

  void read_cells(int first, int count, bool is_shifted, int columns, const Reals& fields) override {
    launch(built(read_, "read_cells"), device_.queue(), Grid::covering(count), first, count, is_shifted,
           populations(), columns, reals(fields));
  }
  void write_cells(int first, int count, bool is_shifted, bool keeps_stress, const Reals& fields) override {
    launch(built(write_, "write_cells"), device_.queue(), Grid::covering(count), first, count, is_shifted,
           keeps_stress, populations(), reals(fields));
  }
  void copy_populations(int first, int count, bool is_shifted, bool is_restoring, const Memory& lattice,
                        const Memory& records) override {
    launch(built(copy_, "copy_populations"), device_.queue(), Grid::covering(count), first, count, is_shifted,
           is_restoring, Buffer<Stored>(lattice), Buffer<Stored>(records));
  }
  void sum_cells(bool is_shifted, const Buffer<int>& starts, const Buffer<int>& cells, const Reals& weights,
                 const Reals& sums) override {
    const int count = static_cast<int>(starts.size()) - 1;
    launch(built(sum_, "sum_cells"), device_.queue(), Grid::covering(count, 32), count, is_shifted,
           populations(), starts, cells, reals(weights), reals(sums));
  }

  std::vector<double> find_totals(bool is_shifted, const Reals& earlier) override {
    const std::size_t rows = arrays_.cells.rows, cells = rows * arrays_.cells.pitch;
    // Few enough cells in a record that its sums keep their digits, and the same on any number of threads.
    const Grid grid = arrays_.takes_rows
                          ? Grid::covering(std::min(rows, pieces<std::size_t>(cells, 4096)), 1)
                          : Grid::covering(std::min(cells, std::max<std::size_t>(cells / 256, 1 << 17)));
    const std::size_t count = grid.groups[0] * grid.group_size[0], folded = std::min(count, folded_records);
    if (records_.memory().bytes() == 0) {
      records_ = Reals(device_, precision, count * TOTAL_COLUMNS);
      folded_ = Reals(device_, precision, folded * TOTAL_COLUMNS);
    }
    launch(built(totals_, "find_totals"), device_.queue(), grid, arrays_.cells.rows, is_shifted,
           populations(), reals(earlier), reals(records_));
    built(fold_, "fold_totals")(Grid::covering(folded * TOTAL_COLUMNS, TOTAL_COLUMNS),
                                static_cast<int>(count), reals(records_), reals(folded_));
    return folded_.download();
  }

 private:
  [[nodiscard]] Buffer<Stored> populations() const { return Buffer<Stored>(arrays_.populations); }
  static Buffer<Real> reals(const Reals& numbers) { return Buffer<Real>(numbers.memory()); }

  template <class Signature>
  void build(std::optional<Kernel<Signature>>& kernel, const char* name, Program (*program)(),
             const Specialization& specialization) const {
    if (!kernel) kernel = device_.kernel<Signature>(program(), name, specialization);
  }
  template <class Signature>
  const Kernel<Signature>& built(std::optional<Kernel<Signature>>& kernel, const char* name) const {
    build(kernel, name, cell_program, common_);
    return kernel.value();
  }

  template <class AnyKernel, class... Rest>
  void launch(const AnyKernel& kernel, const Queue& queue, const Grid& grid, const Rest&... rest) const {
    arrays_.launch(kernel, queue, grid, reals(arrays_.profile), rest...);
  }
  template <class AnyKernel, class... Rest>
  void launch_at_border(const AnyKernel& kernel, const Queue& queue, const Grid& grid,
                        const Rest&... rest) const {
    const Arrays& a = arrays_;
    launch(kernel, queue, grid, a.links.cells, a.links.links, a.links.records(), a.knot, a.slope,
           reals(a.values), reals(a.link_state), rest...);
  }
  template <class AnyKernel, class... Rest>
  void launch_on_leaks(std::optional<AnyKernel>& kernel, const char* name, std::size_t count,
                       const Rest&... rest) const {
    const Arrays& a = arrays_;
    if (count > 0)
      built(kernel, name)(Grid::covering(count, 64), a.links.cells, a.links.links, a.links.records(), a.knot,
                          a.slope, reals(a.values), reals(a.link_state), static_cast<int>(count), rest...);
  }
  void visit_border(std::optional<CrossingKernel>& kernel, const char* name, const Queue& queue,
                    RowRange rows, int done, bool is_shifted, const Memory& lattice) const {
    const int first = arrays_.links.row_starts[rows.first],
              count = arrays_.links.row_starts[rows.end] - first;
    if (count > 0)
      launch_at_border(built(kernel, name), queue, Grid::covering(count, 64), first, count, done, is_shifted,
                       Buffer<Stored>(lattice));
  }

  const Arrays& arrays_;
  const Device& device_;
  Specialization common_;
  std::map<std::array<int, 2>, std::optional<BulkKernel>> bulk_;  ///< by pattern and flags
  std::optional<BorderKernel<In<int>, int, int, int, int, int, int, int, int, Out<Stored>>> merge_;
  std::optional<CrossingKernel> send_, receive_;
  std::optional<LatticeKernel<int, int, int, int, Out<Stored>, Out<Stored>>> copy_;
  std::optional<LatticeKernel<int, int, int, In<Stored>, int, Out<Real>>> read_;
  std::optional<LatticeKernel<int, int, int, int, Out<Stored>, In<Real>>> write_;
  std::optional<LatticeKernel<int, int, In<Stored>, In<int>, In<int>, In<Real>, Out<Real>>> sum_;
  std::optional<LatticeKernel<int, int, In<Stored>, Out<Real>, Out<Real>>> totals_;
  std::optional<Kernel<void(int, In<Real>, Out<Real>)>> fold_;
  std::optional<Kernel<void(int, int, int, Real, Real, Real, In<Real>, Out<Real>)>> aim_;
  std::optional<Kernel<void(int, int, int, int, int, int, In<Real>, In<Real>, Out<Real>)>> sum_links_;
  std::optional<LeakKernel<int, In<int>>> follow_leaks_;
  std::optional<LeakKernel<In<int>, In<int>, Out<Real>>> sum_leaks_;
  std::optional<Kernel<void(int, In<int>, In<Real>, In<Real>, Out<Real>)>> average_leaks_;
  std::optional<LeakKernel<In<int>, In<Real>>> set_sources_;
  Reals records_, folded_;
};

}  // namespace

Arrays::Arrays(const Device& its_device, const Domain& domain, const Scheme& scheme, Addressing addressing)
    : device(its_device),
      takes_rows(device.info().backend == "cpu"),
      directions(domain.velocities.count()),
      cells(device, domain, addressing, scheme.storage),
      links(device, domain, cells, precision_of(scheme.storage)),
      leaks(device, domain, cells, precision_of(scheme.storage)),
      values(device, precision_of(scheme.storage), std::size_t{VALUE_LINES} * links.records()),
      link_state(device, precision_of(scheme.storage), std::size_t{STATE_LINES} * links.records()),
      thinnest_core(std::ranges::min(device.ranks().gather_all(
          std::vector{cells.slab.core.count() / cells.slab.layer_rows / thread_count()}))) {
  const std::size_t bytes = slots() * bytes_of(scheme.storage);
  populations = device.zeros<std::byte>(bytes).memory();
  if (scheme.streaming == Streaming::two_lattices) next_populations = device.zeros<std::byte>(bytes).memory();
  specialization.precision = precision_of(scheme.storage);
  specialization.define("Q", directions);
  specialization.definitions["stored"] = scheme.storage == Storage::float16 ? "binary16" : "scalar";
  specialization.definitions["slot_index"] = slots() >> 32 == 0 ? "unsigned" : "int64";
}

Specialization Arrays::bulk_specialization(int pattern) const {
  return Specialization(specialization)
      .define("PATTERN", pattern)
      .define("IS_INDIRECT", cells.is_indirect() ? 1 : 0)
      .define("GROUP_ITEMS", group_items);
}

std::optional<Wavefront> Arrays::plan_merging(double rows_in_cache, int steps) const {
  if (!takes_rows || cells.is_indirect() || next_populations.bytes() > 0) return std::nullopt;
  if (device.ranks().is_alone()) return plan_wavefront(cells.size, rows_in_cache, steps);
  // The wedges at the cuts take their steps one by one, which moves the fewest bytes at this length. All
  // ranks keep in time.
  const int layer = cells.slab.layer_rows,
            most = std::min(thinnest_core / 2 + 1, 1 + static_cast<int>(std::sqrt(thinnest_core)));
  if (most < 2) return std::nullopt;
  return plan_wavefront(cells.size, cells.core.first / layer, cells.core.end / layer, rows_in_cache,
                        std::min(steps, most));
}

Grid Arrays::grid_over(int rows, int item_cells) const {
  if (takes_rows) return Grid::covering(std::min(rows, 4 * thread_count()), 1);
  return Grid::covering(pieces<std::size_t>(std::size_t{1} * rows * cells.pitch, item_cells), group_items);
}

std::unique_ptr<Engine> Engine::make(const Arrays& arrays, Storage storage) {
  if (storage == Storage::float16) return std::make_unique<TypedEngine<binary16>>(arrays);
  if (storage == Storage::float32) return std::make_unique<TypedEngine<float>>(arrays);
  return std::make_unique<TypedEngine<double>>(arrays);
}

}  // namespace fieldline::lbm
