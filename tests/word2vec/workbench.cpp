#include "word2vec/workbench.hpp"

#include <random>

namespace word2vec::test {

Run run(std::string_view arguments, std::string_view input) {
  return run_program("sheaf-word2vec", arguments_in(arguments), input);
}

std::string planted_text(int lines) {
  std::mt19937 random(7);
  std::string text;
  for (int line = 0; line < lines; ++line) {
    const auto topic = random() % planted_classes;
    for (int i = 0; i < 12; ++i) {
      text += static_cast<char>('a' + (random() % 4 == 0 ? random() % planted_classes : topic));
      text += std::to_string(random() % words_per_class);
      text += i == 11 ? '\n' : ' ';
    }
  }
  return text;
}

}  // namespace word2vec::test
