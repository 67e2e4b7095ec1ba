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

std::size_t RecordMover::trade(const Arrays& from, std::span<const Host::Selection> chosen, int size,
                               const std::function<void()>& meanwhile, const Destination& destination) {
  const Communicator& ranks = context_.device.ranks();
  const std::vector<int>& partners = context_.slabs.partners;
  const std::size_t bytes = record_bytes(size) + tag_bytes;
  // A row for each rank: what it sends to each, and its total.
  const std::size_t width = ranks.size() + 1;
  std::vector<std::size_t> counts(width);
  for (std::size_t k = 0; k < partners.size(); ++k) counts.back() += counts[partners[k]] = chosen[k].count;
  const std::size_t sent = bytes * counts.back();
  counts = ranks.gather_all(counts);
  Mailbox& mailbox = ranks.mailbox();
  if (const std::size_t most = bytes * std::ranges::max(counts); most > mailbox_bytes_)
    mailbox.reserve(mailbox_bytes_ = most + most / 4);

  const auto count_from = [&](int rank) { return counts[rank * width + ranks.rank()]; };
  for (const int partner : partners)
    if (count_from(partner) > 0) mailbox.expect(partner, bytes * count_from(partner));
  std::byte* next = mailbox.open().data();
  for (std::size_t k = 0; k < partners.size(); ++k) {
    if (chosen[k].count == 0) continue;
    const std::span<std::byte> letter(next, bytes * chosen[k].count);
    move(from, chosen[k], size, letter, letter.last(tag_bytes * chosen[k].count));
    mailbox.post(partners[k], letter);
    next += letter.size();
  }
  if (meanwhile) meanwhile();
  const std::vector<std::span<const std::byte>> letters = mailbox.collect();
  auto letter = letters.begin();
  for (int k = 0; k < count_of(partners); ++k) {
    const auto [to, places] = destination(k, static_cast<int>(count_from(partners[k])));
    if (places.count == 0) continue;
    move(to, places, size, *letter, letter->last(tag_bytes * places.count));
    ++letter;
  }
  mailbox.close();
  return sent;
}

}  // namespace fieldline::sph
