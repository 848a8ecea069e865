// MAC checks (Keller, Orsini, Scholl 2016, Protocol 3). Malicious. Under tossed weights, the two sides compare their
// shares of a value that must be zero (commitments.h).
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/correlations/commitments.h"

namespace duet {

// Each side's additive shares of some values, and of those times the MAC key.
struct Shares {
  explicit Shares(std::size_t size = 0) : values(size), macs(size) {}

  // Adds a * b to these shares, for a b that both sides know.
  void MultiplyAdd(const Field& field, const Shares& a, Elements b) {
    field.MultiplyAdd(values, a.values, b);
    field.MultiplyAdd(macs, a.macs, b);
  }

  SecretElements values;
  SecretElements macs;
};

// A value that rests on openings which have not been checked. Only a MacChecker can take the value out.
template <typename T>
class Unchecked {
 public:
  explicit Unchecked(T value) : value_(std::move(value)) {}

 private:
  friend class MacChecker;
  T value_;
};

// One task's checks in one field. Both sides make the same calls.
class MacChecker : public Commitments {
 public:
  // The bytes that each side sends for one check.
  static constexpr std::uint64_t kCheckBytes = kTossBytes + ComparisonBytes(1);
  static constexpr std::uint64_t kCheckFlights = 6;

  MacChecker(Channel& peer, const TaskKeys& task_keys, FieldId field, StreamId label);

  const Field& field() const { return field_; }
  const Block& key_share() const { return *task_keys().keys.macs(field_.id()).sender.delta; }

  // Returns `count` elements that neither side could foresee or steer.
  SecretElements Toss(std::size_t count);
  // Throws unless the elements, which the peer sent, are in canonical form.
  void RequireCanonical(Elements elements);

  // Notes that the values of these MAC shares are said to be `opened`, for the next check.
  void Note(Elements opened, Elements macs);
  // Exchanges shares, and notes the values.
  SecretElements Open(const Shares& shares);
  // Checks all that has been noted, if anything has.
  void Check(std::string_view otherwise);
  template <typename T>
  T Release(Unchecked<T> result, std::string_view otherwise) {
    Check(otherwise);
    return std::move(result.value_);
  }
  // Checks that each of these shares and the peer's share add up to zero.
  void CheckZero(Elements shares, std::string_view otherwise);

 private:
  const Field& field_;
  std::vector<SecretElements> gaps_;  // Shares of each noted MAC less its value times the key.
};

}  // namespace duet
