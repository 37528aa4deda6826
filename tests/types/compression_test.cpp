// Compressed buffers.
#include "sheaf/compression.hpp"

#include <zlib.h>

#include <cmath>
#include <utility>

#include "bytes.hpp"

namespace sheaf::test {
namespace {

using enum DataType;

constexpr std::array all_codecs{Codec::gzip, Codec::f16, Codec::float8, Codec::i8, Codec::u8, Codec::i16};

Floats round_trip(const Floats& values, Codec codec) {
  return decompress(compress(backend().upload(values), codec)).to_vector<float>();
}

int float8_of(double value) {
  return std::to_integer<int>(compress(backend().upload(Doubles{value}), Codec::float8).to_bytes().at(0));
}

TEST_CASE("gzip keeps every bit of every type") {
  for (const DataType type : all_data_types) {
    const DataBuffer packed = compress(from_bytes(type, samples_of(type)), Codec::gzip);
    const DataBuffer unpacked = decompress(packed);
    CHECK(unpacked.type() == type);
    CHECK_MESSAGE(same_bytes(unpacked, samples_of(type)), name_of(type));
  }
}

TEST_CASE("a gzip payload is a gzip file of the elements") {
  Bytes elements = random_bytes(1'500'000, 1);
  elements.resize(3'000'000);
  const DataBuffer packed = compress(from_bytes(i16, elements), Codec::gzip);
  CHECK(packed.length() < 1'550'000);
  CHECK(same_bytes(decompress(packed), elements));

  Bytes payload = packed.to_bytes();
  Bytes inflated(elements.size());
  z_stream stream{};
  REQUIRE(inflateInit2(&stream, MAX_WBITS + 16) == Z_OK);  // takes gzip alone
  stream.next_in = reinterpret_cast<Bytef*>(payload.data());
  stream.avail_in = payload.size();
  stream.next_out = reinterpret_cast<Bytef*>(inflated.data());
  stream.avail_out = inflated.size();
  CHECK(inflate(&stream, Z_FINISH) == Z_STREAM_END);
  CHECK(stream.avail_in == 0);
  inflateEnd(&stream);
  CHECK(std::memcmp(inflated.data(), elements.data(), elements.size()) == 0);
}

TEST_CASE("a lossy codec converts each element, there and back") {
  for (const auto& [codec, stored] :
       {std::pair{Codec::f16, f16}, {Codec::i8, i8}, {Codec::u8, u8}, {Codec::i16, i16}}) {
    for (const DataType type : {boolean, i64, bf16, f32, f64}) {
      const DataBuffer packed = compress(from_bytes(type, samples_of(type)), codec);
      check_no_fault(first_fault(type, samples_of(type), stored, packed.to_bytes()));
      check_no_fault(first_fault(stored, packed.to_bytes(), type, decompress(packed).to_bytes()));
    }
  }
  CHECK(round_trip({1.9F, -1.9F, 300, -300}, Codec::i8) == Floats{1, -1, 127, -128});
  CHECK(round_trip({1.9F, -1.9F, 300}, Codec::u8) == Floats{1, 0, 255});
}

TEST_CASE("float8 is ND4J's format, and is right outside its range") {
  CHECK(float8_of(1) == 0x30);
  CHECK(float8_of(15.5) == 0x6F);
  CHECK(float8_of(0.25) == 0x10);
  CHECK(float8_of(1.0 / 64) == 0x01);
  CHECK(float8_of(15.75) == 0x70);
  CHECK(float8_of(1.0 / 128) == 0);
  CHECK(float8_of(-std::nan("")) == 0x7F);
  CHECK(float8_of(1 + 0x1p-5 + 0x1p-40) == 0x31);  // a float would make this a tie
  CHECK(round_trip({17, 32, -100, 65504, 0.00001F}, Codec::float8) ==
        Floats{float_infinity, float_infinity, -float_infinity, float_infinity, 0});

  const SmallFormat format(3, 4, true);
  const DataBuffer halves = from_bytes(f16, samples_of(f16));
  const Doubles values = halves.to_vector<double>();
  const Doubles results = decompress(compress(halves, Codec::float8)).to_vector<double>();
  int wrong = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool right =
        std::isnan(values[i]) ? std::isnan(results[i]) : results[i] == format.value_of(format.nearest(values[i]));
    wrong += right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("every codec takes a view, of any length") {
  Floats values(600'001);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 13);
  const DataBuffer root = backend().upload(values);
  for (const Codec codec : all_codecs) {
    for (const std::int64_t length : {0, 1, 599'990}) {
      INFO(name_of(codec), ", length ", length);
      const DataBuffer view = root.view({.offset = 5, .length = length});
      const DataBuffer packed = compress(view, codec).dup();
      CHECK(packed.is_compressed());
      CHECK(codec_of(packed) == codec);
      CHECK(decompressed_type(packed) == f32);
      CHECK(decompressed_length(packed) == length);
      CHECK(same_bytes(decompress(packed), view.to_bytes()));
    }
  }
  CHECK_FALSE(root.is_compressed());
}

TEST_CASE("a payload becomes a compressed buffer again, on any backend, and no result starts dirty") {
  const Backend other = load_backend("cpu", {.threads = 1, .separate = true});
  for (const Codec codec : all_codecs) {
    const DataBuffer packed = compress(counting(f32, 4), codec);
    const DataBuffer moved = upload_compressed(other, packed.to_bytes(), codec, f32, 4);
    const DataBuffer unpacked = decompress(moved);
    CHECK(unpacked.backend() == other);
    CHECK(unpacked.to_vector<float>() == Floats{1, 2, 3, 4});
    CHECK_FALSE((packed.dirty() || moved.dirty() || unpacked.dirty()));
  }
}

TEST_CASE("a payload that does not match its description is refused") {
  const Bytes gzip = compress(counting(f32, 4), Codec::gzip).to_bytes();
  const auto refused = [](const Words& words, const Bytes& payload, Codec codec, DataType type, std::int64_t length) {
    check_error(ErrorCode::invalid_argument, words,
                [&] { (void)decompress(upload_compressed(backend(), payload, codec, type, length)); });
  };
  refused({"7 bytes", "f16", "4 elements"}, Bytes(7), Codec::f16, f32, 4);
  refused({"imaginary"}, Bytes(8), Codec::f16, complex64, 4);
  refused({"negative"}, gzip, Codec::gzip, f32, -1);
  refused({"gzip", "payload"}, gzip, Codec::gzip, f32, std::int64_t{1} << 40U);
  refused({"gzip", "12 bytes"}, gzip, Codec::gzip, f32, 3);
  refused({"gzip", "20 bytes"}, gzip, Codec::gzip, f32, 5);
  refused({"gzip", "cut short"}, Bytes(gzip.begin(), gzip.end() - 1), Codec::gzip, f32, 4);
}

TEST_CASE("a compressed buffer has no elements to use") {
  const DataBuffer packed = compress(counting(f32, 4), Codec::u8);
  const DataBuffer plain = backend().zeros(u8, 4);
  const auto refused = [](const std::function<void()>& call) {
    check_error(ErrorCode::invalid_argument, {"compressed"}, call);
  };
  refused([&] { (void)packed.get<float>(0); });
  refused([&] { packed.put(0, 1); });
  refused([&] { (void)packed.cast(f32); });
  refused([&] { plain.assign(packed); });
  refused([&] { run(Copy{packed.vector(4), plain.vector(4)}); });
  refused([&] { run(Copy{plain.vector(4), packed.vector(4)}); });
  refused([&] { (void)sheaf::Array(packed, backend().shapes().vector(u8, 4)); });
  refused([&] { (void)backend().constants().relocate(packed); });
  refused([&] { (void)compress(packed, Codec::gzip); });
  refused([&] { (void)decompress(plain); });
  refused([&] { (void)codec_of(plain); });
  CHECK(decompress(packed).to_vector<float>() == Floats{1, 2, 3, 4});
}

TEST_CASE("what cannot be compressed is refused") {
  const DataBuffer complex = backend().zeros(complex64, 2);
  check_error(ErrorCode::invalid_argument, {"f16", "complex64", "gzip"}, [&] { (void)compress(complex, Codec::f16); });
  check_error(ErrorCode::invalid_argument, {"77", "float8"}, [&] { (void)compress(complex, static_cast<Codec>(77)); });
  check_error(ErrorCode::invalid_argument, {"empty"}, [] { (void)compress({}, Codec::gzip); });
}

}  // namespace
}  // namespace sheaf::test
