// Every random choice follows from the user's seed, and not from which thread comes first.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "word2vec/words/word_table.hpp"

namespace word2vec {

enum class Draw : std::uint8_t { order, training, cuts };

/// Unrelated numbers for any two different calls.
inline std::uint64_t seed_for(Draw draw, std::uint64_t seed, std::uint64_t part, std::uint64_t subpart = 0) {
  const std::array key{static_cast<std::uint64_t>(draw), seed, part, subpart};
  return WordTable::hash({reinterpret_cast<const char*>(key.data()), sizeof key});
}

}  // namespace word2vec
