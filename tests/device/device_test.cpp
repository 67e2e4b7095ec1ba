#include <sys/wait.h>

#include <numeric>

#include "device/backend.hpp"
#include "device/ceilings.hpp"
#include "device/kernel_cache.hpp"
#include "device/launch_sequence.hpp"
#include "fieldline/base/lists.hpp"
#include "fieldline/device/either_precision.hpp"
#include "fieldline/device/native.hpp"
#include "support.hpp"

namespace fieldline {

std::span<const EmbeddedFile> test_kernel_files();

namespace {

template <class real, int FACTOR>
struct Kernels : WorkItem {
  using scalar = real;
  using stored = short;
#include "device/parameters.h"
// After the structs, which they take.
#include "device/kernels.h"
};

struct Host : HostTypes {
  using stored = void;
#include "device/parameters.h"
};

Program program() {
  return {{{"types.h", "typedef short stored;"}, test_kernel_files()[2], test_kernel_files()[0]},
          [](std::string_view name, const Specialization& specialization) {
            return with_precision(specialization.precision, [&]<class Real>(Real) {
              if (specialization.integer("FACTOR") == 3)
                return native_kernel<&Kernels<Real, 3>::scale_and_add>();
              using K = Kernels<Real, 2>;
              return kernel_named<&K::number_items, &K::scale_and_add, &K::map_twice>(name);
            });
          }};
}

template <class Real>
auto scale_and_add(const Device& device, int factor) {
  return device.kernel<void(int, In<Real>, Out<Real>)>(
      program(), "scale_and_add",
      Specialization{sizeof(Real) == 8 ? Precision::float64 : Precision::float32}.define("FACTOR", factor));
}

FIELDLINE_DEVICE_SUITE(DeviceLayer);

TEST_P(DeviceLayer, RunsOneSourceInBothPrecisionsAndForEachDefinition) {
  for (const Precision precision : {Precision::float32, Precision::float64})
    with_precision(precision, [&]<class Real>(Real) {
      const auto x = device().upload(std::vector<Real>(1000, Real(0.1))), y = device().zeros<Real>(1001);
      for (const int factor : {2, 3}) scale_and_add<Real>(device(), factor)(Grid::covering(1000), 1000, x, y);
      EXPECT_NEAR(y.download()[999], 0.5, sizeof(Real) == 8 ? 1e-15 : 1e-7);
      EXPECT_EQ(y.download()[1000], 0);
    });
}

TEST_P(DeviceLayer, PassesNestedStructsInBothPrecisions) {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const KernelSet kernels(device(), program(), Specialization{precision}.define("FACTOR", 2));
    const auto y = device().zeros<short>(4);
    const Host::Mapping mapping{.shift = 1,
                                .line = {.count = 3, .slope = 0.5, .offsets = {1, 0}},
                                .x = Reals(device(), precision, std::vector<double>{2, 4, 6}),
                                .last = 2,
                                .y = y.memory()};
    kernels.launch("map_twice", Grid::covering(3), mapping, true, Host::Line{0, 10, {0, 7}});
    EXPECT_THAT(y.download(), testing::ElementsAre(0, -47, -37, -27));
  }
}

TEST_P(DeviceLayer, RefusesStructsThatDoNotFit) {
  const KernelSet kernels(device(), program(), Specialization().define("FACTOR", 2));
  Host::Mapping mapping{};
  const Host::Line line{};
  kernels.launch("map_twice", Grid::covering(1), mapping, 0, line);
  EXPECT_ERROR(kernels.launch("map_twice", Grid::covering(1), line, 0, mapping), DeviceError, "parameter 1");
  EXPECT_ERROR(kernels.launch("map_twice", Grid::covering(1), mapping, 0), DeviceError, "parameter 10");
  EXPECT_ERROR(kernels.launch("map", Grid::covering(1), mapping, 0, line), DeviceError, "'map'");
  mapping.x = device().zeros<float>(1);
  EXPECT_ERROR(kernels.launch("map_twice", Grid::covering(1), mapping, 0, line), DeviceError,
               "argument 6 is an array of another precision");
}

TEST(ParameterStructs, KeepTheirQualifiersAndRefuseWhatCannotTravel) {
  EXPECT_THAT(detail::struct_definitions(program()),
              testing::HasSubstr("FL_IN_RESTRICT(scalar) fl_name##_x"));
  const auto definitions_with = [](std::string_view declaration) {
    return detail::struct_definitions({{{"a.h", declaration}, {"b.h", "void k(FL_PARAMETER(P, p))"}}});
  };
  EXPECT_ERROR(definitions_with(""), DeviceError, "no file has");
  EXPECT_ERROR(definitions_with("typedef struct { scalar x[N]; } P;"), DeviceError, "'scalar x[N]'");
  EXPECT_ERROR(definitions_with("typedef struct { FL_IN(int) a, b; } P;"), DeviceError, "one FL_IN");
}

TEST_P(DeviceLayer, NumbersItemsAlongThreeAxes) {
  const auto numbers = device().zeros<int>(192), tickets = device().zeros<int>(1);
  device().kernel<void(Out<int>, Out<int>)>(program(), "number_items", Specialization().define("FACTOR", 2))(
      {{2, 3, 2}, {4, 2, 2}}, numbers, tickets);
  EXPECT_EQ(numbers.download(), indices(192));
  EXPECT_EQ(tickets.download()[0], 192);
}

TEST_P(DeviceLayer, TransfersCopiesAndChecksRanges) {
  const auto first = device().upload(indices(10)), second = device().zeros<int>(12);
  second.memory().copy_from(first.memory());
  second.write(std::vector{-1, -2}, 9);
  EXPECT_THAT(second.download(), testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, -1, -2, 0));
  EXPECT_EQ(static_cast<const int*>(second.memory().on_host().get())[10], -2);
  EXPECT_ERROR(second.write(indices(3), 10), DeviceError, "passes the end");
  EXPECT_ERROR(device().allocate<double>(std::size_t{1} << 62), DeviceError, "no memory");
}

TEST_P(DeviceLayer, OrdersTwoQueues) {
  constexpr int count = 1 << 20;
  const auto a = device().upload(std::vector<double>(count, 1)), b = device().zeros<double>(count),
             c = device().zeros<double>(count);
  const auto kernel = scale_and_add<double>(device(), 2);
  const Queue second = device().new_queue();
  for (int i = 0; i < 20; ++i) kernel(Grid::covering(count), count, a, b);
  second.wait_for(device().queue());
  kernel(second, Grid::covering(count), count, b, c);
  second.finish();
  EXPECT_THAT(c.download(), testing::Each(80.0));
}

TEST_P(DeviceLayer, RepeatsABatchWithNewNumbers) {
  constexpr int count = 1 << 16, rounds = 6;
  const auto kernel = scale_and_add<double>(device(), 2);
  std::vector<Buffer<double>> chain(10);
  std::ranges::generate(chain, [&] { return device().upload(std::vector<double>(count, 1)); });
  const auto apart = device().zeros<double>(count), ones = device().upload(std::vector<double>(count, 1));
  std::vector<double> expected(chain.size(), 1);
  for (int round = 0; round < rounds; ++round) {
    device().batch([&] {
      for (std::size_t n = 1; n < chain.size(); ++n)
        kernel(Grid::covering(count), count, chain[n - 1], chain[n]);
      kernel(Grid::covering(count), round + 1, ones, apart);
    });
    for (std::size_t n = 1; n < chain.size(); ++n) expected[n] += 2 * expected[n - 1];
  }
  EXPECT_THAT(chain.back().download(), testing::Each(expected.back()));
  for (int n = 0; n <= rounds; ++n) EXPECT_EQ(apart.download()[n], 2 * (rounds - n));
}

TEST_P(DeviceLayer, ReadsFreesAndThrowsWithinABatch) {
  const auto kernel = scale_and_add<double>(device(), 2);
  const auto sum = device().zeros<double>(1);
  const auto add = [&](double number) {
    kernel(Grid::covering(1), 1, device().upload(std::vector{number}), sum);
  };
  EXPECT_ERROR(device().batch([&] {
    add(1);
    EXPECT_EQ(sum.download()[0], 2);
    add(10);
    add(100);
    throw RunError("stopped");
  }),
               RunError, "stopped");
  EXPECT_EQ(sum.download()[0], 222);
}

TEST(LaunchSequence, OrdersOnlyTheLaunchesThatShareABuffer) {
  const std::vector<Parameter> parameters{{true}, {true}, {false, false, 8}};
  const auto sequence_with = [&](std::uint64_t number) {
    detail::LaunchSequence sequence;
    for (const auto& [first, second] :
         std::vector<std::array<std::uint64_t, 2>>{{1, 0}, {2, 0}, {1, 1}, {2, 1}})
      sequence.add(nullptr, {}, parameters, std::array<const void*, 3>{&first, &second, &number});
    return sequence;
  };
  EXPECT_EQ(sequence_with(1).predecessors(), (std::vector<std::vector<int>>{{}, {}, {0}, {1, 2}}));
  EXPECT_EQ(sequence_with(1).signature(), sequence_with(2).signature());
}

TEST_P(DeviceLayer, RefusesLaunchesThatDoNotFit) {
  const auto kernel = scale_and_add<double>(device(), 2);
  const auto x = device().zeros<double>(4);
  EXPECT_ERROR(kernel({{1, 1, 1}, {64, 64, 64}}, 4, x, x), DeviceError, "work-group of 262144 items exceeds");
  EXPECT_ERROR(kernel(Grid::covering(4), 4, Device::open("cpu").zeros<double>(4), x), DeviceError,
               "another device");
  const Specialization two = Specialization().define("FACTOR", 2);
  EXPECT_ERROR(device().kernel<void(int, In<double>)>(program(), "scale_and_add", two), DeviceError,
               "parameter 3");
  EXPECT_ERROR((device().kernel<void(double, In<double>, Out<double>)>(program(), "scale_and_add", two)),
               DeviceError, "parameter 1");
  EXPECT_ERROR(device().kernel<void(int)>(program(), "absent", two), DeviceError, "'absent'");
}

TEST_P(DeviceLayer, SharesLocalMemoryUpToItsLimit) {
  const auto build = [&](long long tile) {
    return device().kernel<void(Out<double>)>({{test_kernel_files()[1]}}, "reverse_in_group",
                                              Specialization().define("TILE", tile));
  };
  if (GetParam() == "cpu") {
    EXPECT_ERROR(build(4), DeviceError, "no run-time compiler");
    return;
  }
  const auto values = device().upload(std::vector<double>{1, 2, 3, 4});
  build(4)(Grid::covering(2, 2), values);
  EXPECT_THAT(values.download(), testing::ElementsAre(4, 3, 2, 1));
  EXPECT_ERROR(build(static_cast<long long>(device().info().local_memory_bytes)), DeviceError,
               "local memory");
}

const Program broken{
    {{"first.h", "\n\n"},
     {"mine/broken.h", "FL_KERNEL void broken(FL_GLOBAL real* x) {\n\n  x[0] = unknown;\n}\n"}}};

TEST_P(DeviceLayer, BuildErrorsGiveFileAndLine) {
  const std::string place = GetParam() == "cpu"    ? "no run-time compiler"
                            : GetParam() == "cuda" ? "mine/broken.h(3)"
                                                   : "mine/broken.h:3";
  EXPECT_ERROR(device().kernel<void(Out<double>)>(broken, "broken"), DeviceError, place);
}

TEST_P(DeviceLayer, MeasuresItsCeilings) {
  EXPECT_THAT(measure_multiply_add_rate(device(), Precision::float32),
              testing::AllOf(testing::Gt(0), testing::Lt(1e16)));
}

TEST(Nvrtc, BuildErrorsGiveFileAndLineWithoutAGpu) {
  EXPECT_THAT(compile_for_cuda(program(), Specialization().define("FACTOR", 2), 90),
              testing::HasSubstr("scale_and_add"));
  EXPECT_ERROR(compile_for_cuda(broken, {}, 90), DeviceError, "mine/broken.h(3)");
  EXPECT_ERROR(compile_for_cuda({{test_kernel_files()[1]}}, Specialization().define("TILE", 100000), 90),
               DeviceError, "local memory");
}

TEST(BuildLog, GetsItsPlacesWhereTheCompilerIgnoresLineDirectives) {
  EXPECT_EQ(detail::with_source_places("<kernel>:5:10: error", "\n#line 1 \"a.h\"\n#line 1 \"b.h\"\n\nx"),
            "b.h:2:10: error");
}

TEST(DeviceChoice, AMissingDeviceIsAnError) {
  EXPECT_ERROR(Device::open("opencl:77"), InputError, "is missing");
  EXPECT_ERROR(Device::open("cuda:no such card"), InputError, "is missing");
  EXPECT_ERROR(Device::open("gpu"), InputError, "unknown device");
  const std::string name = Device::open("opencl:0").info().name;
  EXPECT_EQ(Device::open("opencl:" + name.substr(1, 5)).info().name, name);
}

std::filesystem::path only_entry(const TemporaryFolder& folder) {
  return std::filesystem::directory_iterator(folder.path)->path();
}

TEST(KernelCache, AnyDamageIsAMiss) {
  const TemporaryFolder folder;
  const detail::KernelCache cache(folder.path);
  cache.store("key", "binary");
  EXPECT_EQ(cache.load("key"), "binary");
  EXPECT_EQ(cache.load("other key"), std::nullopt);
  const std::string whole = read_file(only_entry(folder));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, i)}) {
      write_file(only_entry(folder), damaged);
      EXPECT_EQ(cache.load("key"), std::nullopt) << i;
    }
  }
}

TEST(KernelCache, TwoProcessesNeverSeeHalfAnEntry) {
  const TemporaryFolder folder;
  const detail::KernelCache cache(folder.path);
  const std::string binary(300000, 'x');
  cache.store("key", binary);
  const pid_t child = fork();
  int misses = 0;
  for (int round = 0; round < 100; ++round) {
    cache.store("key", binary);
    misses += cache.load("key") == binary ? 0 : 1;
  }
  if (child == 0) _exit(misses);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(misses, 0);
  EXPECT_EQ(status, 0);
}

TEST_P(DeviceLayer, ReusesAndRepairsItsCacheOnDisk) {
  const TemporaryFolder folder;
  const char* const before = std::getenv("FIELDLINE_CACHE_DIR");
  const std::string restored = before != nullptr ? before : "";
  setenv("FIELDLINE_CACHE_DIR", folder.path.c_str(), 1);
  const auto run = [&] {
    const Device fresh = Device::open(GetParam());
    const auto x = fresh.upload(std::vector{1.0});
    scale_and_add<double>(fresh, 3)(Grid::covering(1), 1, x, x);
    return x.download()[0];
  };
  EXPECT_EQ(run(), 4);
  if (GetParam() != "cpu") {
    const auto written = last_write_time(only_entry(folder));
    EXPECT_EQ(run(), 4);
    EXPECT_EQ(last_write_time(only_entry(folder)), written);
    resize_file(only_entry(folder), 100);
    EXPECT_EQ(run(), 4);
    EXPECT_GT(file_size(only_entry(folder)), 100);
  }
  setenv("FIELDLINE_CACHE_DIR", restored.c_str(), 1);
}

}  // namespace
}  // namespace fieldline
