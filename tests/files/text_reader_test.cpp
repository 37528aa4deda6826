#include <sheaf/text_reader.hpp>

#include <doctest/doctest.h>

#include <utility>

#include "support/error_of.hpp"
#include "support/memory_file.hpp"

namespace {

TEST_CASE("a file that is no text is named for what it is") {
  using namespace std::string_literals;
  const std::pair<std::string, const char*> cases[] = {
      {"\xFF\xFEx\0y\0"s, "iconv -f UTF-16 "},
      {"\xFE\xFF\0x\0y"s, "iconv -f UTF-16 "},
      {"x\0y\0\n\0"s, "iconv -f UTF-16LE"},
      {"\0x\0y\0\n"s, "iconv -f UTF-16BE"},
      {"\xFF\xFE\0\0x\0\0\0"s, "iconv -f UTF-32"},
      {"a.mtx" + std::string(252, '\0') + "ustar  \0"s, "tar -xf"},
      {"PK\3\4\x14\0"s, "unzip"},
      {"\xFD\x37zXZ\0"s, "xzcat"},
      {"BZh91AY&SY", "bzcat"},
      {"\x28\xB5\x2F\xFD\x04", "zstdcat"},
      {"one two\0three\n"s, "remove them with tr"},
      {"\xBA\x16\x4F\x2F\x0C\0\0\0"s, "binary data"},
      {"PK is a word, and so are BZh and \xE9\n", "nothing was thrown"},
      {"", "nothing was thrown"},
  };
  for (const auto& known : cases) {
    const MemoryFile file(known.first);
    CHECK(error_of([&] { sheaf::text::Reader(file.path()).require_text(); }) == doctest::Contains(known.second));
  }
}

}  // namespace
