#include "sheaf/constant_handler.hpp"

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <utility>
#include <vector>

#include "buffer/buffer_state.hpp"
#include "cache/client.hpp"
#include "plan/backend_state.hpp"
#include "support/convert.hpp"

namespace sheaf {
namespace detail {
namespace {

std::shared_ptr<Storage> place_constant(const std::shared_ptr<Device>& device, const CacheKey& key) {
  const auto length = static_cast<std::int64_t>(key.bytes.size() / size_of(key.type));
  auto storage = std::make_shared<Storage>(Allocation::place_constant(device, key.bytes), key.type, length);
  storage->set_interned();
  return storage;
}

std::shared_ptr<void> make_constant_handle(const std::shared_ptr<BackendState>& backend,
                                           const std::shared_ptr<CacheEntry>& entry) {
  return Access::state(buffer_handle(backend, entry->storage()));
}

DataBuffer constant_of(std::shared_ptr<void> state) {
  return Access::make<DataBuffer>(std::static_pointer_cast<BufferState>(std::move(state)));
}

}  // namespace

std::shared_ptr<ContentCache> make_constant_cache(const std::shared_ptr<Device>& device) {
  const CacheKind kind{.default_budget = 64U << 20U,
                       .counted_overhead = 0,
                       .place = place_constant,
                       .make_handle = make_constant_handle};
  return std::make_shared<ContentCache>(device, kind);
}

}  // namespace detail

ConstantHandler Backend::constants() const {
  return detail::Access::make<ConstantHandler>(
      std::make_shared<detail::CacheClient>(state_, *held(state_, "Backend").constants));
}

DataBuffer ConstantHandler::intern(detail::HostElements values, DataType type, ConvertOptions options) const {
  detail::CacheClient& client = detail::client_of(*this);
  const std::span source(static_cast<const std::byte*>(values.data),
                         static_cast<std::size_t>(values.length) * size_of(values.type));
  if (detail::keeps_bits(values.type, type)) return detail::constant_of(client.get(type, source));

  const std::uint32_t recipe =
      (options.saturate ? 0x100U : 0U) | (options.real_part ? 0x200U : 0U) | static_cast<std::uint32_t>(values.type);
  return detail::constant_of(client.get(type, source, recipe, [&] {
    boost::container::small_vector<std::byte, 1024> bytes(detail::checked_bytes(type, values.length),
                                                          boost::container::default_init);
    detail::convert(values.type, values.data, type, bytes.data(), values.length, options);
    return bytes;
  }));
}

DataBuffer ConstantHandler::move_to_constant_space(const DataBuffer& buffer) const {
  const detail::Device& here = *detail::client_of(*this).backend()->device;
  if (const detail::Device& owner = detail::storage_of(buffer).device(); &owner != &here) {
    detail::fail(ErrorCode::invalid_argument, "the buffer belongs to {}; use relocate to copy it here",
                 owner.told_apart_from(here));
  }
  return relocate(buffer);
}

DataBuffer ConstantHandler::relocate(const DataBuffer& constant) const {
  detail::storage_of(constant).check_readable();
  const std::vector<std::byte> bytes = constant.to_bytes();
  return intern({constant.type(), bytes.data(), constant.length()}, constant.type(), {});
}

}  // namespace sheaf
