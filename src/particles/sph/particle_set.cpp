#include "particles/sph/particle_set.hpp"

#include <bit>

namespace fieldline::sph {
namespace {

constexpr std::array vectors{&Columns::places, &Columns::motions, &Columns::accelerations};

Columns allocate_columns(const Context& context, int count) {
  const std::size_t numbers = std::size_t{4} * Context::stride_for(count);
  return {context.zeros(numbers), context.zeros(numbers), context.zeros(numbers),
          context.device.allocate<int>(count)};
}

}  // namespace

ParticleSet::ParticleSet(const Context& context, int capacity)
    : stride(Context::stride_for(capacity)),
      sorted(allocate_columns(context, capacity)),
      unsorted(allocate_columns(context, capacity)),
      keys(context.device.allocate<std::uint32_t>(capacity)),
      starts(context.device.zeros<int>(context.grid.count() + 2)),
      order_(context.device.allocate<int>(capacity)),
      sorter_(std::in_place, context.device, capacity) {}

void ParticleSet::grow(const Context& context, int capacity) {
  context.device.finish();
  // Freed first, which lowers the peak of the memory.
  sorted = {};
  starts = {};
  order_ = {};
  sorter_.reset();
  ParticleSet larger(context, capacity);
  larger.count = count;
  if (count > 0) larger.keys.memory().copy_from(keys.memory());
  if (count > 0) larger.unsorted.ids.memory().copy_from(unsorted.ids.memory());
  for (const auto array : vectors) {
    context.kernels.launch("export_vec4", grid(), count, stride, unsorted.*array, larger.sorted.*array);
    context.kernels.launch("import_vec4", grid(), count, larger.stride, larger.sorted.*array,
                           larger.unsorted.*array);
  }
  context.device.finish();
  *this = std::move(larger);
}

void ParticleSet::load(const Context& context, const HostColumns& given) {
  count = count_of(given.ids);
  keys.write(given.keys);
  unsorted.ids.write(given.ids);
  sorted.places.write(given.places);
  sorted.motions.write(given.motions);
  sorted.accelerations.write(given.accelerations);
  for (const auto array : vectors)
    context.kernels.launch("import_vec4", grid(), count, stride, sorted.*array, unsorted.*array);
}

void ParticleSet::sort(const Context& context) {
  sorter_.value().find_order(
      keys, order_, count, static_cast<int>(std::bit_width(static_cast<unsigned>(context.grid.count() + 1))));
  context.kernels.launch("gather_particles", grid(), arrays(unsorted), order_, arrays(sorted));
  find_starts(context);
}

void ParticleSet::find_starts(const Context& context) const {
  const int cells = context.is_split() ? count_of(context.spans) / 2 : context.grid.count() + 2;
  context.kernels.launch("find_starts",
                         Grid::covering(context.is_split() ? cells : pieces(cells, context.start_run), 64),
                         cells, context.start_run, context.spans, count, keys, starts);
}

void ParticleSet::free_work_space() {
  unsorted = {};
  order_ = {};
  sorter_.reset();
}

std::size_t ParticleSet::device_bytes() const {
  return bytes_of(sorted.places, sorted.motions, sorted.accelerations, sorted.ids, unsorted.places,
                  unsorted.motions, unsorted.accelerations, unsorted.ids, keys, starts, order_) +
         (sorter_ ? sorter_->device_bytes() : 0);
}

std::vector<double> ParticleSet::download(const Context& context, const Reals& array) const {
  const Reals flat = context.zeros(std::size_t{4} * count);
  context.kernels.launch("export_vec4", grid(), count, stride, array, flat);
  return flat.download();
}

}  // namespace fieldline::sph
