// What can be checked of the manual's prose: its links, and its table of ops.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sheaf/loader.hpp"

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

/// As the table spells them.
std::string type_list(const std::vector<DataType>& types) {
  if (types.size() == all_data_types.size()) return "all";
  std::vector<std::string_view> names;
  names.reserve(types.size());
  for (const DataType type : types) names.push_back(name_of(type));
  return fmt::to_string(fmt::join(names, ", "));
}

TEST_CASE("ops.md lists the backend's ops and types") {
  const Backend backend = load_backend();
  const std::size_t column = backend.name() == "cpu" ? 3 : 4;
  std::map<std::string, std::string> listed;
  for (const std::string& line : lines_of(SHEAF_SOURCE_DIR "/docs/reference/ops.md")) {
    if (line == "<!-- generated: end -->") break;
    if (!line.starts_with("| `")) continue;
    Texts cells;
    boost::split(cells, line, boost::is_any_of("|"));
    const std::string types = boost::trim_copy(cells.at(column));
    for (const std::string& op : between(cells.at(1), "`", '`')) listed[op] = types;
  }

  for (const SupportedOp& op : backend.ops()) CHECK_MESSAGE(listed[op.name] == type_list(op.types), op.name);
  CHECK(listed.size() == backend.ops().size());
}

}  // namespace
}  // namespace sheaf::test
