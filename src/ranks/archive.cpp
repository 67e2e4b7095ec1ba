#include "ranks/archive.hpp"

#include "fieldline/base/error.hpp"
#include "fieldline/base/lists.hpp"

namespace fieldline {

Members Archive::members_of(const std::string& group, bool writes) {
  return {is_reading, [this, group, writes](const std::string& member, std::string& bytes) {
            const std::string name = group + '.' + member;
            if (is_reading && record_count(name) > 0) bytes = read_bytes(name);
            if (!is_reading && writes) write_bytes(name, std::move(bytes));
          }};
}

void Archive::write_bytes(const std::string& name, std::string bytes) {
  move(name, 0, 1, std::as_writable_bytes(std::span(bytes)));
}

std::string Archive::read_bytes(const std::string& name) {
  std::string bytes(record_count(name), 0);
  if (bytes.empty()) throw InputError("the saved state has no '{}'", name);
  move(name, 0, 1, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

Records::Records(Archive& archive, std::string name, std::vector<int> ids)
    : archive_(archive), name_(std::move(name)) {
  const std::string list = name_ + ".ids";
  if (!is_reading()) {
    next_ = archive.ranks.count_before(count_of(ids));
    archive.move(list, next_, sizeof(int), std::as_writable_bytes(std::span(ids)));
    return;
  }
  std::vector<int> saved(archive.record_count(list));
  archive.move(list, 0, sizeof(int), std::as_writable_bytes(std::span(saved)));
  const Lists places = invert(saved, saved.empty() ? 0 : std::ranges::max(saved) + 1);
  for (int& id : ids) {
    if (id >= places.count() || places[id].size() != 1)
      throw InputError("the saved state has no record {} of '{}'", id, name_);
    id = places[id][0];
  }
  places_ = std::move(ids);
}

void Records::move_next(std::size_t record_bytes, std::span<std::byte> bytes) {
  const auto count = static_cast<std::int64_t>(bytes.size() / record_bytes);
  if (places_.empty()) return archive_.move(name_, std::exchange(next_, next_ + count), record_bytes, bytes);
  for (std::int64_t n = 0; n < count; ++n)
    archive_.move(name_, places_[next_++], record_bytes, bytes.subspan(n * record_bytes, record_bytes));
}

}  // namespace fieldline
