#include "sheaf/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "support/failure_list.hpp"
#include "support/numbering.hpp"

namespace sheaf {
namespace {

std::string summary(std::span<const ItemFailure> failures) {
  const ItemFailure* stand_in = !failures.empty() && detail::is_stand_in(failures.back()) ? &failures.back() : nullptr;
  const std::span listed = failures.first(failures.size() - (stand_in != nullptr ? 1 : 0));
  const std::size_t count = listed.size() + (stand_in != nullptr ? stand_in->detail : 0);
  const std::size_t shown = std::min<std::size_t>(listed.size(), 5);
  std::string text = count == 0 ? "items failed" : fmt::format("{} item{} failed", count, count == 1 ? "" : "s");
  for (const ItemFailure& failure : listed.first(shown)) {
    text += fmt::format("; {}: {}", detail::ItemPlace{failure.item, failure.call, failure.member}.describe(failure.op),
                        failure.message);
  }
  if (shown < listed.size()) text += fmt::format("; and {} more", listed.size() - shown);
  if (stand_in != nullptr) text += "; " + stand_in->message;
  return text;
}

}  // namespace

Error::Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

Error::~Error() = default;

GridError::~GridError() = default;

ItemError::ItemError(std::vector<ItemFailure> failures)
    : Error(ErrorCode::item_failed, summary(failures)),
      failures_(std::make_shared<const std::vector<ItemFailure>>(std::move(failures))) {}

ItemError::~ItemError() = default;

}  // namespace sheaf
