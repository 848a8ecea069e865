// How a file writes intervals: the common ones of PostgreSQL's many ways.
#include <array>
#include <set>

#include "engine/base/text.h"
#include "engine/frontend/sql/literals.h"

namespace duet::sql {
namespace {

struct IntervalUnit {
  std::string_view spellings;  // The first is its name.
  std::int64_t months = 0;
  std::int64_t microseconds = 0;
};

constexpr auto kIntervalUnits = std::to_array<IntervalUnit>({
    {.spellings = "microsecond microseconds us usec usecs", .microseconds = 1},
    {.spellings = "millisecond milliseconds ms msec msecs", .microseconds = 1'000},
    {.spellings = "second seconds s sec secs", .microseconds = 1'000'000},
    {.spellings = "minute minutes m min mins", .microseconds = 60'000'000},
    {.spellings = "hour hours h hr hrs", .microseconds = 3'600'000'000},
    {.spellings = "day days d", .microseconds = kMicrosecondsInDay},
    {.spellings = "week weeks w", .microseconds = 7 * kMicrosecondsInDay},
    {.spellings = "month months mon mons", .months = 1},
    {.spellings = "year years y yr yrs", .months = 12},
    {.spellings = "decade decades", .months = 120},
    {.spellings = "century centuries", .months = 1'200},
    {.spellings = "millennium millennia", .months = 12'000},
});

const IntervalUnit* FindUnit(std::string_view word) {
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (IsAmong(word, unit.spellings)) return &unit;
  }
  return nullptr;
}

class IntervalReader {
 public:
  IntervalReader(std::string_view text, Place place) : written_(text), lower_(Lowercase(text)), place_(place) {}

  Term Read(std::string_view unit) && {
    rest_ = Trim(lower_);
    if (!unit.empty() || rest_.find_first_not_of("+-0123456789") == std::string_view::npos) {
      Add(TakeRun("+-0123456789"), unit.empty() ? "second" : unit);
    } else {
      while (!rest_.empty() && rest_ != "ago") ReadPart();
      if (rest_ == "ago") {
        rest_ = "";
        months_ = -months_;
        microseconds_ = -microseconds_;
      }
    }
    if (!rest_.empty() || seen_.empty()) Refuse();
    if (!Holds(kIntegerType, months_) || !Holds(kIntervalType, microseconds_))
      Fail(place_, "the interval {} is out of range", Quoted(written_));
    Term term = NumberTerm(microseconds_, kIntervalType, place_);
    term.months = months_.get_si();
    term.has_own_form = true;
    return term;
  }

 private:
  [[noreturn]] void Refuse() const {
    Fail(place_,
         "{} cannot be read as an interval; write it like interval '7 days', interval '1 year 6 months', interval "
         "'01:30:00' or interval '90' day",
         Quoted(written_));
  }

  std::string_view TakeRun(std::string_view characters) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_ = Trim(rest_.substr(run.size()));
    return run;
  }

  void ReadPart() {
    const std::string_view number = TakeRun("+-0123456789.:");
    if (number.find(':') == std::string_view::npos) {
      const char* const start = rest_.data();
      const std::string_view unit = TakeRun("abcdefghijklmnopqrstuvwxyz");
      // PostgreSQL reads some units otherwise if a number touches them from behind.
      if (!rest_.empty() && rest_.data() == start + unit.size()) Refuse();
      return Add(number, unit);
    }
    std::vector<std::string_view> parts = Split(number, ':');
    if (parts.size() == 2) parts.emplace_back("0");
    if (parts.size() != 3 || parts[0].find('.') != std::string_view::npos) Refuse();
    const std::string sign = number.starts_with('-') ? "-" : "";
    for (const std::string_view sixtieths : {parts[1], parts[2].substr(0, parts[2].find('.'))}) {
      if (ParseUnsigned(sixtieths).value_or(60) >= 60) Refuse();
    }
    Add(parts[0], "hour");
    Add(sign + std::string(parts[1]), "minute");
    Add(sign + std::string(parts[2]), "second");
    Add("0", "millisecond");
    Add("0", "microsecond");
  }

  void Add(std::string_view number, std::string_view word) {
    const IntervalUnit* unit = FindUnit(word);
    const bool is_number = number.find_first_of("0123456789") != std::string_view::npos &&
                           number.find_first_of("+-", 1) == std::string_view::npos &&
                           number.find('.') == number.rfind('.');
    if (unit == nullptr || !is_number || !seen_.insert(unit->spellings).second) Refuse();
    const Expression amount = ReadLiteral(number, Kind::kNumeric, place_).value;
    const mpz_class one = PowerOfTen(amount->type.scale);
    const mpz_class units = amount->number * (unit->months + unit->microseconds);
    if (units % one != 0)
      Fail(place_, "the interval {} has a part of a month or a microsecond; write whole ones", Quoted(written_));
    (unit->months > 0 ? months_ : microseconds_) += units / one;
  }

  std::string_view written_;
  std::string lower_;
  Place place_;
  std::string_view rest_;
  std::set<std::string_view> seen_;
  mpz_class months_;
  mpz_class microseconds_;
};

}  // namespace

Term ReadInterval(std::string_view text, std::string_view unit, Place place) {
  return IntervalReader(text, place).Read(unit);
}

std::optional<std::string_view> UnitOfTime(std::string_view word) {
  const IntervalUnit* unit = FindUnit(word);
  if (unit == nullptr) return std::nullopt;
  return unit->spellings.substr(0, unit->spellings.find(' '));
}

}  // namespace duet::sql
