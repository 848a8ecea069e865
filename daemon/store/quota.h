// The jobs that an offer has answered, in all and in a period that slides.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "daemon/store/store.h"

namespace duet {

struct QuotaLimit {
  std::uint64_t jobs = 0;              // 0 for no limit.
  std::optional<Milliseconds> period;  // With none, over the offer's whole life.
};

// The counts after one more job. They are totals, so storing them twice does no harm.
struct OfferUse {
  std::int64_t offer = 0;  // Its number in the database.
  std::uint64_t total = 0;
  Timestamp until;
  std::uint64_t in_span = 0;
  Timestamp forget_until;
};

// Jobs are counted in spans of a thousandth of the period, and a span's jobs count until a period after its end. So no
// period, wherever it starts, holds more than the limit. Without a period it keeps a day's spans, for a later limit.
struct Quota {
  std::uint64_t total = 0;
  std::map<Timestamp, std::uint64_t> spans;  // By their ends.
  std::optional<Timestamp> ahead_since;      // When spans were first found in the future.

  std::uint64_t Used(const QuotaLimit& limit, Timestamp now) const;
  // Spans lie in the future if the clock ran ahead and has been put right, or if it is behind now. They go on counting,
  // but once they have been in the future for a whole period they are dropped. Returns whether anything changed.
  bool FollowClock(const QuotaLimit& limit, Timestamp now);
  // Throws Refused, saying how long until there is room.
  OfferUse Use(const QuotaLimit& limit, Timestamp now);
};

}  // namespace duet
