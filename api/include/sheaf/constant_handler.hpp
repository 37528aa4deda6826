// A backend's cached constants.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "sheaf/backend.hpp"
#include "sheaf/cache.hpp"
#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"

namespace sheaf {

/// A backend's cache of constants, from Backend::constants. A constant is a buffer that can never be written. Those
/// with the same type and the same bytes share their storage while it is cached.
///
/// The budget is 64 MiB at first, and counts the bytes of the elements alone. A constant that is larger works like any
/// other, but is not cached. The cache holds one constant for each KiB of the budget at most, or 4096 if that is more.
class SHEAF_API ConstantHandler : public Cache {
 public:
  /// Holds nothing; any use throws.
  ConstantHandler() = default;

  /// The constant that holds `values`, converted to `type`. It keeps no reference to them.
  template <HostArray Range>
  [[nodiscard]] DataBuffer get(const Range& values, DataType type, const ConvertOptions& options = {}) const {
    return intern(detail::elements_of(values), type, options);
  }

  template <ElementType T>
  [[nodiscard]] DataBuffer get(std::initializer_list<T> values, DataType type,
                               const ConvertOptions& options = {}) const {
    return get(std::span(values), type, options);
  }

  /// The same for booleans. It is a template so that a braced list of mixed numbers is not taken for them.
  template <std::same_as<bool> T>
  [[nodiscard]] DataBuffer get(const std::vector<T>& values, DataType type) const {
    return get(std::vector<std::uint8_t>(values.begin(), values.end()), type);
  }

  /// The constant that holds what `buffer`, on this backend, holds once earlier work has finished. The buffer stays as
  /// it is.
  [[nodiscard]] DataBuffer move_to_constant_space(const DataBuffer& buffer) const;

  /// This backend's constant with the contents of `constant`, which may be on any backend or device, and stays there.
  [[nodiscard]] DataBuffer relocate(const DataBuffer& constant) const;

 private:
  [[nodiscard]] DataBuffer intern(detail::HostElements values, DataType type, ConvertOptions options) const;
};

}  // namespace sheaf
