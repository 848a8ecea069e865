// Collects a caller's named inputs and checks them against a signature.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "engine/values/column.h"
#include "engine/values/signature.h"
#include "engine/values/text_rows.h"

namespace duet {

// One entry per port of a signature; empty where this party does not give or learn that value.
using Values = std::vector<std::optional<Column>>;

std::uint64_t BytesOf(const Values& values);
void ReverseBits(Values& values);

// All that a party discloses about its inputs, or the two together.
struct Shape {
  std::vector<bool> is_array;                         // By input.
  std::vector<std::optional<std::uint64_t>> lengths;  // By the signature's lengths, where they are bound.
  std::uint64_t parts = 1;  // The jobs, with this one, that make one answer, and so share one chance of a wrong one.
  std::set<std::size_t> marked;  // The inputs whose shares carry marks. Both sides' shares tell the same.
};

// Throws BadInput if two arrays that share a length differ in it.
Shape ShapeOf(const Signature& signature, const Values& inputs);
// Throws TermsMismatch if both bind a length, to different numbers.
Shape Join(const Signature& signature, const Shape& ours, const Shape& theirs);

class InputCollector {
 public:
  // Without a party, collects the inputs of both. `reserve` is told of each growth in bytes beforehand, and may throw.
  InputCollector(const Signature& signature, std::optional<Party> party,
                 std::function<void(std::uint64_t)> reserve = {});

  // Starts the input of this name, and returns its index. The name may leave out its owner where that is unambiguous
  // among the inputs that `giver` gives, or that this collector's party does. Each giver may give a public input,
  // alike.
  std::size_t Open(std::string_view name, bool is_array, std::optional<Party> giver = std::nullopt);
  // Opens an input for a share with no rows yet. The shares of an array follow one another. A single value is one row.
  std::size_t OpenShare(std::string_view name, const Column& share);
  // Lets Finish leave out a public input, for the peer to choose. Returns its index.
  std::size_t LeaveFree(std::string_view name);
  // Stops the checks for texts that are probably mistakes, in each input that has this name.
  void TakeAsWritten(std::string_view name);
  bool IsAsWritten(std::size_t index) const { return as_written_.contains(index); }
  bool Knows(std::string_view name) const;
  const InputPort& PortOf(std::string_view name, std::optional<Party> giver) const {
    return signature_.inputs[Find(name, giver)];
  }
  bool MayGive(const InputPort& port, std::optional<Party> giver) const {
    return !port.owner || (giver.value_or(*port.owner) == port.owner && party_.value_or(*port.owner) == port.owner);
  }
  // From now on, adds what text inputs are given as to `texts` too, by their index.
  void KeepTexts(std::map<std::size_t, TextRows>& texts) { texts_ = &texts; }
  // The index of an array to add rows to, started now if it is new.
  std::size_t Continue(std::string_view name);
  void AddText(std::size_t index, std::string_view text) { AddTexts(index, {&text, 1}); }
  void AddTexts(std::size_t index, std::span<const std::string_view> texts);
  void AddPacked(std::size_t index, Bytes elements, std::size_t element_size, bool is_signed);
  void AddColumn(std::size_t index, const Column& rows) {
    AddPacked(index, AsBytes(rows.Packed(0, rows.rows())), rows.stride(), rows.type().is_signed());
  }
  void AdviseIfMissing(std::string advice) { advice_ = std::move(advice); }
  [[noreturn]] void FailUnknown(std::string_view name) const;

  const Signature& signature() const { return signature_; }
  const Values& so_far() const { return values_; }
  // Checks that nothing is missing and that the arrays' lengths agree.
  Values Finish() &&;

 private:
  std::size_t Find(std::string_view name, std::optional<Party> giver) const;
  void Add(std::size_t index, std::uint64_t rows, const std::function<void(Column&)>& append);

  const Signature& signature_;
  std::optional<Party> party_;
  std::function<void(std::uint64_t)> reserve_;
  Values values_;
  std::map<std::size_t, TextRows>* texts_ = nullptr;
  std::set<std::size_t> free_;
  std::set<std::size_t> as_written_;
  std::map<std::size_t, Party> public_givers_;
  std::map<std::size_t, Column> given_before_;  // Public inputs that the other party has now given too.
  std::map<std::pair<std::size_t, decltype(ShareLabel::tag)>, std::uint8_t> halves_;  // Of the shares so far.
  std::uint64_t bytes_ = 0;
  std::string advice_;
};

}  // namespace duet
