#include "word2vec/progress.hpp"

#include <fmt/format.h>

#include <cmath>

namespace word2vec {

std::string training_status(double done, double words, double seconds) {
  const std::int64_t left = std::llround(seconds * (1 - done) / done);
  const std::string minutes =
      left < 3600 ? fmt::format("{}", left / 60) : fmt::format("{}:{:02}", left / 3600, left / 60 % 60);
  return fmt::format("training: {:.1f}%, {:.2f}M words/s, {}:{:02} left", 100 * done, done * words / seconds / 1e6,
                     minutes, left % 60);
}

}  // namespace word2vec
