#include "sheaf/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace sheaf {
namespace {

std::string summary(std::span<const ItemFailure> failures) {
  const std::size_t shown = std::min<std::size_t>(failures.size(), 5);
  std::string text = fmt::format("{} item{} failed", failures.size(), failures.size() == 1 ? "" : "s");
  for (const ItemFailure& failure : failures.first(shown)) {
    text += fmt::format("; item {} ({}): {}", failure.item, failure.op, failure.message);
  }
  if (shown < failures.size()) text += fmt::format("; and {} more", failures.size() - shown);
  return text;
}

}  // namespace

Error::Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

Error::~Error() = default;

ItemError::ItemError(std::vector<ItemFailure> failures)
    : Error(ErrorCode::item_failed, summary(failures)),
      failures_(std::make_shared<const std::vector<ItemFailure>>(std::move(failures))) {}

ItemError::~ItemError() = default;

}  // namespace sheaf
