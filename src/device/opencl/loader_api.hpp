#pragma once

// The part of OpenCL 1.2 that Fieldline calls, taken from the system's loader at run time.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "device/shared_library.hpp"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define FIELDLINE_OPENCL_FUNCTION(name) decltype(&::cl##name) name = library["cl" #name]

namespace fieldline::detail {

struct OpenClApi {
  SharedLibrary library{{"libOpenCL.so.1", "libOpenCL.so"},
                        "no OpenCL loader is installed (libOpenCL.so.1 was not found)"};

  FIELDLINE_OPENCL_FUNCTION(GetPlatformIDs);
  FIELDLINE_OPENCL_FUNCTION(GetDeviceIDs);
  FIELDLINE_OPENCL_FUNCTION(GetDeviceInfo);
  FIELDLINE_OPENCL_FUNCTION(CreateContext);
  FIELDLINE_OPENCL_FUNCTION(ReleaseContext);
  FIELDLINE_OPENCL_FUNCTION(CreateCommandQueue);
  FIELDLINE_OPENCL_FUNCTION(ReleaseCommandQueue);
  FIELDLINE_OPENCL_FUNCTION(Finish);
  FIELDLINE_OPENCL_FUNCTION(Flush);
  FIELDLINE_OPENCL_FUNCTION(EnqueueMarkerWithWaitList);
  FIELDLINE_OPENCL_FUNCTION(EnqueueBarrierWithWaitList);
  FIELDLINE_OPENCL_FUNCTION(ReleaseEvent);
  FIELDLINE_OPENCL_FUNCTION(CreateBuffer);
  FIELDLINE_OPENCL_FUNCTION(ReleaseMemObject);
  FIELDLINE_OPENCL_FUNCTION(EnqueueFillBuffer);
  FIELDLINE_OPENCL_FUNCTION(EnqueueWriteBuffer);
  FIELDLINE_OPENCL_FUNCTION(EnqueueReadBuffer);
  FIELDLINE_OPENCL_FUNCTION(EnqueueCopyBuffer);
  FIELDLINE_OPENCL_FUNCTION(EnqueueMapBuffer);
  FIELDLINE_OPENCL_FUNCTION(EnqueueUnmapMemObject);
  FIELDLINE_OPENCL_FUNCTION(CreateProgramWithSource);
  FIELDLINE_OPENCL_FUNCTION(CreateProgramWithBinary);
  FIELDLINE_OPENCL_FUNCTION(BuildProgram);
  FIELDLINE_OPENCL_FUNCTION(GetProgramBuildInfo);
  FIELDLINE_OPENCL_FUNCTION(GetProgramInfo);
  FIELDLINE_OPENCL_FUNCTION(ReleaseProgram);
  FIELDLINE_OPENCL_FUNCTION(CreateKernel);
  FIELDLINE_OPENCL_FUNCTION(ReleaseKernel);
  FIELDLINE_OPENCL_FUNCTION(GetKernelInfo);
  FIELDLINE_OPENCL_FUNCTION(GetKernelWorkGroupInfo);
  FIELDLINE_OPENCL_FUNCTION(SetKernelArg);
  FIELDLINE_OPENCL_FUNCTION(EnqueueNDRangeKernel);
};

}  // namespace fieldline::detail

#undef FIELDLINE_OPENCL_FUNCTION
