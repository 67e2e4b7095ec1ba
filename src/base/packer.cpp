#include "base/packer.hpp"

#include <bit>

#include "fieldline/base/error.hpp"

namespace fieldline {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

void Packer::require(std::size_t size) const {
  if (is_reading_ && size > bytes.size() - next_) throw InputError("the saved state ends too early");
}

std::size_t Packer::length(std::size_t own) {
  one(own);
  require(own);
  return own;
}

void Packer::raw(void* address, std::size_t size) {
  require(size);
  if (is_reading_)
    next_ += bytes.copy(static_cast<char*>(address), size, next_);
  else
    bytes.append(static_cast<const char*>(address), size);
}

void Packer::named(const std::function<void(Members&)>& list) {
  NamedBytes found;
  if (is_reading_) pack(*this, found);
  Members members(is_reading_, [&](const std::string& name, std::string& value) { value.swap(found[name]); });
  list(members);
  if (!is_reading_) pack(*this, found);
}

void pack(Packer& packer, NamedBytes& texts) {
  std::vector<std::array<std::string, 2>> pairs;
  pairs.reserve(texts.size());
  for (const auto& [name, text] : texts) pairs.push_back({name, text});
  packer(pairs);
  texts.clear();
  for (auto& [name, text] : pairs) texts[name] = std::move(text);
}

void pack(Packer& packer, std::string& text) {
  text.resize(packer.length(text.size()));
  packer.raw(text.data(), text.size());
}

void pack(Packer& packer, Complex& value) {
  double re = value.real(), im = value.imag();
  packer(re, im);
  value = {re, im};
}

void pack(Packer& packer, Vec3& vector) { packer(vector.x, vector.y, vector.z); }
void pack(Packer& packer, Bounds& bounds) { packer(bounds.lower, bounds.upper); }

}  // namespace fieldline
