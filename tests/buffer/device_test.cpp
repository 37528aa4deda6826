// What DataBuffer asks of a device, and how it copes with what the device lacks.
#include "plugins/deferred/device.hpp"

#include <cstring>

#include "buffers.hpp"
#include "plugins/deferred_fixture.hpp"

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Deferred, "fills and copies run on the device, without reading it") {
  open({{"throw_in", "read"}});
  x.fill(2, 3);
  const DataBuffer wide = x.cast(DataType::f64);
  x.copy_at_stride({.offset = 4, .stride = -1}, wide, {});
  CHECK(probe.items_run == 3);
  CHECK_THROWS_AS((void)ints(x), Error);  // the first read
  CHECK(ints(x) == Ints{2, 2, 1, 1, 1});
}

TEST_CASE_FIXTURE(Deferred, "a plain copy is left to the device's queue") {
  open();
  submit();
  const DataBuffer copy = x.dup();
  CHECK(probe.items_run == 0);
  CHECK(ints(copy) == Ints(5, 2));
}

TEST_CASE_FIXTURE(Deferred, "a long copy to or from the host's memory comes after both backends' work") {
  open();
  constexpr int length = 4'500'000;  // more than one call's worth
  const DataBuffer on_host = buffer_with(indices(length), DataType::f32, load_backend("cpu"));
  const DataBuffer on_device = device.allocate(DataType::f32, length + 1);
  device.executor().submit(batch_of(Fill{on_device.element(0), -1}, Fill{on_device.element(length), -1}));
  on_device.view({.offset = 1}).assign(on_host);
  device.executor().submit(batch_of(Scale{on_device.element(length - 1), -1}));
  CHECK(on_device.get<int>(length) == length - 1);
  on_host.view({.offset = 2}).assign(on_device.view({.offset = 2, .length = length - 2}));

  std::vector<float> expected(length);
  std::iota(expected.begin() + 1, expected.end(), 0.0F);
  expected[1] = 1;
  expected.back() *= -1;
  CHECK(std::memcmp(on_host.map<const float>().data(), expected.data(), on_host.size_bytes()) == 0);
}

TEST_CASE_FIXTURE(Deferred, "an array is packed on the device, in as few matrices as its strides allow") {
  open();
  const DataBuffer values = buffer_with(indices(3 * 20 * 30 * 2), DataType::i32, device);
  const auto check_packed = [&](const std::vector<std::int64_t>& strides, std::int64_t offset, int items) {
    Ints expected;
    for (int i = 0; i < values.length(); ++i) {
      const auto at = i / 1200 * strides[0] + i / 60 % 20 * strides[1] + i / 2 % 30 * strides[2] + i % 2 * strides[3];
      expected.push_back(static_cast<int>(offset + at));
    }
    const ShapeInfo shape = device.shapes().get({.type = DataType::i32, .extents = {3, 20, 30, 2}, .strides = strides});
    probe.items_run = 0;
    CHECK(ints(sheaf::Array(values, shape, offset).packed().buffer()) == expected);
    CHECK(probe.items_run == items);
  };
  check_packed({1, 3, 60, 1800}, 0, 6);
  check_packed({-1200, -60, -2, -1}, 3599, 1);
  check_packed({20, 1, 120, 60}, 0, 1);
  check_packed({0, 1, -20, 0}, 600, 6);
}

TEST_CASE_FIXTURE(Deferred, "an op or a type that the device lacks goes through the host") {
  SUBCASE("type") { open({{"without_type", "f32"}}); }
  SUBCASE("op") { open({{"without_op", std::to_string(SHEAF_OP_COPY)}}); }
  const DataBuffer values = buffer_with(indices(many), DataType::f32, device);
  const DataBuffer copy = values.cast(DataType::f64).dup();
  values.copy_at_stride({.offset = many - 1, .stride = -1}, copy, {});
  copy.copy_at_stride({}, values, {.offset = many - 1, .stride = -1});
  CHECK(values.get<int>(0) == many - 1);
  CHECK(ints(copy) == indices(many));
  const DataBuffer bytes = device.allocate(DataType::u8, many);
  bytes.fill(3);
  CHECK(ints(bytes) == Ints(many, 3));
}

TEST_CASE_FIXTURE(Deferred, "a buffer's writes and copies neither throw nor hide the failures of earlier batches") {
  open({{"fail_items", "1"}});
  submit();
  x.fill(3, 4);
  const DataBuffer copy = x.cast(DataType::f64);
  CHECK_THROWS_AS(device.executor().wait(), ItemError);
  CHECK_NOTHROW(device.executor().wait());
  CHECK(ints(copy) == Ints{2, 1, 2, 2, 3});
}

TEST_CASE_FIXTURE(Deferred, "flush finishes submitted work, and sends an open mapping to the device") {
  open();
  submit();
  x.flush();
  CHECK(probe.items_run == 5);

  const auto* on_device = reinterpret_cast<const float*>(x.address() - deferred::address_bias);
  const Mapping<float> mapped = x.view({.offset = 3}).map<float>();
  mapped[1] = 7;
  CHECK(on_device[4] == 2);
  x.flush();
  CHECK(on_device[4] == 7);
}

TEST_CASE_FIXTURE(Deferred, "flush waits for runs and copies, even on a buffer without elements") {
  open();
  submit(1);
  x.copy_at_stride({.offset = 1, .length = 4}, x, {});
  device.zeros(DataType::f32, 0).flush();
  const auto* on_device = reinterpret_cast<const float*>(x.address() - deferred::address_bias);
  CHECK(Floats(on_device, on_device + 5) == Floats{2, 2, 1, 1, 1});
}

TEST_CASE_FIXTURE(Deferred, "options that make no difference keep a cast on the device") {
  open();
  (void)x.cast(DataType::f16, {.saturate = true, .real_part = true});
  CHECK(probe.items_run == 1);
  (void)x.cast(DataType::f8_e5m2, {.saturate = true});
  CHECK(probe.items_run == 1);
}

TEST_CASE("a mapping that cannot be sent stays open, and loses nothing") {
  const Backend device = load_backend("deferred", {.extra = {{"throw_in", "write"}}, .separate = true});
  const DataBuffer buffer = device.zeros(DataType::f32, 2);
  Mapping<float> mapped = buffer.map<float>();
  mapped[1] = 7;
  CHECK_THROWS_AS(mapped.unmap(), Error);
  mapped.unmap();
  CHECK(ints(buffer) == Ints{0, 7});
}

TEST_CASE("only an overlap that is out of step needs memory, and lacking it changes nothing") {
  const Backend limited = load_backend(backend().name(), {.separate = true});
  const DataBuffer buffer = buffer_with(indices(6), DataType::f32, limited);
  limited.set_memory_limit(limited.live_bytes());
  check_error(ErrorCode::out_of_memory, {}, [&] { buffer.copy_at_stride({}, buffer, {.offset = 5, .stride = -1}); });
  check_error(ErrorCode::out_of_memory, {}, [&] { buffer.concatenate({buffer.view({3}), buffer.view({0, 3})}); });
  CHECK(ints(buffer) == indices(6));
  buffer.copy_at_stride({.offset = 0, .stride = 2}, buffer, {.offset = 5, .stride = -2});
  buffer.view({.offset = 1}).assign(buffer.view({.length = 5}));
  CHECK(ints(buffer) == Ints{5, 5, 1, 3, 3, 1});
}

}  // namespace
}  // namespace sheaf::test
