// sheaf-word2vec: trains word vectors, and queries and scores saved ones. It exits with 0 on success, 1 on failure, and
// 2 if the command line is wrong.
//
// train_command.cpp shows a whole run: corpus/ turns the text into word numbers, training/ turns those into batches,
// and files/ saves the vectors. query_commands.cpp loads them again, and search/ ranks them with a Gemm.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <limits>

#include "word2vec/commands.hpp"
#include "word2vec/files/vector_file.hpp"
#include "word2vec/words/text.hpp"

namespace word2vec {
namespace {

// The ops' limits, which are better met before the text is read.
constexpr int max_window = 1000;
constexpr int max_negatives = 1000;

/// CLI::Range would let a NaN through, and the conversion takes -1 for an unsigned number and 010 for 8.
template <class Number>
CLI::Validator between(Number least, Number most = std::numeric_limits<Number>::max()) {
  const auto check = [=](std::string& text) -> std::string {
    const std::optional<Number> number = parse_number<Number>(text);
    const bool in_range = number && *number >= least && *number <= most;
    if (!in_range) {
      return fmt::format("{} is not a {}number from {} to {}", text, std::integral<Number> ? "whole " : "", least,
                         most);
    }
    text = fmt::to_string(*number);
    return "";
  };
  return {check, ""};
}

void describe_training(CLI::App& app, TrainArguments& arguments) {
  Settings& settings = arguments.settings;
  app.add_option("--input", arguments.input, "Text or gzip, with a sentence on each line; - is standard input");
  app.add_option("--output", arguments.output, "Where the vectors go: gzip if it ends with .gz; - is standard output");
  app.add_flag("--binary", arguments.binary, "Write word2vec's binary format, not its text format");
  app.add_option_function<std::string>(
         "--mode", [&](const std::string& mode) { settings.cbow = mode == "cbow"; }, "The model")
      ->transform(CLI::IsMember({"skipgram", "cbow"}, CLI::ignore_case))
      ->default_str("skipgram");

  const auto add_number = [&](const char* name, auto& value, const CLI::Validator& range, const char* help) {
    app.add_option(name, value, help)->transform(range)->capture_default_str();
  };
  add_number("--dim", settings.dim, between(1, max_dim), "The length of a vector");
  add_number("--window", settings.window, between(1, max_window), "The most words on either side");
  add_number("--negative", settings.negatives, between(0, max_negatives), "Negative samples");
  app.add_flag("--hs", settings.hierarchical, "Hierarchical softmax in place of negative samples");
  app.add_flag("--per-pair", settings.per_pair, "Skip-gram draws negatives for each pair, not for a window");
  add_number("--sample", settings.sample, between(0.0, 1.0), "Thin out words above about this share; 0 keeps all");
  add_number("--min-count", arguments.min_count, between<std::int64_t>(0), "Drop words that occur less often");
  add_number("--epochs", settings.epochs, between(1), "Passes over the text");
  app.add_option("--alpha", settings.alpha, "The first learning rate: 0.025, or 0.05 for CBOW")
      ->transform(between(1e-30, 1e38));
  add_number("--noise-exponent", settings.noise_exponent, between(-10.0, 10.0), "Negatives follow count ^ this");
  app.add_option("--threads", arguments.threads, "CPU threads: SHEAF_NUM_THREADS, or else all")
      ->transform(between(1, 65536));
  add_number("--seed", settings.seed, between<std::uint64_t>(0), "Of all random choices");
  app.add_flag("--deterministic", settings.deterministic, "The same bytes on every run, for any number of threads");
}

void refuse_if(bool wrong, const char* why) {
  if (wrong) throw CLI::ValidationError(why);
}

/// An option that would be ignored is refused.
void check_training(const CLI::App& app, const Settings& settings) {
  for (const char* name : {"--input", "--output"}) {
    if (app.count(name) == 0) throw CLI::RequiredError(name);
  }
  refuse_if(settings.hierarchical && app.count("--negative") > 0 && settings.negatives > 0,
            "--hs takes the place of negative samples; leave out --negative");
  refuse_if(settings.hierarchical && app.count("--noise-exponent") > 0,
            "--hs draws no negative samples; leave out --noise-exponent");
  refuse_if(!settings.hierarchical && settings.negatives == 0, "--negative 0 needs --hs");
  refuse_if(settings.cbow && settings.per_pair, "--per-pair is for skip-gram; CBOW has no pairs");
}

/// These are found before the vectors are loaded, which may take long.
void check_query(const CLI::App& app, const QueryArguments& arguments) {
  if (!app.parse_order().empty()) {
    throw CLI::ValidationError(app.parse_order()[0]->get_name() + " is for training, which takes no subcommand");
  }
  const bool queries_on_input = app.got_subcommand("evaluate") ? arguments.questions == "-" : arguments.words.empty();
  refuse_if(arguments.vectors == "-" && queries_on_input,
            "standard input cannot hold both the vectors and the queries");
  refuse_if(app.got_subcommand("analogy") && !queries_on_input && arguments.words.size() != 3, analogy_usage);
}

CLI::App* add_query(CLI::App& app, QueryArguments& arguments, const char* name, const char* help,
                    const std::string& limit) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("VECTORS", arguments.vectors, "In word2vec's text or binary format, or gzip of one")->required();
  command->add_option("--limit", arguments.limit, "Use only this many words, from the start of the file")
      ->transform(between<std::int64_t>(1))
      ->default_str(limit);
  return command;
}

CLI::App* add_search(CLI::App& app, QueryArguments& arguments, const char* name, const char* help) {
  CLI::App* command = add_query(app, arguments, name, help, "all");
  command->add_option("WORDS", arguments.words, "Without any, each line of standard input is a query");
  command->add_option("--top", arguments.top, "How many words to list")
      ->transform(between<std::int64_t>(1))
      ->capture_default_str();
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Trains word vectors on a text, and queries and scores saved ones.", "sheaf-word2vec");
  app.require_subcommand(0, 1);
  TrainArguments training;
  describe_training(app, training);
  QueryArguments query;
  const CLI::App* similar =
      add_search(app, query, "similar", "List the words nearest to a word, or to the sum of several");
  const CLI::App* analogy = add_search(app, query, "analogy", "Given A B C: A is to B as C is to what?");
  CLI::App* evaluate =
      add_query(app, query, "evaluate", "Score vectors on analogies", fmt::to_string(default_evaluation_limit));
  evaluate->add_option("QUESTIONS", query.questions, "Lines of four words, under headings such as \": family\"")
      ->required();
  app.footer("SHEAF_BACKEND chooses the backend. TMPDIR needs room for 4 bytes for each word of the text.");

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      check_training(app, training.settings);
    } else {
      check_query(app, query);
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (similar->parsed()) {
    run_similar(query);
  } else if (analogy->parsed()) {
    run_analogy(query);
  } else if (evaluate->parsed()) {
    run_evaluate(query);
  } else {
    run_training(training);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw fmt::system_error(errno, "cannot write the output");
  return 0;
}

}  // namespace
}  // namespace word2vec

int main(int argc, char** argv) try {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
  return word2vec::run(argc, argv);
} catch (const std::bad_alloc&) {
  std::fputs("sheaf-word2vec: out of memory\n", stderr);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sheaf-word2vec: %s\n", error.what());
  return 1;
}
