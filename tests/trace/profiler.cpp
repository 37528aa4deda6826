#include "profiler.hpp"

#include <nvtx3/nvToolsExt.h>

#include <utility>

namespace {

std::string ranges;

int push_range(const char* name) {
  ranges.append("[").append(name);
  return 0;
}

int pop_range() {
  ranges += ']';
  return 0;
}

}  // namespace

std::string sheaf::test::take_profiled_ranges() { return std::exchange(ranges, {}); }

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned count = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count) == 0) return 0;
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push_range);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop_range);
  return 1;
}
