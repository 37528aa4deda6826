#include "files/detect.hpp"

#include <string_view>
#include <utility>

#include "files/nd4j_record.hpp"
#include "files/npy_header.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

/// What people are likely to try, by its first bytes.
constexpr std::pair<std::string_view, std::string_view> foreign_formats[] = {
    {"PK", "a zip archive, as a .npz file or a DL4J model is; unzip it, and read the .npy or .bin files inside"},
    {"\x1f\x8b", "a gzip file; unpack it with gunzip first"},
    {"\x89HDF", "an HDF5 file; save the dataset with numpy.save"},
    {"\xac\xed", "a serialised Java object; save the array with Nd4j.write"},
    {"\x80", "probably a Python pickle; save the array with numpy.save"},
};

}  // namespace

FileFormat detect_format(Source& source) {
  const std::string start = source.peek(npy_magic.size());
  if (start.empty()) fail(ErrorCode::invalid_argument, "it is empty, or at its end");
  if (npy_magic.starts_with(start)) return FileFormat::npy;
  // ND4J has no magic number. It starts with a 32-bit rank, or with the 16-bit length of a mode's name.
  if (start[0] == 0 && static_cast<unsigned char>(start[1]) <= era_d_mode.size()) return FileFormat::nd4j;
  for (const auto& [magic, description] : foreign_formats) {
    if (start.starts_with(magic)) fail(ErrorCode::unsupported, "it is {}", description);
  }
  fail(ErrorCode::invalid_argument, "it is neither a .npy file nor an ND4J stream: it starts with {}",
       quoted_text(start));
}

}  // namespace sheaf::detail
