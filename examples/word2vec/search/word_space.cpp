#include "word2vec/search/word_space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "word2vec/words/text.hpp"

namespace word2vec {
namespace {

/// Scales each row to length 1, but leaves zeros.
void normalise_rows(std::span<float> values, std::int64_t dim) {
  for (; !values.empty(); values = values.subspan(dim)) {
    double squares = 0;
    for (const double value : values.first(dim)) squares += value * value;
    const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
    for (float& value : values.first(dim)) value = static_cast<float>(value * scale);
  }
}

/// Makes no second copy if the backend can use the host's memory.
sheaf::DataBuffer hand_over(const sheaf::Backend& backend, std::vector<float> values) {
  if (!backend.host_addressable()) return backend.upload(values);
  const auto owner = std::make_shared<std::vector<float>>(std::move(values));
  return backend.wrap(*owner, owner);
}

}  // namespace

WordSpace::WordSpace(const sheaf::Backend& backend, WordVectors vectors)
    : words_(std::move(vectors.words)), dim_(vectors.dim) {
  normalise_rows(vectors.values, dim_);
  units_ = hand_over(backend, std::move(vectors.values));
  for (std::int32_t word = 0; word < words_.size(); ++word) {
    spelling_.push_back(spellings_.insert(lower_case(words_[word])));
    if (spelling_.back() == std::ssize(first_word_)) first_word_.push_back(word);
  }
}

std::optional<std::int32_t> WordSpace::find_in_any_case(std::string_view word) const {
  const std::int32_t spelling = spellings_.find(lower_case(word));
  return spelling == WordTable::absent ? std::nullopt : std::optional(first_word_[spelling]);
}

std::int32_t WordSpace::require(std::string_view word) const {
  if (const std::int32_t exact = words_.find(word); exact != WordTable::absent) return exact;
  if (const std::optional<std::int32_t> other = find_in_any_case(word)) return *other;
  throw std::invalid_argument(fmt::format("{} is not among the {} words", shown(word), words_.size()));
}

std::vector<std::vector<Neighbour>> WordSpace::nearest(std::span<const Query> queries, std::int64_t count) const {
  constexpr std::int64_t cosines_at_once = 1 << 23;
  const std::int64_t words = words_.size();
  const std::int64_t group_size = std::min(cosines_at_once / words + 1, std::ssize(queries));
  const sheaf::Backend backend = units_.backend();
  const sheaf::DataBuffer products = backend.allocate(sheaf::DataType::f32, group_size * words);

  std::vector<std::vector<Neighbour>> answers;
  while (!queries.empty()) {
    const std::int64_t size = std::min(group_size, std::ssize(queries));
    const sheaf::DataBuffer asked = backend.upload(directions(queries.first(size)));
    sheaf::Batch batch;
    batch.add(
        sheaf::Gemm{asked.matrix(size, dim_), units_.matrix(words, dim_).transposed(), products.matrix(size, words)});
    backend.executor().run(batch);

    const sheaf::Mapping<const float> cosines = products.map<const float>();
    for (std::int64_t i = 0; i < size; ++i) {
      answers.push_back(best(queries[i], cosines.span().subspan(i * words, words), count));
    }
    queries = queries.subspan(size);
  }
  return answers;
}

std::vector<float> WordSpace::directions(std::span<const Query> queries) const {
  std::vector<float> sums(queries.size() * dim_);
  std::vector<float> unit(dim_);
  for (std::int64_t i = 0; i < std::ssize(queries); ++i) {
    const auto add = [&](std::int32_t word, float sign) {
      units_.read_into(unit, word * dim_);
      for (std::int64_t j = 0; j < dim_; ++j) sums[i * dim_ + j] += sign * unit[j];
    };
    for (const std::int32_t word : queries[i].plus) add(word, 1);
    for (const std::int32_t word : queries[i].minus) add(word, -1);
  }
  normalise_rows(sums, dim_);
  return sums;
}

std::vector<Neighbour> WordSpace::best(const Query& query, std::span<const float> cosines, std::int64_t count) const {
  const auto nearer = [](const Neighbour& a, const Neighbour& b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.word < b.word;
  };
  std::vector<Neighbour> heap;  // the farthest on top
  float threshold = -2;
  for (std::int32_t word = 0; word < std::ssize(cosines); ++word) {
    if (cosines[word] <= threshold) continue;
    const auto is_word = [&](std::int32_t other) {
      return query.ignores_case ? same_but_for_case(word, other) : word == other;
    };
    if (std::ranges::any_of(query.plus, is_word) || std::ranges::any_of(query.minus, is_word)) continue;
    heap.push_back({word, cosines[word]});
    std::ranges::push_heap(heap, nearer);
    if (std::ssize(heap) <= count) continue;
    std::ranges::pop_heap(heap, nearer);
    threshold = heap.back().cosine;
    heap.pop_back();
  }
  std::ranges::sort_heap(heap, nearer);
  return heap;
}

}  // namespace word2vec
