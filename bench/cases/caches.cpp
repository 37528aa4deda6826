// Hits in the caches of shapes and constants, beside a std::map under one mutex, and their memory under churn.
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <tuple>

#include "contest.hpp"
#include "process.hpp"
#include "sheaf/sheaf.hpp"

namespace sheaf::bench {
namespace {

constexpr std::size_t cached_keys = 1000;
constexpr std::size_t tasks = 64;
constexpr std::size_t lookups = tasks * 4096;
constexpr double hit_target = 3;

/// ND4J's design at its best: the keys are ready-made, and a hit gives a bare pointer, because nothing is ever evicted.
template <class Key, class Value, class Less>
class LockedMap {
 public:
  void insert(const Key& key, Value value) { map_.emplace(key, std::move(value)); }

  const Value* get(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = map_.find(key);
    return found == map_.end() ? nullptr : &found->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value, Less> map_;
};

struct Shapes {
  using Key = ShapeDescriptor;

  struct Less {
    bool operator()(const Key& a, const Key& b) const {
      return std::tie(a.empty, a.type, a.layout, a.extents, a.strides) <
             std::tie(b.empty, b.type, b.layout, b.extents, b.strides);
    }
  };

  static Key key(std::int64_t number) { return {.extents = {1 + number / 100, 1 + number / 10 % 10, 1 + number % 10}}; }
  [[nodiscard]] ShapeInfo get(const Key& key) const { return cache.get(key); }
  static bool matches(const ShapeInfo& shape, const Key& key) { return shape.descriptor().extents == key.extents; }

  ShapeHelper cache = load_backend("cpu").shapes();
};

/// Eight integers, wanted as f32. The map is keyed by the integers, so only Sheaf converts on a hit.
struct Constants {
  using Key = std::vector<int>;
  using Less = std::less<>;

  static Key key(int number) { return {number, 1, 2, 3, 4, 5, 6, 7}; }
  [[nodiscard]] DataBuffer get(const Key& key) const { return cache.get(key, DataType::f32); }
  static bool matches(const DataBuffer& constant, const Key& key) { return constant.to_vector<int>() == key; }

  ConstantHandler cache = load_backend("cpu").constants();
};

/// Looks up `get(key)` for each key in the sequence.
template <class Key, class Get>
Loop lookup_loop(const char* library, const std::vector<const Key*>& sequence, Get get) {
  return {library, "", [&sequence, get](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
              if (!get(*sequence[i])) throw std::runtime_error("a lookup gave nothing");
            }
          }};
}

/// Both caches hold all the keys. The lookups go to `used_keys` of them, at random.
template <class Kind>
Cells measure_hits(std::size_t used_keys, int rounds) {
  using Key = typename Kind::Key;
  const Kind own;
  LockedMap<Key, decltype(own.get({})), typename Kind::Less> peer;
  std::vector<Key> keys(cached_keys);
  for (std::size_t i = 0; i < cached_keys; ++i) keys[i] = Kind::key(i);
  std::mt19937 random(1);
  std::shuffle(keys.begin(), keys.end(), random);
  for (const Key& key : keys) peer.insert(key, own.get(key));
  std::vector<const Key*> sequence(lookups);
  for (const Key*& key : sequence) key = &keys[cached_keys - 1 - random() % used_keys];

  const Loops loops{lookup_loop("Sheaf", sequence, [&](const Key& key) { return own.get(key); }),
                    lookup_loop("std::map", sequence, [&](const Key& key) { return peer.get(key); })};
  std::vector<std::size_t> bounds(tasks + 1);
  for (std::size_t task = 0; task <= tasks; ++task) bounds[task] = task * lookups / tasks;
  std::vector<Contender> contenders = on_one_thread(loops, lookups);
  for (const Contender& threaded : on_threads(loops, bounds, 2)) contenders.push_back(threaded);
  const std::vector<double> seconds = time_interleaved(contenders, rounds);

  for (const Key& key : keys) {
    if (!Kind::matches(own.get(key), key) || !Kind::matches(*peer.get(key), key) || own.cache.misses() != cached_keys) {
      throw std::runtime_error("a lookup missed, or gave the wrong result");
    }
  }
  Cells cells;
  for (const double time : seconds) cells.push_back(fmt::format("{:.1f}", time * 1e9 / lookups));
  for (const std::string& cell : ratio_cells(seconds[3] / seconds[2], hit_target)) cells.push_back(cell);
  return cells;
}

constexpr std::int64_t churn_threads = 4;
constexpr std::int64_t churn_shapes = 4'000'000;
constexpr std::int64_t churn_bytes = 500'000'000;
constexpr double churn_target_mib = 300;

/// One thread's share of the shapes and constants, mixed evenly.
void churn(const Backend& cpu, std::int64_t thread, std::int64_t constant_bytes, int repeats) {
  const ShapeHelper shapes = cpu.shapes();
  const ConstantHandler constants = cpu.constants();
  const std::int64_t constant_count = churn_bytes / constant_bytes;
  std::vector<std::int64_t> values(constant_bytes / sizeof(std::int64_t));
  std::int64_t next_constant = thread;
  for (std::int64_t shape = thread; shape < churn_shapes; shape += churn_threads) {
    for (int i = 0; i < repeats; ++i) (void)shapes.get(DataType::f32, Layout::row_major, {shape + 1, 2, 3});
    for (; next_constant < (shape + churn_threads - thread) * constant_count / churn_shapes;
         next_constant += churn_threads) {
      values.back() = next_constant;
      for (int i = 0; i < repeats; ++i) (void)constants.get(values, DataType::i64);
    }
  }
}

/// A case has a process of its own, so that process's peak is the churn's.
Cells measure_churn(std::int64_t constant_bytes, int repeats) {
  const Backend cpu = load_backend("cpu");
  const double seconds = seconds_of([&] {
    std::vector<std::future<void>> threads;
    threads.reserve(churn_threads);
    for (std::int64_t thread = 0; thread < churn_threads; ++thread) {
      threads.push_back(std::async(std::launch::async, churn, cpu, thread, constant_bytes, repeats));
    }
    for (std::future<void>& thread : threads) thread.get();
  });
  const auto constant_count = static_cast<std::uint64_t>(churn_bytes / constant_bytes);
  if (cpu.shapes().misses() < churn_shapes || cpu.constants().misses() < constant_count) {
    throw std::runtime_error("the shapes or the constants were not all distinct");
  }
  const double peak_mib = std::stod(proc_field("/proc/self/status", "VmHWM")) / 1024;
  return {fmt::format("{:.1f}", seconds), fmt::format("{:.0f}", peak_mib), fmt::format("under {}", churn_target_mib),
          peak_mib < churn_target_mib ? "yes" : "no"};
}

template <class Kind>
void add_hits(Group& group, const std::string& name) {
  group.cases.push_back({name + " 1000 keys", [](int rounds) { return measure_hits<Kind>(cached_keys, rounds); }});
  group.cases.push_back({name + " one hot key", [](int rounds) { return measure_hits<Kind>(1, rounds); }});
}

}  // namespace

Group cache_hit_cases() {
  Group group{"Hits in a cache of 1000 entries, ns of wall time per lookup",
              {"Sheaf, one thread", "std::map, one thread", "Sheaf, two threads", "std::map, two threads",
               "Ratio on two", "Target", "Met"},
              {}};
  add_hits<Shapes>(group, "hits in shapes");
  add_hits<Constants>(group, "hits in constants");
  return group;
}

Group cache_churn_cases() {
  return {"Four threads churn through 4 million shapes and 500 MB of constants",
          {"Seconds", "Peak resident MiB", "Target", "Met"},
          {{"churn 1 MB constants", [](int /*rounds*/) { return measure_churn(1'000'000, 1); }},
           {"churn 1000 B constants, each hit", [](int /*rounds*/) { return measure_churn(1000, 2); }},
           {"churn 200 B constants", [](int /*rounds*/) { return measure_churn(200, 1); }}}};
}

}  // namespace sheaf::bench
