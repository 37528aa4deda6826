#include "batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "model/sets.hpp"

namespace sheaf::soak {
namespace {

using check::Array;
using check::Program;
using check::View;

constexpr std::size_t deck_size = 100;

/// Moves the arrays of samples into one array for each type. An array lands either on fresh memory, and keeps its
/// contents, or on what earlier items use.
class Arenas {
 public:
  explicit Arenas(check::Random& random) : random_(random) {}

  void add(const Program& sample) {
    first_free_.clear();
    std::vector<View> places;
    places.reserve(sample.arrays.size());
    for (const Array& array : sample.arrays) places.push_back(place(array));
    for (check::Item item : sample.items) {
      for (View* view : item.views()) {
        view->offset += places[view->array].offset;
        view->array = places[view->array].array;
      }
      program_.items.push_back(std::move(item));
    }
  }

  /// The same item again makes a chain.
  void repeat_an_item() { program_.items.push_back(program_.items[random_.any(0, std::ssize(program_.items) - 1)]); }

  Program take() && { return std::move(program_); }

 private:
  View place(const Array& array) {
    const auto [entry, is_new] = arena_of_.try_emplace(array.type, program_.arrays.size());
    if (is_new) program_.arrays.push_back({array.type, {}, true});
    Array& arena = program_.arrays[entry->second];

    // Indices that overlap mostly make their item fail, so they do it less often.
    const bool overlaps = random_.one_in(check::is_floating(array.type) || array.written ? 2 : 16);
    std::int64_t& first_free = first_free_[array.type];
    const std::int64_t start = overlaps ? random_.any(first_free, arena.length()) : arena.length();
    const std::int64_t covered = std::min(arena.length() - start, array.length());
    arena.values.insert(arena.values.end(), array.values.begin() + covered * array.parts(), array.values.end());
    first_free = start + array.length();
    return {.array = entry->second, .offset = start};
  }

  check::Random& random_;
  Program program_;
  std::map<DataType, std::size_t> arena_of_;
  std::map<DataType, std::int64_t> first_free_;  // keeps the arrays of one sample apart, so that it stays legal
};

template <class T>
const T& any_of(check::Random& random, const std::vector<T>& choices) {
  return choices[random.any(0, std::ssize(choices) - 1)];
}

Source source_for(const check::OpCases& op, const Backend& backend) {
  Source source{op.op, {}};
  for (const DataType type : op.types) {
    if (!backend.supports(op.op, type)) continue;
    source.usual.push_back(check::Claim{&op, type}.samples(1).front());
    if (op.failing) source.failing.push_back({type, op.failing});
    for (const check::Sweep& sweep : op.sweeps) {
      if (!sweep.runs_in(type)) continue;
      if (sweep.has_own_number && !check::takes(backend, {type, sweep.draws.front()})) continue;
      for (const check::Draw& draw : sweep.draws) source.of_any_size.push_back({type, draw});
    }
  }
  return source;
}

}  // namespace

std::vector<Source> sources_for(const Backend& backend) {
  std::vector<Source> sources;
  for (const check::OpCases& op : check::known_ops()) {
    if (Source source = source_for(op, backend); !source.usual.empty()) sources.push_back(std::move(source));
  }
  if (sources.empty()) throw std::runtime_error("the backend has none of Sheaf's ops");

  for (const SupportedOp& op : backend.ops()) {
    const auto stands_for_it = [&](const check::OpCases& known) {
      return known.op == op.name || known.alias == op.name;
    };
    const bool is_sheafs = op.name.find('.') == std::string::npos;
    if (is_sheafs && std::ranges::none_of(check::known_ops(), stands_for_it)) {
      throw std::runtime_error(fmt::format("conformance/ops has no cases for the op {}", op.name));
    }
  }
  return sources;
}

Batches::Batches(const std::vector<Source>& sources, std::uint64_t seed) : sources_(sources), random_(seed) {
  while (deck_.size() < deck_size) deck_.push_back(drawn(false));
}

Program Batches::next() {
  deck_[random_.any(0, deck_size - 1)] = drawn(false);
  Arenas arenas(random_);
  arenas.add(any_of(random_, deck_));
  for (std::int64_t more = random_.any(0, random_.one_in(100) ? 400 : 15); more > 0; --more) {
    if (random_.one_in(8)) {
      arenas.repeat_an_item();
    } else {
      arenas.add(random_.one_in(300) ? drawn(true) : any_of(random_, deck_));
    }
  }
  return std::move(arenas).take();
}

Program Batches::next_in_runs() {
  using enum check::Packing;
  std::vector<Program> samples;
  for (std::int64_t tries = random_.any(1, 8); tries > 0; --tries) {
    const Program& sample = any_of(random_, deck_);
    if (check::is_native(sample.items.front())) samples.insert(samples.end(), random_.any(1, 3), sample);
  }
  if (samples.empty()) return next();
  const check::Packing packing = random_.one_of({as_drawn, by_rows, alternating});
  return check::side_by_side(samples, packing, random_.one_in(2));
}

Program Batches::drawn(bool of_any_size) {
  const Source& source = any_of(random_, sources_);
  const check::TypedDraws& unusual = of_any_size ? source.of_any_size : source.failing;
  const bool is_unusual = !unusual.empty() && (of_any_size || random_.one_in(10));
  Program sample = any_of(random_, is_unusual ? unusual : source.usual)(random_, 1).program;

  // NaN fills the gaps of an input, and would soon hide every other result. Fractions show the order of a sum.
  for (Array& array : sample.arrays) {
    if (!check::is_floating(array.type)) continue;
    for (double& value : array.values) {
      if (std::isnan(value)) value = check::round_to(array.type, random_.value(check::Values::reals));
    }
  }
  return sample;
}

}  // namespace sheaf::soak
