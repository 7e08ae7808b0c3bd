// SPDX-License-Identifier: Apache-2.0
#include <Seira/instance/impl/region.hpp>
#include <algorithm>
#include <numeric>
#include <vector>

namespace Seira::Impl {
namespace {

/// From 0 to `most` times `stride`. The other members describe it with all smaller terms.
struct Term {
  std::int64_t stride;
  std::int64_t most;
  std::int64_t reach = 0;
  std::int64_t divisor = 0;
};

/// Whether the terms, largest stride first, can add up to `sum`.
bool can_sum(std::span<const Term> terms, std::int64_t sum) {
  if (terms.empty()) return sum == 0;
  const Term& term = terms.front();
  if (sum < 0 || sum > term.reach || sum % term.divisor != 0) return false;
  const std::int64_t rest = term.reach - term.stride * term.most;
  for (std::int64_t times = std::min(term.most, sum / term.stride);
       times >= 0 && sum - times * term.stride <= rest; --times) {
    if (can_sum(terms.subspan(1), sum - times * term.stride)) return true;
  }
  return false;
}

}  // namespace

bool Region::empty() const {
  return first == 0 || std::ranges::any_of(axes, [](const Axis& axis) { return axis.count == 0; });
}

// A shared byte lies some strides above one region's first byte, and some below the other's last.
bool Region::intersects(const Region& other) const {
  if (empty() || other.empty()) return false;
  auto distance = static_cast<std::int64_t>(other.first - first);
  for (const Axis& axis : other.axes) distance += (axis.count - 1) * axis.stride;

  if (distance < 0) return false;

  std::vector<Term> terms;
  for (const Region* const region : {this, &other}) {
    for (const Axis& axis : region->axes) {
      if (axis.count == 1 || axis.stride == 0) continue;
      const auto same = std::ranges::find(terms, axis.stride, &Term::stride);
      (same != terms.end() ? *same : terms.emplace_back(Term{axis.stride, 0})).most +=
          axis.count - 1;
    }
  }
  std::ranges::sort(terms, std::greater(), &Term::stride);
  Term smaller{0, 0};
  for (auto term = terms.rbegin(); term != terms.rend(); smaller = *term++) {
    term->reach = smaller.reach + term->stride * term->most;
    term->divisor = std::gcd(smaller.divisor, term->stride);
  }
  return can_sum(terms, distance);
}

bool Region::intersects_partly(const Region& other) const {
  const auto alike = [](const Axis& one, const Axis& two) {
    return one.count == two.count && (one.count == 1 || one.stride == two.stride);
  };
  const bool same = first == other.first && std::ranges::equal(axes, other.axes, alike);
  return !same && intersects(other);
}

}  // namespace Seira::Impl
