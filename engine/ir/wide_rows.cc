#include "engine/ir/wide_rows.h"

#include <algorithm>
#include <cstring>

namespace duet {
namespace {

// Calls `work(words, bytes that a lane has of its last word)`, with constants for the usual lanes.
void WithShapeOfLane(const ClearRows& rows, const auto& work) {
  WithWordsOfRow(rows.width(), [&](auto words) {
    const std::size_t last = rows.lane_bytes() - 8 * (words - 1);
    if (last == 8) return work(words, std::integral_constant<std::size_t, 8>());
    if (last == 4) return work(words, std::integral_constant<std::size_t, 4>());
    if (last == 3) return work(words, std::integral_constant<std::size_t, 3>());
    if (last == 2) return work(words, std::integral_constant<std::size_t, 2>());
    if (last == 1) return work(words, std::integral_constant<std::size_t, 1>());
    work(words, std::min<std::size_t>(last, 7));  // It is below 8 by now, which GCC 14 does not see.
  });
}

}  // namespace

void WideRows::Read(const ClearRows& rows, std::uint64_t first, std::uint64_t count, std::uint64_t* words) {
  const std::uint8_t* lane = rows.Read({.first = first, .step = 1, .count = count}, scratch_).data();
  WithShapeOfLane(rows, [&](auto per_row, auto last_bytes) {
    const std::size_t whole = 8 * (per_row - 1);
    for (std::uint64_t row = 0; row < count; ++row, lane += whole + last_bytes, words += per_row) {
      std::uint64_t last = 0;
      std::memcpy(words, lane, whole);
      std::memcpy(&last, lane + whole, last_bytes);
      words[per_row - 1] = last;
    }
  });
}

void WideRows::Write(ClearRows& rows, std::uint64_t first, std::uint64_t count, const std::uint64_t* words) {
  std::uint8_t* lanes = rows.LanesAt(first);
  if (lanes == nullptr) lanes = scratch_.Reserve(count * rows.lane_bytes());
  const std::uint64_t mask = ~std::uint64_t{0} >> ((0 - rows.width()) % 64);
  WithShapeOfLane(rows, [&](auto per_row, auto last_bytes) {
    const std::size_t whole = 8 * (per_row - 1);
    std::uint8_t* lane = lanes;
    for (std::uint64_t row = 0; row < count; ++row, lane += whole + last_bytes, words += per_row) {
      const std::uint64_t last = words[per_row - 1] & mask;
      std::memcpy(lane, words, whole);
      std::memcpy(lane + whole, &last, last_bytes);
    }
  });
  rows.Write({.first = first, .step = 1, .count = count}, lanes);
}

SecretArray<std::uint64_t> AllWordsOf(const ClearRows& rows) {
  const std::size_t words = WordsOfWidth(rows.width());
  SecretArray<std::uint64_t> all((rows.rows() + 1) * words);
  WideRows reader;
  for (std::uint64_t first = 0; first < rows.rows(); first += WideRows::kBatch)
    reader.Read(rows, first, std::min(WideRows::kBatch, rows.rows() - first), &all[first * words]);
  std::fill_n(&all[rows.rows() * words], words, 0);
  return all;
}

SharedRows RowsOfWords(std::uint32_t width, std::uint64_t rows, const std::uint64_t* words) {
  SharedRows result = Shared(ClearRows::Zeros(width, rows));
  WideRows writer;
  for (std::uint64_t first = 0; first < rows; first += WideRows::kBatch)
    writer.Write(*result, first, std::min(WideRows::kBatch, rows - first), words + first * WordsOfWidth(width));
  return result;
}

std::uint64_t BytesOfWidestResult(const GraphNode& node) {
  std::uint64_t words = 0;
  for (const NodeResult& result : node.results) words = std::max<std::uint64_t>(words, WordsOfWidth(result.type.width));
  return words * sizeof(std::uint64_t);
}

}  // namespace duet
