// Runs the program, on whichever backend SHEAF_BACKEND names.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <sheaf/loader.hpp>

#include "word2vec/files/vector_file.hpp"
#include "word2vec/search/word_space.hpp"
#include "word2vec/workbench.hpp"

namespace word2vec::test {
namespace {

const std::string trainer = "--input text --output out ";

/// Of each word's 11 nearest, the share that are of its class. Chance gives 0.12.
double class_recovery(const std::string& path) {
  const WordSpace space(sheaf::load_backend(), read_vectors(path));
  REQUIRE(space.words().size() == planted_classes * words_per_class);
  std::vector<Query> queries(space.words().size());
  for (std::int32_t word = 0; word < space.words().size(); ++word) queries[word].plus = {word};
  const std::vector<std::vector<Neighbour>> answers = space.nearest(queries, words_per_class - 1);
  double right = 0;
  for (std::int32_t word = 0; word < space.words().size(); ++word) {
    for (const Neighbour& other : answers[word]) {
      if (space.words()[other.word][0] == space.words()[word][0]) ++right;
    }
  }
  return right / (space.words().size() * (words_per_class - 1));
}

float largest_difference(std::span<const float> a, std::span<const float> b) {
  REQUIRE(a.size() == b.size());
  float largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

TEST_CASE_FIXTURE(WorkingFolder, "every mode recovers planted classes") {
  write_file("text", planted_text(1500));
  for (const char* mode : {"", "--per-pair", "--mode cbow", "--hs", "--mode CBOW --hs --negative 0", "--deterministic",
                           "--deterministic --mode cbow", "--deterministic --hs", "--binary --noise-exponent -0.5"}) {
    INFO(std::string(mode));
    succeed(run(trainer + "--dim 20 --sample 0 --epochs 3 " + mode));
    CHECK(class_recovery("out") > 0.97);
  }
  succeed(run(trainer + "--dim 20 --alpha 1e-20 --epochs 1"));
  CHECK(class_recovery("out") < 0.25);
}

TEST_CASE_FIXTURE(WorkingFolder, "one long line is trained to its end") {
  std::string text;
  for (int i = 0; i < 30'000; ++i) text += std::to_string(i) + ' ';
  for (int i = 0; i < 15'000; ++i) text += "a0 ";
  text += planted_text(1500);
  std::replace(text.begin(), text.end(), '\n', ' ');
  write_file("text", text);
  succeed(run(trainer + "--dim 20 --window 2 --sample 0.01"));
  CHECK(class_recovery("out") > 0.95);
}

TEST_CASE_FIXTURE(WorkingFolder, "a deterministic run gives the same bytes for any threads, and any form of the text") {
  write_file("text", planted_text(2000));
  for (const char* mode : {"", "--mode cbow", "--hs"}) {
    INFO(std::string(mode));
    const std::string command = std::string("--output - --deterministic --dim 8 --epochs 2 ") + mode;
    const std::string first = succeed(run(command + " --input text --threads 1"));
    CHECK((succeed(run(command + " --input text --threads 2")) == first));
    CHECK((succeed(run_shell(R"(sed 's/ /\t /g; s/$/\r\n/' text | gzip | sheaf-word2vec )" + command +
                             " --input - --threads 3")) == first));
    CHECK((succeed(run(command + " --input text --seed 2")) != first));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "one thread gives the same bytes on every run") {
  write_file("text", planted_text(6000));  // more than one round
  const std::string command = "--input text --output - --dim 8 --epochs 2";
  CHECK(
      (succeed(run(command + " --threads 1")) == succeed(run_shell("SHEAF_NUM_THREADS=1 sheaf-word2vec " + command))));
}

TEST_CASE_FIXTURE(WorkingFolder, "every training option has an effect") {
  write_file("text", planted_text(100));
  const std::string command = "--input text --output - --deterministic ";
  const std::string usual = succeed(run(command + "--alpha 0.025 --mode skipgram --dim 0100"));
  CHECK((succeed(run(command)) == usual));
  CHECK((succeed(run(command + "--mode cbow")) == succeed(run(command + "--mode cbow --alpha 0.05"))));
  for (const char* option : {"--window 2", "--negative 3", "--hs", "--per-pair", "--sample 0", "--min-count 12",
                             "--epochs 4", "--alpha 0.02", "--noise-exponent 0", "--mode cbow --alpha 0.025"}) {
    INFO(std::string(option));
    CHECK((succeed(run(command + option)) != usual));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "hierarchical softmax steps pair by pair, with or without the flag") {
  write_file("text", planted_text(100));
  const std::string command = "--input text --output - --deterministic --hs";
  CHECK((succeed(run(command + " --per-pair")) == succeed(run(command))));
}

TEST_CASE_FIXTURE(WorkingFolder, "the smallest corpora give vectors") {
  for (const char* mode : {"", "--hs", "--mode cbow --deterministic"}) {
    CHECK(succeed(run(std::string("--input - --output - --min-count 1 --dim 1 ") + mode, "a a\n"))
              .starts_with("1 1\na "));
  }
  write_file("text", "a\nb\xE9\n");
  const Run trained = run(trainer + "--min-count 1");
  CHECK(trained.status == 0);
  CHECK(trained.err.find("is not UTF-8") != std::string::npos);
  CHECK(trained.err.find("no line has two words") != std::string::npos);
}

TEST_CASE_FIXTURE(WorkingFolder, "progress shows only on a terminal") {
  write_file("text", planted_text(100) + "rare\n");
  const std::string on_terminal = succeed(run_shell("script -qec 'sheaf-word2vec " + trainer + "' /dev/null"));
  for (const char* part : {"\rreading: ", "\rtraining: 20.0%, ", "M words/s, ", " left"}) {
    CHECK(doctest::String(on_terminal.c_str()) == doctest::Contains(part));
  }
  const std::string in_file = run(trainer + "--min-count 2").err;
  CHECK(in_file.starts_with("read 1201 words in "));
  CHECK(in_file.find("kept 1200, with a vocabulary of 96\ntrained on ") != std::string::npos);
  CHECK(in_file.find('\r') == std::string::npos);
}

#ifndef __SANITIZE_ADDRESS__  // which cannot start under a limit on memory
TEST_CASE_FIXTURE(WorkingFolder, "a corpus may be larger than memory, in rare words and in common ones") {
  const std::string in_48_mb = " | (ulimit -d 48000; TMPDIR=. sheaf-word2vec --input - --output - --threads 1 --dim ";
  const std::string rare_60_mb = "(echo a a a; seq 1000000000000000000 1000000000003000000; echo a a)";
  CHECK(succeed(run_shell(rare_60_mb + in_48_mb + "1)")).starts_with("1 1\na "));
  const std::string common_60_mb = "yes 'a b c d e f g h i j' | head -c 60000000";
  CHECK(succeed(run_shell(common_60_mb + in_48_mb + "1 --deterministic --epochs 1 --sample 1e-9)"))
            .starts_with("10 1\na "));
  check_says(run_shell("seq 1000" + in_48_mb + "65536 --min-count 1)"), "no room");
  CHECK(fs::is_empty("."));
}
#endif

TEST_CASE_FIXTURE(WorkingFolder, "a failed run leaves the old output") {
  write_file("text", planted_text(200));
  write_file("out", "old");
  check_says(run(trainer + "--alpha 1e30 --epochs 1000000"), "training diverged");
  check_says(run(trainer + "--alpha 1e30 --mode cbow --hs --deterministic"), "training diverged");
  check_says(run(trainer + "--min-count 1000"), "the vocabulary is empty");
  check_says(run_shell("TMPDIR=missing sheaf-word2vec " + trainer), "set TMPDIR");
  check_says(run_shell("ulimit -f 100; sheaf-word2vec " + trainer + "--dim 200"), "cannot write 'out': File too large");
  check_says(run("--input out --output ./out"), "is the input");
  check_says(run("--input text --output missing/out --epochs 1000000"), "cannot write 'missing/out'");
  CHECK(read_file("out") == "old");
  CHECK(names() == std::vector<std::string>{"out", "text"});
}

TEST_CASE_FIXTURE(WorkingFolder, "descriptors and pipes are written, and not replaced") {
  write_file("log", "before\n");
  succeed(run_shell("echo a a | sheaf-word2vec --input - --output /dev/stdout --min-count 1 >>log"));
  CHECK(read_file("log").starts_with("before\n1 100\na "));
  succeed(run_shell(
      "mkfifo pipe; echo a a | sheaf-word2vec --input - --output pipe --min-count 1 & cat pipe >copy; wait $!"));
  CHECK(read_file("copy").starts_with("1 100\na "));
  CHECK(fs::is_fifo("pipe"));
}

TEST_CASE_FIXTURE(WorkingFolder, "a wrong command line names the option") {
  for (const std::string wrong :
       {"--dim 0", "--dim 1.5", "--dim 65537", "--negative 1001", "--hs --noise-exponent 1", "--window 1001",
        "--alpha nan", "--alpha 0", "--sample -1", "--seed -1", "--threads 0", "--epochs 0", "--mode glove",
        "--negative 0", "--hs --negative 5", "--per-pair --mode cbow"}) {
    check_says(run(trainer + wrong), wrong.substr(0, wrong.find(' ')), 2);
  }
  check_says(run("--input text"), "--output is required", 2);
  check_says(run("--dim 5 similar vectors word"), "--dim is for training", 2);
}

TEST_CASE_FIXTURE(WorkingFolder, "a few sentences match the reference" * doctest::test_suite("reference")) {
  write_file("text", planted_text(6));
  const std::string command = "--input text --min-count 1 --dim 20 --epochs 2 --sample 0.01 ";
  succeed(run(command + "--output untrained --alpha 1e-20"));
  for (const std::string mode : {"", "--per-pair", "--mode cbow", "--hs", "--deterministic"}) {
    INFO(mode);
    const std::string options = command + mode + " --alpha 0.2 --output ";
    succeed(run(options + "out"));
    // `deferred` runs the plain reference. A copy of the tests that lacks it compares with the CPU.
    succeed(run_shell("SHEAF_BACKEND=deferred,cpu sheaf-word2vec " + options + "reference"));
    const std::vector<float> reference = read_vectors("reference").values;
    CHECK(largest_difference(read_vectors("out").values, reference) < 1e-4F);
    CHECK(largest_difference(read_vectors("untrained").values, reference) > 1e-2F);
  }
}

}  // namespace
}  // namespace word2vec::test
