#include "ranks/communicator.hpp"

#include "fieldline/base/lists.hpp"

namespace fieldline {

void Communicator::barrier() const { (void)gather_all(std::vector{0}); }

void Communicator::sum(std::span<double> values) const {
  if (!is_alone() && !values.empty()) transport_->sum(values);
}

std::int64_t Communicator::count_before(std::int64_t own) const {
  const std::vector<std::int64_t> counts = gather_all(std::vector{own});
  return std::accumulate(counts.begin(), counts.begin() + rank(), std::int64_t{0});
}

std::vector<std::string> Communicator::trade(std::span<const int> partners,
                                             std::vector<std::string> messages) const {
  std::vector<std::uint64_t> sizes(partners.size());
  for (int n = 0; n < count_of(partners); ++n) {
    if (partners[n] == rank()) continue;
    sizes[n] = messages[n].size();
    transport_->send(partners[n], std::as_bytes(std::span(&sizes[n], 1)));
    transport_->send(partners[n], std::as_bytes(std::span(messages[n])));
  }

  std::vector<std::string> arrived(partners.size());
  for (int n = 0; n < count_of(partners); ++n) {
    if (partners[n] == rank()) {
      arrived[n] = std::move(messages[n]);
      continue;
    }
    std::uint64_t bytes = 0;
    transport_->receive(partners[n], std::as_writable_bytes(std::span(&bytes, 1)));
    arrived[n].resize(bytes);
    transport_->expect(partners[n], std::as_writable_bytes(std::span(arrived[n])));
  }
  if (!is_alone()) transport_->wait();
  return arrived;
}

std::vector<std::string> Communicator::trade(std::vector<std::string> messages) const {
  return trade(indices(size()), std::move(messages));
}

std::string Communicator::broadcast(std::string bytes) const {
  bytes.resize(gather_all(std::vector{bytes.size()})[0]);
  if (!is_first()) transport_->receive(0, std::as_writable_bytes(std::span(bytes)));
  for (int other = 1; is_first() && other < size(); ++other)
    transport_->send(other, std::as_bytes(std::span(bytes)));
  if (!is_alone()) transport_->wait();
  return bytes;
}

std::vector<std::string> Communicator::gather_on_first(std::string own) const {
  std::vector<std::string> messages(size());
  messages[0] = std::move(own);
  return trade(std::move(messages));
}

std::vector<int> even_cuts(std::span<const int> before, int parts) {
  std::vector<int> cuts(parts + 1);
  for (int part = 1; part < parts; ++part) {
    const double wanted = 1.0 * before.back() * part / parts;
    const int above = position_in(before, static_cast<int>(std::ceil(wanted)));
    cuts[part] = std::max(
        cuts[part - 1], above > 0 && wanted - before[above - 1] < before[above] - wanted ? above - 1 : above);
  }
  cuts.back() = count_of(before) - 1;
  return cuts;
}

int part_with(std::span<const int> cuts, int item) { return position_in(cuts, item + 1) - 1; }

}  // namespace fieldline
