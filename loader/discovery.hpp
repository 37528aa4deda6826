// Finding the files that are named like backends, without running any of their code.
#pragma once

#include <string>
#include <vector>

#include "settings.hpp"
#include "sheaf/loader.hpp"

namespace sheaf::loader {

/// Fills `folders`, and each candidate's name and path, in search order. It opens none of the files.
BackendListing discover(const Settings& settings);

/// Returns the candidate that owns `name`, or null: the first that is a whole plugin for this processor. The other
/// files of that name get an `error`, so a stray or damaged one never hides a good one.
BackendCandidate* resolve(std::vector<BackendCandidate>& candidates, const std::string& name, const Settings& settings);

}  // namespace sheaf::loader
