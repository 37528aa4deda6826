#include <doctest/doctest.h>

#include <cstdlib>

#include "word2vec/search/evaluate.hpp"
#include "word2vec/workbench.hpp"

namespace word2vec::test {
namespace {

/// The axes are person, female and royal. The lengths differ, since only directions count.
class Court : public WorkingFolder {
 public:
  Court() {
    write_file("v", "7 3\nman 2 0 0\nwoman 3 4 0\nking 30 0 40\nqueen 1 2 2\nMan 12 5 0\nfrog -1 0 0\nnothing 0 0 0\n");
  }
};

TEST_CASE_FIXTURE(Court, "similar lists words by cosine") {
  CHECK(succeed(run("similar v man")) ==
        "Man\t0.9231\nwoman\t0.6000\nking\t0.6000\nqueen\t0.3333\nnothing\t0.0000\nfrog\t-1.0000\n");
  CHECK(succeed(run("similar v Man --top 2")) == "man\t0.9231\nwoman\t0.8615\n");
  CHECK(succeed(run("similar v MAN --top 1")) == "Man\t0.9231\n");
  CHECK(succeed(run("similar v woman king --top 1")) == "queen\t0.8893\n");
  CHECK(succeed(run("similar v man --limit 2")) == "woman\t0.6000\n");
  check_says(run("similar v toad"), "\"toad\" is not among the 7 words");
  check_says(run("similar v -- -ing"), "\"-ing\" is not among");
}

TEST_CASE_FIXTURE(Court, "analogy takes b - a + c") {
  CHECK(succeed(run("analogy v man king woman --top 1")) == "queen\t0.9864\n");
  check_says(run("analogy v man king"), "three words", 2);
  check_says(run("analogy v", "man king\n"), "three words");
}

TEST_CASE_FIXTURE(WorkingFolder, "a word in another letter case may answer an analogy, but not in evaluate") {
  write_file("v", "5 2\na 1 0\nb 1 0\nc 0 1\nC 0 2\nd 3 4\n");
  CHECK(succeed(run("analogy v a b c")) == "C\t1.0000\nd\t0.8000\n");
  CHECK(succeed(run("evaluate v -", "a b c d\n")).starts_with("total: 100.00% (1 of 1)"));
}

TEST_CASE_FIXTURE(Court, "each line of standard input is a query, and a bad one does not end the rest") {
  const Run answers = run("similar v --top 1", "man\r\n\ntoad\nMan");
  CHECK(answers.out == "Man\t0.9231\n\n\nman\t0.9231\n\n");
  CHECK(answers.status == 1);
}

TEST_CASE_FIXTURE(Court, "standard input holds either the vectors or the queries") {
  CHECK(succeed(run_shell("gzip <v | sheaf-word2vec similar - man --top 1")) == "Man\t0.9231\n");
  check_says(run_shell("sheaf-word2vec similar - <v"), "cannot hold both", 2);
  check_says(run_shell("sheaf-word2vec evaluate - - <v"), "cannot hold both", 2);
}

TEST_CASE_FIXTURE(WorkingFolder, "a list has 10 words, and only evaluate stops at 30,000") {
  succeed(run_shell("(echo 30001 1; seq 30001 | sed 's/$/ 1/') >v; echo 2 3 4 1 >q; echo 2 3 4 30001 >>q"));
  CHECK(succeed(run_shell("sheaf-word2vec similar v 30001 | cut -f1 | xargs")) == "1 2 3 4 5 6 7 8 9 10\n");
  CHECK(succeed(run("evaluate v q")) ==
        "total: 100.00% (1 of 1)\nskipped: 1, for words that are not among the first 30000\n");
}

TEST_CASE_FIXTURE(Court, "evaluate scores each section") {
  for (const char* questions :
       {": royal\nman king woman queen\nMan King Woman Frog\n: pond\nman king toad frog\n: folk\nking man queen "
        "woman\n",
        "\xEF\xBB\xBF:royal \r\nMAN\tking woman queen\r\n\r\nman king woman frog\r\nman king toad frog\r\n: folk\r\n"
        "king man queen woman",
        ": royal\rman king woman queen\rman king woman frog\rman king toad frog\r: folk\rking man queen woman\r"}) {
    write_file("q", questions);
    CHECK(succeed(run("evaluate v q")) ==
          "royal: 50.00% (1 of 2)\nfolk: 100.00% (1 of 1)\ntotal: 66.67% (2 of 3)\n"
          "skipped: 1, for words that are not among the first 7\n");
  }
  check_says(run("evaluate v q --limit 3"), "none of the 4 questions");
  write_file("q", ": royal\r\n\nman king woman\r\n");
  check_says(run("evaluate v q"), "q: line 3: \"man king woman\" is neither four words");
  write_file("q", ": royal\n");
  check_says(run("evaluate v q"), "there are no questions");
}

TEST_CASE("the questions of Mikolov and others are read" * doctest::test_suite("real files")) {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data == nullptr || *data == '\0') {
    MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder with analogy/questions-words.txt");
    return;
  }
  const std::vector<Section> sections = read_questions(fs::path(data) / "analogy/questions-words.txt");
  std::size_t questions = 0;
  for (const Section& section : sections) questions += section.questions.size();
  CHECK(sections.size() == 14);
  CHECK(sections[0].name == "capital-common-countries");
  CHECK(questions == 19'544);
}

}  // namespace
}  // namespace word2vec::test
