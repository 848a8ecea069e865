#include "daemon/store/quota.h"

#include <algorithm>

#include "engine/base/text.h"

namespace duet {
namespace {

Milliseconds PeriodOf(const QuotaLimit& limit) { return limit.period.value_or(std::chrono::days(1)); }

Timestamp EndOfSpan(const QuotaLimit& limit, Timestamp now) {
  const Milliseconds width = std::max(PeriodOf(limit) / 1000, Milliseconds(1));
  return now + width - now.time_since_epoch() % width;
}

}  // namespace

std::uint64_t Quota::Used(const QuotaLimit& limit, Timestamp now) const {
  if (!limit.period) return total;
  std::uint64_t used = 0;
  for (auto span = spans.upper_bound(now - *limit.period); span != spans.end(); ++span) used += span->second;
  return used;
}

bool Quota::FollowClock(const QuotaLimit& limit, Timestamp now) {
  const std::optional<Timestamp> before = ahead_since;
  const auto future = spans.upper_bound(EndOfSpan(limit, now));
  const Timestamp since = std::min(before.value_or(now), now);
  if (now >= since + PeriodOf(limit)) spans.erase(future, spans.end());
  ahead_since = spans.upper_bound(EndOfSpan(limit, now)) != spans.end() ? std::optional(since) : std::nullopt;
  return ahead_since != before;
}

OfferUse Quota::Use(const QuotaLimit& limit, Timestamp now) {
  const Milliseconds period = PeriodOf(limit);
  spans.erase(spans.begin(), spans.upper_bound(now - period));
  if (std::uint64_t used = limit.jobs > 0 ? Used(limit, now) : 0; limit.jobs > 0 && used >= limit.jobs) {
    if (!limit.period) throw Refused("the offer's quota of {} jobs is used up", limit.jobs);
    auto span = spans.begin();
    while ((used -= span->second) >= limit.jobs) ++span;
    const Timestamp counted_from = span->first > EndOfSpan(limit, now) ? ahead_since.value_or(now) : span->first;
    throw Refused("the offer's quota of {} jobs in {} is used up; there is room again in {}", limit.jobs,
                  FormatDuration(period),
                  FormatDuration(std::chrono::ceil<std::chrono::seconds>(counted_from + period - now)));
  }
  const Timestamp until = EndOfSpan(limit, now);
  return {.total = ++total, .until = until, .in_span = ++spans[until], .forget_until = now - period};
}

}  // namespace duet
