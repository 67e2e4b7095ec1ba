#include "report/grid_slabs.hpp"

namespace fieldline {

GridSlabs::GridSlabs(const GridPiece& piece, const Communicator& ranks)
    : piece_(piece), own_end_(piece.row_cuts[ranks.rank() + 1]) {
  const std::vector<int>& cuts = piece.row_cuts;
  const int rows = piece.grid.layer_rows(), last = piece.grid.row_count() / rows - 1;
  std::vector<std::string> parcels(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const int first = pieces(cuts[rank], rows), next = pieces(cuts[rank + 1], rows);
    if (first == next || (first == last && last > 0)) continue;
    writers.push_back(rank);
    const LayerRange range = layers.emplace_back(LayerRange{first, std::min(next, last)});
    if (rank == ranks.rank()) own_layers_ = range;
    if (const int from = cuts[ranks.rank()], end = std::min(own_end_, (range.last + 1) * rows);
        rank < ranks.rank() && from < end)
      parcels[rank] = to_bytes(piece.read(from, end - from));
  }
  for (const std::string& bytes : ranks.trade(std::move(parcels))) append_bytes(fetched_, bytes);
}

void GridSlabs::write_own(std::ostream& file) const {
  GridPiece whole = piece_;
  whole.read = [this, width = std::ptrdiff_t{piece_.columns()} * piece_.grid.size[0]](int first, int count) {
    const int own = std::clamp(own_end_ - first, 0, count);
    std::vector<double> values = own > 0 ? piece_.read(first, own) : std::vector<double>();
    if (own < count)
      values.insert(values.end(), fetched_.begin() + width * (first + own - own_end_),
                    fetched_.begin() + width * (first + count - own_end_));
    return values;
  };
  write_vti(file, whole, own_layers_);
}

}  // namespace fieldline
