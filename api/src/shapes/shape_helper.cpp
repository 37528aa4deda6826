#include "sheaf/shape_helper.hpp"

#include <utility>

#include "cache/client.hpp"
#include "device/shape_state.hpp"
#include "device/storage.hpp"
#include "plan/backend_state.hpp"
#include "shapes/shape_words.hpp"
#include "sheaf/backend.hpp"

namespace sheaf {
namespace detail {
namespace {

std::shared_ptr<Storage> place_shape(const std::shared_ptr<Device>& device, const CacheKey& key) {
  const std::span<const std::int64_t> words = words_of(key);
  return std::make_shared<Storage>(Allocation::place_shape(device, words), key.type, std::ssize(words));
}

std::shared_ptr<void> make_shape_handle(const std::shared_ptr<BackendState>& backend,
                                        const std::shared_ptr<CacheEntry>& entry) {
  return std::make_shared<ShapeState>(ShapeState{backend, entry});
}

constexpr DataType word_type = DataType::i64;

/// What a request's bytes are: a caller's words, or extents to pack.
constexpr std::uint32_t words_recipe = 1;
std::uint32_t packing_recipe(const ShapeView& shape) {
  return static_cast<std::uint32_t>(shape.type) << 16U | static_cast<std::uint32_t>(shape.layout) << 8U |
         (shape.empty ? 3U : 2U);
}

ShapeInfo shape_of(std::shared_ptr<void> state) {
  return Access::make<ShapeInfo>(std::static_pointer_cast<const ShapeState>(std::move(state)));
}

ShapeInfo intern_shape(CacheClient& client, const ShapeView& shape) {
  if (!shape.strides.empty()) return shape_of(client.get(word_type, std::as_bytes(ShapeWords(shape).words())));
  return shape_of(
      client.get(word_type, std::as_bytes(shape.extents), packing_recipe(shape), [&] { return ShapeWords(shape); }));
}

}  // namespace

std::shared_ptr<ContentCache> make_shape_cache(const std::shared_ptr<Device>& device) {
  const CacheKind kind{.default_budget = 32U << 20U,
                       .counted_overhead = entry_overhead,
                       .place = place_shape,
                       .make_handle = make_shape_handle};
  return std::make_shared<ContentCache>(device, kind);
}

}  // namespace detail

ShapeHelper Backend::shapes() const {
  return detail::Access::make<ShapeHelper>(
      std::make_shared<detail::CacheClient>(state_, *held(state_, "Backend").shapes));
}

ShapeInfo ShapeHelper::get(DataType type, Layout layout, std::span<const std::int64_t> extents) const {
  return detail::intern_shape(detail::client_of(*this), {type, layout, extents, {}, false});
}

ShapeInfo ShapeHelper::get(const ShapeDescriptor& shape) const {
  return detail::intern_shape(detail::client_of(*this), detail::view_of(shape));
}

ShapeInfo ShapeHelper::from_words(std::span<const std::int64_t> words) const {
  return detail::shape_of(detail::client_of(*this).get(detail::word_type, std::as_bytes(words), detail::words_recipe,
                                                       [&] { return detail::ShapeWords(words); }));
}

bool ShapeHelper::contains(const ShapeDescriptor& shape) const {
  const detail::ShapeWords words(detail::view_of(shape));
  return detail::client_of(*this).cache().contains(
      detail::CacheKey::of(detail::word_type, std::as_bytes(words.words())));
}

}  // namespace sheaf
