// Runs, reads, writes, copies and frees take effect in the order of their calls, and events tell the truth.
#include "areas.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

void verify_samples(const Subject& subject, const Runner& runner) {
  verify(subject, mixed_samples(subject.backend, 60), runner);
}

/// Each item is submitted alone, and nothing waits until all are.
void submissions_in_order(const Subject& subject) {
  verify_piles(subject, 1, one_at_a_time(subject.backend), [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    std::vector<Event> events;
    events.reserve(program.items.size());
    for (const Item& item : program.items) events.push_back(backend.executor().submit(loaded.batch({&item, 1})));
    Result result;
    for (std::size_t item = 0; item < events.size(); ++item) {
      for (const ItemFailure& failure : events[item].report()) result.failures.emplace_back(failure).item = item;
    }
    result.arrays = loaded.read();
    return result;
  });
}

/// A write that overtakes the first run lets the items act twice.
void writes_wait(const Subject& subject) {
  verify_samples(subject, [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    const Plan plan = backend.executor().prepare(loaded.batch(program.items));
    plan.submit();
    loaded.write(program.arrays);
    return finish(plan.submit(), loaded);
  });
}

std::vector<DataBuffer> duplicates_of(const std::vector<DataBuffer>& buffers) {
  std::vector<DataBuffer> duplicates;
  duplicates.reserve(buffers.size());
  for (const DataBuffer& buffer : buffers) duplicates.push_back(buffer.dup());
  return duplicates;
}

/// Before a program's read, the library itself waits. A copy into a mapped buffer of a device leaves that to the
/// plugin.
void reads_wait(const Subject& subject) {
  verify_samples(subject, [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    const std::vector<DataBuffer> copies = duplicates_of(loaded.buffers());
    std::vector<Mapping<const std::byte>> mappings;
    mappings.reserve(copies.size());
    for (const DataBuffer& copy : copies) mappings.push_back(copy.map<const std::byte>());
    const Event event = backend.executor().submit(loaded.batch(program.items));
    // Only the first copy can overtake the run, since its write waits. Most ops' last operand is their output.
    const std::size_t first = program.items.front().operands.back().array % copies.size();  // it may be absent
    for (std::size_t step = 0; step < copies.size(); ++step) {
      const std::size_t i = (first + step) % copies.size();
      copies[i].assign(loaded.buffers()[i]);
    }
    loaded.buffers() = copies;
    return finish(event, loaded);
  });
}

/// The run works on copies whose sources are freed at once, and the result is a copy too.
void copies_wait(const Subject& subject) {
  verify_samples(subject, [](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    loaded.buffers() = duplicates_of(loaded.buffers());
    const Event event = backend.executor().submit(loaded.batch(program.items));
    loaded.buffers() = duplicates_of(loaded.buffers());
    return finish(event, loaded);
  });
}

/// Reads the host's memory directly, which waits for nothing.
Arrays peek(const LoadedArrays& loaded, const Backend& bystander) {
  std::vector<DataBuffer> copies;
  for (const DataBuffer& buffer : loaded.buffers()) {
    copies.push_back(bystander.allocate(buffer.type(), buffer.length()));
    copies.back().write_bytes({reinterpret_cast<const std::byte*>(buffer.address()), buffer.size_bytes()});
  }
  return contents_of(copies);
}

void verify_finished_after(const Subject& subject, void (*wait)(const Backend&, const Event&)) {
  const Backend bystander = subject.open_another();
  verify_samples(subject, [&](const Backend& backend, const Program& program) {
    LoadedArrays loaded(backend, program.arrays);
    const Event event = backend.executor().submit(loaded.batch(program.items));
    wait(backend, event);
    require(event.done(), "an event is not done after a wait for it");
    return Result{backend.host_addressable() ? peek(loaded, bystander) : loaded.read(), event.report()};
  });
}

void waits(const Subject& subject) {
  verify_finished_after(subject, [](const Backend&, const Event& event) { event.wait(); });
  verify_finished_after(subject, [](const Backend& backend, const Event&) { backend.executor().wait(); });
  verify_finished_after(subject, [](const Backend& backend, const Event&) { backend.executor().submit({}).wait(); });
}

/// A backend need not notice by itself that a run has finished.
void polls(const Subject& subject) {
  verify_finished_after(subject, [](const Backend&, const Event& event) {
    for (int poll = 0; poll < 1000; ++poll) {
      if (event.done()) return;
    }
    event.wait();
  });
}

}  // namespace

CaseList event_cases() {
  return {{"events/submissions", submissions_in_order},
          {"events/reads", reads_wait},
          {"events/writes", writes_wait},
          {"events/copies", copies_wait},
          {"events/waits", waits},
          {"events/polls", polls}};
}

}  // namespace sheaf::check
