// One backend, used from several threads at once.
#include <algorithm>
#include <array>

#include "areas.hpp"
#include "model/each_thread.hpp"
#include "op_cases.hpp"
#include "sheaf/constant_handler.hpp"
#include "sheaf/shape_helper.hpp"

namespace sheaf::check {
namespace {

/// Each thread has a seed of its own. Their steps come in no fixed order, and so serve only as signs of life.
void side_by_side(const Subject& subject, const std::function<void(const Subject&)>& run) {
  on_each_thread([&](int thread) {
    Subject own = subject;
    own.seed = subject.seed * thread_count + thread;
    own.begin_step = [&](const std::vector<std::string>&) {
      subject.begin_step({});
      return true;
    };
    run(own);
  });
}

void buffers_on_threads(const Subject& subject) {
  side_by_side(subject, [](const Subject& own) {
    Random random(own.seed);
    for (int round = 0; round < 200; ++round) {
      own.begin_step({});
      const Bytes bytes = random.bytes(random.any(1, 5000));
      const DataBuffer buffer = own.backend.zeros(DataType::u8, std::ssize(bytes));
      buffer.write_bytes(bytes);
      const DataBuffer copy = round % 4 == 0 ? own.backend.constants().move_to_constant_space(buffer) : buffer.dup();
      const ShapeInfo shape = own.backend.shapes().vector(DataType::u8, buffer.length());
      if (round % 50 == 0) {
        own.backend.constants().purge();
        own.backend.shapes().purge();
        own.backend.trim();
      }
      require_bytes(copy.to_bytes(), bytes, "a buffer is wrong while other threads make and drop theirs");
    }
  });
}

void batches_on_threads(const Subject& subject) {
  const TypedDraws draws = mixed_samples(subject.backend, 60, true);
  side_by_side(subject, [&](const Subject& own) {
    verify(own, draws);
    Subject singly = own;
    singly.one_by_one = true;
    verify(singly, draws);
  });
}

void backends_on_threads(const Subject& subject) {
  const TypedDraws draws = mixed_samples(subject.backend, 20);
  side_by_side(subject, [&](Subject own) {
    own.backend = own.open_another();
    verify(own, draws);
  });
}

/// Runs of a plan never overlap, so their order does not matter.
void one_plan_on_threads(const Subject& subject) {
  verify_piles(subject, 1, one_at_a_time(subject.backend, thread_count),
               [](const Backend& backend, const Program& program) {
                 LoadedArrays loaded(backend, program.arrays);
                 const Plan plan = backend.executor().prepare(loaded.batch(program.items));
                 std::array<Event, thread_count> events;
                 on_each_thread([&](int thread) { (void)(events.at(thread) = plan.submit()).report(); });
                 return finish(std::ranges::max(events, {}, &Event::id), loaded);
               });
}

void one_event_on_threads(const Subject& subject) {
  verify(subject, mixed_samples(subject.backend, 60), [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    const Event event = backend.executor().submit(loaded.batch(program.items));
    on_each_thread([&](int) {
      event.wait();
      require(event.done(), "an event is not done after a wait for it");
    });
    return finish(event, loaded);
  });
}

}  // namespace

CaseList thread_cases() {
  return {{"threads/buffers", buffers_on_threads},
          {"threads/batches", batches_on_threads},
          {"threads/backends", backends_on_threads},
          {"threads/one_plan", one_plan_on_threads},
          {"threads/one_event", one_event_on_threads}};
}

}  // namespace sheaf::check
