#include "device.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include "errors.hpp"
#include "kernels/module.hpp"

namespace sheaf::cuda {
namespace {

constexpr int oldest_capability = 75;

/// A thread's current device is its current context. The runtime cannot put that back by itself: it reports device 0
/// for a thread that has none, and selecting device 0 would start a context there, and take its memory.
struct ContextCalls {
  decltype(&cuCtxGetCurrent) get = find<decltype(get)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set = find<decltype(set)>("cuCtxSetCurrent");

  template <class Function>
  static Function find(const char* name) {
    void* address = nullptr;
    const cudaError_t status = cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, nullptr);
    if (status != cudaSuccess) throw error_of(status, "cudaGetDriverEntryPointByVersion");
    if (address == nullptr) {
      throw plugin::Error(ErrorCode::unavailable, fmt::format("the NVIDIA driver lacks {}; reinstall it", name));
    }
    return reinterpret_cast<Function>(address);
  }
};

/// Only the first call can throw, and `primary_context` makes it.
const ContextCalls& context_calls() {
  static const ContextCalls calls;
  return calls;
}

[[noreturn]] void refuse_card(const Card& card, const std::string& cause) {
  throw plugin::Error(ErrorCode::unavailable, fmt::format("device {} ({}) {}", card.number, card.name, cause));
}

CUcontext primary_context(const Card& card) {
  if (card.capability < oldest_capability) {
    refuse_card(card, fmt::format("is not supported: its compute capability is {}, and Sheaf needs 7.5 or later",
                                  card.capability_text()));
  }
  const ContextCalls& calls = context_calls();
  CUcontext previous = nullptr;
  CUcontext primary = nullptr;
  calls.get(&previous);
  const cudaError_t status = cudaSetDevice(card.number);
  calls.get(&primary);
  calls.set(previous);
  if (is_sticky(status)) throw death_by(status);
  if (status != cudaSuccess) {
    refuse_card(card, fmt::format("does not start: {}; `nvidia-smi` shows what else is using it", describe(status)));
  }
  return primary;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): see context_calls
Device::Scope::Scope(CUctx_st* context) noexcept : context_(context) {
  context_calls().get(&previous_);
  if (previous_ != context_) context_calls().set(context_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): see context_calls
Device::Scope::~Scope() {
  if (previous_ != context_) context_calls().set(previous_);
}

Device::Device(int number) : card_(find_card(number)), context_(primary_context(card_)) {
  const Scope scope(*this);
  const cudaError_t status = load_kernels();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    refuse_card(card_, fmt::format("is not supported by this build, which has no code for compute capability {}; "
                                   "rebuild it with -DCMAKE_CUDA_ARCHITECTURES={}",
                                   card_.capability_text(), card_.capability));
  }
  if (status == cudaErrorUnsupportedPtxVersion || status == cudaErrorJitCompilerNotFound ||
      status == cudaErrorJitCompilationDisabled) {
    refuse_card(card_, fmt::format("needs the driver to compile the kernels, which fails: {}; update the driver, or "
                                   "rebuild with -DCMAKE_CUDA_ARCHITECTURES={}",
                                   describe(status), card_.capability));
  }
  check(status, "loading the kernels");
}

CUctx_st* Device::usable_context() const {
  check_process();
  check_alive();
  return context_;
}

void Device::refuse(cudaError_t status, const char* call) const {
  (void)cudaGetLastError();  // clears any but a sticky error
  if (is_sticky(status)) death_ = status;
  throw error_of(status, call);
}

void Device::check_alive() const {
  if (dead()) throw death_by(death_);
}

}  // namespace sheaf::cuda
