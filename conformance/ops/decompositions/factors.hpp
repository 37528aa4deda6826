// What the outputs of Qr, Eigh and Svd must satisfy. Repeated values leave vectors open, so none is expected as such.
#pragma once

#include <optional>
#include <span>

#include "model/trial.hpp"

namespace sheaf::check {

// Each is a Property of the first item, whose optional outputs may be left out.

std::optional<Finding> judge_qr(std::span<const Item> items, const Arrays& before, const Arrays& after);
std::optional<Finding> judge_eigh(std::span<const Item> items, const Arrays& before, const Arrays& after);
std::optional<Finding> judge_svd(std::span<const Item> items, const Arrays& before, const Arrays& after);

}  // namespace sheaf::check
