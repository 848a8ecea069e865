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
#include "engine/values/input_reader.h"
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
  bool is_verified = false;      // The job is covert or malicious, so a query trusts no party's work on its own rows.
  // The party whose large tables are to be reached through indexes. Such a graph runs only once they are.
  std::optional<Party> indexer;
};

// Throws BadInput if two arrays that share a length differ in it.
Shape ShapeOf(const Signature& signature, const Values& inputs);
// Throws TermsMismatch if both bind a length, to different numbers.
Shape Join(const Signature& signature, const Shape& ours, const Shape& theirs);

// One of the shares that make an input.
struct ShareStart {
  ShareLabel label;
  std::uint64_t first_row;
};

// By input: the texts of a query's columns whose rules say to keep them, in their normal form. A NULL is empty.
using KeptTexts = std::map<std::size_t, TextRows>;

// Fills the companions of each input that it is given.
class InputCollector {
 public:
  // Without a party, collects the inputs of both. `reserve` is told of each growth in bytes beforehand, and may throw.
  InputCollector(const Signature& signature, std::optional<Party> party,
                 std::function<void(std::uint64_t)> reserve = {});
  InputCollector(const InputCollector&) = delete;
  InputCollector& operator=(const InputCollector&) = delete;
  ~InputCollector() = default;

  // Starts the input of this name, and returns its index. The name may leave out its owner where that is unambiguous
  // among the inputs that `giver` gives, or that this collector's party does. Each giver may give a public input,
  // alike.
  std::size_t Open(std::string_view name, bool is_array, std::optional<Party> giver = std::nullopt);
  // Opens an input for a share with no rows yet. The shares of an array follow one another. A single value is one row.
  std::size_t OpenShare(std::string_view name, const Column& share);
  // Lets Finish leave out a public input, for the peer to choose. Returns its index.
  std::size_t LeaveFree(std::string_view name);
  // These two come before any input is opened. The first stops the checks for texts that are probably mistakes, in each
  // input that has this name.
  void TakeAsWritten(std::string_view name);
  // Each is "WORD" or "NAME=WORD"; see InputReader. With "NAME=", that input takes none of those without a name.
  void SetNulls(std::span<const std::string> nulls);
  // Those for all inputs and for some.
  std::vector<std::string> AllNullWords() const;
  bool Knows(std::string_view name) const;
  const InputPort& PortOf(std::string_view name, std::optional<Party> giver) const {
    return signature_.inputs[Find(name, giver)];
  }
  bool MayGive(const InputPort& port, std::optional<Party> giver) const {
    return !port.owner || (giver.value_or(*port.owner) == port.owner && party_.value_or(*port.owner) == port.owner);
  }
  // From now on, adds what text inputs are given as to `texts`, by their index, for a daemon to hash. Their rows here
  // are then zero, unless they are public.
  void KeepTexts(std::map<std::size_t, TextRows>& texts) { texts_ = &texts; }
  // The index of an array to add rows to, started now if it is new.
  std::size_t Continue(std::string_view name);
  void AddText(std::size_t index, std::string_view text) { AddTexts(index, {&text, 1}); }
  void AddTexts(std::size_t index, std::span<const std::string_view> texts);
  // `present` is empty, or has a bit for each element, which is 0 if it is missing.
  void AddPacked(std::size_t index, Bytes elements, std::size_t element_size, bool is_signed, Bytes present = {});
  void AddColumn(std::size_t index, const Column& rows, Bytes present = {}) {
    AddPacked(index, AsBytes(rows.Packed(0, rows.rows())), rows.stride(), rows.type().is_signed(), present);
  }
  // Adds rows to a query's table that has no column with an input, and so needs only their number. For any other table
  // it does nothing.
  void CountRows(std::size_t table, std::uint64_t rows);
  void AdviseIfMissing(std::string advice) { advice_ = std::move(advice); }
  [[noreturn]] void FailUnknown(std::string_view name) const;

  const Signature& signature() const { return signature_; }
  std::optional<Party> party() const { return party_; }
  const Values& so_far() const { return values_; }
  // Of an input that is open.
  const InputReader& ReaderOf(std::size_t index) const { return open_.at(index).reader; }
  const std::vector<ShareStart>& SharesOf(std::size_t index) const { return open_.at(index).shares; }
  KeptTexts TakeKeptTexts() { return std::move(kept_texts_); }
  // Checks that nothing is missing and that the arrays' lengths agree. Program::Prepare makes a job's inputs from this.
  Values Finish() &&;

 private:
  struct OpenInput {
    InputReader reader;
    // Its companions in `values_`, where it has them.
    Column* presence = nullptr;
    Column* spelling = nullptr;
    Column* marks = nullptr;
    TextRows* texts = nullptr;
    TextRows* normal_texts = nullptr;
    std::vector<ShareStart> shares;
  };

  // The declared inputs that have this name.
  std::vector<std::size_t> AllCalled(std::string_view name) const;
  void Start(std::size_t index, bool is_array);
  Column* StartCompanion(std::size_t index, InputPort::Part part);
  void Charge(std::uint64_t bytes);
  std::size_t Find(std::string_view name, std::optional<Party> giver) const;
  std::size_t FindColumn(std::string_view name, std::optional<Party> giver) const;
  void CheckTablesAreGiven() const;
  void Add(std::size_t index, std::uint64_t rows, const auto& append);

  const Signature& signature_;
  std::optional<Party> party_;
  std::function<void(std::uint64_t)> reserve_;
  Values values_;
  std::map<std::size_t, TextRows>* texts_ = nullptr;
  KeptTexts kept_texts_;
  std::set<std::size_t> free_;
  std::set<std::size_t> as_written_;
  std::vector<std::string> common_nulls_;
  std::map<std::size_t, std::vector<std::string>> own_nulls_;
  std::map<std::size_t, OpenInput> open_;
  std::map<std::size_t, Party> public_givers_;
  std::map<std::size_t, Column> given_before_;  // Public inputs that the other party has now given too.
  std::map<std::pair<std::size_t, decltype(ShareLabel::tag)>, std::uint8_t> halves_;  // Of the shares so far.
  std::uint64_t bytes_ = 0;
  std::string advice_;
};

}  // namespace duet
