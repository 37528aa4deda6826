// What can be checked of the manual's prose: its links, and its table of ops.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "sheaf/loader.hpp"
#include "sheaf/ops/all.hpp"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

Texts lines_of(const fs::path& page) {
  std::ifstream file(page);
  Texts lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

/// The pieces of the text that stand between the two marks.
Texts between(const std::string& text, const std::string& opening, char closing) {
  Texts pieces;
  for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    pieces.push_back(text.substr(at, text.find(closing, at) - at));
    at += pieces.back().size() + 1;
  }
  return pieces;
}

std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors{""};
  for (std::string line : lines_of(page)) {
    if (!line.starts_with('#')) continue;
    std::erase_if(line, !(boost::is_alnum() || boost::is_any_of(" -_")));
    anchors.insert(boost::replace_all_copy(boost::to_lower_copy(boost::trim_copy(line)), " ", "-"));
  }
  return anchors;
}

void check_links(const fs::path& page) {
  for (const std::string& line : lines_of(page)) {
    for (const std::string& link : between(line, "](", ')')) {
      if (link.starts_with("http") || link.find(' ') != std::string::npos) continue;  // the web's, or a lambda
      Texts parts;
      boost::split(parts, link + "#", boost::is_any_of("#"));
      const fs::path target = parts[0].empty() ? page : page.parent_path() / parts[0];
      CHECK_MESSAGE((fs::exists(target) && anchors_of(target).contains(parts[1])), page.string(), " links to ", link);
    }
  }
}

TEST_CASE("the index links to every page") {
  const fs::path docs = SHEAF_SOURCE_DIR "/docs";
  const std::string index = boost::join(lines_of(docs / "README.md"), "\n");
  for (const fs::path& page : fs::recursive_directory_iterator(docs)) {
    if (page.extension() != ".md" || page == docs / "README.md") continue;
    const std::string link = "](" + page.lexically_relative(docs).string() + ")";
    CHECK_MESSAGE(boost::contains(index, link), "the index lacks ", page.string());
  }
}

TEST_CASE("each link leads to a page and a heading") {
  check_links(SHEAF_SOURCE_DIR "/README.md");
  check_links(SHEAF_SOURCE_DIR "/CHANGELOG.md");
  for (const fs::path& page : fs::recursive_directory_iterator(SHEAF_SOURCE_DIR "/docs")) {
    if (page.extension() == ".md") check_links(page);
  }
}

std::string type_names(TypeSet types, std::string_view separator) {
  if (types == all_types) return "any";
  std::vector<std::string_view> names;
  for (const DataType type : all_data_types) {
    if (types.has(type)) names.push_back(name_of(type));
  }
  return fmt::to_string(fmt::join(names, separator));
}

std::string text_of(const schema::TypeRule& rule) {
  constexpr std::array varying{"", "T", "T's real type", "any"};
  const std::string first = varying.at(static_cast<std::size_t>(rule.varying));
  return first + (first.empty() || rule.fixed.bits == 0 ? "" : " or ") + type_names(rule.fixed, " or ");
}

std::string text_of(const schema::Schema& op, const schema::TypeSignature& signature) {
  std::string text = type_names(signature.types, ", ");
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (signature.rule(i) != schema::t) text += fmt::format("; {}: {}", op.operands[i], text_of(signature.rule(i)));
  }
  return signature.vectors_only ? text + "; vectors only" : text;
}

std::string text_of(std::string_view name, const schema::OperandRule& rule) {
  std::string text = rule.intent == schema::Intent::in ? std::string(name) : fmt::format("**{}**", name);
  if (rule.rows != 0 && rule.rows != '1') {
    text += rule.cols == '1' ? fmt::format(" ({})", rule.rows) : fmt::format(" ({}×{})", rule.rows, rule.cols);
  }
  return rule.optional ? text + "?" : text;
}

std::string row_of(const schema::Schema& op, const schema::TypeSignature& signature) {
  Texts operands;
  for (std::size_t i = 0; i < op.operands.size(); ++i) operands.push_back(text_of(op.operands[i], op.operand_rules[i]));
  Texts integers(op.integers.begin(), op.integers.end());
  for (const std::string_view array : op.arrays) integers.push_back(fmt::format("{}[]", array));
  return fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", op.name, signature.number, fmt::join(operands, ", "),
                     fmt::join(integers, ", "), fmt::join(op.reals, ", "), text_of(op, signature));
}

TEST_CASE("ops.md has the table that the schemas give") {
  std::string table = "| Name | Number | Operands | Integers | Scalars | Types |\n|---|---|---|---|---|---|\n";
  schema::AllOps::for_each([&]<template <class> class Op>() {
    for (const auto& signature : schema::schema_of<Op>.signatures) table += row_of(schema::schema_of<Op>, signature);
  });
  const std::string page = boost::join(lines_of(SHEAF_SOURCE_DIR "/docs/reference/ops.md"), "\n");
  const bool has_it = boost::contains(page, "<!-- generated: begin -->\n" + table + "<!-- generated: end -->");
  CHECK_MESSAGE(has_it, "put this between the page's two marks:\n", table);
}

TEST_CASE("the backend runs each op in the types of ops.md, and no others") {
  const Backend backend = load_backend();
  schema::AllOps::for_each([&]<template <class> class Op>() {
    const schema::Schema& op = schema::schema_of<Op>;
    for (const DataType type : all_data_types) {
      const auto has_type = [&](const auto& signature) { return signature.types.has(type); };
      CHECK_MESSAGE(backend.supports(op.name, type) == std::ranges::any_of(op.signatures, has_type), op.name, " in ",
                    name_of(type));
    }
  });
}

}  // namespace
}  // namespace sheaf::test
