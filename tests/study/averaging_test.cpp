// Averages of signals whose limits are known.

#include "study/averaging.hpp"

#include <random>

#include "fieldline/base/lists.hpp"
#include "run/sampling_error.hpp"
#include "run/time_loop.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

/// Ten samples in a time scale of one second. The same signal is read with a history and without.
class SignalStepper final : public Stepper {
 public:
  SignalStepper(std::function<double(double)> signal, double accuracy)
      : signal_(std::move(signal)),
        input_(Case::parse(fmt::format("accuracy = {}", accuracy), "case.toml")) {}

  [[nodiscard]] Moment now() const override { return {step_, static_cast<double>(step_) * time_step()}; }
  [[nodiscard]] double time_step() const override { return 0.1; }
  void advance(Moment until, const std::function<void()>& /*pause*/) override {
    step_ = until.step;
    value_ = signal_(now().time);
  }
  [[nodiscard]] Moment end() override { return averaging_->is_done() ? now() : Moment(); }
  void serialize(Archive& /*archive*/) override {}
  void add_observers(Observers& observers) override {
    observers.add<Meter>([this] { return Readings().add("force_n", value_); });
    observers.add<Meter>([this] { return Readings().add("copy_n", value_); }).has_history = false;
    averaging_ =
        &observers.add<Averaging>(*this, Accuracy(input_.root(), std::nullopt),
                                  Averaging::Rule{.time_scale = 1, .latest = 2000, .judged = {{"force_n"}}});
  }
  void report(Result& result) override { result.results["time_s"] = now().time; }

 private:
  std::function<double(double)> signal_;
  Case input_;
  std::int64_t step_ = 0;
  double value_ = signal_(0);
  const Averaging* averaging_ = nullptr;
};

Result average(std::function<double(double)> signal, double accuracy = 0.05) {
  Checkpoints none;
  TimeLoop loop(std::make_unique<SignalStepper>(std::move(signal), accuracy), none);
  loop.estimates = true;
  Result result;
  loop.run(result, {});
  loop.report(result);
  return result;
}

/// It tends to a mean of 1 from twice that, and scatters by a fifth with a memory of two seconds.
std::function<double(double)> noisy_signal(unsigned seed) {
  return [random = std::mt19937(seed), noise = 0.0](double time) mutable {
    noise = 0.95 * noise + std::sqrt(1 - 0.95 * 0.95) * std::normal_distribution(0.0, 0.2)(random);
    return 1 + std::exp(-time / 15) + noise;
  };
}

TEST(Averaging, ItsBarsCoverTheLimitOfNoisySignals) {
  int covered = 0;
  double bias = 0;
  constexpr int count = 100;
  for (int seed = 0; seed < count; ++seed) {
    const Result result = average(noisy_signal(seed));
    const double error = result.results["mean"]["force_n"].get<double>() - 1,
                 bar = result.errors["mean"]["force_n"];
    EXPECT_LT(bar, 0.05);
    covered += std::abs(error) < bar ? 1 : 0;
    bias += error / count;
  }

  EXPECT_GE(covered, 0.9 * count) << bias;
  EXPECT_NEAR(bias, 0, 0.005) << covered;
}

TEST(Averaging, ItsLengthGrowsAsTheInverseSquareOfTheAccuracy) {
  double logarithm = 0;
  for (int seed = 0; seed < 5; ++seed)
    logarithm += std::log2(average(noisy_signal(seed), 0.015).results["time_s"].get<double>() /
                           average(noisy_signal(seed), 0.03).results["time_s"].get<double>()) /
                 5;
  EXPECT_NEAR(logarithm, 2, 0.6);
}

TEST(Averaging, NoPeriodLooksLikeMuchOfADrift) {
  for (int n = 0; n < 300; ++n) {
    const double periods = 6 + 0.1 * n;
    const auto signal =
        transformed(indices(1200), [&](int k) { return std::sin(2 * pi * periods * k / 1200 + n); });
    EXPECT_LT(drift_of(signal, 6), 0.04) << periods;
  }
}

TEST(Averaging, WaitsForADriftThatIsSlowBesideItsWindow) {
  const Result result = average([](double time) { return 1 + 0.1 * std::exp(-time / 200); });
  EXPECT_NEAR(result.results["mean"]["force_n"], 1, 0.01);
  EXPECT_NEAR(result.results["mean"]["force_n"], 1, 1.1 * result.errors["mean"]["force_n"].get<double>());
}

TEST(Averaging, BeginsAgainWhereASignalLeavesItsRest) {
  const Result result =
      average([](double time) { return 1 + (1 + std::tanh(time - 22)) * (0.5 + std::sin(time) / 4); });
  EXPECT_GT(result.method["average_from_s"], 22);
  for (const char* name : {"force_n", "copy_n"}) {
    EXPECT_NEAR(result.results["mean"][name], 2, 0.05);
    EXPECT_NEAR(result.results["min"][name], 1.5, 0.03);
  }
}

TEST(Averaging, WaitsForAnInstabilityThatIsStillSmall) {
  const Result result =
      average([](double time) { return 1 + std::sin(time) / (4 + 1e4 * std::exp(-time / 10)); });
  EXPECT_NEAR(result.results["max"]["force_n"], 1.25, 0.01);
}

TEST(Averaging, GivesUpOnASignalThatGrowsForGood) {
  const Result result = average([](double time) { return time; });
  EXPECT_FALSE(result.results.contains("mean"));
  EXPECT_EQ(result.missed.size(), 1);
}

}  // namespace
}  // namespace fieldline
