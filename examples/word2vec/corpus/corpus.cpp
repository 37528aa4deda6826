#include "word2vec/corpus/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sheaf/word2vec.hpp>

#include <sheaf/text_reader.hpp>
#include "word2vec/parallel.hpp"

namespace word2vec {

Corpus::Corpus(const std::string& path, const ReadOptions& options) {
  sheaf::text::Reader input(path);
  input.require_text();
  ScratchFile tally_file;
  const CountedText text = count_text(input, options, file_, tally_file);

  vocabulary_ = frequent_words(text.tallies, options.min_count, options.threads);
  words_ = std::reduce(vocabulary_.counts.begin(), vocabulary_.counts.end());
  words_read_ = text.words;
  if (words_read_ == 0) input.fail("the vocabulary is empty, because there are no words");
  if (words_ == 0) {
    input.fail(
        fmt::format("the vocabulary is empty, because no word occurs {} times; lower --min-count", options.min_count));
  }

  blocks_.resize(text.block_count);
  for_each_index(std::ssize(text.tallies), options.threads, [&](std::int64_t tally) {
    const std::vector<std::int32_t> numbers = text.tallies[tally].numbers_in(vocabulary_.words);
    for (const CountedBlock& block : text.blocks[tally]) blocks_[block.index] = renumber(block, numbers);
  });
  join_blocks();
}

/// Rewrites the block in place, without its rare words and the sentences that they leave empty.
Corpus::Block Corpus::renumber(const CountedBlock& block, std::span<const std::int32_t> numbers) const {
  std::vector<std::int32_t> tokens(block.size);
  file_.read(block.offset, std::as_writable_bytes(std::span(tokens)));
  std::int64_t kept = 0;
  for (const std::int32_t token : tokens) {
    if (token == sheaf::sentence_end) {
      if (kept == 0 || tokens[kept - 1] != token) tokens[kept++] = token;
    } else if (numbers[token] != WordTable::absent) {
      tokens[kept++] = numbers[token];
    }
  }
  file_.write(block.offset, std::as_bytes(std::span(tokens).first(kept)));
  return {.offset = block.offset,
          .size = kept,
          .opens_with_end = kept > 0 && tokens.front() == sheaf::sentence_end,
          .closes_with_end = kept > 0 && tokens[kept - 1] == sheaf::sentence_end};
}

/// Drops the empty sentences between blocks too, so that it does not show where the text was cut.
void Corpus::join_blocks() {
  bool after_end = true;
  for (Block& block : blocks_) {
    if (after_end && block.opens_with_end) {
      block.offset += sizeof(std::int32_t);
      --block.size;
    }
    if (block.size > 0) after_end = block.closes_with_end;
    block.first = size_;
    size_ += block.size;
  }
}

void Corpus::read(std::int64_t first, std::span<std::int32_t> tokens) const {
  auto block = std::prev(std::ranges::upper_bound(blocks_, first, {}, &Block::first));
  for (std::int64_t skipped = first - block->first; !tokens.empty(); skipped = 0, ++block) {
    const std::int64_t size = std::min(block->size - skipped, std::ssize(tokens));
    file_.read(block->offset + skipped * sizeof(std::int32_t), std::as_writable_bytes(tokens.first(size)));
    tokens = tokens.subspan(size);
  }
}

}  // namespace word2vec
