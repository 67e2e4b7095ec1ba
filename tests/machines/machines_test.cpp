#include "base/system_files.hpp"
#include "device/cuda/nvrtc.hpp"
#include "support.hpp"

namespace fieldline {
namespace {

detail::ControlGroupLimits limits_with(const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path / name).parent_path());
    (void)root.file(name, text);
  }
  return detail::ControlGroupLimits(root.path);
}

TEST(ControlGroups, TheTightestLimitOfVersionTwoCounts) {
  const auto limits = limits_with({{"proc/self/cgroup", "0::/job/step\n"},
                                   {"sys/fs/cgroup/job/cpu.max", "250000 100000\n"},
                                   {"sys/fs/cgroup/job/memory.max", "9000\n"},
                                   {"sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 5000\n"},
                                   {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"},
                                   {"sys/fs/cgroup/job/step/memory.max", "max\n"}});
  EXPECT_EQ(limits.cores, 2.5);
  EXPECT_EQ(limits.free_bytes, 8000);
}

TEST(ControlGroups, AContainerOfVersionOneHasItsLimitsAtTheTop) {
  const auto limits =
      limits_with({{"proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n3:cpuset:/\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n"},
                   {"sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 2000\n"}});
  EXPECT_EQ(limits.cores, 0.5);
  EXPECT_EQ(limits.free_bytes, 7000);
  EXPECT_EQ(limits_with({{"proc/self/cgroup", "4:cpu:/\n"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}})
                .cores,
            INFINITY);
}

TEST(Nvrtc, TargetsWhatTheCardAndTheDriverCanRun) {
  using detail::CudaTarget, detail::target_for;
  const std::array of_12_8{50, 60, 61, 70, 75, 80, 86, 87, 89, 90, 100, 101, 120};
  const std::array of_13{75, 80, 86, 90, 100, 103, 110, 120, 121};
  EXPECT_EQ(target_for(61, 13000, 13000, of_13), std::nullopt);
  EXPECT_EQ(target_for(90, 12080, 13000, of_13), std::nullopt);
  EXPECT_EQ(target_for(61, 13000, 12080, of_12_8), (CudaTarget{61, true}));
  EXPECT_EQ(target_for(90, 12020, 12080, of_12_8), (CudaTarget{90, true}));
  EXPECT_EQ(target_for(103, 13000, 12080, of_12_8), (CudaTarget{100, true}));
  EXPECT_EQ(target_for(110, 13000, 12080, of_12_8), (CudaTarget{100, false}));
  EXPECT_EQ(target_for(130, 12060, 12080, of_12_8), std::nullopt);
}

}  // namespace
}  // namespace fieldline
