// A layer of the OpenCL loader that shows the first device as the GPUs that MOCK_GPUS lists: `i` is an
// integrated one without double precision, and `d` a discrete one.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

cl_icd_dispatch next_layer, own_layer;
int described = -1;  // devices are asked for their names in turn

std::string gpus() {
  const char* const text = std::getenv("MOCK_GPUS");
  return text != nullptr ? text : "d";
}

cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint size, cl_device_id* devices,
                    cl_uint* count) {
  cl_device_id first = nullptr;
  const cl_int status = next_layer.clGetDeviceIDs(platform, type, 1, &first, nullptr);
  std::fill_n(devices, size, first);
  if (count != nullptr) *count = gpus().size();
  described = -1;
  return status;
}

cl_int describe(cl_device_id device, cl_device_info what, size_t size, void* value, size_t* written) {
  const cl_int status = next_layer.clGetDeviceInfo(device, what, size, value, written);
  if (what == CL_DEVICE_NAME && value != nullptr) ++described;
  if (value == nullptr || described < 0) return status;
  const bool is_integrated = gpus()[described % gpus().size()] == 'i';
  if (what == CL_DEVICE_NAME)
    std::strncpy(static_cast<char*>(value), is_integrated ? "Iris" : "Radeon", size);
  if (what == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
    *static_cast<cl_bool*>(value) = is_integrated ? CL_TRUE : CL_FALSE;
  if (what == CL_DEVICE_DOUBLE_FP_CONFIG && is_integrated) *static_cast<cl_device_fp_config*>(value) = 0;
  return status;
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info param_name, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<size_t>(num_entries, sizeof(cl_icd_dispatch) / sizeof(void*));
  std::memcpy(&next_layer, target_dispatch, *num_entries_ret * sizeof(void*));
  own_layer.clGetDeviceIDs = list_devices;
  own_layer.clGetDeviceInfo = describe;
  *layer_dispatch_ret = &own_layer;
  return CL_SUCCESS;
}
