#include "problems/acoustics/sweep.hpp"

#include "case/result_packing.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/device/device.hpp"

namespace fieldline {
namespace {

class Sweep {
 public:
  Sweep(std::span<const double> frequencies, bool has_bands, const Communicator& ranks)
      : frequencies_(frequencies),
        has_bands_(has_bands),
        ranks_(ranks),
        holders_(frequencies.size(), nobody) {}

  [[nodiscard]] std::vector<int> lacking() const {
    std::vector<int> all = indices(count_of(frequencies_));
    std::erase_if(all, [&](int index) { return holders_[index] != nobody; });
    return all;
  }
  [[nodiscard]] std::int64_t done() const {
    return std::ssize(holders_) - std::ranges::count(holders_, nobody);
  }

  void serialize(Archive& archive) {
    if (ranks_.is_first()) serialize_unlisted(archive);
    for (int index = 0; index < count_of(frequencies_); ++index) {
      const std::string name = name_of(frequencies_[index]), pictures = name + ".pictures";
      const bool has_pictures = occasion_of(index).has_pictures;
      if (archive.is_reading && archive.record_count(name) > 0 &&
          (!has_pictures || archive.record_count(pictures) > 0))
        holders_[index] = index % ranks_.size();
      if (holders_[index] != ranks_.rank()) continue;
      Result& part = parts_[index];
      Packer packer = archive.is_reading ? Packer(archive.read_bytes(name)) : Packer();
      pack_part(packer, part);
      // A list may name a frequency twice.
      if (!archive.is_reading && !is_held_before(index)) archive.write_bytes(name, std::move(packer.bytes));
      if (has_pictures && archive.is_reading) unpack(archive.read_bytes(pictures), part.scenes);
      if (has_pictures && !archive.is_reading) archive.write_bytes(pictures, packed(part.scenes));
    }
  }

  /// Each rank takes one of these, unless a signal stops it.
  void run_round(std::span<const int> round, const FrequencySolver& solve, const Checkpoints& checkpoints,
                 const Progress& progress) {
    bool is_done = false;
    if (ranks_.rank() < count_of(round)) {
      const int index = round[ranks_.rank()];
      Occasion occasion = occasion_of(index);
      occasion.has_curves = true;  // another list of frequencies may want them
      std::optional<LaunchPoll> poll;
      if (checkpoints.is_enabled())
        poll.emplace([&] {
          if (checkpoints.stop_signal() > 0) throw Stopped(0, "");
        });
      try {
        solve(parts_[index], occasion, progress);
        is_done = true;
      } catch (const Stopped&) {
        parts_.erase(index);
      }
    }
    const std::vector<int> outcomes = ranks_.gather_all(std::vector{is_done ? 1 : 0});
    for (int rank = 0; rank < count_of(round); ++rank)
      if (outcomes[rank] != 0) holders_[round[rank]] = rank;
  }

  /// One frequency at a time, so that the first rank never holds the fields of all.
  void collect(Result& result) {
    for (int index = 0; index < count_of(frequencies_); ++index) {
      Result part = std::move(parts_[index]);
      parts_.erase(index);
      fetch(std::move(part), index, result);
    }
  }

  /// The numbers and curves of the frequencies that are solved.
  [[nodiscard]] Result so_far(Result result) {
    result.warnings.emplace_back(
        fmt::format("The sweep is unfinished: {} of its {} frequencies are solved. --resume carries it on.",
                    done(), frequencies_.size()),
        Severity::grave);
    for (int index = 0; index < count_of(frequencies_); ++index) {
      if (holders_[index] == nobody) continue;
      std::vector<Field> fields = std::exchange(parts_[index].fields, {});
      fetch(parts_[index], index, result);
      parts_[index].fields = std::move(fields);
    }
    sort_by_severity(result.warnings);
    return result;
  }

 private:
  static constexpr int nobody = -1;

  /// From its holder to the first rank.
  void fetch(Result part, int index, Result& result) const {
    const int holder = holders_[index];
    if (holder != 0 && (ranks_.is_first() || ranks_.rank() == holder)) {
      Packer packer = ranks_.is_first() ? Packer(ranks_.trade(std::array{holder}, {""})[0]) : Packer();
      pack_part(packer, part);
      packer(part.scenes);
      if (!ranks_.is_first()) (void)ranks_.trade(std::array{0}, {std::move(packer.bytes)});
    }
    if (ranks_.is_first()) absorb(std::move(part), occasion_of(index), result);
  }

  /// But for its scenes, which only one frequency has.
  void pack_part(Packer& packer, Result& part) const {
    packer(part.precision, part.method, part.warnings, part.results, part.tables, part.fields, part.plots);
    for (Plot& plot : part.plots)
      for (Curve& curve : plot.curves)
        if (has_bands_) packer(curve.spread);
  }

  static std::string name_of(double frequency) { return fmt::format("frequency.{}", frequency); }

  /// Frequencies of an earlier list stay in the checkpoint.
  void serialize_unlisted(Archive& archive) {
    std::vector<double> all(frequencies_.begin(), frequencies_.end());
    for (const auto& [frequency, bytes] : unlisted_) {
      all.push_back(frequency);
      archive.write_bytes(name_of(frequency), bytes);
    }
    archive.keep("frequencies", all);
    if (!archive.is_reading) return;
    for (const double frequency : all)
      if (std::ranges::count(frequencies_, frequency) == 0 && archive.record_count(name_of(frequency)) > 0)
        unlisted_[frequency] = archive.read_bytes(name_of(frequency));
  }

  [[nodiscard]] Occasion occasion_of(int index) const { return Occasion::in_sweep(frequencies_, index, ""); }

  [[nodiscard]] bool is_held_before(int index) const {
    for (int other = 0; other < index; ++other)
      if (frequencies_[other] == frequencies_[index] && holders_[other] != nobody) return true;
    return false;
  }

  void absorb(Result part, const Occasion& occasion, Result& result) const {
    result.precision = part.precision;
    for (const auto& [key, value] : part.method.items())
      result.method[key] =
          key.ends_with("_s") ? Json(result.method.value(key, 0.0) + value.get<double>()) : value;
    for (const Warning& warning : part.warnings) result.warn(warning);
    result.results["sweep"].push_back(std::move(part.results));
    for (Table& table : part.tables)
      std::ranges::move(table.rows, std::back_inserter(result.table(table.name, table.columns).rows));
    for (Field& field : part.fields)
      if (ranks_.is_alone())
        result.fields.push_back(std::move(field));
      else
        result.add_field(std::move(field));
    for (const Plot& plot : part.plots)
      for (const Curve& curve : plot.curves) {
        const Plot heading{plot.x, plot.y, plot.subject, plot.style};
        if (plot.x == "frequency_hz") {
          Curve& whole = result.plot(heading).curve(curve.label);
          whole.add(curve.x[0], curve.y[0]);
          if (has_bands_) whole.spread.push_back(curve.spread[0]);
        } else if (occasion.has_curves) {
          result.plot(heading).curves.push_back({occasion.label(), curve.x, curve.y, curve.spread});
        }
      }
    std::ranges::move(part.scenes, std::back_inserter(result.scenes));
  }

  std::span<const double> frequencies_;
  bool has_bands_;
  const Communicator& ranks_;
  std::vector<int> holders_;  ///< the rank with each frequency's result
  std::map<int, Result> parts_;
  std::map<double, std::string> unlisted_;
};

}  // namespace

void run_sweep(std::span<const double> frequencies, std::span<const double> work,
               const FrequencySolver& solve, bool has_bands, const Communicator& ranks,
               Checkpoints& checkpoints, Result& result, const Progress& progress) {
  Sweep sweep(frequencies, has_bands, ranks);
  const auto kept = checkpoints.keep([&](Archive& archive) { sweep.serialize(archive); });
  checkpoints.resumed_from_step = sweep.done();
  const std::vector<int> lacking = sweep.lacking();
  std::vector<double> before{0};  // each round
  for (int n = 0; n < count_of(lacking); n += ranks.size())
    before.push_back(before.back() + work[lacking[n]]);
  const auto publish = [&] {
    if (sweep.done() > 0 && checkpoints.is_enabled()) checkpoints.publish(sweep.so_far(result));
  };
  Pacer publishing;
  try {
    for (int round = 0; round + 1 < count_of(before); ++round) {
      const double saving_seconds = checkpoints.seconds;
      if (round > 0) checkpoints.pause_after_result(sweep.done());
      if (checkpoints.seconds > saving_seconds && !ranks.broadcast(publishing.is_due() ? "due" : "").empty())
        publishing.time(publish);
      const int first = round * ranks.size();
      sweep.run_round(std::span(lacking).subspan(first, std::min(ranks.size(), count_of(lacking) - first)),
                      solve, checkpoints,
                      progress.part(before[round] / before.back(), before[round + 1] / before.back(),
                                    fmt::format("{:g} Hz", frequencies[lacking[first]])));
    }
    checkpoints.finish(sweep.done());
  } catch (const Stopped&) {
    publish();
    throw;
  } catch (const std::exception&) {
    if (ranks.is_alone()) publish();  // other ranks know nothing of it
    throw;
  }
  sweep.collect(result);
}

}  // namespace fieldline
