#include "word2vec/files/vector_file.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <random>

#include "support/error_of.hpp"
#include "word2vec/workbench.hpp"

namespace word2vec::test {
namespace {

using namespace std::string_literals;
using sheaf::OutputFile;

WordVectors parsed(std::string_view bytes) {
  write_file("vectors", bytes);
  return read_vectors("vectors");
}

TEST_CASE_FIXTURE(WorkingFolder, "both formats are word2vec's, byte for byte") {
  WordTable words;
  words.insert("the");
  words.insert("語");
  const std::vector<float> padded{1, -0.5F, 99, 0.1F, 2, 99};
  write_vectors(OutputFile("text"), words, {padded, 2, 3}, false, 2);
  CHECK(read_file("text") == "2 2\nthe 1 -0.5\n語 0.1 2\n");
  write_vectors(OutputFile("binary"), words, {padded, 2, 3}, true, 2);
  CHECK(read_file("binary") == "2 2\nthe \0\0\x80\x3F\0\0\0\xBF\n語 \xCD\xCC\xCC\x3D\0\0\0\x40\n"s);
}

TEST_CASE_FIXTURE(WorkingFolder, "every value comes back exactly" * doctest::test_suite("threads")) {
  constexpr int dim = 5000;
  WordTable words;
  for (int i = 0; i < 60; ++i) words.insert(std::to_string(i));
  std::vector<float> values{std::numeric_limits<float>::denorm_min(), std::numeric_limits<float>::lowest()};
  std::mt19937 random(5);
  while (std::ssize(values) < dim * words.size()) values.push_back(static_cast<float>(random()) / 3e9F - 0.7F);

  for (const auto& [path, binary] : {std::pair{"text", false}, {"binary", true}, {"binary.GZ", true}}) {
    write_vectors(OutputFile(path), words, {values, dim, dim}, binary, 2);
    const WordVectors back = read_vectors(path);
    CHECK(back.dim == dim);
    CHECK(back.words[59] == "59");
    CHECK((back.values == values));
    CHECK(read_vectors(path, 3).values.size() == 3 * dim);
  }
  CHECK(succeed(run_shell("gzip -dc <binary.GZ | cmp - binary")).empty());
}

TEST_CASE_FIXTURE(WorkingFolder, "other programs' files are read") {
  for (const std::string& bytes :
       {"2 2\nx 1.000000 0.000000 \ny 2.000000 -0.500000 \n"s, "\xEF\xBB\xBF"s + "2 2\r\nx 1 0\r\n\r\ny\t2E0\t-.5"s,
        "\n2 2\nx 1 1e-60\ny 2 -0.5\n\n"s, "2 2\rx +1 0\ry 2 -0.5\r"s, "3 2\nx 1 0\nx 7 7\ny 2 -0.5\n"s,
        "2 2\nx \0\0\x80\x3F\0\0\0\0 \ny \0\0\0\x40\0\0\0\xBF \n"s,
        "2 2\nx \0\0\x80\x3F\0\0\0\0y \0\0\0\x40\0\0\0\xBF"s}) {
    INFO(bytes);
    const WordVectors vectors = parsed(bytes);
    CHECK(vectors.words.find("y") == 1);
    CHECK(vectors.values == std::vector<float>{1, 0, 2, -0.5F});
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "rows may end in CR although the header does not") {
  for (const std::string header : {"2 2\n", "2 2\r\n"}) {
    for (const char* rows :
         {"x 1 0\ry 2 -0.5\r", "x 1 0 \ry 2 -0.5", "\rx\t1\t0\r\ry\t2\t-0.5\n", "caf\xE9 1 0\ry 2 -0.5\r"}) {
      INFO(header, std::string(rows));
      const WordVectors vectors = parsed(header + rows);
      CHECK(vectors.words.find("y") == 1);
      CHECK(vectors.values == std::vector<float>{1, 0, 2, -0.5F});
    }
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "a CR ends no row if it can be part of a word or of a binary vector") {
  CHECK(parsed("1 1\na\t1\rb\t2\rc 3\n").words.find("a\t1\rb\t2\rc") == 0);
  CHECK(parsed("1 1\nx 1\r\x99\x3E\n").values[0] == std::bit_cast<float>(0x3E990D31));
}

TEST_CASE_FIXTURE(WorkingFolder, "a binary vector may begin like a line of text") {
  for (const std::string& start : {"\n\x9A\x99\x3E"s, "1\n\x99\x3E"s, " \n\x99\x3E"s}) {
    const WordVectors vectors = parsed("1 2\nx " + start + "\xCD\xCC\xCC\x3D\n");
    CHECK(vectors.values[1] == 0.1F);
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "damaged vectors are refused") {
  const std::pair<std::string, const char*> cases[] = {
      {"", "begin with the numbers of words"},
      {"the quick fox\n", "or with a word and its vector, not \"the quick fox\""},
      {"the 100\ncat 50\n", "or with a word and its vector"},
      {"0 2\n", "begin with the numbers of words"},
      {"x 0.1 0.2\ny 0.3\n", "word 2, \"y\", has 1 numbers, not 2"},
      {"2 2\nx 1 2\nnew york 3 4\n", R"(word 2, "new", has "york")"},
      {"\xBA\x16\x4F\x2F\x0C\0\0\0"s, "fastText model; give the .vec file"},
      {"\x80\x04\x95\0\0"s, "save_word2vec_format"},
      {"\xFF\xFE\x31\0 \0\x31\0\n\0"s, "UTF-16"},
      {"1 999999999\nx 1\n", "dimensions (1 to 65536)"},
      {"2000000000 2\nx 1 2\n", "ends after 1 of its 2000000000 words"},
      {"1 2\nx 1 2\ny 3 4\n", "goes on after its 1 words"},
      {"2 2\nx 1 2\ny 3\n", "word 2, \"y\", has 1 numbers, not 2"},
      {"2 2\nx 1 2 3\ny 3 4\n", "word 1, \"x\", has more than 2 numbers"},
      {"2 2\nx 0,1 0,2\n語 0,3 0,4\n", "has \"0,1\""},  // as long as a binary file would be
      {"1 2\nx 1 nan\n", "not finite"},
      {"1 2\nx 1 +-2\n", "has \"+-2\""},
      {"1 2\nx 1 1e39\n", "has \"1e39\""},
      {"1 2\nx \0\0\x80\x3F\0"s, "is cut short"},
      {"2 1\nx \0\0\x80\x3Fy"s, "word 2, \"y\", is cut short"},
      {"1 1\nx \0\0\x80\x7F\n"s, "not finite"},
  };
  for (const auto& damaged : cases) {
    CHECK(error_of([&] { parsed(damaged.first); }) == doctest::Contains(damaged.second));
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "a word ends at a space, and may be empty or hold other white space") {
  const std::string one_two = "\0\0\x80\x3F\0\0\0\x40"s;
  const std::string half_zero = "\0\0\0\x3F\0\0\0\0"s;
  const std::pair<std::string, std::string> vectors_in_each_format[] = {
      {"1 2\n", "0.5 0\n"}, {one_two, half_zero}, {one_two + "\n", half_zero + "\n"}};
  for (const std::string odd :
       {"", "\t", "\f", "\v", "\r", "a\tb", "a\t1", "\fa", "a\rb", "7", "caf\xE9", "\xE8\xAA"}) {
    for (const auto& [odd_vector, x_vector] : vectors_in_each_format) {
      const std::string odd_row = fmt::format("{} {}", odd, odd_vector);
      const std::string row_of_x = "x " + x_vector;
      INFO(odd_row);
      const WordVectors first = parsed(("2 2\n" + odd_row).append(row_of_x));
      CHECK(first.words.find(odd) == 0);
      CHECK(first.values == std::vector<float>{1, 2, 0.5F, 0});
      const WordVectors last = parsed(("2 2\n" + row_of_x).append(odd_row));
      CHECK(last.words.find(odd) == 1);
      CHECK(last.values == std::vector<float>{0.5F, 0, 1, 2});
    }
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "a binary reader that loses its place says so, also at its limit") {
  for (const std::string end : {"", "\n"}) {
    write_file("vectors", fmt::format("3 2\nx {0}{0}{1}new york {0}{0}{1}z {0}{0}{1}", "\xCD\xCC\xCC\x3D", end));
    for (const std::int64_t limit : {2, 3}) {
      CHECK(error_of([&] { read_vectors("vectors", limit); }) == doctest::Contains("holds a space"));
    }
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "GloVe's text, which has no header, is read") {
  for (const std::string first : {"x 1 0\n", "2 1 0\n", " 1.0 0\n", "a\tb 1 0\n", "x\t1 0\n", "x\t1\t0\r\n",
                                  "\xEF\xBB\xBF\n x 1 0 \n\n", "caf\xE9 1 0\n"}) {
    INFO(first);
    const WordVectors vectors = parsed(first + "y 2 -0.5");
    CHECK(vectors.words.find("y") == 1);
    CHECK(vectors.values == std::vector<float>{1, 0, 2, -0.5F});
    CHECK(read_vectors("vectors", 1).words.size() == 1);
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "vectors on /dev/stdout keep their place among the shell's other output") {
  const std::string train = "echo a a | sheaf-word2vec --input - --min-count 1 --dim 1 --output ";
  const std::string vectors = succeed(run_shell(train + "-"));
  CHECK(succeed(run_shell("echo before; " + train + "/dev/stdout; echo after")) == "before\n" + vectors + "after\n");
}

}  // namespace
}  // namespace word2vec::test
