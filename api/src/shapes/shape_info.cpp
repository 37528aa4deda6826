#include "sheaf/shape_info.hpp"

#include "device/shape_state.hpp"
#include "device/storage.hpp"
#include "shapes/shape_words.hpp"
#include "sheaf/backend.hpp"
#include "support/access.hpp"

namespace sheaf {

using detail::WordReader;

bool ShapeInfo::operator==(const ShapeInfo& other) const noexcept {
  return state_ && other.state_ ? state_->entry == other.state_->entry : state_ == other.state_;
}

Backend ShapeInfo::backend() const { return detail::Access::make<Backend>(held(state_, "ShapeInfo").backend); }

std::span<const std::int64_t> ShapeInfo::words() const { return words_of(held(state_, "ShapeInfo").entry->key()); }

std::uint64_t ShapeInfo::device_address() const { return held(state_, "ShapeInfo").entry->storage()->address_of(0); }

DataType ShapeInfo::type() const { return detail::type_of_flags(WordReader(words()).flags()); }

Layout ShapeInfo::layout() const { return WordReader(words()).layout(); }

int ShapeInfo::rank() const { return static_cast<int>(WordReader(words()).rank()); }

std::span<const std::int64_t> ShapeInfo::extents() const { return WordReader(words()).extents(); }

std::span<const std::int64_t> ShapeInfo::strides() const { return WordReader(words()).strides(); }

std::int64_t ShapeInfo::length() const { return WordReader(words()).length(); }

bool ShapeInfo::is_empty() const { return WordReader(words()).empty(); }

std::int64_t ShapeInfo::element_wise_stride() const { return WordReader(words()).element_wise_stride(); }

}  // namespace sheaf
