#include "products.hpp"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

namespace sheaf::bench::cuda {
namespace {

void multiply_plainly(Shape shape, const std::int8_t* a, const std::int8_t* b, std::int16_t* c) {
  const auto [m, n, k] = shape;
  std::fill_n(c, m * n, 0);
  for (int i = 0; i < m; ++i) {
    for (int p = 0; p < k; ++p) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
  }
}

/// Time on a GPU is scarce, so every core takes a share.
Results plain_results(const Products& products, const Inputs& a, const Inputs& b) {
  Results c(products.c.length(), unwritten);
  const std::int64_t count = products.recipe.count;
  const std::int64_t shares = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> threads;
  threads.reserve(shares);
  for (std::int64_t share = 0; share < shares; ++share) {
    threads.emplace_back([&, share] {
      for (auto i = static_cast<int>(count * share / shares); i < count * (share + 1) / shares; ++i) {
        multiply_plainly(products.shape(i), &a[products.a_offsets[i]], &b[products.b_offsets[i]],
                         &c[products.c_offsets[i]]);
      }
    });
  }
  threads.clear();
  return c;
}

}  // namespace

Products::Products(Backend on, const Recipe& made_from) : backend(std::move(on)), recipe(made_from) {
  std::mt19937 random(1);
  std::uniform_int_distribution side(recipe.least, recipe.most);
  std::int64_t a_end = 0;
  std::int64_t b_end = 0;
  std::int64_t c_end = 0;
  for (int i = 0; i < recipe.count; ++i) {
    for (std::vector<int>* sides : {&m, &n, &k}) sides->push_back(side(random));
    a_offsets.push_back(append_matrix(a_end, m[i] * k[i]));
    b_offsets.push_back(append_matrix(b_end, k[i] * n[i]));
    c_offsets.push_back(append_matrix(c_end, m[i] * n[i]));
  }
  const Inputs a_values = random_inputs(a_end, 1);
  const Inputs b_values = random_inputs(b_end, 2);
  a = upload_as(backend, recipe.type, a_values);
  b = upload_as(backend, recipe.type, b_values);
  c = backend.allocate(recipe.type, c_end);
  expected = plain_results(*this, a_values, b_values);
}

Batch Products::batch() const {
  Batch batch;
  batch.add(Gemms{a, b, c, m, n, k, a_offsets, b_offsets, c_offsets});
  return batch;
}

std::int64_t Products::elements() const {
  std::int64_t total = 0;
  for (int i = 0; i < recipe.count; ++i) total += m[i] * k[i] + k[i] * n[i] + m[i] * n[i];
  return total;
}

ShapeOrder sort_by_shape(const Products& products, int unit) {
  // A side's rank is how many units it is below the largest, and a shape's key is its three ranks as digits.
  const auto units = [unit](int side) { return (side + unit - 1) / unit; };
  const int top = units(products.recipe.most);
  const int ranks = top - units(products.recipe.least) + 1;
  std::vector<int> rank_of(products.recipe.most + 1);
  for (int side = 0; side < std::ssize(rank_of); ++side) rank_of[side] = top - units(side);

  ShapeOrder order{.buckets = {}, .places = std::vector<int>(products.recipe.count)};
  std::vector<int> next(static_cast<std::size_t>(ranks) * ranks * ranks);
  for (int i = 0; i < products.recipe.count; ++i) {
    const int key = (rank_of[products.k[i]] * ranks + rank_of[products.m[i]]) * ranks + rank_of[products.n[i]];
    order.places[i] = key;
    ++next[key];
  }
  const auto side = [&](int digits) { return (top - digits % ranks) * unit; };
  for (int key = 0, first = 0; key < std::ssize(next); ++key) {
    const int count = std::exchange(next[key], first);
    if (count > 0) order.buckets.push_back({{side(key / ranks), side(key), side(key / ranks / ranks)}, first, count});
    first += count;
  }
  for (int& place : order.places) place = next[place]++;
  return order;
}

}  // namespace sheaf::bench::cuda
