#pragma once

// On the CPU a group of kernels/compressed_layout.h is one work item.

#include "bem/cpu/variants.hpp"

#undef TEAM_ITEMS
#define TEAM_ITEMS 1
#define FL_LOCAL
#define FL_LOCAL_POINTER
#define FL_BARRIER()
