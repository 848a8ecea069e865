// The check that a party makes of its tables' PRIMARY KEY and UNIQUE constraints, before a job.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "engine/base/errors.h"
#include "engine/values/inputs.h"

namespace duet::relational {

struct KeyRepeat {
  std::size_t table;
  std::size_t key;  // Among the table's.
  std::array<std::uint32_t, 2> rows;
};

// What follows the words that name the two rows.
std::string DescribeRepeat(const Signature& signature, const KeyRepeat& repeat);

// It names the table, the columns and the rows.
class RepeatedKeyError : public BadInput {
 public:
  RepeatedKeyError(const Signature& signature, const KeyRepeat& repeat);

  const KeyRepeat& repeat() const { return repeat_; }

 private:
  KeyRepeat repeat_;
};

// Of each table that `inputs` has. `reserve` is told the working memory of each key beforehand, and may throw. Throws
// RepeatedKeyError.
void CheckKeys(const Signature& signature, const Values& inputs, const std::function<void(std::uint64_t)>& reserve);

}  // namespace duet::relational
