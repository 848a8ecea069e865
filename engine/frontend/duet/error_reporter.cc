#include "engine/frontend/duet/error_reporter.h"

#include <algorithm>

#include "engine/base/text.h"

namespace duet::language {

void ErrorReporter::Fail(Place place, std::string_view message, Code code) const {
  constexpr std::size_t kMostCallsShown = 4;
  std::string text = source_.Describe(place, message);
  for (std::size_t shown = 0; shown < std::min(calls_.size(), kMostCallsShown); ++shown) {
    const Expression& call = *calls_[calls_.size() - 1 - shown];
    text += fmt::format("\n in the call of {} on line {}", call.text, call.place.line);
  }
  if (code == Code::kBadInput) throw BadInput("{}", text);
  throw Error(code, "{}", text);
}

std::string Shortened(const mpz_class& number) { return Printable(number.get_str(), 40); }

}  // namespace duet::language
