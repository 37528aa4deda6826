#include "word2vec/corpus/counted_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <optional>
#include <sheaf/word2vec.hpp>
#include <string>
#include <utility>

#include "word2vec/parallel.hpp"
#include "word2vec/progress.hpp"
#include "word2vec/words/text.hpp"

namespace word2vec {
namespace {

/// These bytes stand in no text, whatever its encoding.
constexpr std::string_view gzip_header = "\x1F\x8B\x08";

[[noreturn]] void refuse_long_word(const sheaf::text::Reader& input, std::string_view word) {
  input.fail(fmt::format("the word {} is longer than {} bytes; words are split only on ASCII white space", shown(word),
                         max_word_bytes));
}

/// Hands out a text in blocks that end with white space. Any thread may use it.
class TextBlocks {
 public:
  TextBlocks(sheaf::text::Reader& input, std::size_t block_bytes) : input_(input), block_bytes_(block_bytes) {}

  /// Puts the next block in `text`, and returns its index. Nothing at the end, or once the reading has stopped.
  std::optional<std::int64_t> next(std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (stopped_) return std::nullopt;
    stopped_ = true;  // and stays so if anything throws
    const bool more = cut(text);
    if (text.find(gzip_header) != std::string::npos) {
      input_.fail("gzip data follows the plain text; to join such files, use zcat -f and not cat");
    }
    stopped_ = !more;
    bytes_ += text.size();
    status_.show(fmt::format("reading: {} MB", bytes_ / 1'000'000));
    return count_++;
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }

 private:
  /// False for the last block.
  bool cut(std::string& text) {
    for (std::size_t size = block_bytes_;; size *= 2) {
      const std::string_view ahead = input_.peek(size);
      if (ahead.size() < size) {
        text.assign(ahead).push_back('\n');
        return false;
      }
      text.assign(ahead.begin(), std::find_if(ahead.rbegin(), ahead.rend(), is_space).base());
      input_.skip(text.size());
      if (!text.empty()) return true;
      if (size > 2 * max_word_bytes) refuse_long_word(input_, ahead);
    }
  }

  sheaf::text::Reader& input_;
  std::size_t block_bytes_;
  std::mutex mutex_;
  StatusLine status_;
  std::size_t bytes_ = 0;
  std::int64_t count_ = 0;
  bool stopped_ = false;
};

/// Removes words from `text` up to a line end, or until there are enough, and returns whether the line has ended. The
/// text must end with white space, which stops the inner loop.
bool take_words(std::string_view& text, std::vector<std::string_view>& words, const sheaf::text::Reader& input) {
  constexpr std::size_t enough = 1024;
  words.clear();
  const char* at = text.begin();
  bool line_ended = false;
  while (at != text.end() && !line_ended && words.size() < enough) {
    const char* start = at;
    while (!is_space(*at)) ++at;
    std::string_view word(start, at);
    // Files that were joined have their marks in the middle.
    while (word.starts_with(byte_order_mark)) word.remove_prefix(byte_order_mark.size());
    if (word.size() > max_word_bytes) refuse_long_word(input, word);
    if (!word.empty()) words.emplace_back(word.data(), word.size());
    line_ended = is_line_end(*at++);
  }
  text = {at, text.end()};
  return line_ended;
}

void tokenise(std::string_view text, const sheaf::text::Reader& input, Tally& tally,
              std::vector<std::int32_t>& tokens) {
  tokens.clear();
  for (std::vector<std::string_view> words; !text.empty();) {
    const bool line_ended = take_words(text, words, input);
    tokens.resize(tokens.size() + words.size());
    tally.words.insert(words, std::span(tokens).last(words.size()));
    if (line_ended) tokens.push_back(sheaf::sentence_end);
  }
  tally.counts.resize(tally.words.size());
  for (const std::int32_t token : tokens) {
    if (token != sheaf::sentence_end) ++tally.counts[token];
  }
}

/// Counts blocks until the tally is full or the text ends.
std::vector<CountedBlock> fill_tally(Tally& tally, TextBlocks& source, const sheaf::text::Reader& input,
                                     const ReadOptions& options, ScratchFile& token_file) {
  std::vector<CountedBlock> blocks;
  std::string text;
  std::vector<std::int32_t> tokens;
  while (tally.words.size() < options.tally_words && tally.words.text_bytes() < options.tally_bytes) {
    const std::optional<std::int64_t> index = source.next(text);
    if (!index) break;
    tokenise(text, input, tally, tokens);
    blocks.push_back({*index, token_file.append(std::as_bytes(std::span(tokens))), std::ssize(tokens)});
  }
  return blocks;
}

}  // namespace

CountedText count_text(sheaf::text::Reader& input, const ReadOptions& options, ScratchFile& token_file,
                       ScratchFile& tally_file) {
  TextBlocks source(input, options.block_bytes);
  CountedText text;
  std::mutex text_mutex;
  const auto count_tally = [&] {
    Tally tally;
    std::vector<CountedBlock> blocks = fill_tally(tally, source, input, options, token_file);
    if (blocks.empty()) return false;
    const StoredTally stored(tally, tally_file);

    const std::scoped_lock lock(text_mutex);
    text.words += std::reduce(tally.counts.begin(), tally.counts.end());
    text.block_count += std::ssize(blocks);
    text.tallies.push_back(stored);
    text.blocks.push_back(std::move(blocks));
    return true;
  };
  on_threads(options.threads, [&] {
    try {
      for (bool more = true; more;) more = count_tally();
    } catch (...) {
      source.stop();
      throw;
    }
  });
  return text;
}

}  // namespace word2vec
