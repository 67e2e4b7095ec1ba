#include "particles/sph/chooser.hpp"

namespace fieldline::sph {

void Chooser::choose(const Host::Selection& among, const Keys& keys, Host::ZoneTest one, Host::ZoneTest other,
                     Host::Selection& chosen) {
  const auto reserve = [&](Ints& numbers, int count) {
    if (count <= count_of(numbers)) return;
    context_.device.finish();
    numbers = context_.device.allocate<int>(count + count / 4);
  };
  const Grid grid = Grid::covering(among.count + 1, 256);
  reserve(marks_, among.count + 1);
  context_.kernels.launch("mark_chosen", grid, context_.cells, among, keys, one, other, marks_);
  scanner_.scan(marks_, among.count + 1, marks_);
  marks_.read({&chosen.count, 1}, among.count);
  reserve(chosen.indices, chosen.count);
  context_.kernels.launch("list_marked", grid, among, marks_, chosen.indices);
}

}  // namespace fieldline::sph
