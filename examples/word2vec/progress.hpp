// What the program says on standard error while it works.
#pragma once

#include <cstdint>
#include <string>

#include "status_line.hpp"

namespace word2vec {

using examples::StatusLine;
using examples::Stopwatch;

/// Such as "training: 25.0%, 3.10M words/s, 0:42 left", once `done` is above 0.
std::string training_status(double done, double words, double seconds);

}  // namespace word2vec
