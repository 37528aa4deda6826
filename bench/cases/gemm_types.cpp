// Ragged gemms of complex numbers and of bf16, used once on one thread.
#include <fmt/format.h>

#include <complex>
#include <stdexcept>

#include "contest.hpp"
#include "once.hpp"

namespace sheaf::bench {
namespace {

const Cells complex_libraries{"OpenBLAS", "Eigen"};

template <class T>
Cells complex_gemms_once(std::size_t bytes, int rounds) {
  const Work<T> work = random_work<T>({}, sides(1, 32), bytes);
  const Backend cpu = load_backend("cpu", {.threads = 1});
  const std::size_t count = work.items.size();
  std::vector<Contender> contenders = on_one_thread(openblas_loops(work), count);
  for (const Contender& peer : on_one_thread(eigen_loops(work), count)) contenders.push_back(peer);
  for (const Contender& own : gemms_as_sets(cpu, work.items, cpu.wrap(work.a), cpu.wrap(work.b), cpu.wrap(work.c), 0))
    contenders.push_back(own);
  check(work, contenders);
  return once_cells(complex_libraries, contenders, count, 1.2, rounds);
}

/// One use and a replay, on copies of the operands in these types. `work.c` holds the products, which are exact in
/// f32, so a result must equal them, rounded once.
std::vector<Contender> checked_gemms(const Backend& cpu, const Work<float>& work, DataType inputs, DataType output) {
  const auto copy = [&](std::span<float> elements, DataType type) { return cpu.wrap(elements).cast(type); };
  const DataBuffer c = copy(work.c, output);
  const std::vector<float> expected = c.cast(DataType::f32).to_vector<float>();
  const std::vector<Contender> uses = gemms_as_sets(cpu, work.items, copy(work.a, inputs), copy(work.b, inputs), c, 0);
  for (const Contender& use : uses) {
    c.fill(0);
    use.run();
    if (c.cast(DataType::f32).to_vector<float>() == expected) continue;
    throw std::runtime_error(fmt::format("Sheaf ({}) from {} into {} differs from a plain loop", use.form,
                                         name_of(inputs), name_of(output)));
  }
  return uses;
}

/// `bytes` are those of the operands in f32.
Cells bf16_gemms_once(DataType output, std::size_t bytes, int rounds) {
  const Work<float> work = random_work<float>({}, sides(1, 64), bytes);
  run_plainly(work);
  const Backend cpu = load_backend("cpu", {.threads = 1});
  std::vector<Contender> contenders = checked_gemms(cpu, work, DataType::bf16, output);
  for (const Contender& wide : checked_gemms(cpu, work, DataType::f32, DataType::f32)) contenders.push_back(wide);

  const std::vector<double> seconds = time_interleaved(contenders, rounds);
  Cells cells{fmt::to_string(work.items.size())};
  for (const double time : seconds) cells.push_back(nanoseconds(time / static_cast<double>(work.items.size())));
  cells.push_back(fmt::format("{:.2f}", seconds[3] / seconds[1]));
  for (const std::string& cell : ratio_cells(seconds[2] / seconds[0], 0.9)) cells.push_back(cell);
  return cells;
}

/// Adds "NAME 4 MB", which the last cache holds, and "NAME 256 MB".
void add_both_footprints(Group& group, const std::string& name, const std::function<Cells(std::size_t, int)>& measure) {
  for (const std::size_t bytes : {std::size_t{4} << 20U, streaming_bytes}) {
    group.cases.push_back(
        {fmt::format("{} {} MB", name, bytes >> 20U), [=](int rounds) { return measure(bytes, rounds); }});
  }
}

}  // namespace

Group complex_gemm_cases() {
  Group group{"Complex gemms used once on one thread, ns per item", once_columns(complex_libraries), {}};
  add_both_footprints(group, "complex64 gemm 1..32", complex_gemms_once<std::complex<float>>);
  add_both_footprints(group, "complex128 gemm 1..32", complex_gemms_once<std::complex<double>>);
  return group;
}

Group bf16_gemm_cases() {
  Group group{"Gemms from bf16 beside Sheaf's own in f32, on one thread, ns per item",
              {"Items", "Once", "Replay", "f32 once", "f32 replay", "Replay's ratio", "Ratio", "Target", "Met"},
              {}};
  for (const DataType output : {DataType::bf16, DataType::f32}) {
    add_both_footprints(group, fmt::format("bf16 gemm 1..64 into {}", name_of(output)),
                        [=](std::size_t bytes, int rounds) { return bf16_gemms_once(output, bytes, rounds); });
  }
  return group;
}

}  // namespace sheaf::bench
