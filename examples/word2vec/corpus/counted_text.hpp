// The one pass over a text, which splits it into words and counts them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <sheaf/text_reader.hpp>
#include "word2vec/corpus/tally.hpp"
#include "word2vec/files/scratch_file.hpp"

namespace word2vec {

struct ReadOptions {
  std::int64_t min_count = 5;
  int threads = 1;

  // These bound what each thread holds.
  std::size_t block_bytes = std::size_t{1} << 19U;
  std::int32_t tally_words = 200'000;
  std::size_t tally_bytes = std::size_t{1} << 23U;
};

/// A block of the text as tokens on disk: the word numbers of one tally, and a sheaf::sentence_end for each line end.
struct CountedBlock {
  std::int64_t index = 0;   ///< Its place in the text.
  std::int64_t offset = 0;  ///< In the file, in bytes.
  std::int64_t size = 0;
};

struct CountedText {
  std::vector<StoredTally> tallies;
  std::vector<std::vector<CountedBlock>> blocks;  ///< Those of each tally.
  std::int64_t block_count = 0;
  std::int64_t words = 0;
};

/// Reads to the end of `input`, which counts as a line end. The result borrows `tally_file`.
CountedText count_text(sheaf::text::Reader& input, const ReadOptions& options, ScratchFile& token_file,
                       ScratchFile& tally_file);

}  // namespace word2vec
