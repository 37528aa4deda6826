#include "files/npy_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <utility>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constexpr std::uint32_t longest_dictionary = 1 << 20;

/// NumPy's letter for the kind and its size in bytes, as in "f4". Empty for a type that NumPy lacks.
std::string code_of(DataType type) {
  if (type == DataType::bf16 || type == DataType::f8_e4m3fn || type == DataType::f8_e5m2) return "";
  return fmt::format("{}{}", name_of(type).front(), size_of(type));  // The names start with NumPy's letters.
}

/// NumPy never writes these, but reads them, and other programs write them. The size of "l" depends on the writer.
constexpr std::pair<std::string_view, std::string_view> other_spellings[] = {
    {"?", "b1"},       {"b", "i1"},         {"h", "i2"},          {"i", "i4"},       {"q", "i8"},
    {"B", "u1"},       {"H", "u2"},         {"I", "u4"},          {"Q", "u8"},       {"e", "f2"},
    {"f", "f4"},       {"d", "f8"},         {"F", "c8"},          {"D", "c16"},      {"bool", "b1"},
    {"int8", "i1"},    {"int16", "i2"},     {"int32", "i4"},      {"int64", "i8"},   {"uint8", "u1"},
    {"uint16", "u2"},  {"uint32", "u4"},    {"uint64", "u8"},     {"float16", "f2"}, {"float32", "f4"},
    {"float64", "f8"}, {"complex64", "c8"}, {"complex128", "c16"}};

[[noreturn]] void refuse(std::string_view what, std::string_view remedy) {
  fail(ErrorCode::unsupported, "it holds {}, which Sheaf does not read; {}", what, remedy);
}

[[noreturn]] void refuse_structured() { refuse("a structured array", "save each field as an array of its own"); }

[[noreturn]] void refuse_type(std::string_view descr, std::string_view code) {
  const auto of_kind = [&](std::string_view letters) { return code.find_first_of(letters) == 0; };
  const auto named = [&](std::string_view kind) { return fmt::format("{} array ({})", kind, quoted_text(descr)); };
  const std::string_view remedy = "convert it to a numeric type with NumPy's astype";
  if (of_kind("O")) refuse(named("an object"), remedy);
  if (of_kind("SUa")) refuse(named("a string"), remedy);
  if (of_kind("Mm")) refuse(named("a date or time"), remedy);
  if (of_kind("V")) refuse(named("a raw structured"), "give it a numeric type with NumPy's view");
  refuse("elements of type " + quoted_text(descr), "convert them to bool, an integer, f2, f4, f8, c8 or c16");
}

/// The little of Python's syntax that a header uses.
class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(quoted_text(token));
  }

  void expect_end() {
    skip_space();
    if (!rest_.empty()) fail_expecting("nothing more");
  }

  /// Calls `item` for each item between the brackets. A last comma is optional.
  void items(std::string_view open, std::string_view close, const auto& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    accept("u");  // Python 2's mark for Unicode
    const std::size_t end = rest_.find_first_of("'\"") == 0 ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail_expecting("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail_expecting("True or False");
    return false;
  }

  std::int64_t extent() {
    skip_space();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail_expecting("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2's mark for a long integer
    return value;
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    const std::string_view found = rest_.substr(0, rest_.find_last_not_of(" \n") + 1);
    fail(ErrorCode::invalid_argument, "its header is damaged: expected {}, but found {}", expected,
         found.empty() ? "the header's end" : quoted_text(found));
  }

  std::string_view rest_;
};

void parse_descr(Literal& literal, NpyHeader& header) {
  if (literal.accept("[") || literal.accept("(") || literal.accept("{")) refuse_structured();
  const std::string_view descr = literal.string();
  if (descr.find(',') != std::string_view::npos) refuse_structured();
  if (descr.starts_with('<')) header.byte_order = std::endian::little;
  if (descr.starts_with('>')) header.byte_order = std::endian::big;
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [spelling, usual] : other_spellings) {
    if (code == spelling) code = usual;
  }
  const auto* const type = std::find_if(all_data_types.begin(), all_data_types.end(),
                                        [&](DataType one) { return !code.empty() && code == code_of(one); });
  if (type == all_data_types.end()) refuse_type(descr, code);
  header.type = *type;
}

void parse_dictionary(Literal literal, NpyHeader& header) {
  std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
  literal.items("{", "}", [&] {
    const std::string_view key = literal.string();
    if (missing.erase(key) == 0) {
      fail(ErrorCode::invalid_argument, "its header is damaged: the key {} is unknown or repeated", quoted_text(key));
    }
    literal.expect(":");
    if (key == "descr") parse_descr(literal, header);
    if (key == "fortran_order") header.fortran_order = literal.boolean();
    if (key == "shape") literal.items("(", ")", [&] { header.extents.push_back(literal.extent()); });
  });
  literal.expect_end();
  if (!missing.empty()) fail(ErrorCode::invalid_argument, "its header lacks the key '{}'", *missing.begin());
}

}  // namespace

NpyHeader read_npy_header(Source& source) {
  const std::string start = source.text(npy_magic.size() + 2, "the start of the header");
  const int major = static_cast<unsigned char>(start[npy_magic.size()]);
  const int minor = static_cast<unsigned char>(start.back());
  if (major < 1 || major > 3 || minor != 0) {
    fail(ErrorCode::unsupported, "its version is {}.{}, and Sheaf reads 1.0, 2.0 and 3.0", major, minor);
  }
  constexpr auto little = boost::endian::order::little;
  const std::uint32_t length = major == 1 ? source.integer<std::uint16_t, little>("the header's length")
                                          : source.integer<std::uint32_t, little>("the header's length");
  if (length > longest_dictionary) {
    fail(ErrorCode::out_of_range, "its header declares {} bytes, and the limit is {}", length, longest_dictionary);
  }
  NpyHeader header;
  header.version = major;
  parse_dictionary(Literal(source.text(length, "the header")), header);
  return header;
}

std::string npy_header_bytes(DataType type, bool fortran_order, std::span<const std::int64_t> extents) {
  const std::string code = code_of(type);
  if (code.empty()) {
    fail(ErrorCode::unsupported,
         "NumPy has no type {}; cast to f32, which holds every value, as `sheaf convert --dtype f32` does",
         name_of(type));
  }
  constexpr char native = std::endian::native == std::endian::little ? '<' : '>';
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}", size_of(type) == 1 ? '|' : native,
                  code, fortran_order ? "True" : "False", fmt::join(extents, ", "), extents.size() == 1 ? "," : "");
  // Spaces and a newline bring the data to a multiple of 64 bytes, so that NumPy can map it.
  const std::size_t before = npy_magic.size() + 4;
  text.append(63 - (before + text.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8)};
  return std::string(npy_magic) + version_and_length + text;
}

}  // namespace sheaf::detail
