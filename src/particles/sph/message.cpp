#include "particles/sph/message.hpp"

#include <cstring>

namespace fieldline::sph {
namespace {

/// A piece bounds the memory that packing takes on the device.
constexpr std::size_t piece_particles = 1 << 20, tag_bytes = 2 * sizeof(int);

}  // namespace

std::string Message::bytes_of(std::span<const int> chosen) const {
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

void Message::append(std::string_view bytes) {
  const std::size_t number_bytes = bytes.size() / (record_bytes_ + tag_bytes) * record_bytes_;
  append_bytes(numbers, bytes.substr(0, number_bytes));
  append_bytes(tags, bytes.substr(number_bytes));
}

void Message::change_each(const std::function<void(int, std::span<double, record_size>)>& change) {
  with_precision(precision_, [&]<class Real>(Real) {
    for (int n = 0; n < count(); ++n) {
      std::array<Real, record_size> stored{};
      std::array<double, record_size> wide{};
      std::memcpy(stored.data(), &numbers[n * record_bytes_], sizeof(stored));
      std::ranges::copy(stored, wide.begin());
      change(n, wide);
      std::ranges::copy(wide, stored.begin());
      std::memcpy(&numbers[n * record_bytes_], stored.data(), sizeof(stored));
    }
  });
}

void Message::regrid(const CellGrid& from, const Context& to) {
  change_each([&](int n, std::span<double, record_size> record) {
    const Place moved = to.place_of(to.unscaled(from.place_of(key(n), vector_at(&record[record_place]))));
    std::ranges::copy(moved.numbers, &record[record_place]);
    tags[std::size_t{2} * n] = static_cast<int>(moved.key);
  });
}

void Message::append(const HostColumns& given) {
  const int first = count();
  resize(first + count_of(given.ids));
  change_each([&](int n, std::span<double, record_size> record) {
    if (n < first) return;
    const std::size_t k = n - first;
    std::copy_n(&given.places[4 * k], 4, &record[record_place]);
    std::copy_n(&given.motions[4 * k], 4, &record[record_motion]);
    std::copy_n(&given.accelerations[4 * k], 4, &record[record_acceleration]);
    tags[std::size_t{2} * n] = static_cast<int>(given.keys[k]);
    tags[std::size_t{2} * n + 1] = given.ids[k];
  });
}

void RecordMover::reserve(std::size_t count) {
  if (std::min(count, piece_particles) <= chosen_.size()) return;
  context_.device.finish();
  count = std::min(count + count / 4, piece_particles);
  numbers_ = context_.zeros(stress_record_size * count);
  tags_ = context_.device.allocate<int>(2 * count);
  chosen_ = context_.device.allocate<int>(count);
}

void RecordMover::launch(bool packs, const Arrays& arrays, std::span<const int> chosen, int size) {
  chosen_.write(chosen);
  context_.kernels.launch("move_records", Grid::covering(chosen.size(), 256), packs,
                          Host::Packing{count_of(chosen), size, chosen_, numbers_, tags_}, arrays.particles,
                          arrays.stresses);
}

void RecordMover::pack(const Arrays& from, std::span<const int> chosen, Message& message) {
  reserve(chosen.size());
  message.resize(count_of(chosen));
  for (std::size_t first = 0; first < chosen.size(); first += piece_particles) {
    const std::size_t count = std::min(piece_particles, chosen.size() - first);
    launch(true, from, chosen.subspan(first, count), message.size_);
    numbers_.memory().read(
        0, std::span(message.numbers).subspan(first * message.record_bytes_, count * message.record_bytes_));
    tags_.read(std::span(message.tags).subspan(2 * first, 2 * count));
  }
}

void RecordMover::unpack(const Message& message, const Arrays& to, std::span<const int> chosen) {
  reserve(chosen.size());
  for (std::size_t first = 0; first < chosen.size(); first += piece_particles) {
    const std::size_t count = std::min(piece_particles, chosen.size() - first);
    numbers_.memory().write(
        0, std::span(message.numbers).subspan(first * message.record_bytes_, count * message.record_bytes_));
    tags_.write(std::span(message.tags).subspan(2 * first, 2 * count));
    launch(false, to, chosen.subspan(first, count), message.size_);
  }
}

}  // namespace fieldline::sph
