// ND4J's hierarchical softmax step, skip-gram and CBOW.
#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>

#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nd4j/nd4j.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/vectors/dot-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

using plugin::nd4j::Gradient;
using plugin::nd4j::Sample;
using plugin::nd4j::Step;

/// Calls `visit(lanes, at)` for each vector of a row.
template <class T, class Visit>
HWY_INLINE void along_row(std::int64_t width, const Visit& visit) {
  std::int64_t at = 0;
  for (; at + lanes<T> <= width; at += lanes<T>) visit(AllLanes<Wide<T>>(), at);
  if (at < width) visit(SomeLanes<Wide<T>>(width - at), at);
}

template <class T>
HWY_INLINE void add_row(const T* from, T* to, std::int64_t width) {
  along_row<T>(width, [&](const auto& some, std::int64_t at)
                          HWY_ATTR { some.store(hn::Add(some.load(to + at), some.load(from + at)), to + at); });
}

/// With `Padded`, the input and the error fill whole vectors. Their stores then need no mask, which would make the next
/// step's loads wait.
template <bool Padded, class T>
HWY_INLINE void take_step(Gradient<T> gradient, const T* input, T* weights, T* error, std::int64_t width, bool infers) {
  if (!gradient.taken) return;
  const auto g = hn::Set(Wide<T>(), gradient.g);
  along_row<T>(width, [&](const auto& some, std::int64_t at) HWY_ATTR {
    const auto own = std::get<Padded>(std::tuple(some, AllLanes<Wide<T>>()));
    const auto old = some.load(weights + at);
    own.store(hn::MulAdd(g, old, own.load(error + at)), error + at);
    if (!infers) some.store(hn::MulAdd(g, own.load(input + at), old), weights + at);
  });
}

template <class T>
void run_steps(Record& record, const Context& /*context*/) {
  for (const Step<T>& step : entries_of<Step<T>>(record)) {
    const T dot = dot_packed<T>(step.input, step.weights, step.width);
    take_step<false>(step.sigmoid.softmax(dot, step.code, plugin::host_value<T>(step.alpha)), step.input, step.weights,
                     step.error, step.width, step.infers);
  }
}

/// A sample in a record. The row numbers of its context and of its path follow it.
template <class T>
struct SampleEntry : Sample<T> {
  using Sample<T>::Sample;

  [[nodiscard]] const std::int64_t* context() const { return reinterpret_cast<const std::int64_t*>(this + 1); }
  [[nodiscard]] const std::int64_t* points() const { return context() + this->context_length; }
  [[nodiscard]] const SampleEntry* next() const {
    return reinterpret_cast<const SampleEntry*>(points() + this->path_length);
  }
};

/// Runs one sample. Its rows lie anywhere in large tables, so it asks for them well before it needs them.
template <class T>
class SampleRun {
 public:
  /// `scratch` has room for two rows, each rounded up to whole vectors.
  HWY_INLINE SampleRun(const SampleEntry<T>& sample, T* scratch)
      : sample_(sample),
        width_(sample.width),
        alpha_(plugin::host_value<T>(sample.alpha)),
        draws_(sample.draws),
        input_(scratch),
        error_(scratch + round_up(width_, lanes<T>)) {}

  HWY_INLINE void run() {
    for (int i = 0; i < sample_.context_length; ++i) fetch(row(sample_.syn0, sample_.context()[i]));
    for (int i = 0; i < sample_.path_length; ++i) fetch(row(sample_.syn1, sample_.points()[i]));
    if (sample_.negative_rounds > 0) fetch(row(sample_.syn1_neg, sample_.positive_row));
    draw(sample_.negative_rounds);

    start();
    for (int i = 0; i < sample_.path_length; ++i) softmax_step(sample_.points()[i], sample_.code(i));
    if (sample_.negative_rounds > 0) negative_steps();
    finish();
  }

 private:
  static constexpr std::int64_t draws_ahead = 16;

  [[nodiscard]] HWY_INLINE T* row(T* table, std::int64_t number) const { return table + number * width_; }

  /// The processor follows a longer row by itself.
  HWY_INLINE void fetch(const T* row) const {
    const auto start = reinterpret_cast<std::uintptr_t>(row);
    const std::uintptr_t end = start + std::min<std::size_t>(width_ * sizeof(T), 8 * cache_line);
    for (std::uintptr_t line = start - start % cache_line; line < end; line += cache_line) prefetch(line);
  }

  HWY_INLINE void draw(std::int64_t left) {
    const std::int64_t count = std::min(left, draws_ahead);
    for (std::int64_t i = 0; i < count; ++i) drawn_[i] = draws_.next();
    for (std::int64_t i = 0; i < count; ++i) fetch(row(sample_.syn1_neg, drawn_[i]));
  }

  /// Makes the input the mean of its rows, and the error zero.
  HWY_INLINE void start() {
    const Wide<T> d;
    const auto count = hn::Set(d, static_cast<T>(sample_.input_count()));
    along_row<T>(width_, [&](const auto& some, std::int64_t at) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (int i = 0; i < sample_.context_length; ++i) {
        sum = hn::Add(sum, some.load(row(sample_.syn0, sample_.context()[i]) + at));
      }
      if (sample_.infers()) sum = hn::Add(sum, some.load(sample_.inference + at));
      hn::Store(sample_.input_count() > 1 ? hn::Div(sum, count) : sum, d, input_ + at);
      hn::Store(hn::Zero(d), d, error_ + at);
    });
  }

  HWY_INLINE void softmax_step(std::int64_t point, bool code) {
    T* weights = row(sample_.syn1, point);
    const Gradient<T> gradient = sample_.sigmoid.softmax(dot_packed<T>(input_, weights, width_), code, alpha_);
    take_step<true>(gradient, input_, weights, error_, width_, sample_.infers());
  }

  HWY_INLINE void negative_step(std::int64_t word, bool positive) {
    T* weights = row(sample_.syn1_neg, word);
    const Gradient<T> gradient = sample_.sigmoid.negative(dot_packed<T>(input_, weights, width_), positive, alpha_);
    take_step<true>(gradient, input_, weights, error_, width_, sample_.infers());
  }

  HWY_INLINE void negative_steps() {
    negative_step(sample_.positive_row, true);
    for (std::int64_t round = 0; round < sample_.negative_rounds; ++round) {
      if (round > 0 && round % draws_ahead == 0) draw(sample_.negative_rounds - round);
      const std::int64_t word = drawn_[round % draws_ahead];
      if (word != sample_.positive_row) negative_step(word, false);
    }
  }

  HWY_INLINE void finish() {
    if (sample_.infers()) return add_row(error_, sample_.inference, width_);
    for (int i = sample_.first_trained; i < sample_.context_length; ++i) {
      add_row(error_, row(sample_.syn0, sample_.context()[i]), width_);
    }
  }

  const SampleEntry<T>& sample_;
  const std::int64_t width_;
  const T alpha_;
  plugin::nd4j::Draws<T> draws_;
  T* const input_;
  T* const error_;
  std::array<std::int64_t, draws_ahead> drawn_;
};

template <class T>
void run_samples(Record& record, const Context& context) {
  const ThreadScratch::Lease scratch(context.thread_scratch);
  const void* end = reinterpret_cast<const std::byte*>(&record) + record.bytes;
  for (const SampleEntry<T>* sample = entries_of<SampleEntry<T>>(record).data(); sample != end;
       sample = sample->next()) {
    SampleRun<T>(*sample, scratch.as<T>()).run();
  }
}

template <class T>
double cost_of_rows(std::int64_t rows, std::int64_t width) {
  return static_cast<double>(rows) * (4 * cost::of_item + 4 * cost::of_byte * sizeof(T) * static_cast<double>(width));
}

template <class T>
void encode_step(const plugin::Item& item, Recorder& recorder) {
  const Step<T> step(arguments<schema::AggregateHs>(item));
  if (step.width == 0) return;
  recorder.add_entry(run_steps<T>, step);
  recorder.add_cost(cost_of_rows<T>(1, step.width));
}

template <class T>
void encode_sample(const plugin::Item& item, Recorder& recorder) {
  const auto op = arguments<schema::AggregateCbow>(item);
  const SampleEntry<T> sample(op);
  if (!sample.has_effect()) return;
  recorder.add_entry(run_samples<T>, sample);
  for (const auto rows : {op.context, op.points}) {
    std::ranges::copy(rows, static_cast<std::int64_t*>(recorder.extend(rows.size_bytes())));
  }
  recorder.need_thread_scratch(2 * round_up(sample.width, lanes<T>) * sizeof(T));
  recorder.add_cost(cost_of_rows<T>(sample.input_count() + sample.step_count(), sample.width));
}

void encode_nd4j_step(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode_step<T>(item, recorder); });
}

void encode_nd4j_sample(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode_sample<T>(item, recorder); });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration aggregate_hs_op(SHEAF_OP_AGGREGATE_HS, f32_f64, SHEAF_ENCODERS(encode_nd4j_step));
const Registration aggregate_skipgram_op(SHEAF_OP_AGGREGATE_SKIPGRAM, f32_f64, SHEAF_ENCODERS(encode_nd4j_sample),
                                         {.taken = false});
const Registration aggregate_cbow_op(SHEAF_OP_AGGREGATE_CBOW, f32_f64, SHEAF_ENCODERS(encode_nd4j_sample),
                                     {.taken = false});
}  // namespace sheaf::cpu
#endif
