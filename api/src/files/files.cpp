// The public functions: they join a path or a stream to a format, and say in each error which file it was.
#include "sheaf/files.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "files/destination.hpp"
#include "files/detect.hpp"
#include "files/explaining.hpp"
#include "files/formats.hpp"
#include "files/nd4j_record.hpp"
#include "support/access.hpp"

namespace sheaf {
namespace {

using detail::explaining;
using detail::fail;
using detail::Sink;
using detail::Source;
using detail::Writer;

void check_stream(const std::ios& stream) {
  if (stream.fail()) fail(ErrorCode::io_failed, "it is not open, or has failed");
}

auto read_from(std::istream& stream, const auto& read) {
  return explaining("cannot read the stream", [&] {
    check_stream(stream);
    Source source(*stream.rdbuf());
    auto result = read(source);
    source.return_peeked();
    return result;
  });
}

auto read_from(const std::string& path, const auto& read) {
  return explaining(fmt::format("cannot read '{}'", path), [&] {
    std::filebuf file;
    if (!file.open(path, std::ios::in | std::ios::binary)) throw std::system_error(errno, std::generic_category());
    Source source(file);
    return read(source);
  });
}

void write_to(std::ostream& stream, const Writer& write) {
  explaining("cannot write the stream", [&] {
    write([&](std::span<const std::byte> bytes) {
      check_stream(stream.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)));
    });
    check_stream(stream.flush());
  });
}

void write_to(const std::string& path, const Writer& write) {
  explaining(fmt::format("cannot write '{}'", path), [&] { detail::Destination(path).save(write); });
}

void expect_format(Source& source, FileFormat format) {
  if (detail::detect_format(source) == format) return;
  fail(ErrorCode::invalid_argument, "it {}",
       format == FileFormat::npy ? "is no .npy file, but may be an ND4J stream; use read_nd4j"
                                 : "is no ND4J stream, but a .npy file; use read_npy");
}

auto npy_reader(const Backend& backend) {
  return [&](Source& source) {
    expect_format(source, FileFormat::npy);
    return detail::read_npy(source, backend).array;
  };
}

auto nd4j_reader(const Backend& backend) {
  return [&](Source& source) {
    expect_format(source, FileFormat::nd4j);
    return detail::read_nd4j(source, backend, false).array;
  };
}

auto record_reader(const Backend& backend) {
  return [&](Source& source) {
    expect_format(source, FileFormat::nd4j);
    return read_record_data(source, backend, read_record_header(source));
  };
}

auto any_reader(const Backend& backend) {
  return [&](Source& source) {
    const bool npy = detect_format(source) == FileFormat::npy;
    detail::FileContents contents = npy ? read_npy(source, backend) : read_nd4j(source, backend, true);
    contents.more_follows = !source.peek(1).empty();
    return std::make_shared<const detail::FileContents>(std::move(contents));
  };
}

Writer npy_writer(const Array& array) {
  return [&](const Sink& sink) { detail::write_npy(sink, array); };
}

Writer nd4j_writer(const Array& array) {
  return [&](const Sink& sink) { detail::write_nd4j(sink, array); };
}

Writer record_writer(const DataBuffer& buffer) {
  return [&](const Sink& sink) {
    detail::write_elements(sink, detail::record_header_bytes(buffer.type(), buffer.length()), buffer, std::endian::big);
  };
}

}  // namespace

Array read_npy(const Backend& backend, const std::string& path) { return read_from(path, npy_reader(backend)); }
Array read_npy(const Backend& backend, std::istream& stream) { return read_from(stream, npy_reader(backend)); }
void write_npy(const Array& array, const std::string& path) { write_to(path, npy_writer(array)); }
void write_npy(const Array& array, std::ostream& stream) { write_to(stream, npy_writer(array)); }

Array read_nd4j(const Backend& backend, const std::string& path) { return read_from(path, nd4j_reader(backend)); }
Array read_nd4j(const Backend& backend, std::istream& stream) { return read_from(stream, nd4j_reader(backend)); }
void write_nd4j(const Array& array, const std::string& path) { write_to(path, nd4j_writer(array)); }
void write_nd4j(const Array& array, std::ostream& stream) { write_to(stream, nd4j_writer(array)); }

DataBuffer read_nd4j_buffer(const Backend& backend, const std::string& path) {
  return read_from(path, record_reader(backend));
}
DataBuffer read_nd4j_buffer(const Backend& backend, std::istream& stream) {
  return read_from(stream, record_reader(backend));
}
void write_nd4j_buffer(const DataBuffer& buffer, const std::string& path) { write_to(path, record_writer(buffer)); }
void write_nd4j_buffer(const DataBuffer& buffer, std::ostream& stream) { write_to(stream, record_writer(buffer)); }

std::string_view name_of(FileFormat format) noexcept {
  switch (format) {
    // clang-format off
    case FileFormat::npy:         return "npy";
    case FileFormat::nd4j:        return "nd4j";
    case FileFormat::nd4j_buffer: return "nd4j-buffer";
      // clang-format on
  }
  return "unknown";
}

ArrayFile::ArrayFile(const Backend& backend, const std::string& path) : state_(read_from(path, any_reader(backend))) {}
ArrayFile::ArrayFile(const Backend& backend, std::istream& stream) : state_(read_from(stream, any_reader(backend))) {}

Array ArrayFile::array() const { return held(state_, "ArrayFile").array; }
FileFormat ArrayFile::format() const { return held(state_, "ArrayFile").format; }
std::string ArrayFile::version() const { return held(state_, "ArrayFile").version; }
std::string ArrayFile::compression() const { return held(state_, "ArrayFile").compression; }
bool ArrayFile::more_follows() const { return held(state_, "ArrayFile").more_follows; }

}  // namespace sheaf
