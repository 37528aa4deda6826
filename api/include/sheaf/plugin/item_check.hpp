// The check that the author of an op adds to Sheaf's own.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

namespace sheaf {

/// Holds a callable that takes a `const Item&` and refuses that item by throwing, or holds nothing.
template <class Item>
class ItemCheck {
 public:
  ItemCheck() = default;

  // NOLINTBEGIN(google-explicit-constructor): it converts, as in `.check = [](const auto& item) { ... }`.
  ItemCheck(std::nullptr_t) noexcept {}

  template <class Callable, class Result = std::invoke_result_t<Callable&, const Item&>>
  requires std::is_void_v<Result> ItemCheck(Callable callable) : function_(std::move(callable)) {}

  template <class Callable, class Result = std::invoke_result_t<Callable&, const Item&>>
  ItemCheck(Callable) = delete;  // A check returns nothing. To refuse an item, throw.
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const noexcept { return static_cast<bool>(function_); }

  /// Accepts every item if it holds nothing.
  void operator()(const Item& item) const {
    if (function_) function_(item);
  }

 private:
  std::function<void(const Item&)> function_;
};

}  // namespace sheaf
