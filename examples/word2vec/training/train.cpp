#include "word2vec/training/train.hpp"

#include <algorithm>
#include <sheaf/executor.hpp>
#include <vector>

#include "word2vec/progress.hpp"
#include "word2vec/training/pieces.hpp"
#include "word2vec/training/seeds.hpp"

namespace word2vec {
namespace {

// A round is one batch. Rounds grow until they last long enough to keep any backend busy, from a few threads to a GPU.
constexpr std::int64_t first_round_tokens = 1 << 16;
constexpr std::int64_t max_round_tokens = 1 << 23;
constexpr double round_seconds = 0.15;

// A deterministic round is one item, so its size must not follow the clock.
constexpr std::int64_t deterministic_round_tokens = 1 << 19;

/// Otherwise a visit becomes items of about this size, which race.
constexpr std::int64_t item_tokens = 768;

/// The rate falls in a line to this share of the first.
constexpr double last_rate_share = 1e-4;

/// Every update reaches the most frequent words soon, so they show early that training has diverged.
constexpr std::int64_t watched_words = 16;

/// CBOW learns better vectors when it stays with no topic for long, so it takes the text in short passages. They are
/// many windows long, since the pairs across a cut within a sentence are lost.
std::int64_t passage_tokens(const Settings& settings) { return settings.cbow ? 16 * std::max(settings.window, 5) : 0; }

/// Turns the visits to a corpus's pieces into batches.
class Rounds {
 public:
  Rounds(const Model& model, const Corpus& corpus, const Settings& settings)
      : model_(model),
        settings_(settings),
        backend_(model.vectors().backend()),
        pieces_(corpus, settings.seed, passage_tokens(settings)),
        visits_(pieces_.per_epoch() * settings.epochs) {}

  [[nodiscard]] bool finished() const noexcept { return visit_ == visits_; }

  /// The share of the training that is in the rounds so far.
  [[nodiscard]] double done() const noexcept { return static_cast<double>(visit_) / static_cast<double>(visits_); }

  /// Reads about `size` tokens, or the rest of the epoch, and prepares their batch. The last round may still be
  /// running.
  sheaf::Plan prepare(std::int64_t size) {
    const std::int64_t first_visit = visit_;
    const std::vector<std::int64_t> starts = read(size);
    if (buffer_.length() < std::ssize(tokens_)) {
      buffer_ = backend_.allocate(sheaf::DataType::i32, std::ssize(tokens_) * 9 / 8, sheaf::AllocationMode::heap);
    }

    sheaf::Batch batch(settings_.deterministic ? sheaf::Ordering::sequential : sheaf::Ordering::unordered);
    if (settings_.deterministic) {
      model_.add_to(batch, {buffer_.vector(starts.back()), rate_at(first_visit), rate_at(visit_),
                            seed_for(Draw::training, settings_.seed, first_visit)});
    } else {
      for (std::int64_t i = 0; i + 1 < std::ssize(starts); ++i) {
        add_piece(batch, first_visit + i, starts[i], starts[i + 1]);
      }
    }
    return backend_.executor().prepare(batch);
  }

  /// Starts what `prepare` has just returned.
  [[nodiscard]] sheaf::Event submit(const sheaf::Plan& plan) const {
    buffer_.write(tokens_);
    return plan.submit();
  }

 private:
  /// Returns where each visit starts in the tokens, and where the last ends.
  std::vector<std::int64_t> read(std::int64_t size) {
    tokens_.clear();
    std::vector<std::int64_t> starts{0};
    do {
      pieces_.append_visit(visit_++, tokens_);
      starts.push_back(std::ssize(tokens_));
    } while (starts.back() < size && visit_ % pieces_.per_epoch() != 0);
    return starts;
  }

  /// The items depend only on the visit, so one thread gives the same result wherever the rounds end.
  void add_piece(sheaf::Batch& batch, std::int64_t visit, std::int64_t begin, std::int64_t end) const {
    const auto piece = std::span(tokens_).subspan(begin, end - begin);
    const auto rate_before = [&](std::int64_t token) {
      return rate_at(static_cast<double>(visit) + static_cast<double>(token) / static_cast<double>(piece.size()));
    };
    for (std::int64_t from = 0, to = 0; from < std::ssize(piece); from = to) {
      to = cut_near(piece, from + item_tokens);
      model_.add_to(batch, {buffer_.vector(to - from, begin + from), rate_before(from), rate_before(to),
                            seed_for(Draw::training, settings_.seed, visit, from)});
    }
  }

  [[nodiscard]] double rate_at(double visit) const {
    return settings_.first_rate() * (1 - (1 - last_rate_share) * visit / static_cast<double>(visits_));
  }

  const Model& model_;
  const Settings& settings_;
  sheaf::Backend backend_;
  Pieces pieces_;
  std::int64_t visits_;
  std::int64_t visit_ = 0;
  std::vector<std::int32_t> tokens_;
  sheaf::DataBuffer buffer_;
};

}  // namespace

void train(const Model& model, const Corpus& corpus, const Settings& settings) {
  const double words = static_cast<double>(corpus.words()) * settings.epochs;
  const Stopwatch since_start;
  StatusLine status;
  Rounds rounds(model, corpus, settings);

  std::int64_t size = settings.deterministic ? deterministic_round_tokens : first_round_tokens;
  for (sheaf::Plan plan = rounds.prepare(size); plan;) {
    const Stopwatch since_submit;
    const double done = rounds.done();
    const sheaf::Event running = rounds.submit(plan);
    plan = rounds.finished() ? sheaf::Plan() : rounds.prepare(size);
    running.wait();

    model.require_bounded(watched_words);
    status.show(training_status(done, words, since_start.seconds()));
    if (!settings.deterministic && since_submit.seconds() < round_seconds) {
      size = std::min(size * 3 / 2, max_round_tokens);
    }
  }
  model.require_bounded(corpus.vocabulary().words.size());
}

}  // namespace word2vec
