#include "forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

namespace sheaf::bench::cuda {
namespace {

constexpr std::string_view loop = peer_names[0];
constexpr std::string_view bucketed = peer_names[1];
constexpr std::string_view padded = peer_names[2];
constexpr std::string_view grouped = peer_names[3];

std::string streams(std::size_t width) { return fmt::format("{} stream{}", width, width == 1 ? "" : "s"); }

Calls loop_calls(const Products& products, int count) {
  Calls calls;
  for (int i = 0; i < count; ++i) {
    calls.push_back(
        single_call(products.recipe.type, products.shape(i),
                    {pointer_to(products.a, products.a_offsets[i]), pointer_to(products.b, products.b_offsets[i]),
                     pointer_to(products.c, products.c_offsets[i])}));
  }
  return calls;
}

/// The addresses of all matrices, sorted by shape, in three arrays on the device.
class PointerArrays {
 public:
  explicit PointerArrays(const Products& products)
      : products_(&products),
        count_(products.recipe.count),
        device_(products.backend.allocate(DataType::u64, 3 * count_)),
        staging_(allocate_pinned(device_.size_bytes())) {}

  /// Each sorts the products, uploads the arrays, and gives the calls that use them.
  Calls bucketed_calls() {
    const std::vector<Bucket> buckets = sort_and_upload();
    const Addresses arrays = addresses();
    Calls calls;
    calls.reserve(buckets.size());
    for (const Bucket& bucket : buckets) calls.push_back(batched_call(products_->recipe.type, bucket, arrays));
    return calls;
  }

  Calls grouped_calls() { return {grouped_call(products_->recipe.type, sort_and_upload(), addresses())}; }

 private:
  [[nodiscard]] Addresses addresses() const {
    return {pointer_to(device_), pointer_to(device_, count_), pointer_to(device_, 2 * count_)};
  }

  std::vector<Bucket> sort_and_upload() {
    ShapeOrder order = sort_by_shape(*products_);
    stage(0, products_->a, products_->a_offsets, order.places);
    stage(1, products_->b, products_->b_offsets, order.places);
    stage(2, products_->c, products_->c_offsets, order.places);
    check(cudaMemcpyAsync(pointer_to(device_), staging_.get(), device_.size_bytes(), cudaMemcpyHostToDevice,
                          stream_.get()),
          "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
    return std::move(order.buckets);
  }

  void stage(int array, const DataBuffer& matrices, std::span<const std::int64_t> offsets,
             std::span<const int> places) {
    std::uint64_t* pointers = static_cast<std::uint64_t*>(staging_.get()) + array * count_;
    const std::uint64_t start = matrices.address();
    const std::size_t element_size = matrices.element_size();
    for (std::int64_t i = 0; i < count_; ++i) pointers[places[i]] = start + offsets[i] * element_size;
  }

  const Products* products_;
  std::int64_t count_;
  DataBuffer device_;
  PinnedMemory staging_;
  Stream stream_ = make_stream();
};

/// A copy of the operands in which each side is a multiple of `unit`, so that a few strided calls cover them all.
Method padded_method(const Products& products, const Lanes& lanes, int unit) {
  const ShapeOrder order = sort_by_shape(products, unit);
  const DataType type = products.recipe.type;
  const auto room = [&](const Bucket& bucket, std::int64_t rows, int cols) {
    return products.backend.zeros(type, rows * cols * bucket.count);
  };
  std::vector<std::array<DataBuffer, 3>> buffers;
  Calls calls;
  for (const Bucket& bucket : order.buckets) {
    const auto [m, n, k] = bucket.shape;
    const auto& [a, b, c] =
        buffers.emplace_back(std::array{room(bucket, m, k), room(bucket, k, n), room(bucket, m, n)});
    calls.push_back(strided_call(type, bucket.shape, bucket.count, {pointer_to(a), pointer_to(b), pointer_to(c)}));
  }

  Batch pad(Ordering::unordered);
  Batch unpad(Ordering::unordered);
  for (int i = 0; i < products.recipe.count; ++i) {
    const auto bucket = std::ranges::upper_bound(order.buckets, order.places[i], {}, &Bucket::first) - 1;
    const std::int64_t index = order.places[i] - bucket->first;
    const auto& [a, b, c] = buffers[bucket - order.buckets.begin()];
    const auto [m, n, k] = products.shape(i);
    const Shape full = bucket->shape;
    pad.add(Copy{products.a.matrix(m, k, products.a_offsets[i]), a.matrix(m, k, index * full.m * full.k, full.k, 1)});
    pad.add(Copy{products.b.matrix(k, n, products.b_offsets[i]), b.matrix(k, n, index * full.k * full.n, full.n, 1)});
    unpad.add(Copy{c.matrix(m, n, index * full.m * full.n, full.n, 1), products.c.matrix(m, n, products.c_offsets[i])});
  }
  const AggregateExecutor executor = products.backend.executor();
  executor.run(pad);
  return {.run = [&lanes, calls, buffers] { lanes.run(calls, lanes.size()); },
          .count = products.recipe.count,
          .collect = [executor, unpad = std::move(unpad)] { executor.run(unpad); }};
}

/// The units to pad to: the largest side, and for ragged products its half and its quarter too.
std::vector<int> padding_units(const Recipe& recipe) {
  if (recipe.least == recipe.most) return {recipe.most};
  return {recipe.most / 4, recipe.most / 2, recipe.most};
}

/// Gives a peer's calls. It owns whatever they need on the device.
using CallMaker = std::function<Calls()>;

struct CallingPeer {
  std::string_view name;
  int count = 0;
  bool has_many_calls = false;
  std::function<CallMaker()> set_up;
};

std::vector<CallingPeer> calling_peers(const Products& products, int loop_count) {
  const int count = products.recipe.count;
  const auto sorted = [&products](Calls (PointerArrays::*make)()) {
    return [&products, make]() -> CallMaker {
      return [arrays = std::make_shared<PointerArrays>(products), make] { return (*arrays.*make)(); };
    };
  };
  const auto looped = [&products, loop_count]() -> CallMaker {
    return [&products, loop_count] { return loop_calls(products, loop_count); };
  };
  return {{loop, loop_count, loop_count > 1, looped},
          {bucketed, count, count > 1 && products.recipe.least < products.recipe.most,
           sorted(&PointerArrays::bucketed_calls)},
          {grouped, count, false, sorted(&PointerArrays::grouped_calls)}};
}

std::vector<std::size_t> widths(const CallingPeer& peer, const Lanes& lanes) {
  if (peer.has_many_calls) return {1, lanes.size()};
  return {1};
}

Method prepared_method(const CallingPeer& peer, const Lanes& lanes, std::size_t width) {
  const CallMaker make = peer.set_up();
  return {[&lanes, width, make, calls = make()] { lanes.run(calls, width); }, peer.count};
}

Method recorded_method(const CallingPeer& peer, const Lanes& lanes) {
  const CallMaker make = peer.set_up();
  return {[make, launch = lanes.record(make())] { launch(); }, peer.count};
}

Method unprepared_method(const CallingPeer& peer, const Lanes& lanes, std::size_t width) {
  return {[&lanes, width, make = peer.set_up()] { lanes.run(make(), width); }, peer.count};
}

}  // namespace

std::vector<Form> replay_forms(const Products& products, const Lanes& lanes, int loop_count) {
  std::vector<Form> forms;
  for (const int unit : padding_units(products.recipe)) {
    forms.push_back({padded, fmt::format("to {}", unit), [&, unit] { return padded_method(products, lanes, unit); }});
  }
  for (const CallingPeer& peer : calling_peers(products, loop_count)) {
    for (const std::size_t width : widths(peer, lanes)) {
      forms.push_back({peer.name, streams(width), [=, &lanes] { return prepared_method(peer, lanes, width); }});
    }
    if (peer.has_many_calls)
      forms.push_back({peer.name, "graphs", [=, &lanes] { return recorded_method(peer, lanes); }});
  }
  return forms;
}

std::vector<Form> one_shot_forms(const Products& products, const Lanes& lanes, int loop_count) {
  std::vector<Form> forms;
  for (const CallingPeer& peer : calling_peers(products, loop_count)) {
    for (const std::size_t width : widths(peer, lanes)) {
      forms.push_back({peer.name, streams(width), [=, &lanes] { return unprepared_method(peer, lanes, width); }});
    }
  }
  return forms;
}

}  // namespace sheaf::bench::cuda
