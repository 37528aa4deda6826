#include "runtime/cards.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <cstdlib>

#include "runtime/errors.hpp"
#include "runtime/process.hpp"

namespace sheaf::cuda {
namespace {

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

/// 0 if there is no driver.
int driver_version_number() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

/// What to add to a message about a missing card.
std::string hidden_cards() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr ? fmt::format(" (CUDA_VISIBLE_DEVICES is '{}')", visible) : "";
}

std::string why_no_cards(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:  // the runtime says this of a missing driver too
      if (driver_version_number() == 0) return "no NVIDIA driver was found (libcuda.so.1); install one";
      return fmt::format("the NVIDIA driver is too old: it supports CUDA {}, and this plugin needs {}; update it",
                         driver_version(), version_text(CUDART_VERSION / 1000 * 1000));
    case cudaErrorStubLibrary:
      return "libcuda.so.1 is the toolkit's stub, and no driver; take its folder off LD_LIBRARY_PATH";
    case cudaSuccess:
    case cudaErrorNoDevice:
      return fmt::format("the NVIDIA driver finds no device{}; check `nvidia-smi`", hidden_cards());
    case cudaErrorInitializationError:
      return fmt::format("the NVIDIA driver does not start: {}; if this process is a fork, fork before CUDA is used",
                         describe(status));
    default:
      return fmt::format("the NVIDIA driver does not start: {}; check `nvidia-smi`", describe(status));
  }
}

}  // namespace

std::string Card::capability_text() const { return fmt::format("{}.{}", capability / 10, capability % 10); }

std::string driver_version() { return version_text(driver_version_number()); }

int count_cards() {
  check_process();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) throw plugin::Error(ErrorCode::unavailable, why_no_cards(status));
  note_cuda_started();
  return count;
}

Card find_card(int number) {
  const int count = count_cards();
  if (number >= count) {
    const std::string known = count == 1 ? "the only one is 0" : fmt::format("they are 0 to {}", count - 1);
    throw plugin::Error(ErrorCode::unavailable,
                        fmt::format("there is no device {}; {}{}", number, known, hidden_cards()));
  }
  cudaDeviceProp facts{};
  if (const cudaError_t status = cudaGetDeviceProperties(&facts, number); status != cudaSuccess) {
    throw error_of(status, "cudaGetDeviceProperties");
  }
  return {.number = number,
          .name = facts.name,
          .capability = 10 * facts.major + facts.minor,
          .multiprocessors = facts.multiProcessorCount,
          .memory_bytes = facts.totalGlobalMem,
          .has_pools = facts.memoryPoolsSupported != 0};
}

}  // namespace sheaf::cuda
