// What an Aggregate tells about itself, the ops that it can name, and what is refused.
#include <cmath>

#include "nd4j_model.hpp"

namespace sheaf::test {
namespace {

using enum ErrorCode;

TEST_CASE("ND4J's ops have ND4J's numbers, limits and figures") {
  struct Figures {
    std::string name;
    Rows limits;      // number, arguments, shapes, arrays, their size, index arguments, reals
    Rows batch;       // in f32 and f64
    Rows per_member;  // for the lengths 100 and 1000 in f32: threads, then shared bytes
  };
  for (const Figures& op :
       {Figures{"aggregate_hs", {0, 4, 0, 0, 0, 5, 1}, {38912, 40960}, {100, 768, 912, 3584}},
        Figures{"aggregate_dot", {1, 3, 0, 0, 0, 1, 0}, {24576, 24576}, {100, 768, 912, 3584}},
        Figures{"aggregate_axpy", {2, 2, 0, 0, 0, 2, 2}, {26624, 30720}, {100, 768, 656, 3328}},
        Figures{"aggregate_skipgram", {3, 6, 0, 2, 40, 10, 2}, {223232, 227328}, {100, 768, 912, 4512}},
        Figures{"aggregate_cbow", {4, 6, 0, 3, 40, 12, 2}, {309248, 313344}, {100, 768, 1312, 8512}},
        Figures{"aggregate_gemm", {5, 3, 0, 0, 0, 9, 2}, {45056, 49152}, {0, 0, 0, 0}}}) {
    CAPTURE(op.name);
    const OpInfo info = op_info(op.name);
    CHECK(Rows{info.number, info.max_arguments, info.max_shapes, info.max_int_arrays, info.max_int_array_size,
               info.max_index_arguments, info.max_real_arguments} == op.limits);
    const auto item = [&](DataType type, std::int64_t length) {
      CHECK(backend().supports(op.name, type));
      Aggregate made{
          .name = op.name, .arguments = {{}, counting(type, 1)}, .index_arguments = Rows(info.max_index_arguments)};
      made.index_arguments[info.number == 3 ? 1 : 0] = length;
      return made;
    };
    const Aggregate narrow = item(DataType::f32, 100);
    const Aggregate wide = item(DataType::f32, 1000);
    CHECK(narrow.op_number() == info.number);
    CHECK(Rows{narrow.required_batch_memory(), item(DataType::f64, 100).required_batch_memory()} == op.batch);
    CHECK(Rows{narrow.threads_per_instance(), wide.threads_per_instance(), narrow.shared_memory(),
               wide.shared_memory()} == op.per_member);
  }
  CHECK(Nd4jModel(DataType::f64).cbow({}).shared_memory() == 672);
  CHECK(Nd4jModel(DataType::f16).cbow({}).required_batch_memory() == 307200);
}

TEST_CASE("a query on an incomplete Aggregate is an error") {
  check_error(invalid_argument, {"skipgram", "aggregate_skipgram"}, [] { (void)Aggregate{"skipgram"}.op_number(); });
  check_error(invalid_argument, {"argument"}, [] { (void)Aggregate{"aggregate_hs"}.required_batch_memory(); });
  check_error(invalid_argument, {"index arguments"}, [] { (void)Aggregate{"aggregate_hs"}.threads_per_instance(); });
  check_error(invalid_argument, {"absent"}, [] { (void)Aggregate{"aggregate_dot"}.final_result(); });
}

TEST_CASE("the final result can be set, and each run of a dot product sets it") {
  const DataBuffer x = counting(DataType::f32, 3);
  const DataBuffer z = backend().zeros(DataType::f32, 2);
  Aggregate dot{.name = "aggregate_dot", .arguments = {x, x, z.view({1, 1})}, .index_arguments = {3}};
  CHECK(dot.final_result() == 0);
  dot.set_final_result(-2.5);
  CHECK(dot.final_result() == -2.5);
  const Plan plan = backend().executor().prepare(batch_of(dot));
  plan.submit();
  CHECK(dot.final_result() == 14);
  x.put(0, 2);
  plan.submit();
  CHECK(dot.final_result() == 17);
  CHECK(z.to_vector<float>() == Floats{0, 17});

  Aggregate axpy{.name = "aggregate_axpy", .arguments = {x, x}, .index_arguments = {3}, .real_arguments = {1}};
  CHECK(axpy.final_result() == 0);
  axpy.set_final_result(0.1);
  run(axpy);
  CHECK(axpy.final_result() == 0.1);
}

TEST_CASE("an Aggregate can name a native op, and keeps its arguments alive") {
  const DataBuffer c = counting(DataType::f64, 4);
  const Aggregate gemm{
      .name = "gemm",
      .arguments = {counting(DataType::f64, 2).matrix(2, 1), counting(DataType::f64, 2).matrix(1, 2), c.matrix(2, 2)},
      .real_arguments = {1, buffer_of(DataType::f32, {10}).element(0)}};
  const Aggregate dot{.name = "dot", .arguments = {c, c.vector(4, 3, -1), backend().zeros(DataType::f64, 1)}};
  run(gemm, dot);
  CHECK(c.to_vector<double>() == Doubles{11, 22, 32, 44});
  CHECK(dot.final_result() == 2 * (11 * 44 + 22 * 32));
  CHECK(gemm.op_number() == SHEAF_OP_GEMM);
  CHECK(gemm.threads_per_instance() == 0);
}

TEST_CASE("a batch copies an Aggregate's lists, and a copied or cleared batch has its own") {
  const Nd4jModel model(DataType::f64);
  Aggregate item = model.skipgram({.context = {0}, .points = {1}, .codes = {0}, .alpha = 0.001});
  Batch batch = batch_of(item);
  item.int_arrays[0][0] = 2;
  const Batch copy = batch;
  batch.add(Aggregate{"nonsense"});
  batch.clear();
  batch.add(item);
  for (const Batch& each : {copy, batch}) backend().executor().run(each);
  for (const int row : {1, 2}) CHECK(std::abs(model.syn1.get<double>(10 * row) - 0.020005) < 1e-8);
}

struct BadAggregates {
  Nd4jModel model{DataType::f32};
  Example example{.context = {1, 2, 3}, .points = {4, 5}, .codes = {0, 1}, .negative_rounds = 2, .labels = 1};
  Aggregate skipgram = model.skipgram(example);
  Aggregate cbow = model.cbow(example);
  Aggregate hs{.name = "aggregate_hs",
               .arguments = {model.syn0, model.syn1, model.exp_table, model.inference},
               .index_arguments = {10, 100, 0, 0},
               .real_arguments = {1}};
  Aggregate dot{
      .name = "aggregate_dot", .arguments = {model.syn0, model.syn1, model.inference}, .index_arguments = {9}};
  Aggregate gemm{.name = "aggregate_gemm",
                 .arguments = {model.syn0, model.syn1, model.syn1_neg},
                 .index_arguments = {2, 3, 4, 2, 4, 2, 'n', 'n', 'f'},
                 .real_arguments = {1, 0}};
  Doubles before = model.contents();

  /// Checks `bad` between two good items.
  void refused(const Aggregate& bad, ErrorCode code, Words words) const {
    words.insert(words.end(), {"item 1", bad.name});
    const Batch batch = batch_of(cbow, bad, skipgram);
    CHECK(batch.size() == 3);
    check_error(code, words, [&] { backend().executor().run(batch); });
    CHECK(model.contents() == before);
  }

  static Aggregate with_index(Aggregate item, std::size_t which, std::int64_t value) {
    item.index_arguments.at(which) = value;
    return item;
  }

  static Aggregate with_array(Aggregate item, std::size_t which, const Rows& values) {
    item.int_arrays.resize(std::max(item.int_arrays.size(), which + 1));
    item.int_arrays[which] = values;
    return item;
  }

  static Aggregate with_argument(Aggregate item, std::size_t which, const Argument& argument) {
    item.arguments.resize(std::max(item.arguments.size(), which + 1));
    item.arguments[which] = argument;
    return item;
  }
};

TEST_CASE_FIXTURE(BadAggregates, "a row out of range is refused") {
  for (const std::int64_t row : {std::int64_t{-1}, std::int64_t{10}, std::int64_t{1} << 32U, least, most}) {
    const std::string number = std::to_string(row);
    refused(with_index(skipgram, 0, row), out_of_range, {"syn0_row", number, "9"});
    refused(with_index(skipgram, 6, row), out_of_range, {"positive_row", number, "9"});
    refused(with_array(skipgram, 0, {4, row}), out_of_range, {"points[1]", number, "9"});
    refused(with_array(cbow, 0, {1, 2, row}), out_of_range, {"context[2]", number, "9"});
    refused(with_array(cbow, 1, {row, 5}), out_of_range, {"points[0]", number, "9"});
  }
  refused(with_argument(skipgram, 1, model.syn1.view({0, 59})), out_of_range, {"points[1]", "5", "4"});
  refused(with_index(skipgram, 5, 5), out_of_range, {"points[1]", "5", "4"});
  refused(with_index(skipgram, 1, 101), out_of_range, {"syn1", "no rows", "100", "101"});
  refused(with_argument(cbow, 0, model.syn0.view({0, 9})), out_of_range, {"syn0", "no rows", "9", "10"});
}

TEST_CASE_FIXTURE(BadAggregates, "a list that is too long or too short is refused") {
  refused(with_array(skipgram, 0, Rows(41)), invalid_argument, {"41", "40"});
  refused(with_array(skipgram, 2, {}), invalid_argument, {"integer arrays", "3", "2"});
  refused(with_array(cbow, 2, {0}), invalid_argument, {"codes", "1", "2"});
  refused(with_index(cbow, 7, 4), invalid_argument, {"context", "3", "4"});
  refused(with_argument(dot, 3, model.syn0), invalid_argument, {"arguments", "4", "3"});
  refused({.name = "aggregate_cbow", .index_arguments = Rows(11)}, invalid_argument, {"index arguments", "11", "12"});
  refused({.name = "aggregate_hs", .index_arguments = Rows(6)}, invalid_argument, {"index arguments", "6", "5"});
  refused({.name = "aggregate_hs", .index_arguments = Rows(4)}, invalid_argument, {"real arguments", "0", "1"});
  refused({.name = "aggregate_dot", .shapes = {{}}}, invalid_argument, {"shapes", "1", "0"});
}

TEST_CASE_FIXTURE(BadAggregates, "a count or a flag that makes no sense is refused") {
  refused(with_array(skipgram, 1, {0, 2}), out_of_range, {"codes[1]", "2"});
  refused(with_index(skipgram, 1, -1), out_of_range, {"vector_length", "-1"});
  refused(with_index(skipgram, 2, 41), out_of_range, {"hs_rounds", "41", "40"});
  refused(with_index(skipgram, 3, -1), out_of_range, {"negative_rounds", "-1"});
  refused(with_index(skipgram, 4, 0), out_of_range, {"exp_length", "0"});
  refused(with_index(with_index(skipgram, 2, 0), 5, 1), out_of_range, {"vocab_size", "1", "2"});
  refused(with_index(skipgram, 7, 0), out_of_range, {"neg_table_length", "0"});
  refused(with_index(skipgram, 8, 2), out_of_range, {"is_inference", "2"});
  refused(with_index(cbow, 9, 4), out_of_range, {"label_count", "4", "3"});
  refused(with_index(hs, 2, -1), out_of_range, {"code", "-1"});
  refused(with_index(gemm, 4, 3), out_of_range, {"ldb", "3", "4"});
  refused(with_index(gemm, 8, 'c'), out_of_range, {"lda", "2", "4"});
  Aggregate seeded = cbow;
  for (const double seed : {std::nan(""), 0x1p64, -infinity}) {
    seeded.real_arguments[1] = seed;
    refused(seeded, out_of_range, {"seed"});
  }
  seeded.real_arguments[1] = model.exp_table.element(0);
  refused(seeded, invalid_argument, {"seed", "element"});
}

TEST_CASE_FIXTURE(BadAggregates, "an argument that is absent, short, strided or of another type is refused") {
  const Words names{"syn0", "syn1", "exp_table", "syn1_neg", "neg_table"};
  for (std::size_t which = 0; which < names.size(); ++which) {
    refused(with_argument(cbow, which, DataBuffer()), invalid_argument, {names[which], "absent"});
    refused(with_argument(cbow, which, counting(DataType::f64, 100)), invalid_argument, {names[which], "f64", "f32"});
    refused(with_argument(cbow, which, counting(DataType::f32, 9)), out_of_range, {});
  }
  refused(with_argument(with_index(cbow, 11, 1), 5, {}), invalid_argument, {"inference", "absent"});
  refused(with_argument(dot, 2, {}), invalid_argument, {"z", "absent"});
  refused(with_index(dot, 0, 101), out_of_range, {"x", "101", "100"});
  refused(with_index(hs, 0, 11), out_of_range, {"error", "11", "10"});
  refused(with_index(skipgram, 5, most), out_of_range, {"syn1_neg"});
  refused(with_index(gemm, 5, most), out_of_range, {"c"});
  refused(with_argument(dot, 0, model.syn0.vector(9, 0, 2)), invalid_argument, {"x", "packed"});
  refused(with_argument(dot, 0, model.syn0.vector(9, 92)), out_of_range, {"x", "92", "100"});
  refused(with_argument(dot, 0, model.syn0.vector(9, -1)), out_of_range, {"x", "-1"});
  refused(with_argument(dot, 0, model.syn0.matrix(most, most)), out_of_range, {"x"});
  refused(Nd4jModel(DataType::f16).cbow(example), unsupported, {"f16", "f32"});
}

TEST_CASE_FIXTURE(BadAggregates, "tables that overlap are refused") {
  refused(with_argument(skipgram, 3, model.syn0), invalid_argument, {"syn0", "syn1_neg", "overlaps"});
  refused(with_argument(hs, 3, model.syn0), invalid_argument, {"error", "input", "overlaps"});
  refused(with_argument(gemm, 2, model.syn0), invalid_argument, {"c", "a", "overlaps"});
}

TEST_CASE_FIXTURE(BadAggregates, "a wrong name, and a native op with the wrong lists, are refused") {
  refused({"skipgram"}, invalid_argument, {"aggregate_skipgram", "gemm"});
  refused({"nobody.negate"}, unsupported, {backend().name()});
  const Matrix square = model.syn0.matrix(2, 2);
  refused({.name = "scale", .arguments = {square}}, invalid_argument, {"real arguments", "0", "1"});
  refused({.name = "copy", .arguments = {square}}, invalid_argument, {"to", "no buffer"});
  refused({.name = "copy", .arguments = {square, square}, .index_arguments = {1}}, invalid_argument,
          {"index arguments"});
  refused({.name = "dot", .arguments = {square, square, model.syn1.vector(2)}}, invalid_argument,
          {"result", "one element"});
  refused({.name = "dot", .arguments = {model.syn0, model.syn0, model.syn1}}, invalid_argument, {"result", "100"});
}

}  // namespace
}  // namespace sheaf::test
