#include "word2vec/training/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sheaf/word2vec.hpp>
#include <stdexcept>

namespace word2vec {
namespace {

constexpr std::int64_t floats_per_line = 16;

/// The result of a deterministic run depends on this, and not on the threads that share the streams. In skip-gram
/// each stream moves the top of a tree so far between two merges that more than 4 cost accuracy.
int deterministic_streams(const Settings& settings) { return settings.hierarchical && !settings.cbow ? 4 : 8; }

/// Trained values stay below 10 or so. Beyond this the sigmoid is flat, and they only grow.
constexpr float largest_sane_value = 1e3F;

sheaf::DataBuffer zero_table(const sheaf::Backend& backend, std::int64_t size) {
  return backend.zeros(sheaf::DataType::f32, size, sheaf::AllocationMode::direct);
}

}  // namespace

Model::Model(const sheaf::Backend& backend, std::span<const std::int64_t> counts, const Settings& settings)
    : settings_(settings),
      words_(std::ssize(counts)),
      row_stride_((settings.dim + floats_per_line - 1) / floats_per_line * floats_per_line),
      input_(zero_table(backend, words_ * row_stride_)),
      output_(zero_table(backend, words_ * row_stride_)),
      keep_(backend.upload(sheaf::keep_chances(counts, settings.sample))) {
  if (settings.hierarchical) {
    paths_ = backend.upload(sheaf::huffman_paths(counts).entries);
  } else {
    noise_ = backend.upload(sheaf::noise_table(counts, settings.noise_exponent));
  }
  randomise_vectors();
}

/// Uniform within ±1 / dim. A standard distribution would give other values with another library.
void Model::randomise_vectors() const {
  std::mt19937_64 random(settings_.seed);
  const float scale = 0x1p-31F / static_cast<float>(settings_.dim);
  sheaf::Mapping<float> values = input_.map<float>();
  for (std::int64_t row = 0; row < words_; ++row) {
    std::generate_n(&values[row * row_stride_], settings_.dim,
                    [&] { return scale * static_cast<float>(static_cast<std::int32_t>(random())); });
  }
  values.unmap();
}

template <class Op>
Op Model::item(const Passage& passage) const {
  Op op{.tokens = passage.tokens,
        .input = input_.matrix(words_, settings_.dim, 0, row_stride_, 1),
        .output = output_.matrix(words_, settings_.dim, 0, row_stride_, 1),
        .window = settings_.window,
        .negatives = settings_.negatives,
        .rate = passage.rate,
        .final_rate = passage.final_rate,
        .seed = passage.seed,
        .streams = settings_.deterministic ? deterministic_streams(settings_) : 1};
  if (settings_.sample > 0) op.keep = keep_.vector(words_);
  if (noise_) op.noise = noise_.vector(words_);
  if (paths_) op.paths = paths_.matrix(words_, paths_.length() / words_);
  return op;
}

void Model::add_to(sheaf::Batch& batch, const Passage& passage) const {
  if (settings_.cbow) return batch.add(item<sheaf::Cbow>(passage));
  auto skip_gram = item<sheaf::SkipGram>(passage);
  // Along a tree, stepping a window's pairs together costs a point or two of accuracy.
  skip_gram.per_pair = settings_.per_pair || settings_.hierarchical;
  batch.add(skip_gram);
}

void Model::require_bounded(std::int64_t words) const {
  const auto values = input_.view({.offset = 0, .length = std::min(words, words_) * row_stride_}).map<const float>();
  if (std::ranges::all_of(values, [](float value) { return std::abs(value) < largest_sane_value; })) return;
  throw std::runtime_error(fmt::format("training diverged at rate {}; lower --alpha", settings_.first_rate()));
}

}  // namespace word2vec
