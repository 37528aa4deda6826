#include "word2vec/search/evaluate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <sheaf/text_reader.hpp>
#include "word2vec/words/text.hpp"

namespace word2vec {

std::vector<Section> read_questions(const std::string& path) {
  sheaf::text::Reader file(path);
  file.require_text();
  std::vector<Section> sections(1);
  for (std::int64_t number = 1; const auto line = file.read_line(max_word_bytes); ++number) {
    const std::vector<std::string> words = split_words(*line);
    if (words.empty()) continue;
    // A question may begin with a word such as ":)".
    if (words[0].starts_with(':') && (words[0] == ":" || words.size() != 4)) {
      const std::vector<std::string> name = split_words(line->substr(line->find(':') + 1));
      sections.push_back({fmt::to_string(fmt::join(name, " ")), {}});
    } else if (words.size() == 4) {
      sections.back().questions.push_back({words[0], words[1], words[2], words[3]});
    } else {
      file.fail(
          fmt::format("line {}: {} is neither four words nor a heading such as \": family\"", number, shown(*line)));
    }
  }
  std::erase_if(sections, [](const Section& section) { return section.questions.empty(); });
  if (sections.empty()) file.fail("there are no questions");
  return sections;
}

Score score(const WordSpace& space, const Section& section) {
  std::vector<Query> queries;
  std::vector<std::int32_t> expected;
  for (const auto& question : section.questions) {
    std::array<std::int32_t, 4> words{};
    std::ranges::transform(question, words.begin(), [&](const std::string& word) {
      return space.find_in_any_case(word).value_or(WordTable::absent);
    });
    if (std::ranges::count(words, WordTable::absent) > 0) continue;
    queries.push_back(analogy(words[0], words[1], words[2]));
    queries.back().ignores_case = true;
    expected.push_back(words[3]);
  }

  Score result{.asked = std::ssize(queries), .skipped = std::ssize(section.questions) - std::ssize(queries)};
  const std::vector<std::vector<Neighbour>> answers = space.nearest(queries, 1);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].empty() && space.same_but_for_case(answers[i][0].word, expected[i])) ++result.right;
  }
  return result;
}

}  // namespace word2vec
