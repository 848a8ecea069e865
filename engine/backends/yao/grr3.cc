// Garbled row reduction with free XOR (Pinkas, Schneider, Smart, Williams 2009, §4), in the random oracle model.
//
// A row is the two labels' colours, and its pad is one SHA-256 of the job's key, both labels, the table's number and
// the row. The first row's pad is its output label, so three rows are sent. The paper's other hash, which is the XOR of
// one hash for each label, cancels when a gate reads one wire twice.
#include "engine/backends/yao/scheme.h"
#include "engine/crypto/short_sha.h"

namespace duet {
namespace {

class RowPads {
 public:
  explicit RowPads(const TableRun& tables) : sha_(tables.key, 2 * sizeof(Block) + kPlaceBytes), first_(tables.first) {}

  Block operator()(std::size_t n, std::uint64_t row, const Block& a, const Block& b) {
    return sha_.Set(0, a).Set(sizeof(Block), b).Set(2 * sizeof(Block), 4 * (first_ + n) + row, kPlaceBytes).Hash()[0];
  }

 private:
  static constexpr std::size_t kPlaceBytes = 7;

  ShortSha256 sha_;
  const std::uint64_t first_;
};

void GarbleThreeRows(GateKind /*kind*/, const GateRun& run, const TableRun& tables, const Block& offset) {
  RowPads pads(tables);
  ForEachGate(run, [&](std::size_t n, Block a, Block b) {
    // The label for 0 that would make a row of zeros.
    const auto pad_less_value = [&](std::uint64_t row) {
      const std::uint64_t left = BitOf(a, 0) ^ (row >> 1);
      const std::uint64_t right = BitOf(b, 0) ^ (row & 1);
      return pads(n, row, a ^ Times(left, offset), b ^ Times(right, offset)) ^ Times(left & right, offset);
    };
    const Block zero = pad_less_value(0);
    for (std::uint64_t row = 1; row < 4; ++row) tables.tables[3 * n + row - 1] = pad_less_value(row) ^ zero;
    return zero;
  });
}

// It reads every row: to a garbler who cheats, and times it, the colours are the values.
void EvaluateThreeRows(GateKind /*kind*/, const GateRun& run, const TableRun& tables) {
  RowPads pads(tables);
  ForEachGate(run, [&](std::size_t n, Block a, Block b) {
    const std::uint64_t row = 2 * BitOf(a, 0) + BitOf(b, 0);
    Block label = pads(n, row, a, b);
    for (std::uint64_t each = 1; each < 4; ++each)
      label ^= Times(((row ^ each) - 1) >> 63, tables.tables[3 * n + each - 1]);
    return label;
  });
}

}  // namespace

constexpr Scheme kGrr3 = {
    .name = "grr3", .free_xor = true, .table_blocks = 3, .garble = GarbleThreeRows, .evaluate = EvaluateThreeRows};

}  // namespace duet
