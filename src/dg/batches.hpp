#pragma once

#include "device/halo.hpp"
#include "fieldline/dg/model.hpp"

namespace fieldline::dg {

/// Whether its metric is stored at each point of the quadrature.
[[nodiscard]] inline bool counts_as_curved(const Model& model, int element) {
  return model.mesh().is_curved(element) || model.material(element).is_anisotropic();
}

/// Beside that of a straight element in a plain material, from the rates of the kernels.
[[nodiscard]] int work_of(const Model& model, int element);

/// A rank's elements in the order of the device. Its ranges of batches are: straight, straight in the PML,
/// curved in the PML, curved, and last the ghosts that others only read. The first ghost holds the zeros
/// beyond walls, and the others the neighbours on other ranks, and then the sheets. Within each range
/// the levels ascend, and a batch has one of them.
struct Batches {
  static constexpr int no_element = -1;

  /// `its_levels` has one for each element, or none.
  Batches(const Model& model, std::span<const int> its_levels, int its_lanes, const Communicator& ranks);

  [[nodiscard]] bool owns(int element) const { return slots[element] >= 0 && slots[element] < owned * lanes; }
  [[nodiscard]] int level_of_batch(int batch) const { return levels[elements[batch * lanes]]; }

  /// For each batch, face and lane: 4 times the slot beyond it, plus the face there.
  [[nodiscard]] std::vector<int> links(const Model& model) const;
  /// The pairs of E and H that the flux of the elements up to a level reads across the cuts.
  [[nodiscard]] std::map<int, Halo::Route> routes(const Model& model, int order, int level) const;
  /// The ghost of a side that carries a current.
  [[nodiscard]] int slot_of_sheet(const Model& model, int side) const {
    return first_sheet + position_in(sheets, std::min(side, model.back_of_sheet(side).value_or(side)));
  }

  /// The owned batches with an element for which `holds` is true.
  [[nodiscard]] std::vector<int> batches_with(const std::function<bool(int element)>& holds) const;
  [[nodiscard]] bool is_at_cut(const Model& model, int element) const;
  /// Whether a neighbour takes shorter steps.
  [[nodiscard]] bool is_border(const Model& model, int element) const;

  /// For each batch from `first` to `last` and each of `points`, DG_LANES of each of the numbers that
  /// `of(element, point)` gives, or `filler` in an empty slot. A row of padding follows.
  template <std::size_t count, class Function>
  [[nodiscard]] std::vector<double> entries(int first, int last, int points,
                                            const std::array<double, count>& filler, Function&& of) const {
    std::vector<double> values((static_cast<std::size_t>(last - first) * points * count + 2) * lanes);
#pragma omp parallel for
    for (int slot = first * lanes; slot < last * lanes; ++slot)
      for (int point = 0; point < points; ++point) {
        const std::array<double, count> numbers =
            elements[slot] == no_element ? filler : of(elements[slot], point);
        const std::size_t start = (static_cast<std::size_t>(slot / lanes - first) * points + point) * count;
        for (std::size_t k = 0; k < count; ++k) values[(start + k) * lanes + slot % lanes] = numbers[k];
      }
    return values;
  }

  int lanes;
  int first_pml = 0, first_curved = 0, pml_end = 0, owned = 0, all = 0;
  int first_sheet = 0;        ///< the slot
  int top_level = 0;          ///< of all ranks
  std::vector<int> levels;    ///< of each element
  std::vector<int> sheets;    ///< this rank's among `find_sheets`
  std::vector<int> owners;    ///< the rank of each element
  std::vector<int> elements;  ///< in each owned slot
  std::vector<int> slots;     ///< of each element; -1 for one that has none
};

}  // namespace fieldline::dg
