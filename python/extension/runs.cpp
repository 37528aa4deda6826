// Batches, plans and events.
#include "bindings.hpp"

namespace sheaf::python {
namespace {

using Failures = std::vector<ItemFailure>;
using Move = std::tuple<const Held<DataBuffer>*, const Held<DataBuffer>*>;

/// The GIL guards a batch, so this releases it only once it has a copy, which shares the sets.
auto with_copy_of(const Batch& batch, auto work) {
  Batch copy = batch;
  const WithoutGil released;
  return work(Batch(std::move(copy)));
}

Failures run_batch(const Held<Batch>& batch, const Held<Backend>& backend) {
  return with_copy_of(batch, [&](const Batch& copy) { return backend.executor().submit(copy).report(); });
}

Held<Event> submit_batch(const Held<Batch>& batch, const Held<Backend>& backend) {
  return with_copy_of(batch, [&](const Batch& copy) { return Held(backend.executor().submit(copy)); });
}

Held<Plan> prepare_batch(const Held<Batch>& batch, const Held<Backend>& backend) {
  return with_copy_of(batch, [&](const Batch& copy) { return Held(backend.executor().prepare(copy)); });
}

Held<Plan> rebind_plan(const Held<Plan>& plan, const std::vector<Move>& moves) {
  std::vector<Rebinding> buffers;
  buffers.reserve(moves.size());
  for (const auto& [from, to] : moves) buffers.push_back({*from, *to});
  return Held(plan.rebind(buffers));
}

auto stats_of(const Held<Plan>& plan) {
  const PlanStats stats = plan.stats();
  return std::tuple(stats.items, stats.levels, stats.chains, stats.span, stats.flops, stats.bytes_moved,
                    stats.plan_bytes);
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<ItemFailure>(module, "Failure")
      .def_ro("op", &ItemFailure::op)
      .def_ro("call", &ItemFailure::call)
      .def_ro("member", &ItemFailure::member)
      .def_ro("code", &ItemFailure::code)
      .def_ro("detail", &ItemFailure::detail)
      .def_ro("message", &ItemFailure::message);

  nb::class_<Held<Event>>(module, "Event").def("done", &Event::done, may_wait).def("report", &Event::report, may_wait);

  nb::class_<Held<Plan>>(module, "Plan")
      .def("__len__", &Plan::size)
      .def(
          "run", [](const Held<Plan>& plan) { return plan.submit().report(); }, may_wait)
      .def(
          "submit", [](const Held<Plan>& plan) { return Held(plan.submit()); }, may_wait)
      .def("rebind", rebind_plan, may_wait)
      .def("stats", stats_of, may_wait)
      .def("explain", &Plan::explain, may_wait);

  nb::class_<Held<Batch>>(module, "Batch")
      .def("__init__",
           [](Held<Batch>* self, bool ordered) {
             new (self) Held(Batch(ordered ? Ordering::sequential : Ordering::unordered));
           })
      .def("__len__", &Batch::size)
      .def("run", run_batch)
      .def("submit", submit_batch)
      .def("prepare", prepare_batch);
}

}  // namespace sheaf::python
