// `sheaf inspect` and `sheaf convert`.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "samples.hpp"
#include "support/processes.hpp"

namespace sheaf::test::files {
namespace {

using Json = nlohmann::json;

Run run_sheaf(std::string_view arguments) { return run_program("sheaf", arguments_in(arguments)); }

/// Checks the keys that `expected` has.
void check_report(const std::string& bytes, const char* expected) {
  write_file("file", bytes);
  const Json report = Json::parse(succeed(run_sheaf("inspect file --json")));
  const Json wanted = Json::parse(expected);
  for (const auto& item : wanted.items()) CHECK(report.at(item.key()).dump() == item.value().dump());
  succeed(run_sheaf("inspect file"));
}

std::string sample() { return npy_file("<f4", "(3, 3)", little(Floats{0.1F, 1, 2, 3, 4, 5, 6, 7, -8}), true); }

TEST_SUITE_BEGIN("command");

TEST_CASE_FIXTURE(WorkingFolder, "inspect prints what a file or a pipe holds") {
  write_file("a.bin", sample());
  for (const Run& inspection : {run_sheaf("inspect a.bin"), run_shell("cat a.bin | sheaf inspect /dev/stdin")}) {
    CHECK(succeed(inspection) ==
          "format: npy (1.0)\ntype: f32\nshape: [3, 3]\nstrides: [1, 3]\nlength: 9\nrange: -8 to 7\n"
          "first values: [0.1, 3, 6, 1, 4, 7, 2, 5, ...]\n");
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "inspect gives valid and exact JSON for any values") {
  check_report(
      npy_file("<f8", "(4,)", little(Doubles{NAN, -INFINITY, 0.1, INFINITY})),
      R"({"first_values": ["nan", "-inf", 0.1, "inf"], "range": {"min": "-inf", "max": "inf", "nan_count": 1}})");
  check_report(npy_file("<u8", "()", little(Longs{-1})), R"({"shape": [], "first_values": [18446744073709551615]})");
  check_report(npy_file("<i8", "(2,)", little(Longs{INT64_MIN, INT64_MAX})),
               R"({"range": {"min": -9223372036854775808, "max": 9223372036854775807, "nan_count": 0}})");
  check_report(npy_file("<c8", "(1,)", little(Floats{1.5, NAN})),
               R"({"first_values": [[1.5, "nan"]], "range": {"real": {"min": 1.5, "max": 1.5, "nan_count": 0},
                   "imag": {"min": null, "max": null, "nan_count": 1}}})");
  check_report(npy_file("|b1", "(2,)", std::string{1, 0}), R"({"type": "bool", "first_values": [true, false]})");
  check_report(npy_file("<f2", "(0, 3)", ""),
               R"({"shape": [0, 3], "first_values": [], "range": {"min": null, "max": null, "nan_count": 0}})");
}

TEST_CASE_FIXTURE(WorkingFolder, "inspect tells ND4J's forms apart, and looks only at the array's own elements") {
  check_report(shape_record(era_c, {1, 2, 2, 0, 2, 'c'}) + float_record(era_c, {1, 99, 3}),
               R"({"format": "nd4j", "version": "C", "strides": [2], "more_follows": false, "stored_length": 3,
                   "range": {"min": 1.0, "max": 3.0, "nan_count": 0}})");
  check_report(compressed_record(era_b, "INT8", "\7", 1) + "more",
               R"({"format": "nd4j-buffer", "compression": "INT8", "first_values": [7.0], "more_follows": true})");
}

TEST_CASE_FIXTURE(WorkingFolder, "convert follows the extension in any letter case, and keeps the type unless asked") {
  write_file("a.npy", sample());
  succeed(run_sheaf("convert a.npy b.BIN"));
  succeed(run_sheaf("convert b.BIN c.Npy"));
  succeed(run_sheaf("convert c.Npy d.npy --dtype I8"));
  const Array converted = read_nd4j(backend(), "b.BIN");
  CHECK(converted.shape().type() == DataType::f32);
  CHECK(values_of(converted) == values_of(npy_of(sample())));
  CHECK(read_npy(backend(), "d.npy").shape().type() == DataType::i8);
  CHECK(values_of(read_npy(backend(), "d.npy")) == Doubles{0, 3, 6, 1, 4, 7, 2, 5, -8});
}

TEST_CASE_FIXTURE(WorkingFolder, "convert writes to the standard output, whatever that is") {
  write_file("a.npy", sample());
  const std::string bytes = nd4j_bytes(npy_of(sample()));
  CHECK(succeed(run_shell("sheaf convert a.npy /dev/stdout --format nd4j | cat")) == bytes);
  CHECK(succeed(run_shell("printf before; sheaf convert a.npy /dev/stdout --format nd4j && printf after")) ==
        "before" + bytes + "after");
  succeed(run_shell("printf old >log; sheaf convert a.npy /dev/fd/3 --format nd4j 3>>log"));
  CHECK(read_file("log") == "old" + bytes);
  check_says(run_shell("sheaf convert a.npy /dev/stdin --format nd4j <a.npy"), "cannot write '/dev/stdin'");
  CHECK(read_file("a.npy") == sample());
  check_says(run_sheaf("convert a.npy /dev/full --format nd4j"), "No space left");
}

TEST_CASE_FIXTURE(WorkingFolder, "stored values that the shape leaves out are reported, and never lost") {
  const std::string bytes = shape_record(era_d, {1, 2, 1, 8192, 1, 'c'}) + float_record(era_d, {1, 2, 3});
  write_file("a.bin", bytes);
  CHECK(succeed(run_sheaf("inspect a.bin")).find("stores 3 values") != std::string::npos);
  check_says(run_sheaf("convert a.bin b.npy"), "stores 3 values for an array of 2", 0);
  CHECK(values_of(read_npy(backend(), "b.npy")) == Doubles{1, 2});
  check_says(run_sheaf("convert a.bin a.bin"), "would lose the rest");
  CHECK(read_file("a.bin") == bytes);
}

TEST_CASE_FIXTURE(WorkingFolder, "a conversion that loses values never replaces its input, however that is named") {
  const std::string bytes = npy_file("<f4", "(4,)", little(Floats{1e5, 7e4, 1e-9, 3}));
  const char* losses = "2 overflowed and 1 vanished";
  write_file("w.npy", bytes);
  succeed(run_shell("ln -s w.npy soft.npy && ln w.npy hard.npy && ln -s . here"));
  for (const std::string files :
       {"w.npy w.npy", "w.npy \"$PWD\"/here/./w.npy", "w.npy soft.npy", "soft.npy w.npy", "w.npy hard.npy",
        "/dev/stdin w.npy <w.npy", "w.npy /dev/stdout 1<>w.npy", "w.npy /dev/fd/3 3>>w.npy"}) {
    INFO(files);
    check_says(run_shell("sheaf convert --dtype f16 --format npy " + files), losses);
    CHECK(read_file("w.npy") == bytes);
  }
  check_says(run_sheaf("convert w.npy other.npy --dtype f16"), losses, 0);
  CHECK(values_of(read_npy(backend(), "other.npy")) == Doubles{INFINITY, INFINITY, 0, 3});
}

TEST_CASE_FIXTURE(WorkingFolder, "convert counts each kind of loss") {
  const auto check = [](const char* descr, const std::string& data, int length, const std::string& type,
                        const std::string& losses) {
    INFO(std::string(descr), " to ", type);
    write_file("a", npy_file(descr, fmt::format("({},)", length), data));
    const std::string options = " --real-part --format " + std::string(type == "bf16" ? "nd4j" : "npy");
    const Run converted = run_sheaf("convert a b --dtype " + type + options);
    CHECK(converted.status == 0);
    const std::string warning = fmt::format("sheaf: warning: {} cannot hold all the {} values of 'a': ", type, length);
    CHECK(converted.err == (losses.empty() ? "" : warning + losses + "\n"));
    CHECK(run_sheaf("convert a a --dtype " + type + options).status == (losses.empty() ? 0 : 1));
  };
  check("<f8", little(Doubles{0.1, NAN, -INFINITY, -0.0, 65519}), 5, "f16", "");
  check("<f8", little(Doubles{1e39, 1e-50, 0.1}), 3, "bf16", "1 overflowed and 1 vanished");
  check("<f4", little(Floats{127, -128, -0.0}), 3, "i8", "");
  check("<f4", little(Floats{128, INFINITY, NAN, 0.5, 127.5}), 5, "i8",
        "2 overflowed and 2 vanished and 1 changed to a nearby whole number");
  check("<f8", little(Doubles{0x1p63, -0x1p63}), 2, "i64", "1 overflowed");
  check("<i8", little(Longs{-1, INT64_MAX}), 2, "u64", "1 overflowed");
  check("<u8", little(Longs{INT64_MIN, INT64_MAX}), 2, "i64", "1 overflowed");
  check("<i8", little(Longs{INT64_MAX, INT64_MIN}), 2, "f64", "1 changed to a nearby whole number");
  check("<i8", little(Longs{0, 1, 2, -1}), 4, "bool", "2 overflowed");
  check("|b1", std::string{1, 0}, 2, "complex64", "");
  check("<c16", little(Doubles{1e300, 1e300, 1, 1e-300, 0.1, NAN}), 3, "complex64", "1 overflowed and 1 vanished");
  check("<c8", little(Floats{1, 2, 3, 0}), 2, "f32", "1 lost an imaginary part");
  check("<f8", little(Doubles(5000, 1e300)), 5000, "f32", "5000 overflowed");
  check("<f8", "", 0, "u8", "");
}

TEST_CASE_FIXTURE(WorkingFolder, "a write that fails half way leaves the old file, also when it is the input") {
  const std::string bytes = npy_bytes(counting_array(DataType::f32, {10'000}));
  write_file("a.npy", bytes);
  check_says(run_shell("ulimit -f 8; sheaf convert a.npy a.npy --dtype f64"), "cannot write 'a.npy': File too large");
  CHECK((read_file("a.npy") == bytes));
  CHECK(names() == Words{"a.npy"});
}

TEST_CASE_FIXTURE(WorkingFolder, "the commands say what is wrong, and what to do") {
  write_file("a.npy", sample());
  write_file("two.npy", sample() + sample());
  write_file("complex.npy", npy_file("<c8", "(1,)", little(Floats{1, 2})));
  write_file("archive.npz", "PK\3\4");
  check_says(run_sheaf("inspect archive.npz"), "it is a zip archive");
  check_says(run_sheaf("convert missing b.npy"), "cannot read 'missing': No such file");
  check_says(run_sheaf("convert a.npy b.txt"), "end its name with .npy or .bin");
  check_says(run_sheaf("convert a.npy b.npy --dtype float"), "complex128", 2);
  check_says(run_sheaf("convert a.npy b.npy --dtype bf16"), "NumPy has no type bf16");
  check_says(run_sheaf("convert complex.npy b.bin --dtype f32"), "--real-part");
  check_says(run_sheaf("convert two.npy ./two.npy"), "would lose the rest");
  CHECK(names() == Words{"a.npy", "archive.npz", "complex.npy", "two.npy"});

  check_says(run_sheaf("convert two.npy b.bin"), "only that array is converted", 0);
  succeed(run_sheaf("convert complex.npy b.bin --dtype f32 --real-part"));
  CHECK(values_of(read_nd4j(backend(), "b.bin")) == Doubles{1});
}

TEST_SUITE_END();

}  // namespace
}  // namespace sheaf::test::files
