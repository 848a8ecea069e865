#include "engine/sets/row_words.h"

#include <cstring>
#include <type_traits>

#include "engine/base/bit_stream.h"

namespace duet {
namespace {

// Passes the bytes that the word has in a lane: as a constant if they are the usual number, which saves a call a row.
void WithBytesOfWord(const ClearRows& rows, std::uint32_t word, const auto& use) {
  const std::size_t bytes = rows.lane_bytes() - 8 * word;
  if (bytes >= 8) return use(std::integral_constant<std::size_t, 8>());
  if (bytes == 4) return use(std::integral_constant<std::size_t, 4>());
  if (bytes == 1) return use(std::integral_constant<std::size_t, 1>());
  use(bytes);
}

}  // namespace

void RowWords::Read(const ClearRows& rows, std::uint64_t first, std::uint32_t word, std::span<std::uint64_t> values) {
  const std::uint8_t* const lanes = rows.Read({.first = first, .step = 1, .count = values.size()}, scratch_).data();
  const std::size_t lane = rows.lane_bytes();
  WithBytesOfWord(rows, word, [&](auto bytes) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t value = 0;
      std::memcpy(&value, lanes + i * lane + 8 * word, bytes);
      values[i] = value;
    }
  });
}

void RowWords::Add(ClearRows& rows, std::uint64_t first, std::uint32_t word, std::span<const std::uint64_t> values) {
  const RowRun run{.first = first, .step = 1, .count = values.size()};
  const std::size_t lane = rows.lane_bytes();
  const std::uint32_t bits = BitsOfRowWord(rows.width(), word);
  std::uint8_t* lanes = rows.LanesAt(first);
  if (lanes == nullptr) {
    lanes = scratch_.Reserve(values.size() * lane);
    rows.CopyTo(run, lanes);
  }
  WithBytesOfWord(rows, word, [&](auto bytes) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::uint64_t value = 0;
      std::memcpy(&value, lanes + i * lane + 8 * word, bytes);
      value ^= LowBits(values[i], bits);
      std::memcpy(lanes + i * lane + 8 * word, &value, bytes);
    }
  });
  rows.Write(run, lanes);
}

}  // namespace duet
