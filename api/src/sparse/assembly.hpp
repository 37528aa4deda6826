// From entries to blocks.
#pragma once

#include <vector>

#include "sparse/piece.hpp"

namespace sheaf::detail::sparse {

/// Collective. Sends entries to the owners of their blocks, and appends those that arrive.
void send_entries(const Frame& frame, const Entries& entries, Entries& arrived);

/// The owner of each entry.
std::vector<int> owners_of(const Frame& frame, const Entries& entries);

/// The entries must lie inside the frame, and be this rank's own. Those in one place add, in their order.
Piece assembled(const Frame& frame, const Entries& entries);

}  // namespace sheaf::detail::sparse
