#include "word2vec/corpus/corpus.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <sheaf/word2vec.hpp>

#include "support/error_of.hpp"
#include "word2vec/progress.hpp"
#include "word2vec/training/pieces.hpp"
#include "word2vec/words/text.hpp"
#include "word2vec/workbench.hpp"

namespace word2vec::test {
namespace {

std::vector<std::int32_t> tokens_of(const Corpus& corpus) {
  std::vector<std::int32_t> tokens(corpus.size());
  corpus.read(0, tokens);
  return tokens;
}

/// The words that are kept, each with a space after it, and a | for each end of a sentence.
std::string as_read(std::string_view text, const ReadOptions& options = {.min_count = 1}) {
  write_file("text", text);
  const Corpus corpus("text", options);
  std::string words;
  for (const std::int32_t token : tokens_of(corpus)) {
    words += token == sheaf::sentence_end ? "|" : std::string(corpus.vocabulary().words[token]) + ' ';
  }
  return words;
}

TEST_CASE_FIXTURE(WorkingFolder, "marks, line ends and white space change nothing, wherever the blocks are cut") {
  for (const std::string text : {"x y\nz x\n", "x y\nz x", "\xEF\xBB\xBFx y\r\nz x\r\n", "x y\rz x\r",
                                 "x y\n\xEF\xBB\xBFz x\n", "\n\n  x\t\ty \n \n\r\n\fz\vx\n\n\n"}) {
    for (const std::size_t block_bytes : {1, 2, 3, 5, 4096}) {
      INFO(text << " in blocks of " << block_bytes);
      CHECK(as_read(text, {.min_count = 1, .block_bytes = block_bytes}) == "x y |z x |");
    }
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "words stay whole") {
  std::string long_word;
  for (int i = 0; i < 40; ++i) long_word += "語";
  // In Latin-1, the last bytes of à and х would be white space.
  CHECK(as_read(long_word + " voilà их a\u00A0b Case case") == long_word + " voilà их a\u00A0b Case case |");

  const std::string longest(max_word_bytes, 'w');
  CHECK((as_read("a " + longest + " b") == "a " + longest + " b |"));
  for (const std::size_t bytes : {max_word_bytes + 1, 4 * max_word_bytes + 1}) {
    const std::string text = "a " + std::string(bytes, 'w') + " b";
    CHECK(error_of([&] { as_read(text, {.threads = 2}); }) == doctest::Contains("longer than 1048576"));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "rare words go, and the vocabulary is ordered by count, then by bytes") {
  CHECK(as_read("rare\nb c a\nlone\nc odd b a c\n", {.min_count = 2}) == "b c a |c b a c |");
  const Corpus corpus("text", {.min_count = 2});
  CHECK(tokens_of(corpus) == std::vector<std::int32_t>{2, 0, 1, -1, 0, 2, 1, 0, -1});
  CHECK(corpus.vocabulary().counts == std::vector<std::int64_t>{3, 2, 2});
  CHECK(corpus.words() == 7);
}

TEST_CASE_FIXTURE(WorkingFolder, "counts are exact when they are spread over threads and many tallies" *
                                     doctest::test_suite("threads")) {
  std::mt19937 random(3);
  std::vector<std::vector<std::string>> lines(1500);
  std::map<std::string, int> counts;
  std::string text;
  for (std::vector<std::string>& line : lines) {
    line.resize(random() % 6);
    for (std::string& word : line) {
      const auto range = 1 + random() % 2000;
      word = std::to_string(random() % range);
      ++counts[word];
      text += word + ' ';
    }
    text += '\n';
  }
  std::string expected;
  for (const std::vector<std::string>& line : lines) {
    for (const std::string& word : line) expected += counts[word] >= 4 ? word + ' ' : "";
    if (expected.ends_with(' ')) expected += '|';
  }

  CHECK(as_read(text, {.min_count = 4}) == expected);
  const ReadOptions cramped{.min_count = 4, .threads = 3, .block_bytes = 16, .tally_words = 200};
  CHECK(as_read(text, cramped) == expected);
  const Corpus corpus("text", cramped);
  const std::vector<std::int32_t> tokens = tokens_of(corpus);
  CHECK(tokens == tokens_of(Corpus("text", {.min_count = 4})));
  for (std::int32_t i = 0; i < corpus.vocabulary().words.size(); ++i) {
    REQUIRE(corpus.vocabulary().counts[i] == counts[std::string(corpus.vocabulary().words[i])]);
  }
  for (std::int64_t first = 0; first + 9 <= corpus.size(); first += 7) {
    std::vector<std::int32_t> part(9);
    corpus.read(first, part);
    REQUIRE(std::equal(part.begin(), part.end(), tokens.begin() + first));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "gzip is read, in several members too, and refused if it is damaged") {
  succeed(run_shell("echo x y | gzip > one.gz; echo z x | gzip | cat one.gz - > two.gz"));
  const std::string packed = read_file("two.gz");
  CHECK(as_read(packed) == "x y |z x |");
  CHECK(error_of([&] { as_read(packed.substr(0, packed.size() - 3)); }) ==
        "cannot read 'text': the gzip data is cut short");
  std::string damaged = packed;
  damaged[packed.size() - 6] ^= 1;
  CHECK(error_of([&] { as_read(damaged); }) == doctest::Contains("the gzip data is corrupt"));
}

TEST_CASE_FIXTURE(WorkingFolder, "gzip and plain text that cat has joined are refused, with a remedy that works") {
  const std::string train = " | sheaf-word2vec --input - --output - --min-count 1 --dim 1 --epochs 1";
  succeed(run_shell("echo x y | gzip >a.gz; seq 2000 >b"));
  for (const std::string files : {"a.gz b", "b a.gz"}) {
    check_says(run_shell(("cat " + files).append(train)), "use zcat -f");
    CHECK(succeed(run_shell(("zcat -f " + files).append(train))).starts_with("2002 1\n"));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "what is no corpus is refused") {
  using doctest::Contains;
  CHECK(error_of([] { as_read(""); }) == Contains("there are no words"));
  CHECK(error_of([] { as_read("\xEF\xBB\xBF \r\n\n"); }) == Contains("there are no words"));
  CHECK(error_of([] { as_read("a b a", {.min_count = 3}); }) == Contains("no word occurs 3 times"));
  CHECK(error_of([] { as_read({"\xFF\xFEx\0 \0y\0", 8}); }) == Contains("UTF-16"));
  CHECK(error_of([] { as_read({"PK\3\4\x14\0\0\0", 8}); }) == Contains("not plain text"));
  CHECK(error_of([] { Corpus("missing", {}); }) == "cannot read 'missing': No such file or directory");
  CHECK(error_of([] { Corpus(".", {}); }) == "cannot read '.': Is a directory");
}

TEST_CASE_FIXTURE(WorkingFolder, "an epoch visits each word once, and cuts only lines of more than 1023 words") {
  for (const int line_words : {1, 7, 1023, 1024, 20'000}) {
    INFO(line_words);
    constexpr int words = 12'288;
    std::string text;
    for (int i = 1; i <= words; ++i) text += std::to_string(i) + (i % line_words == 0 ? '\n' : ' ');
    write_file("text", text);
    const Corpus corpus("text", {.min_count = 1});
    Pieces pieces(corpus, 1);
    std::vector<std::int32_t> tokens;
    for (std::int64_t i = 0; i < pieces.per_epoch(); ++i) pieces.append_visit(pieces.per_epoch() + i, tokens);

    const auto both_ends = [](std::int32_t a, std::int32_t b) { return a == b && a == sheaf::sentence_end; };
    tokens.erase(std::unique(tokens.begin(), tokens.end(), both_ends), tokens.end());
    const auto sentences = std::count(tokens.begin() + 1, tokens.end(), sheaf::sentence_end);
    if (line_words < 1024) CHECK(sentences == (words + line_words - 1) / line_words);
    std::erase(tokens, sheaf::sentence_end);
    std::sort(tokens.begin(), tokens.end());
    CHECK(tokens.size() == words);
    CHECK(std::adjacent_find(tokens.begin(), tokens.end()) == tokens.end());
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "mixed passages hold each word once, are short, and are cut anew in each epoch") {
  constexpr int words = 40'000;
  constexpr int passage = 80;
  for (const int line_words : {1, passage, words}) {
    INFO(line_words);
    std::string text;
    for (int i = 0; i < words; ++i)
      text += std::to_string(100'000 + i) + (i % line_words == line_words - 1 ? '\n' : ' ');
    write_file("text", text);
    const Corpus corpus("text", {.min_count = 1});  // which numbers these words in their order
    Pieces pieces(corpus, 1, passage);
    std::vector<int> starts(words);
    for (const int epoch : {0, 1}) {
      std::vector<std::int32_t> tokens{sheaf::sentence_end};
      for (std::int64_t i = 0; i < pieces.per_epoch(); ++i) pieces.append_visit(epoch * pieces.per_epoch() + i, tokens);
      for (std::size_t i = 1; i < tokens.size(); ++i) {
        if (tokens[i - 1] == sheaf::sentence_end && tokens[i] != sheaf::sentence_end) ++starts[tokens[i]];
      }
      std::erase(tokens, sheaf::sentence_end);
      int jumps = 0;
      for (std::size_t i = 1; i < tokens.size(); ++i) jumps += static_cast<int>(tokens[i] != tokens[i - 1] + 1);
      CHECK(jumps > words / (2 * passage));
      std::ranges::sort(tokens);
      CHECK(tokens.size() == words);
      CHECK(std::ranges::adjacent_find(tokens) == tokens.end());
    }
    const auto in_one_epoch = std::ranges::count(starts, 1);
    const auto in_both = std::ranges::count(starts, 2);
    CHECK((line_words <= passage ? in_one_epoch == 0 && in_both == words / line_words : in_one_epoch > 4 * in_both));
  }
}

TEST_CASE("the status gives the speed and the time left") {
  CHECK(training_status(0.25, 8e6, 1) == "training: 25.0%, 2.00M words/s, 0:03 left");
  CHECK(training_status(0.5, 7.45e9, 3725) == "training: 50.0%, 1.00M words/s, 1:02:05 left");
}

}  // namespace
}  // namespace word2vec::test
