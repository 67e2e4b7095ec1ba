#pragma once

// The part of the CUDA driver API that Fieldline calls, declared here so that it builds without a toolkit.
// Handles and device addresses are all pointer-sized, and travel as void*.

#include <cstddef>

#include "device/shared_library.hpp"

namespace fieldline::detail {

struct CudaApi {
  enum Status { success = 0, out_of_memory = 2, stub_library = 34, no_device = 100 };
  enum DeviceAttribute {
    max_threads_per_block = 1,
    max_block_x = 2,  // y and z follow
    max_grid_x = 5,   // y and z follow
    max_shared_memory_per_block = 8,
    multiprocessor_count = 16,
    integrated = 18,
    capability_major = 75,
    capability_minor = 76,
  };
  enum FunctionAttribute { function_max_threads = 0, function_shared_bytes = 1 };
  enum Flag : unsigned { stream_non_blocking = 1, event_without_timing = 2 };
  struct KernelNode {
    void* function;
    unsigned groups[3] = {}, group_size[3] = {}, shared_bytes = 0;
    const void** arguments;
    void** extra = nullptr;
  };

  SharedLibrary library{{"libcuda.so.1"}, "no NVIDIA driver is installed (libcuda.so.1 was not found)"};

  int (*init)(unsigned) = library["cuInit"];
  int (*describe)(int, const char**) = library["cuGetErrorString"];
  int (*driver_version)(int*) = library["cuDriverGetVersion"];
  int (*device_count)(int*) = library["cuDeviceGetCount"];
  int (*device_get)(int*, int) = library["cuDeviceGet"];
  int (*device_name)(char*, int, int) = library["cuDeviceGetName"];
  /// Also tells the partitions of one card apart. Null before CUDA 11.4.
  int (*device_uuid)(void*, int) = library.optional("cuDeviceGetUuid_v2");
  int (*card_uuid)(void*, int) = library["cuDeviceGetUuid"];
  int (*device_attribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  int (*device_memory)(std::size_t*, int) = library["cuDeviceTotalMem_v2"];
  int (*context_retain)(void**, int) = library["cuDevicePrimaryCtxRetain"];
  int (*context_release)(int) = library["cuDevicePrimaryCtxRelease_v2"];
  int (*context_set)(void*) = library["cuCtxSetCurrent"];
  int (*context_synchronize)() = library["cuCtxSynchronize"];

  int (*memory_info)(std::size_t*, std::size_t*) = library["cuMemGetInfo_v2"];
  int (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  int (*free)(void*) = library["cuMemFree_v2"];
  int (*fill)(void*, unsigned char, std::size_t, void*) = library["cuMemsetD8Async"];
  int (*to_device)(void*, const void*, std::size_t, void*) = library["cuMemcpyHtoDAsync_v2"];
  int (*to_host)(void*, void*, std::size_t, void*) = library["cuMemcpyDtoHAsync_v2"];
  int (*copy)(void*, void*, std::size_t, void*) = library["cuMemcpyDtoDAsync_v2"];

  int (*stream_create)(void**, unsigned) = library["cuStreamCreate"];
  int (*stream_destroy)(void*) = library["cuStreamDestroy_v2"];
  int (*stream_synchronize)(void*) = library["cuStreamSynchronize"];
  int (*stream_wait)(void*, void*, unsigned) = library["cuStreamWaitEvent"];
  int (*event_create)(void**, unsigned) = library["cuEventCreate"];
  int (*event_destroy)(void*) = library["cuEventDestroy_v2"];
  int (*event_record)(void*, void*) = library["cuEventRecord"];

  int (*module_load)(void**, const void*) = library["cuModuleLoadData"];
  int (*module_unload)(void*) = library["cuModuleUnload"];
  int (*module_function)(void**, void*, const char*) = library["cuModuleGetFunction"];
  int (*function_attribute)(int*, int, void*) = library["cuFuncGetAttribute"];
  /// Null before CUDA 12.4.
  int (*function_parameter)(void*, std::size_t, std::size_t*,
                            std::size_t*) = library.optional("cuFuncGetParamInfo");
  int (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                const void**, void**) = library["cuLaunchKernel"];

  int (*graph_create)(void**, unsigned) = library["cuGraphCreate"];
  int (*graph_destroy)(void*) = library["cuGraphDestroy"];
  int (*graph_add)(void**, void*, void* const*, std::size_t,
                   const KernelNode*) = library["cuGraphAddKernelNode"];
  int (*graph_instantiate)(void**, void*, void**, char*, std::size_t) = library["cuGraphInstantiate_v2"];
  int (*executable_set)(void*, void*, const KernelNode*) = library["cuGraphExecKernelNodeSetParams"];
  int (*executable_destroy)(void*) = library["cuGraphExecDestroy"];
  int (*graph_launch)(void*, void*) = library["cuGraphLaunch"];
};

}  // namespace fieldline::detail
