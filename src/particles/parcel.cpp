#include "particles/parcel.hpp"

#include <cstring>

namespace fieldline::sph {
namespace {

constexpr std::size_t piece_particles = 1 << 20, tag_bytes = 2 * sizeof(int);

}  // namespace

std::string Parcel::bytes_of(std::span<const int> chosen) const {
  std::string bytes(chosen.size() * (record_bytes_ + tag_bytes), 0);
  char *number = bytes.data(), *tag = number + chosen.size() * record_bytes_;
  for (std::size_t n = 0, end = 0; n < chosen.size(); n = end) {
    while (++end < chosen.size() && chosen[end] == chosen[end - 1] + 1) {
    }
    std::memcpy(number + n * record_bytes_, &numbers[chosen[n] * record_bytes_], (end - n) * record_bytes_);
    std::memcpy(tag + n * tag_bytes, &tags[std::size_t{2} * chosen[n]], (end - n) * tag_bytes);
  }
  return bytes;
}

void Parcel::append(std::string_view bytes) {
  const std::size_t number_bytes = bytes.size() / (record_bytes_ + tag_bytes) * record_bytes_;
  append_bytes(numbers, bytes.substr(0, number_bytes));
  append_bytes(tags, bytes.substr(number_bytes));
}

void Parcel::regrid(const CellGrid& from, const Frame& to) {
  with_precision(precision_, [&]<class Real>(Real) {
    for (int n = 0; n < count(); ++n) {
      std::array<Real, 4> place{};
      std::memcpy(place.data(), &numbers[n * record_bytes_], sizeof(place));
      Placed placed;
      to.place(to.unscaled(from.place_of(key(n), {place[0], place[1], place[2]})), placed);
      std::ranges::copy(placed.places, place.begin());
      std::memcpy(&numbers[n * record_bytes_], place.data(), sizeof(place));
      tags[std::size_t{2} * n] = static_cast<int>(placed.keys[0]);
    }
  });
}

void Porter::reserve(const Frame& frame, std::size_t count) {
  if (std::min(count, piece_particles) <= chosen_.size()) return;
  frame.device.finish();
  count = std::min(count + count / 4, piece_particles);
  numbers_ = Reals(frame.device, frame.scheme.precision, parcel_size * count);
  tags_ = frame.device.allocate<int>(2 * count);
  chosen_ = frame.device.allocate<int>(count);
}

void Porter::launch(const Frame& frame, const char* kernel, const Arrays& arrays, std::span<const int> chosen,
                    int size) {
  chosen_.write(chosen);
  frame.launch(kernel, Grid::covering(chosen.size(), 256), count_of(chosen), chosen_, size, arrays.stride,
               arrays.places, arrays.motions, arrays.accelerations, arrays.keys, arrays.ids, numbers_, tags_);
}

void Porter::fetch(const Frame& frame, const Arrays& from, std::span<const int> chosen, Parcel& parcel) {
  reserve(frame, chosen.size());
  parcel.resize(count_of(chosen));
  for (std::size_t first = 0; first < chosen.size(); first += piece_particles) {
    const std::size_t count = std::min(piece_particles, chosen.size() - first);
    launch(frame, "pack_particles", from, chosen.subspan(first, count), parcel.size_);
    numbers_.memory().read(
        0, std::span(parcel.numbers).subspan(first * parcel.record_bytes_, count * parcel.record_bytes_));
    tags_.read(std::span(parcel.tags).subspan(2 * first, 2 * count));
  }
}

void Porter::deliver(const Frame& frame, const Parcel& parcel, const Arrays& to,
                     std::span<const int> chosen) {
  reserve(frame, chosen.size());
  for (std::size_t first = 0; first < chosen.size(); first += piece_particles) {
    const std::size_t count = std::min(piece_particles, chosen.size() - first);
    numbers_.memory().write(
        0, std::span(parcel.numbers).subspan(first * parcel.record_bytes_, count * parcel.record_bytes_));
    tags_.write(std::span(parcel.tags).subspan(2 * first, 2 * count));
    launch(frame, "unpack_particles", to, chosen.subspan(first, count), parcel.size_);
  }
}

}  // namespace fieldline::sph
