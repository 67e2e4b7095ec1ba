#include "report/draw/streamlines.hpp"

namespace fieldline::draw {
namespace {

class Tracer {
 public:
  Tracer(Raster& raster, int columns, int rows, std::span<const std::array<double, 2>> stream)
      : raster_(raster),
        columns_(columns),
        rows_(rows),
        stream_(stream),
        gap_(std::max(4, std::max(raster.width, raster.height) / 130)),
        across_(raster.width / gap_ + 1),
        owners_(std::size_t{1} * across_ * (raster.height / gap_ + 1)) {}

  void trace_all() {
    for (int y = 3 * gap_ / 2; y < raster_.height; y += 3 * gap_)
      for (int x = 3 * gap_ / 2; x < raster_.width; x += 3 * gap_) {
        const Vec3 seed{1.0 * x, 1.0 * y, 0};
        if (is_crowded(seed)) continue;
        ++line_;
        for (const double way : {-1, 1}) trace(seed, way);
      }
  }

 private:
  /// In samples. It is not finite in a solid.
  [[nodiscard]] Vec3 direction_at(Vec3 place) const {
    const double u = std::clamp(place.x / raster_.width * columns_ - 0.5, 0.0, columns_ - 1.0),
                 v = std::clamp(place.y / raster_.height * rows_ - 0.5, 0.0, rows_ - 1.0);
    Vec3 sum;
    for (int k = 0; k < 4; ++k) {
      const int column = std::min(static_cast<int>(u) + k % 2, columns_ - 1),
                row = std::min(static_cast<int>(v) + k / 2, rows_ - 1);
      const auto [along, upward] = stream_[std::size_t{1} * row * columns_ + column];
      sum = sum + (1 - std::abs(u - column)) * (1 - std::abs(v - row)) * Vec3{along, upward, 0};
    }
    return sum / norm(sum);
  }

  [[nodiscard]] int& owner_at(Vec3 place) {
    return owners_[static_cast<int>(place.y) / gap_ * across_ + static_cast<int>(place.x) / gap_];
  }
  [[nodiscard]] bool holds(Vec3 place) const {
    return place.x >= 0 && place.y >= 0 && place.x < raster_.width - 1 && place.y < raster_.height - 1;
  }
  [[nodiscard]] bool is_crowded(Vec3 seed) {
    return std::ranges::any_of(
        std::array<Vec3, 7>{{{}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 2, 0}, {0, -2, 0}}},
        [&](Vec3 step) { return holds(seed + gap_ * step) && owner_at(seed + gap_ * step) != 0; });
  }

  /// Until it meets a solid or another line, or comes back to where it has been.
  void trace(Vec3 place, double way) {
    std::map<const int*, int> first_visits;
    for (int step = 0; holds(place); ++step) {
      int& owner = owner_at(place);
      const Vec3 first = direction_at(place);
      if ((owner != 0 && owner != line_) ||
          step - first_visits.try_emplace(&owner, step).first->second > 3 * gap_ || !is_finite(first))
        return;
      owner = line_;
      for (int k = 0; k < 4; ++k) {
        Color& color = raster_.colors[raster_.index_of(
            static_cast<int>(place.x) + k % 2, raster_.height - 1 - static_cast<int>(place.y) - k / 2)];
        color = mix(color, {255, 255, 255}, 0.4);
      }
      place = place + way * direction_at(place + way / 2 * first);
    }
  }

  Raster& raster_;
  int columns_, rows_;
  std::span<const std::array<double, 2>> stream_;
  int gap_;  ///< in samples: the edge of the squares that each hold one line
  int across_;
  std::vector<int> owners_;
  int line_ = 0;
};

}  // namespace

void add_streamlines(Raster& raster, int columns, int rows, std::span<const std::array<double, 2>> stream) {
  Tracer(raster, columns, rows, stream).trace_all();
}

}  // namespace fieldline::draw
