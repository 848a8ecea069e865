#include "engine/ir/clear_runs.h"

#include <algorithm>

namespace duet {
namespace {

const std::uint8_t* AllFlags(const ClearRows& flags, LaneBuffer& buffer) {
  return flags.Read({.first = 0, .step = 1, .count = flags.rows()}, buffer).data();
}

std::uint64_t FlagOfLess(std::uint64_t a, std::uint64_t b) { return (__uint128_t{a} - b) >> 127; }

SharedRows ScannedColumn(const std::uint8_t* starts, const ClearRows& column, const Combiner& combiner) {
  SharedRows scanned = Shared(ClearRows::Zeros(column.width(), column.rows()));
  WideRows rows;
  WithWordsOfRow(column.width(), [&](auto words) {
    SecretVector<std::uint64_t> room((1 + WideRows::kBatch) * words, 0);  // The row before a batch comes first.
    std::uint64_t* const batch = room.data() + words;
    for (std::uint64_t first = 0; first < column.rows(); first += WideRows::kBatch) {
      const std::uint64_t count = std::min(WideRows::kBatch, column.rows() - first);
      rows.Read(column, first, count, batch);
      for (std::uint64_t i = first == 0 ? 1 : 0; i < count; ++i)
        combiner.Step(words, ~MaskOfFlag(starts[first + i]), batch + i * words - words, batch + i * words);
      rows.Write(*scanned, first, count, batch);
      std::copy_n(batch + (count - 1) * words, std::size_t{words}, room.data());
    }
  });
  return scanned;
}

// The rows that are dropped fill the array from its end, so that as much is written however many are kept.
SharedRows CompactedColumn(const std::uint8_t* keeps, const ClearRows& column, std::uint64_t wanted) {
  SecretArray<std::uint64_t> parted(column.rows() * WordsOfWidth(column.width()));
  WideRows rows;
  WithWordsOfRow(column.width(), [&](auto words) {
    SecretArray<std::uint64_t> batch(WideRows::kBatch * words);
    std::uint64_t kept = 0;
    for (std::uint64_t first = 0; first < column.rows(); first += WideRows::kBatch) {
      const std::uint64_t count = std::min(WideRows::kBatch, column.rows() - first);
      rows.Read(column, first, count, batch.data());
      for (std::uint64_t i = 0; i < count; ++i) {
        const std::uint64_t mask = MaskOfFlag(keeps[first + i]);
        const std::uint64_t place = ByMask(mask, kept, column.rows() - 1 - (first + i - kept));
        for (std::size_t word = 0; word < words; ++word) parted[place * words + word] = batch[i * words + word] & mask;
        kept -= mask;
      }
    }
  });
  return RowsOfWords(column.width(), wanted, parted.data());
}

// A count past the rows of the result is as good as those. There is one more, of zero.
SecretArray<std::uint32_t> CountsUpTo(const ClearRows& counts, std::uint64_t most) {
  const std::size_t words = WordsOfWidth(counts.width());
  SecretArray<std::uint32_t> small(counts.rows() + 1);
  SecretArray<std::uint64_t> batch(WideRows::kBatch * words);
  WideRows rows;
  for (std::uint64_t first = 0; first < counts.rows(); first += WideRows::kBatch) {
    const std::uint64_t count = std::min(WideRows::kBatch, counts.rows() - first);
    rows.Read(counts, first, count, batch.data());
    for (std::uint64_t i = 0; i < count; ++i) {
      std::uint64_t is_more = FlagOfLess(most, batch[i * words]);
      for (std::size_t word = 1; word < words; ++word) is_more |= FlagOfLess(0, batch[i * words + word]);
      small[first + i] = ByMask(MaskOfFlag(is_more), most, batch[i * words]);
    }
  }
  small[counts.rows()] = 0;
  return small;
}

// Each step either takes the next row or gives a copy, so there are as many whatever the counts. It calls
// `step(row, mask that is set if it takes that row and there are copies of it, place, copy's number)`, and the last
// call for a place counts. The row and the place may be one past their ends.
void ForEachRepeatStep(const SecretArray<std::uint32_t>& counts, std::uint64_t places, const auto& step) {
  const std::uint64_t rows = counts.size() - 1;
  for (std::uint64_t row = 0, place = 0, left = 0, number = 0; row + place < rows + places;) {
    const std::uint64_t has_copies = FlagOfLess(0, left);
    const std::uint64_t takes = MaskOfFlag(FlagOfLess(row, rows) & ~(has_copies & FlagOfLess(place, places)));
    const std::uint64_t begins = takes & MaskOfFlag(FlagOfLess(0, counts[row]));
    step(row, begins, place, number);
    left = ByMask(takes, counts[row], left - has_copies);
    number = (number + 1 + takes) & ~begins;
    row -= takes;
    place += 1 + takes;
  }
}

SharedRows RepeatedColumn(const SecretArray<std::uint32_t>& counts, const ClearRows& column, std::uint64_t rows) {
  const SecretArray<std::uint64_t> all = AllWordsOf(column);
  SecretArray<std::uint64_t> copies((rows + 1) * WordsOfWidth(column.width()));
  WithWordsOfRow(column.width(), [&](auto words) {
    SecretVector<std::uint64_t> current(words, 0);
    ForEachRepeatStep(counts, rows, [&](std::uint64_t row, std::uint64_t begins, std::uint64_t place, std::uint64_t) {
      for (std::size_t word = 0; word < words; ++word)
        copies[place * words + word] = current[word] = ByMask(begins, all[row * words + word], current[word]);
    });
  });
  return RowsOfWords(column.width(), rows, copies.data());
}

}  // namespace

std::vector<SharedRows> ScanRunsOfRows(std::span<const SharedRows> operands, std::span<const Combiner> combiners) {
  LaneBuffer buffer;
  const std::uint8_t* const starts = AllFlags(*operands[0], buffer);
  std::vector<SharedRows> results;
  for (const Combiner& combiner : combiners)
    results.push_back(ScannedColumn(starts, *operands[1 + results.size()], combiner));
  return results;
}

std::vector<SharedRows> CompactRows(std::span<const SharedRows> operands, std::uint64_t rows) {
  LaneBuffer buffer;
  const std::uint8_t* const keeps = AllFlags(*operands[0], buffer);
  std::uint64_t kept = 0;
  for (std::uint64_t row = 0; row < operands[0]->rows(); ++row) kept += keeps[row];
  const std::uint64_t has_more = FlagOfLess(rows, kept);
  std::vector results = {RowsOfWords(1, 1, &has_more)};
  for (const SharedRows& column : operands) results.push_back(CompactedColumn(keeps, *column, rows));
  return results;
}

std::vector<SharedRows> RepeatRows(std::span<const SharedRows> operands, std::uint64_t rows,
                                   std::uint32_t number_bits) {
  const SecretArray<std::uint32_t> counts = CountsUpTo(*operands[0], rows);
  std::vector<SharedRows> results;
  {
    SecretArray<std::uint64_t> numbers(rows + 1);
    ForEachRepeatStep(counts, rows, [&](std::uint64_t, std::uint64_t, std::uint64_t place, std::uint64_t number) {
      numbers[place] = number & ((std::uint64_t{1} << number_bits) - 1);
    });
    results.push_back(RowsOfWords(32, rows, numbers.data()));
  }
  for (const SharedRows& column : operands.subspan(1)) results.push_back(RepeatedColumn(counts, *column, rows));
  return results;
}

std::uint64_t BytesOfMovingRows(const Graph& graph, const GraphNode& node) {
  const std::uint64_t rows = graph[node.operands[0]].rows;
  return (rows + node.rows) * BytesOfWidestResult(node) + rows * sizeof(std::uint32_t);
}

}  // namespace duet
