// The arguments of one kind that an item of a HostOp has.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace sheaf {

/// A list in HostArguments, which owns its values. It is made from braces, which allocates only for more than 8 values,
/// or from a vector.
template <class T>
class ArgumentList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  ArgumentList() = default;

  ArgumentList(std::initializer_list<T> values) {
    if (values.size() > std::size(few_.values)) {
      many_ = values;
    } else {
      std::uninitialized_copy(values.begin(), values.end(), few_.values);
      few_count_ = values.size();
    }
  }

  // NOLINTNEXTLINE(google-explicit-constructor): it converts, as in `.operands = views`.
  ArgumentList(std::vector<T> values) noexcept : many_(std::move(values)) {}

  [[nodiscard]] std::size_t size() const noexcept { return few_count_ + many_.size(); }
  [[nodiscard]] const T* begin() const noexcept { return many_.empty() ? few_.values : many_.data(); }
  [[nodiscard]] const T* end() const noexcept { return begin() + size(); }

 private:
  /// Room for values that may have no default.
  union Few {
    char none;
    T values[8];
  };

  Few few_{.none = 0};
  std::size_t few_count_ = 0;  // 0 if they are in `many_`
  std::vector<T> many_;
};

}  // namespace sheaf
