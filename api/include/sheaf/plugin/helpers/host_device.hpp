// Marks the functions that a CUDA kernel may call too.
#pragma once

#ifdef __CUDACC__
#define SHEAF_HOST_DEVICE __host__ __device__
#else
#define SHEAF_HOST_DEVICE
#endif
