// The checker's small items of each op and type, so many that they fill the device.
#include "comparison.hpp"
#include "op_cases.hpp"

namespace sheaf::test {
namespace {

/// Copies of a few dozen items, of which some fail. To draw an item costs more than to run it.
Trial many_samples(const Claim& claim) {
  Random random(1);
  Trial few;
  for (const TypedDraw& draw : claim.samples(sized(4, 40))) few.append(draw(random, usual_margin));
  if (claim.op->failing) few.append(TypedDraw{claim.type, claim.op->failing}(random, usual_margin));
  Trial many;
  for (int copy = 0; copy < sized(1, 10); ++copy) many.append(few);
  return many;
}

TEST_CASE("ragged items of every op and type, in one batch") {
  Trial all;
  for (const Claim& claim : claims_of(cpu())) {
    if (backend().supports(claim.op->op, claim.type)) all.append(many_samples(claim));
  }
  const Result result = in_one_batch()(backend(), all.program);
  if (const std::optional<Finding> finding = judge(all, result)) FAIL(finding->text());
  check_no_fault(compare_bits(all.program, in_one_batch()(backend(), all.program).arrays, result.arrays));
}

}  // namespace
}  // namespace sheaf::test
