// Constants keep their bytes, in constant space and past its end, and serve as operands.
#include <fmt/format.h>

#include <deque>
#include <utility>

#include "areas.hpp"
#include "op_cases.hpp"
#include "sheaf/constant_handler.hpp"

namespace sheaf::check {
namespace {

struct Constant {
  Constant(const Backend& backend, Bytes contents)
      : bytes(std::move(contents)),
        buffer(backend.constants().get(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()),
                                       DataType::u8)) {}

  void check() const {
    require_bytes(buffer.to_bytes(), bytes, "a constant does not hold what it was given");
    require_bytes(buffer.dup().to_bytes(), bytes, "a copy of a constant is wrong");
  }

  Bytes bytes;
  DataBuffer buffer;
};

/// Together they are far larger than a GPU's constant space.
void constants_of_all_sizes(const Subject& subject) {
  Random random(subject.seed);
  std::vector<Constant> all;
  for (std::size_t size = 0; size < 500'000; size += size / 4 + 1)
    all.emplace_back(subject.backend, random.bytes(size));
  for (const Constant& constant : all) constant.check();
}

void released_constants(const Subject& subject) {
  Random random(subject.seed);
  std::deque<Constant> held;
  for (int round = 0; round < 200; ++round) {
    held.emplace_back(subject.backend, random.bytes(random.any(1, 3000)));
    if (round % 3 == 2) held.erase(held.begin() + random.any(0, std::ssize(held) - 1));
    if (round % 10 == 0) subject.backend.constants().purge();
  }
  for (const Constant& constant : held) constant.check();
}

Result with_constant_inputs(const Backend& backend, const Program& program) {
  LoadedArrays loaded(backend, program.arrays);
  for (std::size_t i = 0; i < program.arrays.size(); ++i) {
    DataBuffer& buffer = loaded.buffers()[i];
    if (!program.arrays[i].written) buffer = backend.constants().move_to_constant_space(buffer);
  }
  return finish(backend.executor().submit(loaded.batch(program.items)), loaded);
}

void constant_operands(const Subject& subject) {
  verify(subject, mixed_samples(subject.backend, 100), with_constant_inputs);
}

}  // namespace

CaseList constant_cases() {
  return {{"constants/sizes", constants_of_all_sizes},
          {"constants/release", released_constants},
          {"constants/operands", constant_operands}};
}

}  // namespace sheaf::check
