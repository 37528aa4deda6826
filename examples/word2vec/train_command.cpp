#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <sheaf/loader.hpp>
#include <stdexcept>
#include <thread>

#include "word2vec/commands.hpp"
#include "word2vec/corpus/corpus.hpp"
#include "word2vec/files/vector_file.hpp"
#include "word2vec/progress.hpp"
#include "word2vec/training/train.hpp"
#include "word2vec/words/text.hpp"

namespace word2vec {
namespace {

/// Unlike fmt::print, this cannot end a long run because the terminal has gone.
void say(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

/// More than 16 would only wait for the file, and each holds a tally.
int host_threads(const sheaf::Backend& backend, int asked) {
  const std::string own = backend.property("threads");
  const int available = own.empty() ? static_cast<int>(std::thread::hardware_concurrency()) : std::stoi(own);
  return std::clamp(asked > 0 ? asked : available, 1, 16);
}

void refuse_same_file(const TrainArguments& arguments) {
  const std::filesystem::path input = arguments.input == "-" ? "/dev/stdin" : arguments.input;
  std::error_code missing;
  if (std::filesystem::is_regular_file(input, missing) &&
      std::filesystem::equivalent(input, arguments.output, missing)) {
    throw std::runtime_error(fmt::format("{} is the input, which the vectors would replace", arguments.output));
  }
}

void warn_about(const Corpus& corpus) {
  const WordTable& words = corpus.vocabulary().words;
  for (std::int32_t i = 0; i < words.size(); ++i) {
    if (is_utf8(words[i])) continue;
    say(fmt::format("warning: the word {} is not UTF-8. Its bytes are kept, so gensim will need encoding= to load it",
                    shown(words[i])));
    break;
  }
  if (corpus.size() == 2 * corpus.words()) {
    say("warning: no line has two words of the vocabulary, so the vectors stay random. Put a sentence on each line");
  }
}

}  // namespace

void run_training(const TrainArguments& arguments) {
  const Stopwatch since_start;
  refuse_same_file(arguments);
  const sheaf::OutputFile output(arguments.output);
  const sheaf::Backend backend = sheaf::load_backend({}, {.threads = arguments.threads});
  const Settings& settings = arguments.settings;
  const int threads = host_threads(backend, arguments.threads);
  if (const char* op = settings.cbow ? "cbow" : "skip_gram"; !backend.supports(op, sheaf::DataType::f32)) {
    throw std::runtime_error(fmt::format("the backend {} lacks the op {}; set SHEAF_BACKEND", backend.name(), op));
  }

  const Corpus corpus(arguments.input, {.min_count = arguments.min_count, .threads = threads});
  const Tally& vocabulary = corpus.vocabulary();
  warn_about(corpus);
  say(fmt::format("read {} words in {:.2f} s, and kept {}, with a vocabulary of {}", corpus.words_read(),
                  since_start.seconds(), corpus.words(), vocabulary.words.size()));

  const Model model(backend, vocabulary.counts, settings);
  const Stopwatch since_training;
  train(model, corpus, settings);
  const double training_seconds = since_training.seconds();

  const sheaf::Mapping<const float> vectors = model.vectors().map<const float>();
  write_vectors(output, vocabulary.words, {vectors.span(), settings.dim, model.row_stride()}, arguments.binary,
                threads);
  say(fmt::format("trained on {} in {:.2f} s, at {:.0f} words/s; {:.2f} s in all", backend.name(), training_seconds,
                  static_cast<double>(corpus.words()) * settings.epochs / training_seconds, since_start.seconds()));
}

}  // namespace word2vec
