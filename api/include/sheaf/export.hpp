// Marks what libsheaf.so exports, and names the types that handles hide.
#pragma once

/// Marks a class or function that libsheaf.so exports.
#define SHEAF_API __attribute__((visibility("default")))

/// Nothing in this namespace is for programs to use.
namespace sheaf::detail {

struct Access;
struct BackendState;
struct BufferState;
struct SetState;
class BatchBuilder;
class PlanState;
class Storage;

}  // namespace sheaf::detail
