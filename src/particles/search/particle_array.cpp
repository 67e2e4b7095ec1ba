#include "fieldline/particles/particle_array.hpp"

#include "fieldline/base/lists.hpp"
#include "particles/search/named.hpp"
#include "particles/search/program.hpp"

namespace fieldline {

ParticleArray::ParticleArray(Device device, std::span<const Vec3> positions, Precision precision)
    : device_(std::move(device)), precision_(precision), size_(positions.size()) {
  constexpr std::size_t most = 2000000000;  // an int indexes them
  if (size_ > most) throw InputError("{} particles are past the limit of {} in one array", size_, most);
  std::vector<double> column(size_);
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < size_; ++i) column[i] = positions[i][axis];
    add_reals({"xyz"[axis]}, column);
  }
  add_integers("id", indices(count_of(positions)));
}

void ParticleArray::check_new(const std::string& name, std::size_t count) const {
  if (reals_.contains(name) || integers_.contains(name))
    throw InputError("the particles have a property '{}' already; choose another name", name);
  if (count != 0 && count != size_)
    throw InputError("the property '{}' has {} values for {} particles", name, count, size_);
}

const Reals& ParticleArray::add_reals(const std::string& name, std::span<const double> values) {
  check_new(name, values.size());
  return reals_[name] =
             values.empty() ? Reals(device_, precision_, size_) : Reals(device_, precision_, values);
}

const Buffer<int>& ParticleArray::add_integers(const std::string& name, std::span<const int> values) {
  check_new(name, values.size());
  return integers_[name] = values.empty() ? device_.zeros<int>(size_) : device_.upload(values);
}

const Reals& ParticleArray::reals(const std::string& name) const {
  return named(reals_, name, "real property");
}

const Buffer<int>& ParticleArray::integers(const std::string& name) const {
  return named(integers_, name, "integer property");
}

void ParticleArray::reorder(const Buffer<int>& order) {
  if (order.size() != size_)
    throw InputError("an order of {} does not fit {} particles", order.size(), size_);
  const KernelSet kernels(device_, search_program(), {precision_});
  const auto move_all = [&](const auto& columns, const auto& spare, const char* kernel) {
    for (const auto& [name, column] : columns) {
      kernels.launch(kernel, grid_over(size_), count_of(order), order, column, spare);
      column.memory().copy_from(spare.memory());
    }
    device_.finish();
  };
  move_all(reals_, Reals(device_, precision_, size_), "gather_reals");
  move_all(integers_, device_.allocate<int>(size_), "gather_words");
}

}  // namespace fieldline
