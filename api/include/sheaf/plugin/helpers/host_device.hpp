// Marks the functions that a CUDA kernel may call too.
#pragma once

#ifdef __CUDACC__
#define SHEAF_HOST_DEVICE __host__ __device__
/// For a long one, which nvcc would call, and so give the kernel a stack.
#define SHEAF_KERNEL_CODE __host__ __device__ __forceinline__
#else
#define SHEAF_HOST_DEVICE
#define SHEAF_KERNEL_CODE inline
#endif
