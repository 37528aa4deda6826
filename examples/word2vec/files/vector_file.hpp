// Word2vec's two formats. Both begin with the line "WORDS DIMENSIONS", and then give each word, a space, its vector and
// a newline. A vector is decimal numbers with spaces between them, or in the binary format little-endian f32.
// A word ends at the space, so it may be empty or hold other white space. GloVe's format is the text without its first
// line.
#pragma once

#include <cstdint>
#include <limits>
#include <sheaf/byte_files.hpp>
#include <span>
#include <string>
#include <vector>

#include "word2vec/words/word_table.hpp"

namespace word2vec {

inline constexpr int max_dim = 1 << 16;

/// Vectors that lie `stride` apart in someone else's memory.
struct Rows {
  std::span<const float> values;
  std::int64_t dim = 0;
  std::int64_t stride = 0;
};

/// Text has the fewest digits that give each value back exactly.
void write_vectors(const sheaf::OutputFile& file, const WordTable& words, const Rows& rows, bool binary, int threads);

struct WordVectors {
  WordTable words;
  std::int64_t dim = 0;
  std::vector<float> values;  ///< One packed row for each word.
};

/// Reads the first `limit` words of any of the formats, which it tells by the content. Of a word that comes twice, the
/// first vector is kept.
WordVectors read_vectors(const std::string& path, std::int64_t limit = std::numeric_limits<std::int64_t>::max());

}  // namespace word2vec
