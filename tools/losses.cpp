// Each value is compared with what it became, in a type that holds both exactly. So no pair of types needs a rule.
#include "losses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

namespace sheaf::tools {
namespace {

using Exact = long double;
using ExactValues = std::vector<std::complex<Exact>>;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// A value counts once, under the first that applies to either of its parts.
enum Fate : std::uint8_t { overflowed, vanished, lost_imaginary_part, changed, kept };
constexpr std::array<const char*, kept> fate_names{"overflowed", "vanished", "lost an imaginary part",
                                                   "changed to a nearby whole number"};

bool is_unsigned(DataType type) { return type == DataType::boolean || name_of(type).starts_with('u'); }
bool is_whole(DataType type) { return is_unsigned(type) || name_of(type).starts_with('i'); }

template <class T>
ExactValues read_as(const DataBuffer& buffer) {
  const std::vector<T> values = buffer.to_vector<T>();
  return {values.begin(), values.end()};
}

ExactValues read_exactly(const DataBuffer& buffer) {
  if (!is_whole(buffer.type())) return read_as<std::complex<double>>(buffer);
  return is_unsigned(buffer.type()) ? read_as<std::uint64_t>(buffer) : read_as<std::int64_t>(buffer);
}

class Judge {
 public:
  Judge(DataType from, DataType to) : from_whole_(is_whole(from)), to_whole_(is_whole(to)), to_real_(!is_complex(to)) {}

  [[nodiscard]] Fate fate(const std::complex<Exact>& before, const std::complex<Exact>& after) const {
    const Fate of_real = part_fate(before.real(), after.real());
    if (before.imag() == after.imag()) return of_real;
    return std::min(of_real, to_real_ ? lost_imaginary_part : part_fate(before.imag(), after.imag()));
  }

 private:
  [[nodiscard]] Fate part_fate(Exact before, Exact after) const {
    if (before == after) return kept;
    if (std::isnan(before)) return std::isnan(after) ? kept : vanished;
    const bool saturated = to_whole_ && std::abs(before) >= 1 && after != std::trunc(before);
    if (saturated || !std::isfinite(after)) return overflowed;
    if (after == 0) return vanished;
    return from_whole_ || to_whole_ ? changed : kept;
  }

  bool from_whole_;
  bool to_whole_;
  bool to_real_;
};

std::array<std::int64_t, kept + 1> count_fates(const DataBuffer& before, const DataBuffer& after) {
  constexpr std::int64_t values_at_once = 1 << 11;
  const Judge judge(before.type(), after.type());
  std::array<std::int64_t, kept + 1> counts{};
  for (std::int64_t done = 0; done < before.length(); done += values_at_once) {
    const Window piece{.offset = done, .length = std::min(values_at_once, before.length() - done)};
    const ExactValues old_values = read_exactly(before.view(piece));
    const ExactValues new_values = read_exactly(after.view(piece));
    for (std::size_t i = 0; i < old_values.size(); ++i) ++counts[judge.fate(old_values[i], new_values[i])];
  }
  return counts;
}

}  // namespace

std::string describe_losses(const Array& before, const Array& after) {
  const Layout layout = before.shape().layout();
  const auto counts = count_fates(before.packed(layout).buffer(), after.packed(layout).buffer());
  std::vector<std::string> losses;
  for (std::size_t fate = 0; fate < fate_names.size(); ++fate) {
    if (counts[fate] > 0) losses.push_back(fmt::format("{} {}", counts[fate], fate_names[fate]));
  }
  return fmt::format("{}", fmt::join(losses, " and "));
}

}  // namespace sheaf::tools
