// The order in which a corpus is trained.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "word2vec/corpus/corpus.hpp"

namespace word2vec {

/// How far a cut may move to keep a sentence whole.
inline constexpr std::int64_t cut_reach = 1024;

/// The first place after `wanted` where a sentence starts, if one does within `reach`. Otherwise `wanted`, so that a
/// long line is cut too. Never beyond the end of `tokens`.
std::int64_t cut_near(std::span<const std::int32_t> tokens, std::int64_t wanted, std::int64_t reach = cut_reach);

/// A corpus as pieces of about one size. An epoch takes each once, and each far from the one before. So a corpus that
/// is sorted by topic trains like a mixed one, and threads do not meet on the words of one passage.
class Pieces {
 public:
  /// Borrows the corpus. A visit is to one piece. With `passage_tokens`, it is to several, which are cut into passages
  /// of about that size and mixed.
  Pieces(const Corpus& corpus, std::uint64_t seed, std::int64_t passage_tokens = 0);

  /// The number of visits.
  [[nodiscard]] std::int64_t per_epoch() const noexcept { return visits_; }

  /// Appends the tokens of a visit, with a sentence_end as the last. Visits count from 0, through all epochs.
  void append_visit(std::int64_t visit, std::vector<std::int32_t>& tokens);

 private:
  void append_pieces(std::int64_t visit, std::vector<std::int32_t>& tokens);

  const Corpus& corpus_;
  std::uint64_t seed_;
  std::int64_t passage_tokens_;
  std::int64_t piece_tokens_;
  std::int64_t count_;
  std::int64_t visits_;
  std::int64_t stride_;
  std::vector<std::int32_t> buffer_;
  std::vector<std::int32_t> unmixed_;
};

}  // namespace word2vec
