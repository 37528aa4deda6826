// What skip_gram and cbow mean, as plain loops over host memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/plugin/helpers/word2vec/rules.hpp"

namespace sheaf::plugin::word2vec::reference {

/// The rows as one stream sees them: the tables' own or, among several streams, copies that last for a round.
class StreamRows {
 public:
  using Copies = std::map<float*, std::vector<float>>;

  explicit StreamRows(const Job& job) : job_(&job) {}

  float* row(const Table& table, std::int32_t i) {
    float* shared = table.row(i);
    if (job_->streams == 1) return shared;
    return copies_.try_emplace(shared, shared, shared + job_->width).first->second.data();
  }

  [[nodiscard]] const Copies& copies() const { return copies_; }

 private:
  const Job* job_;
  Copies copies_;
};

struct TargetRow {
  float* row;
  bool positive;
};

/// One step down the logistic loss. Every gradient is taken before any row changes.
inline void step(const Job& job, std::span<float* const> inputs, std::span<const TargetRow> targets, double rate) {
  std::map<float*, std::vector<double>> changes;
  const auto add_to = [&](float* row, double push, const auto* direction) {
    std::vector<double>& change = changes.try_emplace(row, job.width).first->second;
    for (std::int64_t c = 0; c < job.width; ++c) change[c] += push * direction[c];
  };
  const std::size_t together = job.method == Method::mean_of_window ? inputs.size() : 1;
  for (std::size_t first = 0; first < inputs.size(); first += together) {
    const auto averaged = inputs.subspan(first, together);
    std::vector<double> mean(job.width);
    for (const float* input : averaged) {
      for (std::int64_t c = 0; c < job.width; ++c) mean[c] += input[c] / static_cast<double>(together);
    }
    for (const TargetRow& target : targets) {
      double product = 0;
      for (std::int64_t c = 0; c < job.width; ++c) product += mean[c] * target.row[c];
      const double push = rate * ((target.positive ? 1 : 0) - 1 / (1 + std::exp(-product)));
      add_to(target.row, push, mean.data());
      for (float* input : averaged) add_to(input, push, target.row);
    }
  }
  for (const auto& [row, change] : changes) {
    for (std::int64_t c = 0; c < job.width; ++c) row[c] = static_cast<float>(row[c] + change[c]);
  }
}

/// The words that the window of token `i` holds, from left to right.
inline std::vector<std::int32_t> context_of(const Job& job, const Course& course, std::int64_t i) {
  std::vector<std::int32_t> words;
  const auto gather = [&](int direction) {
    int wanted = course.draws_at(i).reach(job.window);
    for (auto at = i + direction; wanted > 0 && at >= 0 && at < job.token_count; at += direction) {
      if (job.word_at(at) == none) return;
      if (!job.keeps(job.word_at(at), course.draws_at(at))) continue;
      words.push_back(job.word_at(at));
      --wanted;
    }
  };
  gather(-1);
  std::reverse(words.begin(), words.end());
  gather(1);
  return words;
}

/// The targets of a word, with a list for each step.
inline std::vector<std::vector<Target>> targets_of(const Job& job, std::int32_t word, TokenDraws draws, int pair) {
  std::vector<std::vector<Target>> steps;
  for (int slot = 0; slot < job.slots; ++slot) {
    const Target target =
        job.hierarchical() ? job.node_target(word, slot) : job.sampled_target(word, draws, pair, slot);
    if (target.row == none && job.hierarchical()) break;
    if (slot % step_targets == 0) steps.emplace_back();
    if (target.row != none) steps.back().push_back(target);
  }
  return steps;
}

inline void train_token(const Job& job, const Course& course, std::int64_t i, StreamRows& rows) {
  const std::int32_t word = job.word_at(i);
  if (word == none || !job.keeps(word, course.draws_at(i))) return;
  std::vector<float*> inputs;
  for (const std::int32_t near : context_of(job, course, i)) inputs.push_back(rows.row(job.input, near));

  std::size_t together = job.method == Method::by_pair ? 1 : step_inputs;
  if (job.method == Method::mean_of_window) together = inputs.size();
  for (std::size_t first = 0; first < inputs.size(); first += together) {
    const int pair = job.method == Method::by_pair ? static_cast<int>(first) : 0;
    for (const std::vector<Target>& listed : targets_of(job, word, course.draws_at(i), pair)) {
      std::vector<TargetRow> targets;
      targets.reserve(listed.size());
      for (const Target& target : listed) targets.push_back({rows.row(job.output, target.row), target.positive});
      step(job, std::span(inputs).subspan(first, std::min(together, inputs.size() - first)), targets,
           course.rate_at(i));
    }
  }
}

inline void merge(const Job& job, std::span<const StreamRows> streams) {
  std::map<float*, std::vector<const float*>> copies_of_row;
  for (const StreamRows& stream : streams) {
    for (const auto& [row, copy] : stream.copies()) copies_of_row[row].push_back(copy.data());
  }
  for (const auto& [row, copies] : copies_of_row) {
    std::vector<double> sum(job.width);
    double sum_of_squares = 0;
    double square_of_sum = 0;
    for (std::int64_t c = 0; c < job.width; ++c) {
      for (const float* copy : copies) {
        const double change = static_cast<double>(copy[c]) - row[c];
        sum[c] += change;
        sum_of_squares += change * change;
      }
      square_of_sum += sum[c] * sum[c];
    }
    const double share = merged_share(sum_of_squares, square_of_sum);
    for (std::int64_t c = 0; c < job.width; ++c) row[c] = static_cast<float>(row[c] + share * sum[c]);
  }
}

/// Writes nothing if it fails.
[[nodiscard]] inline std::optional<Failure> train(const Job& job) {
  if (const auto failure = job.first_failure(); failure || job.width == 0) return failure;
  const Course course(job);
  for (std::int64_t i = 0; i < job.token_count;) {
    std::vector<StreamRows> streams(job.streams, StreamRows(job));
    for (StreamRows& stream : streams) {
      for (const auto end = std::min(job.token_count, i + round_tokens); i < end; ++i)
        train_token(job, course, i, stream);
    }
    merge(job, streams);
  }
  return std::nullopt;
}

}  // namespace sheaf::plugin::word2vec::reference

namespace sheaf::plugin::reference {

template <class T, template <class> class Op>
requires schema::Word2vecOps::has<Op> std::optional<Failure> compute(const Op<InKernel>& /*op*/, const Item& item) {
  return word2vec::reference::train(word2vec::Job::of(item));
}

}  // namespace sheaf::plugin::reference
