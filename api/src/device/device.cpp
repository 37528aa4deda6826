#include "device/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "support/fail.hpp"
#include "support/plugin_error.hpp"
#include "support/reentry.hpp"

namespace sheaf::detail {

Device::Device(const sheaf_plugin& table, std::string name, const std::map<std::string, std::string>& options)
    : table_(table),
      name_(std::move(name)),
      options_(options),
      backend_(open(options)),
      ops_({info_.ops, info_.op_count}) {}

Device::Opened Device::open(const std::map<std::string, std::string>& options) {
  std::vector<sheaf_key_value> pairs;
  pairs.reserve(options.size());
  for (const auto& [key, value] : options) pairs.push_back({key.c_str(), value.c_str()});

  sheaf_backend* backend = nullptr;
  sheaf_error error{};
  info_.struct_size = sizeof info_;
  const sheaf_code code = table_.open(pairs.data(), static_cast<std::uint32_t>(pairs.size()), &backend, &info_, &error);
  if (code != SHEAF_OK) fail(error_code_of(code), "{}", message_of(error));
  return {backend, table_.close};
}

std::unique_lock<ForkAwareMutex> Device::queue_turn() {
  refuse_reentry();
  return std::unique_lock(queue_mutex_);
}

template <class Slot, class... Args>
void Device::call(const char* action, Slot slot, Args... args) {
  refuse_reentry();
  sheaf_error error;  // clearing all of it would show in the time of a small replay
  error.message[0] = '\0';
  const sheaf_code code = slot(backend_.get(), args..., &error);
  if (code != SHEAF_OK) fail(error_code_of(code), "backend {} could not {}: {}", name_, action, message_of(error));
}

template <class Slot, class... Args>
sheaf_memory Device::obtain(const char* action, Slot slot, Args... args) {
  sheaf_memory memory{};
  try {
    call(action, slot, args..., &memory);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory || pooled_bytes() == 0) throw;
    trim();
    call(action, slot, args..., &memory);
  }
  return memory;
}

std::string Device::told_apart_from(const Device& other) const {
  if (name_ != other.name_) return fmt::format("another backend ({}, not {})", name_, other.name_);
  const auto text = [](const Device& device) {
    std::vector<std::string> options;
    options.reserve(device.options_.size());
    for (const auto& [key, value] : device.options_) options.push_back(fmt::format("{}={}", key, value));
    return fmt::to_string(fmt::join(options, " "));
  };
  const std::string cause = options_ != other.options_
                                ? fmt::format("with different options: `{}` and `{}`", text(*this), text(other))
                                : "with `.separate`, from different files, or under different SHEAF_ variables";
  return fmt::format("another backend (both are {}, but they were loaded {})", name_, cause);
}

std::map<std::string, std::string> Device::properties() const {
  std::map<std::string, std::string> properties;
  for (const sheaf_key_value& property : std::span(info_.properties, info_.property_count)) {
    properties[property.key] = property.value;
  }
  return properties;
}

std::uint64_t Device::pooled_bytes() const noexcept {
  return table_.pooled_bytes != nullptr ? table_.pooled_bytes(backend_.get()) : 0;
}

std::uint64_t Device::pool_limit() const noexcept {
  return table_.pool_limit != nullptr ? table_.pool_limit(backend_.get()) : 0;
}

void Device::set_pool_limit(std::uint64_t bytes) noexcept {
  if (table_.set_pool_limit != nullptr) table_.set_pool_limit(backend_.get(), bytes);
}

void Device::trim() noexcept {
  if (table_.trim != nullptr) table_.trim(backend_.get());
}

void Device::trim_to_memory_limit() noexcept {
  if (account_.limit() != MemoryAccount::no_limit && pooled_bytes() > account_.room()) trim();
}

sheaf_memory Device::allocate(std::uint64_t bytes, bool zeroed, AllocationMode mode) {
  const sheaf_allocation request{.struct_size = sizeof request,
                                 .mode = static_cast<std::uint16_t>(mode),
                                 .zeroed = static_cast<std::uint16_t>(zeroed),
                                 .bytes = bytes};
  return obtain("allocate a buffer", table_.allocate, &request);
}

sheaf_memory Device::adopt(std::uint64_t address, std::uint64_t bytes) {
  if (table_.adopt == nullptr) {
    fail(ErrorCode::unsupported, "backend {} cannot use memory that it did not allocate; upload a copy instead", name_);
  }
  return obtain("wrap memory", table_.adopt, address, bytes);
}

sheaf_memory Device::place_constant(std::span<const std::byte> bytes) {
  if (table_.place_constant == nullptr) return {};
  return obtain("keep a constant", table_.place_constant, bytes.data(), bytes.size());
}

sheaf_memory Device::place_shape(std::span<const std::int64_t> words) {
  if (table_.place_shape == nullptr) return {};
  return obtain("keep a shape", table_.place_shape, words.data(), words.size());
}

void Device::free(sheaf_buffer* buffer, bool may_pool) noexcept {
  const auto slot = may_pool || table_.free_unpooled == nullptr ? table_.free : table_.free_unpooled;
  slot(backend_.get(), buffer);
}

void Device::read(sheaf_buffer* from, std::uint64_t offset, std::span<std::byte> to) {
  if (to.empty()) return;
  const auto turn = queue_turn();
  call("read a buffer", table_.read, from, offset, to.data(), to.size());
}

void Device::write(sheaf_buffer* to, std::uint64_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  const auto turn = queue_turn();
  call("write a buffer", table_.write, to, offset, from.data(), from.size());
}

void Device::copy(sheaf_buffer* from, std::uint64_t from_offset, sheaf_buffer* to, std::uint64_t to_offset,
                  std::uint64_t bytes) {
  if (bytes == 0) return;
  const auto turn = queue_turn();
  if (table_.copy != nullptr) return call("copy a buffer", table_.copy, from, from_offset, to, to_offset, bytes);
  std::vector<std::byte> staged(bytes);
  call("read a buffer", table_.read, from, from_offset, staged.data(), bytes);
  call("write a buffer", table_.write, to, to_offset, staged.data(), bytes);
}

sheaf_plan* Device::compile(const sheaf_batch& batch) {
  sheaf_plan* plan = nullptr;
  call("compile a batch", table_.compile, &batch, &plan);
  return plan;
}

sheaf_plan* Device::moved(sheaf_plan* plan, std::span<const sheaf_move> moves) {
  sheaf_plan* result = nullptr;
  if (table_.move_plan == nullptr) return nullptr;
  call("rebind a plan", table_.move_plan, plan, moves.data(), static_cast<std::uint32_t>(moves.size()), &result);
  return result;
}

void Device::run(sheaf_plan* plan, const sheaf_submission& submission) {
  const auto turn = queue_turn();
  call("run a batch", table_.run, plan, &submission);
}

void Device::wait(std::uint64_t ticket) {
  if (table_.wait != nullptr) call("finish a batch", table_.wait, ticket);
}

std::uint64_t Device::finished() noexcept {
  if (table_.wait == nullptr) return SHEAF_ALL_WORK;
  return table_.finished != nullptr ? table_.finished(backend_.get()) : 0;
}

}  // namespace sheaf::detail
