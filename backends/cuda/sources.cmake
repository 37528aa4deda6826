# The plugin's sources. The tests build the same ones against an emulated runtime.
set(sheaf_cuda_host_sources
  backend.cpp
  buffers.cpp
  cards.cpp
  constant_space.cpp
  context.cpp
  device.cpp
  errors.cpp
  executor.cpp
  memory.cpp
  plan.cpp
  plan_compiler.cpp
  plan_failures.cpp
  plan_launches.cpp
  plan_rounds.cpp
  process.cpp
  queue.cpp
  settings.cpp
  staging.cpp
  stream.cpp)
set(sheaf_cuda_device_sources kernels/module.cu)

list(TRANSFORM sheaf_cuda_host_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(TRANSFORM sheaf_cuda_device_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
