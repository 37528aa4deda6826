// Turns a plugin::Backend into the C table, and its exceptions into a code and a message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/backend.hpp"
#include "sheaf/plugin/error.hpp"

/// Defines the plugin's one exported symbol. Use it once, outside any namespace. `Class` derives from plugin::Backend
/// and also has:
///
///     static constexpr int priority;               // the highest usable one is chosen; a negative one only by name
///     static std::vector<std::string> devices();   // their names, by number
///     explicit Class(const KeyValues& options);    // throws `unavailable`, or `invalid_argument` for a wrong value
#define SHEAF_DEFINE_BACKEND(Class)                                                \
  extern "C" const sheaf_plugin* sheaf_plugin_entry() {                            \
    static constexpr sheaf_plugin table = ::sheaf::plugin::detail::table<Class>(); \
    return &table;                                                                 \
  }

namespace sheaf::plugin::detail {

/// What a sheaf_backend* points to: the backend, and the arrays that describe it to the host.
struct Opened {
  std::unique_ptr<Backend> backend;
  std::vector<sheaf_op> ops = backend->executor().ops();
  KeyValues properties = backend->properties();
  std::vector<sheaf_key_value> property_list{};

  void describe(sheaf_backend_info& info) {
    for (const auto& [key, value] : properties) property_list.push_back({key.c_str(), value.c_str()});
    info.flags = 0;
    if (backend->host_addressable()) info.flags |= SHEAF_HOST_ADDRESSABLE;
    if (backend->executor().one_at_a_time()) info.flags |= SHEAF_ONE_AT_A_TIME;
    if (backend->executor().uses_host_threads()) info.flags |= SHEAF_HOST_THREADS;
    info.ops = ops.data();
    info.op_count = static_cast<std::uint32_t>(ops.size());
    info.properties = property_list.data();
    info.property_count = static_cast<std::uint32_t>(property_list.size());
  }
};

inline Backend& object(sheaf_backend* backend) { return *reinterpret_cast<Opened*>(backend)->backend; }
inline DataBuffer& object(sheaf_buffer* buffer) { return *reinterpret_cast<DataBuffer*>(buffer); }
inline Plan& object(sheaf_plan* plan) { return *reinterpret_cast<Plan*>(plan); }

inline sheaf_memory hand_over(std::unique_ptr<DataBuffer> buffer) {
  const std::uint64_t address = buffer->address();
  return {reinterpret_cast<sheaf_buffer*>(buffer.release()), address};
}

template <class Class>
sheaf_code list_devices(void (*found)(void*, const char*), void* context, sheaf_error* error) {
  return guarded(error, [&] {
    for (const std::string& name : Class::devices()) found(context, name.c_str());
  });
}

template <class Class>
sheaf_code open(const sheaf_key_value* options, std::uint32_t count, sheaf_backend** out_backend,
                sheaf_backend_info* out_info, sheaf_error* error) {
  return guarded(error, [&] {
    KeyValues given;
    for (const sheaf_key_value& option : std::span(options, count)) given[option.key] = option.value;
    auto opened = std::make_unique<Opened>(Opened{.backend = std::make_unique<Class>(given)});
    opened->describe(*out_info);
    *out_backend = reinterpret_cast<sheaf_backend*>(opened.release());
  });
}

inline void close(sheaf_backend* backend) { delete reinterpret_cast<Opened*>(backend); }

inline sheaf_code allocate(sheaf_backend* backend, const sheaf_allocation* request, sheaf_memory* out,
                           sheaf_error* error) {
  const Allocation wanted{.bytes = request->bytes, .mode = request->mode, .zeroed = request->zeroed != 0};
  return guarded(error, [&] { *out = hand_over(object(backend).allocate(wanted)); });
}

inline void free(sheaf_backend* /*backend*/, sheaf_buffer* buffer) { delete &object(buffer); }

inline sheaf_code read(sheaf_backend* /*backend*/, sheaf_buffer* from, std::uint64_t offset, void* to,
                       std::uint64_t bytes, sheaf_error* error) {
  return guarded(error, [&] { object(from).read(offset, {static_cast<std::byte*>(to), bytes}); });
}

inline sheaf_code write(sheaf_backend* /*backend*/, sheaf_buffer* to, std::uint64_t offset, const void* from,
                        std::uint64_t bytes, sheaf_error* error) {
  return guarded(error, [&] { object(to).write(offset, {static_cast<const std::byte*>(from), bytes}); });
}

inline sheaf_code compile(sheaf_backend* backend, const sheaf_batch* batch, sheaf_plan** out, sheaf_error* error) {
  return guarded(error, [&] {
    *out = reinterpret_cast<sheaf_plan*>(object(backend).executor().compile(Batch(*batch)).release());
  });
}

inline sheaf_code run(sheaf_backend* /*backend*/, sheaf_plan* plan, const sheaf_submission* submission,
                      sheaf_error* error) {
  return guarded(error, [&] { object(plan).run(Submission(*submission)); });
}

inline void release_plan(sheaf_backend* /*backend*/, sheaf_plan* plan) { delete &object(plan); }

inline std::uint64_t plan_bytes(sheaf_backend* /*backend*/, sheaf_plan* plan) { return object(plan).held_bytes(); }

inline sheaf_code move_plan(sheaf_backend* /*backend*/, sheaf_plan* plan, const sheaf_move* moves, std::uint32_t count,
                            sheaf_plan** out, sheaf_error* error) {
  return guarded(error, [&] { *out = reinterpret_cast<sheaf_plan*>(object(plan).moved({moves, count}).release()); });
}

inline sheaf_code wait(sheaf_backend* backend, std::uint64_t ticket, sheaf_error* error) {
  return guarded(error, [&] {
    if (Queue* queue = object(backend).executor().queue()) queue->wait(ticket);
  });
}

inline std::uint64_t finished(sheaf_backend* backend) {
  Queue* queue = object(backend).executor().queue();
  return queue != nullptr ? queue->finished() : SHEAF_ALL_WORK;
}

inline sheaf_code copy(sheaf_backend* /*backend*/, sheaf_buffer* from, std::uint64_t from_offset, sheaf_buffer* to,
                       std::uint64_t to_offset, std::uint64_t bytes, sheaf_error* error) {
  return guarded(error, [&] { object(to).copy(to_offset, object(from), from_offset, bytes); });
}

inline sheaf_code adopt(sheaf_backend* backend, std::uint64_t address, std::uint64_t bytes, sheaf_memory* out,
                        sheaf_error* error) {
  return guarded(error, [&] { *out = hand_over(object(backend).adopt(address, bytes)); });
}

inline sheaf_code place_constant(sheaf_backend* backend, const void* data, std::uint64_t bytes, sheaf_memory* out,
                                 sheaf_error* error) {
  return guarded(error, [&] {
    ConstantHandler* constants = object(backend).constants();
    *out = constants != nullptr ? hand_over(constants->place({static_cast<const std::byte*>(data), bytes}))
                                : sheaf_memory{};
  });
}

inline sheaf_code place_shape(sheaf_backend* backend, const std::int64_t* words, std::uint64_t count, sheaf_memory* out,
                              sheaf_error* error) {
  return guarded(error, [&] {
    ShapeHelper* shapes = object(backend).shapes();
    *out = shapes != nullptr ? hand_over(shapes->place({words, count})) : sheaf_memory{};
  });
}

inline std::uint64_t pooled_bytes(sheaf_backend* backend) { return object(backend).pooled_bytes(); }
inline std::uint64_t pool_limit(sheaf_backend* backend) { return object(backend).pool_limit(); }
inline void set_pool_limit(sheaf_backend* backend, std::uint64_t bytes) { object(backend).set_pool_limit(bytes); }
inline void trim(sheaf_backend* backend) { object(backend).trim(); }

inline void free_unpooled(sheaf_backend* backend, sheaf_buffer* buffer) {
  object(buffer).bypass_pool();
  free(backend, buffer);
}

template <class Class>
constexpr sheaf_plugin table() {
  return {.struct_size = sizeof(sheaf_plugin),
          .abi_major = SHEAF_ABI_MAJOR,
          .abi_minor = SHEAF_ABI_MINOR,
          .priority = Class::priority,
          .reserved = 0,
          .list_devices = list_devices<Class>,
          .open = open<Class>,
          .close = close,
          .allocate = allocate,
          .free = free,
          .read = read,
          .write = write,
          .compile = compile,
          .run = run,
          .release_plan = release_plan,
          .wait = wait,
          .finished = finished,
          .copy = copy,
          .adopt = adopt,
          .place_constant = place_constant,
          .place_shape = place_shape,
          .pooled_bytes = pooled_bytes,
          .pool_limit = pool_limit,
          .set_pool_limit = set_pool_limit,
          .trim = trim,
          .free_unpooled = free_unpooled,
          .plan_bytes = plan_bytes,
          .move_plan = move_plan};
}

}  // namespace sheaf::plugin::detail
