// Launches a kernel of its own, and runs a case, on the device that its argument names.

#include <cstdio>
#include <fieldline/device/native.hpp>
#include <fieldline/fieldline.hpp>

std::span<const fieldline::EmbeddedFile> kernel_files();

struct Kernels : fieldline::WorkItem {
  using real = double;
#include "square.h"
};

int main(int argc, char** argv) try {
  using namespace fieldline;
  const Device device = Device::open(argc > 1 ? argv[1] : "auto");
  const Program program{{kernel_files()[0]}, [](auto&&...) { return native_kernel<&Kernels::square>(); }};
  const auto values = device.upload(std::vector{1.0, 2.0, 3.0});
  device.kernel<void(int, Out<double>)>(program, "square")(Grid::covering(3), 3, values);

  const Case sphere = Case::parse(R"(
    problem = "electrostatics"
    mesh = { shape = "sphere", radius = 1, size = 0.3 }
    conductor = { name = "ball", potential = 1 })",
                                  "sphere.toml");
  const double capacitance = Simulation(sphere, device).run().results["capacitance_f"][0][0];
  return values.download()[2] == 9 && std::abs(capacitance / (4 * pi * vacuum_permittivity) - 1) < 0.01 ? 0
                                                                                                        : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
