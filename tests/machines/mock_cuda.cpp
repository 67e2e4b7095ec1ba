// A driver with one card that runs nothing. MOCK_CAPABILITY and MOCK_DRIVER describe it.

#include <cstdlib>
#include <cstring>

static int number_in(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : 0;
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are NVIDIA's
extern "C" {

int cuDriverGetVersion(int* version) { return *version = number_in("MOCK_DRIVER"), 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGetName(char* name, int size, int /*device*/) { return std::strncpy(name, "Mock card", size), 0; }
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) { return *bytes = 1000000, 0; }
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) { return *free = *total = 1000000, 0; }
int cuDeviceGetUuid(char* uuid, int /*device*/) {
  return *uuid = static_cast<char>(number_in("MOCK_UUID")), 0;
}
int cuDeviceGetAttribute(int* value, int which, int /*device*/) {
  const int capability = number_in("MOCK_CAPABILITY");
  return *value = which == 75 ? capability / 10 : which == 76 ? capability % 10 : which == 18 ? 0 : 1024, 0;
}

#define SUCCEEDS(name) \
  int name() { return 0; }
// clang-format off
SUCCEEDS(cuInit) SUCCEEDS(cuGetErrorString) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuMemcpyHtoDAsync_v2) SUCCEEDS(cuMemcpyDtoHAsync_v2)
SUCCEEDS(cuMemcpyDtoDAsync_v2) SUCCEEDS(cuStreamCreate) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuEventCreate) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord)
SUCCEEDS(cuModuleLoadData) SUCCEEDS(cuModuleUnload) SUCCEEDS(cuModuleGetFunction) SUCCEEDS(cuFuncGetAttribute)
SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuGraphCreate) SUCCEEDS(cuGraphDestroy) SUCCEEDS(cuGraphAddKernelNode)
SUCCEEDS(cuGraphInstantiate_v2) SUCCEEDS(cuGraphExecKernelNodeSetParams) SUCCEEDS(cuGraphExecDestroy) SUCCEEDS(cuGraphLaunch)
// clang-format on
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
