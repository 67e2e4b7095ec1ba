#include "study/study.hpp"

#include "fieldline/base/lists.hpp"

#include "run/result_packing.hpp"

namespace fieldline {
namespace {

/// Which runs are solved, and where their results are.
class Ledger {
 public:
  Ledger(const Study& study, const Communicator& ranks)
      : study_(study), ranks_(ranks), holders_(study.runs.size(), nobody) {}

  /// That which a checkpoint reaches into comes first.
  [[nodiscard]] std::vector<int> lacking() const {
    std::vector<int> all = indices(count_of(holders_));
    std::erase_if(all, [&](int index) { return holders_[index] != nobody; });
    std::stable_partition(all.begin(), all.end(), [&](int index) { return is_begun(index); });
    return all;
  }
  void forget_begun() { begun_.clear(); }
  [[nodiscard]] bool is_begun(int index) const { return study_.runs[index].name == begun_; }
  [[nodiscard]] std::int64_t done() const {
    return std::ssize(holders_) - std::ranges::count(holders_, nobody);
  }

  void serialize(Archive& archive) {
    archive.members("study." + study_.kind)("begun", begun_)("absorbed", absorbed_);
    std::fill_n(holders_.begin(), absorbed_, 0);
    if (study_.sums && absorbed_ > 0) study_.sums(archive);
    std::set<std::string> listed;
    for (int index = absorbed_; index < count_of(holders_); ++index) {
      const Study::Run& run = study_.runs[index];
      const std::string group = study_.kind + '.' + run.name;
      if (archive.is_reading && archive.record_count(group + ".results") > 0 &&
          (!run.has_pictures || archive.record_count(group + ".pictures") > 0))
        holders_[index] = index % ranks_.size();
      // A list may name a run twice.
      const bool is_new = (archive.is_reading || holders_[index] != nobody) && listed.insert(group).second;
      if (holders_[index] != ranks_.rank()) continue;
      Members members = archive.own_members(group);
      if (is_new || archive.is_reading) fieldline::serialize(members, parts_[index]);
      if (run.has_pictures && (archive.is_reading || listed.insert(group + ".pictures").second))
        members("pictures", parts_[index].scenes);
    }
    if (!ranks_.is_first()) return;
    // The runs of an earlier list stay in the checkpoint.
    for (const auto& [name, bytes] : unlisted_) archive.write_bytes(name, bytes);
    for (const std::string& name : archive.names())
      if (name.starts_with(study_.kind + '.') && !listed.contains(name.substr(0, name.rfind('.'))))
        unlisted_[name] = archive.read_bytes(name);
  }

  void solve_together(int index, Checkpoints& checkpoints, const Progress& progress) {
    const auto nested = checkpoints.nest(done());
    begun_ = study_.runs[index].name;
    Result part;
    study_.solve(index, part, progress, checkpoints);
    begun_.clear();
    if (ranks_.is_first()) parts_[index] = std::move(part);
    holders_[index] = 0;
  }

  /// Each rank takes one of these, unless a signal stops it.
  void solve_apart(std::span<const int> round, const Checkpoints& checkpoints, const Progress& progress) {
    const bool is_done = ranks_.rank() < count_of(round) && checkpoints.finishes([&] {
      Result part;
      Checkpoints none;
      study_.solve(round[ranks_.rank()], part, progress, none);
      parts_[round[ranks_.rank()]] = std::move(part);
    });
    const std::vector<int> outcomes = ranks_.gather_all(std::vector{is_done ? 1 : 0});
    for (int rank = 0; rank < count_of(round); ++rank)
      if (outcomes[rank] != 0) holders_[round[rank]] = rank;
  }

  /// Up to the first run that is not solved, and one at a time, so that the first rank never holds them all.
  void absorb(Result& whole) {
    for (; absorbed_ < count_of(holders_) && holders_[absorbed_] != nobody; ++absorbed_) {
      fetch(std::move(parts_[absorbed_]), absorbed_, whole);
      parts_.erase(absorbed_);
    }
  }

  /// The numbers and curves of the runs that are solved.
  [[nodiscard]] Result so_far(Result whole) {
    whole.warnings.add(Severity::grave,
                       "The sweep is unfinished: {} of its {} {} are solved. --resume carries it on.", done(),
                       holders_.size(), study_.plural);
    for (int index = 0; index < count_of(holders_); ++index) {
      if (holders_[index] == nobody) continue;
      std::vector<Field> fields = std::exchange(parts_[index].fields, {});
      fetch(parts_[index], index, whole);
      parts_[index].fields = std::move(fields);
    }
    if (ranks_.is_first()) study_.conclude(whole);
    sort_by_severity(whole.warnings);
    return whole;
  }

 private:
  static constexpr int nobody = -1;

  /// From its holder to the first rank.
  void fetch(Result part, int index, Result& whole) const {
    const int holder = holders_[index];
    if (holder != 0 && ranks_.is_first())
      unpack(ranks_.trade(std::array{holder}, {""})[0], part, part.scenes);
    if (holder != 0 && ranks_.rank() == holder)
      (void)ranks_.trade(std::array{0}, {packed(part, part.scenes)});
    if (ranks_.is_first()) study_.absorb(index, std::move(part), whole);
  }

  const Study& study_;
  const Communicator& ranks_;
  std::vector<int> holders_;  ///< the rank with each run's result
  std::map<int, Result> parts_;
  NamedBytes unlisted_;
  std::string begun_;
  int absorbed_ = 0;
};

}  // namespace

void Study::run(const Communicator& ranks, Checkpoints& checkpoints, Result& result,
                const Progress& progress) const {
  Ledger ledger(*this, ranks);
  const auto kept = checkpoints.keep([&](Archive& archive) { ledger.serialize(archive); });
  const std::vector<int> lacking = ledger.lacking();
  if (!is_collective || lacking.empty() || !ledger.is_begun(lacking[0])) {
    checkpoints.end_restoring();
    ledger.forget_begun();
  }
  if (!checkpoints.is_nested()) checkpoints.resumed_from_step = ledger.done();
  const int width = is_collective ? 1 : ranks.size();
  std::vector<double> before{0};  // the work before each round
  for (int n = 0; n < count_of(lacking); n += width) before.push_back(before.back() + runs[lacking[n]].work);
  const auto publish = [&] {
    if (!sums && ledger.done() > 0 && checkpoints.is_enabled() && !checkpoints.is_nested())
      checkpoints.publish(ledger.so_far(result));
  };
  Pacer publishing;
  try {
    for (int round = 0; round + 1 < count_of(before); ++round) {
      const std::span own =
          std::span(lacking).subspan(round * width, std::min(width, count_of(lacking) - round * width));
      const Progress part =
          progress.part(before[round] / before.back(), before[round + 1] / before.back(), runs[own[0]].label);
      if (is_collective)
        ledger.solve_together(own[0], checkpoints, part);
      else
        ledger.solve_apart(own, checkpoints, part);
      if (sums) ledger.absorb(result);
      if (ledger.done() == std::ssize(runs)) break;
      const double saving_seconds = checkpoints.seconds;
      checkpoints.pause_after_result(ledger.done());
      if (checkpoints.seconds > saving_seconds && !ranks.broadcast(publishing.is_due() ? "due" : "").empty())
        publishing.time(publish);
    }
    checkpoints.finish(ledger.done());
  } catch (const Stopped&) {
    publish();
    throw;
  } catch (const std::exception&) {
    if (ranks.is_alone()) publish();  // other ranks know nothing of it
    throw;
  }
  ledger.absorb(result);
  if (ranks.is_first()) conclude(result);
}

void take_fields(Result& part, Result& whole, const Communicator& ranks) {
  for (Field& field : part.fields)
    if (ranks.is_alone())
      whole.fields.push_back(std::move(field));
    else
      whole.add_field(std::move(field));
}

}  // namespace fieldline
