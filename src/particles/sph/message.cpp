#include "particles/sph/message.hpp"

#include <cstring>

namespace fieldline::sph {
namespace {

/// A piece bounds the memory that packing takes on the device.
constexpr int piece_particles = 1 << 20;
constexpr std::size_t tag_bytes = 2 * sizeof(int);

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

Message::Message(Precision precision, const HostColumns& given) : Message(precision) {
  resize(count_of(given.ids));
  change_each([&](int n, std::span<double, record_size> record) {
    const auto k = static_cast<std::size_t>(n);
    std::copy_n(&given.places[4 * k], 4, &record[record_place]);
    std::copy_n(&given.motions[4 * k], 4, &record[record_motion]);
    std::copy_n(&given.accelerations[4 * k], 4, &record[record_acceleration]);
    tags[std::size_t{2} * n] = static_cast<int>(given.keys[k]);
    tags[std::size_t{2} * n + 1] = given.ids[k];
  });
}

template <class Byte>
void RecordMover::move(const Arrays& arrays, const Host::Selection& chosen, int size, std::span<Byte> numbers,
                       std::span<Byte> tags) {
  constexpr bool packs = !std::is_const_v<Byte>;
  if (2 * std::min(chosen.count, piece_particles) > count_of(tags_)) {
    context_.device.finish();
    const std::size_t most = std::min(chosen.count + chosen.count / 4, piece_particles);
    numbers_ = context_.zeros(stress_record_size * most);
    tags_ = context_.device.allocate<int>(2 * most);
  }
  for (int first = 0; first < chosen.count; first += piece_particles) {
    const int count = std::min(piece_particles, chosen.count - first);
    const std::span<Byte> some_numbers =
                              numbers.subspan(first * record_bytes(size), count * record_bytes(size)),
                          some_tags = tags.subspan(first * tag_bytes, count * tag_bytes);
    if constexpr (!packs) {
      numbers_.memory().write(0, some_numbers);
      tags_.memory().write(0, some_tags);
    }
    context_.kernels.launch(
        "move_records", Grid::covering(count, 256), packs,
        Host::Packing{{chosen.first + first, count, chosen.indices}, size, numbers_, tags_}, arrays.particles,
        arrays.stresses);
    if constexpr (packs) {
      numbers_.memory().read(0, some_numbers);
      tags_.memory().read(0, some_tags);
    }
  }
}

void RecordMover::pack(const Arrays& from, const Host::Selection& chosen, Message& message) {
  message.resize(chosen.count);
  move(from, chosen, record_size, std::span(message.numbers),
       std::as_writable_bytes(std::span(message.tags)));
}

void RecordMover::unpack(const Message& message, const Arrays& to, const Host::Selection& chosen) {
  move(to, chosen, record_size, std::span(message.numbers), std::as_bytes(std::span(message.tags)));
}

std::string RecordMover::pack(const Arrays& from, const Host::Selection& chosen, int size) {
  std::string bytes(chosen.count * (record_bytes(size) + tag_bytes), 0);
  const std::span<std::byte> all = std::as_writable_bytes(std::span(bytes));
  move(from, chosen, size, all, all.last(chosen.count * tag_bytes));
  return bytes;
}

int RecordMover::count_in(std::string_view bytes, int size) const {
  return static_cast<int>(bytes.size() / (record_bytes(size) + tag_bytes));
}

void RecordMover::unpack(std::string_view bytes, const Arrays& to, const Host::Selection& chosen, int size) {
  const std::span<const std::byte> all = std::as_bytes(std::span(bytes));
  move(to, chosen, size, all, all.last(chosen.count * tag_bytes));
}

}  // namespace fieldline::sph
