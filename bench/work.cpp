#include "work.hpp"

#include <unistd.h>

#include <algorithm>
#include <complex>
#include <random>
#include <stdexcept>

#include "process.hpp"

namespace sheaf::bench {
namespace {

constexpr std::size_t page = 4096;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

/// The elements from one operand's start to the next one's. The 21 extra cache lines put the starts at different
/// places in a page; otherwise loads from one operand would wait for stores to another.
template <class T>
std::size_t room_for(std::size_t length) {
  return (round_up(length * sizeof(T), page) + std::size_t{21} * 64) / sizeof(T);
}

template <class T>
void fill_with_small_integers(std::span<T> values) {
  std::minstd_rand random(values.size());
  for (T& value : values) {
    const int draw = static_cast<int>(random() % 8) - 4;
    value = static_cast<T>(draw + static_cast<int>(draw >= 0));
  }
}

template <class Real>
void fill_with_small_integers(std::span<std::complex<Real>> values) {
  fill_with_small_integers(std::span(reinterpret_cast<Real*>(values.data()), 2 * values.size()));
}

Layout flipped(Layout layout) { return layout == Layout::row_major ? Layout::column_major : Layout::row_major; }

template <class T>
void multiply(const Work<T>& work, const Item& item) {
  const auto [a_row, a_col] = strides(work.style.a, item.m, item.k);
  const auto [b_row, b_col] = strides(work.style.b, item.k, item.n);
  const auto [c_row, c_col] = strides(work.style.c, item.m, item.n);
  const T* a = &work.a[item.a];
  const T* b = &work.b[item.b];
  T* c = &work.c[item.c];
  if (!work.style.accumulate) std::fill_n(c, item.m * item.n, T{0});
  for (int i = 0; i < item.m; ++i) {
    for (int p = 0; p < item.k; ++p) {
      for (int j = 0; j < item.n; ++j) c[i * c_row + j * c_col] += a[i * a_row + p * a_col] * b[p * b_row + j * b_col];
    }
  }
}

}  // namespace

std::size_t in_cache_bytes() {
  const auto bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (bytes <= 0) throw std::runtime_error("the system does not report the size of its L2 cache");
  return static_cast<std::size_t>(bytes) / 2;
}

template <class T>
Work<T> make_work(const Style& style, const std::vector<Item>& items) {
  std::size_t a = 0;
  std::size_t b = 0;
  std::size_t c = 0;
  for (const Item& item : items) {
    a = std::max<std::size_t>(a, item.a + item.m * item.k);
    b = std::max<std::size_t>(b, item.b + item.k * item.n);
    c = std::max<std::size_t>(c, item.c + item.m * item.n);
  }
  const std::size_t length = room_for<T>(a) + room_for<T>(b) + room_for<T>(c);
  const std::shared_ptr<void> memory = map_huge_pages(length * sizeof(T));
  const std::span<T> all(static_cast<T*>(memory.get()), length);
  fill_with_small_integers(all);
  return {.style = style,
          .items = items,
          .a = all.first(a),
          .b = all.subspan(room_for<T>(a), b),
          .c = all.subspan(room_for<T>(a) + room_for<T>(b), c),
          .memory = memory};
}

template <class T>
Work<T> random_work(const Style& style, const Sizes& sizes, std::size_t bytes) {
  std::mt19937 random(1);
  const auto draw = [&](std::pair<int, int> range) {
    return std::uniform_int_distribution(range.first, range.second)(random);
  };
  std::vector<Item> items;
  Item item;
  while (items.empty() || sizeof(T) * (item.a + item.b + item.c) < bytes) {
    item.m = draw(sizes.m);
    item.n = draw(sizes.n);
    item.k = draw(sizes.k);
    items.push_back(item);
    item.a += item.m * item.k;
    item.b += item.k * item.n;
    item.c += item.m * item.n;
  }
  return make_work<T>(style, items);
}

template <class T>
Work<T> with_c_layout(Work<T> work, Layout layout) {
  const Style old = work.style;
  if (old.c == layout) return work;
  work.style = {old.kind, old.accumulate, flipped(old.b), flipped(old.a), layout};
  std::swap(work.a, work.b);
  for (Item& item : work.items) item = {item.n, item.m, item.k, item.b, item.a, item.c};
  return work;
}

template <class T>
void run_plainly(const Work<T>& work) {
  for (const Item& item : work.items) multiply(work, item);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define SHEAF_INSTANTIATE_WORK(T)                                        \
  template Work<T> make_work(const Style&, const std::vector<Item>&);    \
  template Work<T> random_work(const Style&, const Sizes&, std::size_t); \
  template Work<T> with_c_layout(Work<T>, Layout);                       \
  template void run_plainly(const Work<T>&)
// NOLINTEND(bugprone-macro-parentheses)

SHEAF_INSTANTIATE_WORK(float);
SHEAF_INSTANTIATE_WORK(double);
SHEAF_INSTANTIATE_WORK(std::complex<float>);
SHEAF_INSTANTIATE_WORK(std::complex<double>);

}  // namespace sheaf::bench
