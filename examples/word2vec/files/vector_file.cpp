#include "word2vec/files/vector_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include <sheaf/text_reader.hpp>
#include "word2vec/parallel.hpp"
#include "word2vec/words/text.hpp"

namespace word2vec {
namespace {

static_assert(std::endian::native == std::endian::little);

void append_row(std::string& bytes, std::string_view word, std::span<const float> row, bool binary) {
  bytes += word;
  if (binary) {
    bytes.append(" ").append(reinterpret_cast<const char*>(row.data()), row.size_bytes());
  } else {
    for (const float value : row) {
      char digits[32] = " ";
      bytes.append(digits, std::to_chars(digits + 1, std::end(digits), value).ptr - digits);
    }
  }
  bytes += '\n';
}

/// Other programs may write numbers that are too small for an f32, which become 0.
std::optional<float> parse_value(std::string_view word) {
  if (const std::optional<float> value = parse_number<float>(word)) return value;
  const std::optional<double> wide = parse_number<double>(word);
  return wide && std::abs(*wide) < 1 ? std::optional(0.0F) : std::nullopt;
}

/// Fills `row` from the numbers of a line. Returns what is wrong with them, or "".
std::string parse_numbers(std::string_view line, std::span<float> row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string_view word = take_word(line);
    if (word.empty()) return fmt::format("has {} numbers, not {}", i, row.size());
    const std::optional<float> value = parse_value(word);
    if (!value) return fmt::format("has {}, which is not a finite f32 number such as -0.25", shown(word));
    row[i] = *value;
  }
  return take_word(line).empty() ? "" : fmt::format("has more than {} numbers", row.size());
}

struct TextRow {
  std::string_view word;
  std::string fault;  ///< What is wrong with the numbers, or "".
};

/// The word ends at the first space. Only if the rest of the line is then no vector does any white space divide it, as
/// in a file that is indented or has tabs between its columns.
TextRow parse_row(std::string_view line, std::span<float> row) {
  const std::size_t space = std::min(line.find(' '), line.size());
  TextRow by_space{line.substr(0, space), parse_numbers(line.substr(space), row)};
  if (by_space.fault.empty()) return by_space;
  const bool has_space = space < line.size();
  const std::string_view word = take_word(line);
  TextRow by_columns{word, parse_numbers(line, row)};
  return by_columns.fault.empty() || !has_space ? by_columns : by_space;
}

/// How many numbers end a line, after its word, which may itself look like one.
std::int64_t count_numbers(std::string_view line) {
  if (!line.empty() && !is_space(line.front())) take_word(line);
  std::int64_t numbers = 0;
  for (const std::string& word : split_words(line)) numbers = parse_number<double>(word) ? numbers + 1 : 0;
  return numbers;
}

/// Models that are often taken for their vectors, by their first bytes.
constexpr std::pair<std::string_view, std::string_view> model_formats[] = {
    {"\xBA\x16\x4F\x2F",
     "this is a fastText model; give the .vec file that comes with it, or make one in gensim with "
     "gensim.models.fasttext.load_facebook_vectors(MODEL).save_word2vec_format(FILE)"},
    {"\x80",
     "this is probably a Python pickle, as gensim's save() writes; load it there, and write its vectors with "
     "save_word2vec_format(FILE)"},
    {"\x93NUMPY", "this is a NumPy array, which has no words; write the vectors with gensim's save_word2vec_format"},
};

class VectorReader {
 public:
  explicit VectorReader(const std::string& path) : file_(path) {
    refuse_models();
    read_header();
    if (rows_end_in_cr()) ends_line_ = is_line_end;
    binary_ = count_ && !looks_like_text();
  }

  WordVectors read(std::int64_t limit) {
    WordVectors vectors{.words = {}, .dim = std::ssize(row_), .values = {}};
    for (; rows_read_ < std::min(count_.value_or(limit), limit); ++rows_read_) {
      const std::optional<std::string> word = binary_ ? read_binary_row() : read_text_row();
      if (!word) break;
      if (!std::ranges::all_of(row_, [](float value) { return std::isfinite(value); })) {
        refuse_row(*word, "has a value that is not finite");
      }
      const std::int32_t known = vectors.words.size();
      if (vectors.words.insert(*word) == known) vectors.values.insert(vectors.values.end(), row_.begin(), row_.end());
    }
    check_end(limit);
    return vectors;
  }

 private:
  static constexpr std::size_t max_number_bytes = 64;

  void refuse_models() {
    for (const auto& [magic, advice] : model_formats) {
      if (file_.peek(magic.size()) == magic) file_.fail(advice);
    }
  }

  /// Two whole numbers are a header. Any other line is the first of GloVe's rows, and stays unread.
  void read_header() {
    skip_blank_lines();
    const std::string_view start = file_.peek(max_line_bytes(max_dim));
    const std::string line(start.substr(0, start.find_first_of("\r\n")));
    const std::string_view end = start.substr(line.size());
    if (end.starts_with('\n') || end.starts_with("\r\n")) ends_line_ = [](char byte) { return byte == '\n'; };

    std::string_view rest = line;
    const std::optional<std::int64_t> count = parse_number<std::int64_t>(take_word(rest));
    std::optional<std::int64_t> dim = parse_number<std::int64_t>(take_word(rest));
    if (count && dim && take_word(rest).empty()) {
      count_ = count;
      file_.read_line(max_line_bytes(max_dim));
    } else {
      file_.require_text();
      dim = count_numbers(line);
    }
    const std::int64_t least_dim = count_ ? 1 : 2;  // one number after each word is a list of counts
    if (count_.value_or(1) >= 1 && *dim >= least_dim && *dim <= max_dim) return row_.resize(*dim);
    file_.fail(
        fmt::format("vector files begin with the numbers of words and of dimensions (1 to {}), or with a word and its "
                    "vector, not {}",
                    max_dim, shown(line)));
  }

  /// True if the next line is no row, but begins with two that a CR divides. One could be the start of a binary vector.
  bool rows_end_in_cr() {
    std::string_view rest = file_.peek(2 * max_line_bytes(row_.size()));
    const auto take_row = [&](std::string_view& text, std::string_view ends) {
      text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
      const std::string_view line = text.substr(0, text.find_first_of(ends));
      text.remove_prefix(line.size());
      return parse_row(line, row_).fault.empty();
    };
    if (std::string_view whole = rest; take_row(whole, "\n")) return false;
    return take_row(rest, "\r\n") && take_row(rest, "\r\n");
  }

  /// A text file whose first row is damaged must not pass for binary, where any bytes are numbers.
  bool looks_like_text() {
    std::string_view start = file_.peek(max_line_bytes(row_.size()));
    start.remove_prefix(std::min(start.find_first_not_of("\r\n"), start.size()));
    if (parse_row({start.begin(), std::ranges::find_if(start, ends_line_)}, row_).fault.empty()) return true;
    start.remove_prefix(std::min(start.find(' '), start.size()));
    const std::string_view sample = start.substr(0, start.find('\n', 4096));
    return is_utf8(sample) && std::ranges::none_of(sample, sheaf::text::is_control);
  }

  /// Nothing at the end of the file.
  std::optional<std::string> read_text_row() {
    if (!skip_blank_lines()) return std::nullopt;
    const auto [word, fault] = parse_row(file_.read_line(max_line_bytes(row_.size()), ends_line_).value(), row_);
    if (!fault.empty()) refuse_row(word, fault);
    return std::string(word);
  }

  std::optional<std::string> read_binary_row() {
    std::optional<std::string> word = peek_binary_word();
    if (!word) return std::nullopt;
    const std::size_t row_start = word->size() + 1;
    const std::size_t row_bytes = row_.size() * sizeof(float);
    const std::string_view bytes = file_.peek(row_start + row_bytes);
    if (bytes.size() < row_start + row_bytes) refuse_row(*word, "is cut short");
    std::memcpy(row_.data(), &bytes[row_start], row_bytes);
    file_.skip(bytes.size());
    if (rows_read_ == 0) rows_end_in_space_ = file_.peek(2) == " \n";
    if (rows_end_in_space_ && file_.peek(1) == " ") file_.skip(1);
    return word;
  }

  /// Any bytes make a vector, so only the next word shows that the reader has lost its place. The original program ends
  /// each row with a newline, but gensim does not.
  std::optional<std::string> peek_binary_word() {
    bool starts_line = rows_read_ == 0;
    for (; file_.peek(1) == "\n" || file_.peek(2) == "\r\n"; file_.skip(1)) starts_line = true;
    if (file_.peek(1).empty()) return std::nullopt;
    std::string word(file_.peek_until([](char byte) { return byte == ' '; }, max_word_bytes));
    if (starts_line || !follows_a_split_word(word)) return word;
    file_.fail(
        fmt::format("no word follows the {} f32 values of word {}, but {}; either that word holds a space, or "
                    "the file is damaged",
                    row_.size(), rows_read_, shown(word)));
  }

  /// After a word that holds a space, the last vector begins with the rest of that word, and as many bytes of the real
  /// vector come before the next word. A word that is merely in another encoding shows neither.
  [[nodiscard]] bool follows_a_split_word(std::string_view word) const {
    if (word.find('\0') != std::string_view::npos) return true;
    const std::string_view vector(reinterpret_cast<const char*>(row_.data()), row_.size() * sizeof(float));
    const std::string_view rest = vector.substr(0, vector.find(' '));
    const auto is_text = [](std::string_view bytes) {
      return is_utf8(bytes) && std::ranges::none_of(bytes, sheaf::text::is_control);
    };
    return is_text(rest) && !is_text(word.substr(0, rest.size() + 1)) && !is_text(word);
  }

  void check_end(std::int64_t limit) {
    if (!count_) return;
    if (rows_read_ == *count_) {
      if (skip_blank_lines()) file_.fail(fmt::format("it goes on after its {} words", *count_));
    } else if (rows_read_ < limit) {
      file_.fail(fmt::format("it ends after {} of its {} words", rows_read_, *count_));
    } else if (binary_) {
      peek_binary_word();  // which vouches for the last vector
    }
  }

  /// False at the end of the file. Keeps the white space that begins a line, since it may be a word.
  bool skip_blank_lines() {
    const auto ends_blanks = [](char byte) { return !is_space(byte) || is_line_end(byte); };
    for (;;) {
      const std::size_t blanks = file_.peek_until(ends_blanks, max_word_bytes).size();
      const std::string_view ahead = file_.peek(blanks + 2).substr(blanks);
      if (ahead.empty()) return false;
      if (!ends_line_(ahead.front()) && ahead != "\r\n" && ahead != "\r") return true;
      file_.skip(blanks + 1);
    }
  }

  static std::size_t max_line_bytes(std::size_t dim) { return max_word_bytes + dim * max_number_bytes; }

  [[noreturn]] void refuse_row(std::string_view word, std::string_view fault) const {
    file_.fail(fmt::format("the vector of word {}, {}, {}", rows_read_ + 1, shown(word), fault));
  }

  sheaf::text::Reader file_;
  bool (*ends_line_)(char) = is_line_end;  // A word may hold a CR, unless one ends the header or the first row.
  std::optional<std::int64_t> count_;      // which GloVe's format lacks
  std::int64_t rows_read_ = 0;
  std::vector<float> row_;
  bool binary_ = false;
  bool rows_end_in_space_ = false;  // before their newline, in a binary file
};

}  // namespace

void write_vectors(const sheaf::OutputFile& file, const WordTable& words, const Rows& rows, bool binary, int threads) {
  constexpr std::int64_t values_per_part = 1 << 17;
  const std::int64_t rows_per_part = values_per_part / rows.dim + 1;
  std::vector<std::string> parts(threads);
  file.save([&](const sheaf::OutputFile::Sink& sink) {
    const auto write = [&](std::string_view bytes) { sink(std::as_bytes(std::span(bytes))); };
    write(fmt::format("{} {}\n", words.size(), rows.dim));
    for (std::int64_t first = 0; first < words.size(); first += rows_per_part * threads) {
      for_each_index(threads, threads, [&](std::int64_t part) {
        std::string bytes = std::move(parts[part]);  // away from the cache line of the other threads' strings
        bytes.clear();
        const std::int64_t end = std::min<std::int64_t>(first + (part + 1) * rows_per_part, words.size());
        for (std::int64_t row = first + part * rows_per_part; row < end; ++row) {
          append_row(bytes, words[row], rows.values.subspan(row * rows.stride, rows.dim), binary);
        }
        parts[part] = std::move(bytes);
      });
      for (const std::string& bytes : parts) write(bytes);
    }
  });
}

WordVectors read_vectors(const std::string& path, std::int64_t limit) { return VectorReader(path).read(limit); }

}  // namespace word2vec
