#include "controls.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "fault.hpp"
#include "runtime.hpp"

namespace sheaf::emulation {
namespace {

template <class Number>
Number setting(const char* variable, Number otherwise) {
  const char* value = std::getenv(variable);
  if (!value || *value == '\0') return otherwise;
  const std::string_view text = value;
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) fault("%s is '%s', which is not a whole number", variable, value);
  return number;
}

template <class Body>
auto control(Body body) {
  const std::scoped_lock lock(runtime().mutex);
  return body(runtime());
}

}  // namespace

Machine default_machine() {
  Machine machine;
  machine.seed = setting("SHEAF_EMULATED_SEED", machine.seed);
  machine.eager = setting("SHEAF_EMULATED_EAGER", 0) != 0;
  machine.capability = setting("SHEAF_EMULATED_CAPABILITY", machine.capability);
  machine.multiprocessors = setting("SHEAF_EMULATED_MULTIPROCESSORS", machine.multiprocessors);
  machine.resident_blocks = setting("SHEAF_EMULATED_RESIDENT_BLOCKS", machine.resident_blocks);
  return machine;
}

void reset(const Machine& machine) {
  control([&](Runtime& state) {
    if (state.streams.error() != cudaSuccess) state.streams.finish_all();
    state.streams.set_error(cudaSuccess);
    state.memory.fail_allocation(0, 0);
    state.launches_until_crash = 0;
    state.machine = machine;
    seed_thread_order(machine.seed);
    Runtime::last_error = cudaSuccess;
    if (!state.has_device(Runtime::current_device)) Runtime::current_device = 0;
  });
}

Counters counters() {
  return control([](Runtime& state) { return state.counters; });
}

Counters operator-(const Counters& later, const Counters& earlier) {
  using Numbers = std::array<std::int64_t, sizeof(Counters) / sizeof(std::int64_t)>;
  auto difference = std::bit_cast<Numbers>(later);
  const auto subtrahend = std::bit_cast<Numbers>(earlier);
  for (std::size_t i = 0; i < difference.size(); ++i) difference[i] -= subtrahend[i];
  return std::bit_cast<Counters>(difference);
}

int current_context() { return Runtime::has_context ? Runtime::current_device : -1; }

void fail_allocation(int nth, int count) {
  control([&](Runtime& state) { state.memory.fail_allocation(nth, count); });
}

void fail_launch(int nth) {
  control([&](Runtime& state) { state.launches_until_crash = nth; });
}

void break_device(cudaError_t error) {
  control([&](Runtime& state) { state.streams.set_error(error); });
}

void let_device_finish() {
  control([](Runtime& state) { state.streams.finish_all(); });
}

const void* add_kernel(const Kernel& kernel) {
  return control([&](Runtime& state) { return state.kernels.try_emplace(kernel.function, kernel).first->first; });
}

const Module* add_module(const Module& module) {
  return control([&](Runtime& state) { return state.memory.add_module(module); });
}

}  // namespace sheaf::emulation
