#include "buffer/transfer.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <optional>

#include "plan/backend_state.hpp"
#include "plan/plan_state.hpp"
#include "sheaf/backend.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

/// A plugin may have no copy of its own, and each call then passes through the host whole.
constexpr std::int64_t device_copy_bytes = std::int64_t{16} << 20U;

/// Whether an item of this op can have the stretch as an operand. A mirror would miss what the item does.
bool can_run(std::uint32_t op, const Stretch& stretch) {
  const OpTable::Entry* entry = stretch.storage().device().ops().find(op);
  return entry != nullptr && entry->types.has(stretch.type()) && !stretch.storage().mirrored();
}

Matrix matrix_of(const Stretch& stretch) {
  const Region& region = stretch.buffer->region;
  return Access::vector(region, stretch.length, stretch.start - region.start, stretch.stride);
}

void fill_by_item(const Stretch& to, double value) {
  Batch batch;
  batch.add(Fill{.x = matrix_of(to), .value = value});
  run_own_items(*to.buffer->backend, *Access::state(batch));
}

/// abi.h says how an item takes the options.
void copy_by_item(const Stretch& from, const Stretch& to, std::optional<ConvertOptions> options) {
  const Matrix source = matrix_of(from);
  const Matrix target = matrix_of(to);
  const std::int64_t saturate = options && options->saturate ? 1 : 0;
  BatchBuilder batch;
  batch.append(*find_builtin_op(SHEAF_OP_COPY), std::array{&source, &target}, {},
               {.integers = {&saturate, options ? 1U : 0U}});
  run_own_items(*to.buffer->backend, batch);
}

/// The element as the number that a Fill item takes, if that gives back the same bits.
std::optional<double> as_number(DataType type, const std::byte* value) {
  double number = 0;
  const Staging back(type, 1);
  convert(type, value, DataType::f64, &number, 1, {.real_part = true});
  convert(DataType::f64, &number, type, back.data(), 1);
  if (std::isnan(number) || std::memcmp(value, back.data(), size_of(type)) != 0) return std::nullopt;
  return number;
}

void fill_from_host(const Stretch& to, const std::byte* value) {
  const Staging pattern = Staging::for_chunks(to.type(), to.length);
  const std::span<std::byte> bytes = pattern.bytes();
  std::memcpy(bytes.data(), value, size_of(to.type()));
  for (std::size_t done = size_of(to.type()); done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
  for_each_chunk(to.length, [&](std::int64_t first, std::int64_t count) {
    to.part(first, count).write(to.type(), bytes.data(), {});
  });
}

bool on_one_backend(const Stretch& x, const Stretch& y) { return x.buffer->backend == y.buffer->backend; }

/// True if the copy is one of bytes, from one range of a storage to another.
bool is_plain(const Stretch& from, const Stretch& to) {
  return keeps_bits(from.type(), to.type()) && from.stride == 1 && to.stride == 1 && !from.storage().mirrored() &&
         !to.storage().mirrored();
}

std::int64_t longest_device_copy(DataType type) { return device_copy_bytes / static_cast<std::int64_t>(size_of(type)); }

/// Each chunk is read before it is written. Stretches that overlap must advance in step, in the right direction.
void copy_in_chunks(const Stretch& from, const Stretch& to, ConvertOptions options, bool last_first) {
  if (is_plain(from, to) && on_one_backend(from, to)) {
    const auto copy_on_device = [&](std::int64_t first, std::int64_t count) {
      to.storage().copy(to.start + first, from.storage(), from.start + first, count);
    };
    return for_each_chunk(to.length, copy_on_device, {longest_device_copy(to.type()), last_first});
  }
  const Staging staged = Staging::for_chunks(to.type(), to.length);
  const auto copy_through_host = [&](std::int64_t first, std::int64_t count) {
    from.part(first, count).read(to.type(), staged.data(), options);
    to.part(first, count).write(to.type(), staged.data(), {});
  };
  for_each_chunk(to.length, copy_through_host, {.last_first = last_first});
}

/// A plain copy in which the device reads or writes the host backend's own memory, whose runs are held off meanwhile.
void copy_between_host_and_device(const Stretch& from, const Stretch& to) {
  const bool to_host = to.storage().device().host_addressable();
  (to_host ? from : to).storage().synchronize(0);  // first, so that those runs do not wait for the device's
  const auto copy_chunk = [&](std::int64_t first, std::int64_t count) {
    const auto paused = (to_host ? to : from).buffer->backend->queue.pause();
    to.storage().copy_across(to.start + first, from.storage(), from.start + first, count);
  };
  for_each_chunk(to.length, copy_chunk, {longest_device_copy(to.type())});
}

void copy_apart(const Stretch& from, const Stretch& to, ConvertOptions options) {
  const Device& device = to.storage().device();
  const bool plain = is_plain(from, to);
  if (plain && to.length > chunk_length && from.storage().device().host_addressable() != device.host_addressable()) {
    return copy_between_host_and_device(from, to);
  }
  // A device's own copy needs no plan, and no wait. The host's is one thread's, where an item has them all.
  const bool by_item = !plain || device.host_addressable();
  if (by_item && on_one_backend(from, to) && can_run(SHEAF_OP_COPY, from) && can_run(SHEAF_OP_COPY, to)) {
    if (follows_default_rules(from.type(), to.type(), options)) return copy_by_item(from, to, std::nullopt);
    if (device.ops().copy_takes_options()) return copy_by_item(from, to, options);
  }
  copy_in_chunks(from, to, options, /*last_first=*/false);
}

}  // namespace

void fill(const Stretch& to, const std::byte* value) {
  if (to.length == 0) return;
  if (can_run(SHEAF_OP_FILL, to)) {
    if (const std::optional<double> number = as_number(to.type(), value)) return fill_by_item(to, *number);
  }
  // Repeating one element on a device saves sending it the rest. In the host's own memory, whole chunks are quicker.
  const bool worth_an_item = to.length > chunk_length && !to.storage().device().host_addressable();
  if (!worth_an_item || !can_run(SHEAF_OP_COPY, to)) return fill_from_host(to, value);
  fill_from_host(to.part(0, 1), value);
  const Stretch repeated{to.buffer, to.start, to.length - 1, 0};
  copy_apart(repeated, to.part(1, to.length - 1), {});
}

void transfer(const Stretch& from, const Stretch& to, ConvertOptions options) {
  if (to.length == 0) return;
  if (!from.overlaps(to)) return copy_apart(from, to, options);
  if (from.stride != to.stride || size_of(from.type()) != size_of(to.type()) || from.meets_through_mirror(to)) {
    return copy_apart(Snapshot(from).stretch(), to, options);
  }
  const bool moves_up = to.storage().address_of(to.start) > from.storage().address_of(from.start);
  copy_in_chunks(from, to, options, /*last_first=*/moves_up == (to.stride > 0));
}

Snapshot::Snapshot(const Stretch& from)
    : buffer_(Access::make<Backend>(from.buffer->backend).allocate(from.type(), from.stride == 0 ? 1 : from.length)),
      stretch_(writable(buffer_, everything)) {
  transfer(from.part(0, stretch_.length), stretch_, {});
  if (from.stride == 0) stretch_ = {stretch_.buffer, 0, from.length, 0};
}

}  // namespace sheaf::detail
