// What these tests share.
#pragma once

#include <string>
#include <string_view>

#include "support/processes.hpp"

namespace word2vec::test {

using namespace sheaf::test;

/// Runs sheaf-word2vec. The arguments are divided by spaces.
Run run(std::string_view arguments, std::string_view input = {});

inline constexpr int planted_classes = 8;
inline constexpr int words_per_class = 12;

/// Lines of 12 words. Most words of a line are from one class, whose letter they begin with: "c7" is of class c.
std::string planted_text(int lines);

}  // namespace word2vec::test
