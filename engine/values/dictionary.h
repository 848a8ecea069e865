// The distinct texts of some columns, in the order of their code points. A text's code is its place among them.
//
// A dictionary is kept as a column of bytes: the number of its texts, where each of them ends, and then the texts one
// after another. Each number takes four bytes. Offers store such columns.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/values/column.h"

namespace duet {

inline constexpr Type kDictionaryType = Unsigned(8);
inline constexpr Type kCodeType = Unsigned(32);

class DictionaryBuilder {
 public:
  DictionaryBuilder();

  // The text's number, in the order in which texts first came. Throws BadInput past kMaxValueBytes.
  std::uint32_t Add(std::string_view text);
  // The same for several, whose waits for memory then overlap.
  void Add(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers);
  std::optional<std::uint32_t> Find(std::string_view text) const;
  std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size() - 1); }
  // The most that it holds until it is destroyed, if no more is added.
  std::uint64_t memory() const;

  // No text is added after this. Returns the codes, by number.
  SecretVector<std::uint32_t> Sort();
  // After Sort.
  std::uint64_t kept_bytes() const { return sizeof(std::uint32_t) * starts_.size() + bytes_.size(); }
  Column Kept() const;

 private:
  // A text's number, beside its hash.
  struct Entry {
    std::uint32_t key;
    std::uint32_t number;
  };

  std::string_view TextOf(std::uint32_t number) const {
    return AsText(Bytes(bytes_).subspan(starts_[number], starts_[number + 1] - starts_[number]));
  }
  std::uint32_t HashOf(std::string_view text) const;
  // The one that has the text, or else the empty one that would.
  std::size_t SlotOf(std::string_view text, std::uint32_t hash) const;
  std::uint32_t Insert(std::string_view text, std::uint32_t hash);
  void Grow();

  // The table's hash has a key, since outsiders may choose the texts.
  std::array<std::uint8_t, 16> key_;
  SecretBytes bytes_;
  SecretVector<std::uint32_t> starts_ = {0};
  SecretVector<Entry> slots_;
  SecretVector<std::uint32_t> order_;  // The numbers, by code.
};

// Nothing if the dictionary has no such code, which only a partner's altered daemon brings about.
std::optional<std::string_view> TextOfCode(const Column& dictionary, std::uint64_t code);
// Of an unsigned column of any width. One past 64 bits is cut.
std::uint64_t CodeAt(const Column& codes, std::size_t row);

}  // namespace duet
