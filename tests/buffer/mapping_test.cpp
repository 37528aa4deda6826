// Scoped host spans. They behave alike whether they are the buffer's own memory or a mirror.
#include <algorithm>
#include <list>
#include <random>
#include <thread>
#include <utility>

#include "buffers.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("a mapping waits for submitted work, and its writes reach later work") {
  const DataBuffer root = buffer_with({1, 2, 3, 4});
  const DataBuffer view = root.view({.offset = 1, .length = 2});
  const Plan doubling = backend().executor().prepare(batch_of(Scale{root.vector(4), 2}));
  doubling.submit();
  {
    const Mapping<float> mapped = view.map<float>();
    CHECK(std::ranges::equal(mapped.span(), Floats{4, 6}));
    CHECK((reinterpret_cast<std::uint64_t>(mapped.data()) == view.address()) == backend().host_addressable());
    mapped[1] = 10;
  }
  doubling.submit();
  CHECK(std::ranges::equal(root.map<const float>(), Floats{4, 8, 20, 16}));
}

TEST_CASE("a mapping has the buffer's own type, or bytes") {
  const DataBuffer buffer = buffer_with({1, 2});
  check_error(ErrorCode::invalid_argument, {"f32", "i32"}, [&] { (void)buffer.map<const int>(); });
  CHECK(std::ranges::equal(buffer.map<const std::byte>(), buffer.to_bytes()));
  std::ranges::fill(buffer.map<std::byte>(), std::byte{0});
  CHECK(ints(buffer) == Ints{0, 0});
}

TEST_CASE("a batch or an earlier plan is refused while any of its storage is mapped") {
  const DataBuffer x = buffer_with({1, 2, 3});
  const DataBuffer y = buffer_with({10, 20});
  const DataBuffer alpha = buffer_with({2});
  const Batch batch = batch_of(Axpy{x.vector(2), y.vector(2), alpha.element(0)});
  const Plan plan = backend().executor().prepare(batch);
  for (const DataBuffer& used : {x.view({.offset = 2}), y, alpha}) {
    const Mapping<const float> mapped = used.map<const float>();
    (void)used.map<const float>();  // the end of a second mapping does not end the first
    const Words words{"mapped", std::to_string(used.tracking_id())};
    check_error(ErrorCode::invalid_argument, words, [&] { plan.submit(); });
    check_error(ErrorCode::invalid_argument, words, [&] { backend().executor().run(batch); });
  }
  const Mapping<float> unrelated = buffer_with({1}).map<float>();
  plan.run();
  CHECK(ints(y) == Ints{12, 24});
}

TEST_CASE("a mapping moves, ends early, and outlives the handles") {
  DataBuffer buffer = buffer_with({1, 2});
  Mapping<float> first = buffer.map<float>();
  first[0] = 5;
  Mapping<float> second = std::move(first);
  second.unmap();
  second.unmap();
  CHECK(second.empty());
  run(Scale{buffer.vector(2), 2});
  second = buffer.map<float>();
  buffer.destroy();
  CHECK(std::ranges::equal(second, Floats{10, 4}));
}

TEST_CASE("mappings may overlap only if both read") {
  const DataBuffer root = buffer_with(indices(6));
  const Mapping<float> left = root.view({0, 2}).map<float>();
  const Mapping<const float> middle = root.view({2, 2}).map<const float>();
  check_error(ErrorCode::invalid_argument, {"element 1", "writing"}, [&] { (void)root.view({1}).map<const float>(); });
  check_error(ErrorCode::invalid_argument, {"element 3", "reading"}, [&] { (void)root.view({3}).map<float>(); });
  CHECK(root.view({3}).map<const float>()[0] == 3);
  CHECK(root.view({4}).map<float>()[0] == 4);
}

TEST_CASE("the buffer's methods and its open mappings see each other's writes") {
  const DataBuffer root = buffer_with(indices(6));
  Mapping<float> written = root.view({1, 3}).map<float>();
  const Mapping<const float> read = root.view({4}).map<const float>();
  written[0] = 10;
  CHECK(root.get<int>(1) == 10);
  written[1] = 20;
  CHECK(ints(root.dup()) == Ints{0, 10, 20, 3, 4, 5});
  written[2] = 30;
  CHECK(root.read<int>({.offset = 1, .stride = 2}) == Ints{10, 30, 5});

  written[1] = 21;
  root.fill(7, 5);
  root.scatter(Ints{1, 4}, Ints{11, 40});
  CHECK(std::ranges::equal(written, Floats{11, 21, 30}));
  CHECK(std::ranges::equal(read, Floats{40, 7}));
  root.write(written, 2);
  CHECK(std::ranges::equal(written, Floats{11, 11, 21}));
  CHECK(std::ranges::equal(read, Floats{30, 7}));
  written[0] = 12;
  root.view({.length = 5}).assign(root.view({.offset = 1}));
  written.unmap();
  CHECK(ints(root) == Ints{12, 11, 21, 30, 7, 7});
}

TEST_CASE("threads write their own elements of one storage, each in its own way" * doctest::test_suite("threads")) {
  constexpr int rounds = 300;
  const DataBuffer root = buffer_with(Ints(12, 0));
  const auto count_up = [](const std::function<void()>& add_one) {
    return std::jthread([add_one] {
      for (int i = 0; i < rounds; ++i) add_one();
    });
  };
  const auto add_one_at = [&](const Ints& places) {
    const int next = root.get<int>(places[0]) + 1;
    root.scatter(places, Ints(places.size(), next));
  };
  {
    const std::array threads{count_up([&] {
                               add_one_at({0, 4, 8, 10});
                             }),
                             count_up([&] {
                               add_one_at({1, 5, 9, 11});
                             }),
                             count_up([&] {
                               root.view({2, 2}).fill(root.get<int>(2) + 1);
                             }),
                             count_up([&] {
                               for (float& value : root.view({6, 2}).map<float>()) ++value;
                             })};
  }
  CHECK(ints(root) == Ints(12, rounds));
}

TEST_CASE("a converting write from the buffer's own mapping reads first") {
  const DataBuffer buffer = backend().zeros(DataType::i32, many);
  const Mapping<std::byte> mapped = buffer.map<std::byte>();
  std::vector<std::int16_t> narrow(many);
  for (int i = 0; i < many; ++i) narrow[i] = static_cast<std::int16_t>(i % 1000 + 1);
  std::ranges::copy(std::as_bytes(std::span(narrow)), mapped.begin());
  buffer.write(std::span(reinterpret_cast<const std::int16_t*>(mapped.data()), many));
  CHECK(std::ranges::equal(ints(buffer), narrow));
}

TEST_CASE("a copy between a buffer and a wrap of its mapping reads first") {
  const DataBuffer buffer = buffer_with(indices(many), DataType::i32);
  const Mapping<int> mapped = buffer.map<int>();
  const DataBuffer wrapped = load_backend("cpu").wrap(mapped.span());
  const Slice rest{.offset = 1, .length = many - 1};
  SUBCASE("from the wrap") { buffer.copy_at_stride(rest, wrapped, {}); }
  SUBCASE("to the wrap") { wrapped.copy_at_stride(rest, buffer, {}); }
  SUBCASE("as a piece") { buffer.concatenate({wrapped.view({.length = 1}), wrapped.view({.length = many - 1})}); }
  CHECK(std::ranges::equal(mapped.span().subspan(1), indices(many - 1)));
}

TEST_CASE("among many open mappings of any sizes, just those that overlap conflict, and all see a write") {
  struct Open {
    int offset, length;
    Mapping<const int> reading;
    Mapping<int> writing;
  };
  constexpr int length = 4000;
  Ints expected(length);
  const DataBuffer buffer = buffer_with(expected, DataType::i32);
  std::mt19937 random(1);
  std::list<Open> open;
  for (int step = 1; step <= 3000; ++step) {
    const int size = static_cast<int>(random() % (1U << (random() % 9)));
    const int offset = static_cast<int>(random() % (length - size));
    const bool writes = random() % 3 == 0;
    const bool conflicts = std::ranges::any_of(open, [&](const Open& other) {
      return std::max(offset, other.offset) < std::min(offset + size, other.offset + other.length) &&
             (writes || !other.writing.span().empty());
    });
    const DataBuffer view = buffer.view({.offset = offset, .length = size});
    const auto map = [&] {
      open.push_back(writes ? Open{offset, size, {}, view.map<int>()} : Open{offset, size, view.map<const int>(), {}});
    };
    if (conflicts) {
      CHECK_THROWS_AS(map(), Error);
    } else {
      map();
    }
    view.write(Ints(size, step));
    std::fill_n(expected.begin() + offset, size, step);
    if (open.size() > 60) open.erase(std::next(open.begin(), random() % open.size()));
    REQUIRE(std::ranges::all_of(open, [&](const Open& each) {
      const std::span<const int> seen = each.writing.span().empty() ? each.reading.span() : each.writing.span();
      return std::ranges::equal(seen, std::span(expected).subspan(each.offset, each.length));
    }));
  }
}

}  // namespace
}  // namespace sheaf::test
