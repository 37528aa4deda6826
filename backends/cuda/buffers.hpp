// Buffers, constants and shapes. The context must outlive them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/context.hpp"
#include "sheaf/plugin/constant_handler.hpp"
#include "sheaf/plugin/data_buffer.hpp"
#include "sheaf/plugin/shape_helper.hpp"

namespace sheaf::cuda {

std::unique_ptr<plugin::DataBuffer> allocate_buffer(Context& context, const plugin::Allocation& request);

/// Leaves the memory its owner's. Refuses memory that the card's kernels cannot reach.
std::unique_ptr<plugin::DataBuffer> adopt_buffer(Context& context, std::uint64_t address, std::uint64_t bytes);

class ConstantHandler final : public plugin::ConstantHandler {
 public:
  explicit ConstantHandler(Context& context) : context_(context) {}

  [[nodiscard]] std::unique_ptr<plugin::DataBuffer> place(std::span<const std::byte> bytes) override;

 private:
  Context& context_;
};

class ShapeHelper final : public plugin::ShapeHelper {
 public:
  explicit ShapeHelper(Context& context) : context_(context) {}

  [[nodiscard]] std::unique_ptr<plugin::DataBuffer> place(std::span<const std::int64_t> words) override;

 private:
  Context& context_;
};

}  // namespace sheaf::cuda
