// Throws a program's errors, each with its place in the text and the calls that led there.
#pragma once

#include <string_view>
#include <vector>

#include "engine/frontend/duet/syntax.h"

namespace duet::language {

class ErrorReporter {
 public:
  explicit ErrorReporter(const SourceText& source) : source_(source) {}

  [[noreturn]] void Fail(Place place, std::string_view message, Code code = Code::kBadInput) const;

  void EnterCall(const Expression& call) { calls_.push_back(&call); }
  void LeaveCall() { calls_.pop_back(); }

 private:
  const SourceText& source_;
  std::vector<const Expression*> calls_;  // The outermost comes first.
};

// The leading digits of a number, for a message.
std::string Shortened(const mpz_class& number);

}  // namespace duet::language
