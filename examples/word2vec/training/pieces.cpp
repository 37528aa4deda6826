#include "word2vec/training/pieces.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>
#include <sheaf/word2vec.hpp>

#include "word2vec/training/seeds.hpp"

namespace word2vec {
namespace {

/// The most pieces whose passages are mixed.
constexpr std::int64_t mixed_pieces = 16;

/// Steps of the golden section spread most evenly, and reach every piece if they share no factor with the count.
std::int64_t spreading_stride(std::int64_t count) {
  auto stride = static_cast<std::int64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

void append_sentences(std::span<const std::int32_t> sentences, std::vector<std::int32_t>& tokens) {
  tokens.insert(tokens.end(), sentences.begin(), sentences.end());
  if (sentences.empty() || sentences.back() != sheaf::sentence_end) tokens.push_back(sheaf::sentence_end);
}

/// Passages have random lengths, so that each epoch cuts a long line between other words.
void append_mixed(std::span<const std::int32_t> text, std::int64_t passage_tokens, std::uint64_t seed,
                  std::vector<std::int32_t>& tokens) {
  std::vector<std::span<const std::int32_t>> passages;
  for (std::mt19937_64 random(seed); !text.empty();) {
    const std::int64_t length = passage_tokens / 2 + static_cast<std::int64_t>(random() % passage_tokens);
    passages.push_back(text.first(cut_near(text, length, passage_tokens)));
    text = text.subspan(passages.back().size());
  }
  const std::int64_t count = std::ssize(passages);
  const std::int64_t stride = spreading_stride(count);
  for (std::int64_t i = 0; i < count; ++i) append_sentences(passages[i * stride % count], tokens);
}

}  // namespace

std::int64_t cut_near(std::span<const std::int32_t> tokens, std::int64_t wanted, std::int64_t reach) {
  if (wanted >= std::ssize(tokens)) return std::ssize(tokens);
  const auto near = tokens.subspan(wanted, std::min(reach, std::ssize(tokens) - wanted));
  const auto end = std::ranges::find(near, sheaf::sentence_end);
  return end == near.end() ? wanted : wanted + (end - near.begin()) + 1;
}

// Pieces grow with the corpus, so that one which the system cannot cache is read with few seeks.
Pieces::Pieces(const Corpus& corpus, std::uint64_t seed, std::int64_t passage_tokens)
    : corpus_(corpus),
      seed_(seed),
      passage_tokens_(passage_tokens),
      piece_tokens_(std::clamp<std::int64_t>(corpus.size() / 4096, cut_reach, 1 << 18)),
      count_((corpus.size() + piece_tokens_ - 1) / piece_tokens_),
      visits_(passage_tokens == 0 ? count_ : (count_ + mixed_pieces - 1) / mixed_pieces),
      stride_(spreading_stride(count_)) {}

void Pieces::append_visit(std::int64_t visit, std::vector<std::int32_t>& tokens) {
  if (passage_tokens_ == 0) return append_pieces(visit, tokens);
  unmixed_.clear();
  append_pieces(visit, unmixed_);
  append_mixed(unmixed_, passage_tokens_, seed_for(Draw::cuts, seed_, visit), tokens);
}

void Pieces::append_pieces(std::int64_t visit, std::vector<std::int32_t>& tokens) {
  const auto start = static_cast<std::int64_t>(seed_for(Draw::order, seed_, visit / visits_) % count_);
  const std::int64_t in_epoch = visit % visits_;
  for (std::int64_t turn = in_epoch * count_ / visits_; turn < (in_epoch + 1) * count_ / visits_; ++turn) {
    const std::int64_t first = (start + turn * stride_) % count_ * piece_tokens_;
    buffer_.resize(std::min(piece_tokens_ + cut_reach, corpus_.size() - first));
    corpus_.read(first, buffer_);
    const std::int64_t begin = first == 0 ? 0 : cut_near(buffer_, 0);
    append_sentences(std::span(buffer_).subspan(begin, cut_near(buffer_, piece_tokens_) - begin), tokens);
  }
}

}  // namespace word2vec
