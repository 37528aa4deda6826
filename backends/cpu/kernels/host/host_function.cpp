#include "kernels/host/host_function.hpp"

#include "kernels/encoders.hpp"
#include "sheaf/plugin/host_function.hpp"

namespace sheaf::cpu {
namespace {

struct HostFunctionRecord : Record {
  sheaf_host_function function;
};

void encode(const plugin::Item& /*item*/, Recorder& recorder) {
  recorder.add<HostFunctionRecord>(call_host_function).function = recorder.batch().arrays().host_function;
  recorder.add_cost(cost::worth_sharing);  // it may take any time, so even two of them go to different threads
}

const Registration host_function_op(SHEAF_OP_HOST_FUNCTION, all_types, {encode, encode, encode});

}  // namespace

void call_host_function(Record& record, const Context& context) {
  const sheaf_host_function& function = static_cast<HostFunctionRecord&>(record).function;
  Threads::isolated([&] { plugin::run_host_function(function, record.item, context.submission); });
}

}  // namespace sheaf::cpu
