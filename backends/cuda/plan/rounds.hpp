// Which pieces of a level may run side by side.
#pragma once

#include <span>
#include <vector>

#include "kernels/core/recorder.hpp"

namespace sheaf::cuda {

/// It must finish before the next one starts.
using Round = std::vector<Piece>;

/// A chain stays with one team. Only around a piece of several parts is it cut, so that these can spread over the card,
/// and only where that saves more than a launch costs.
[[nodiscard]] std::vector<Round> cut_into_rounds(std::span<const Piece> level, int multiprocessors);

}  // namespace sheaf::cuda
