#include "engine/ir/reducer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <utility>

#include "engine/ir/cells.h"

namespace duet {
namespace {

// What every part of one reduction's work is made from.
struct ReducerSetup {
  Op op;
  std::vector<Type> types;  // Of a partial result.
  std::uint64_t most_pairs;
  Timing timing;
  NodeCircuits& circuits;
};

// Combines pairs of partial results, at one level of the tree.
class PairCombiner {
 public:
  PairCombiner(const ReducerSetup& setup, std::uint32_t level)
      : cell_(CellOf(setup, level)),
        program_(cell_.graph, cell_.outputs, setup.most_pairs, setup.timing, setup.circuits) {}
  PairCombiner(const PairCombiner&) = delete;

  std::uint64_t most_pairs() const { return program_.chunk_rows(); }

  // `lanes` has the left values and then the right ones.
  void Run(std::span<const std::uint8_t* const> lanes, std::uint64_t pairs, std::span<std::uint8_t* const> places) {
    program_.Run(pairs, [&](std::uint32_t input, std::uint8_t* /*scratch*/) { return lanes[input]; }, places);
  }

 private:
  static Cell CellOf(const ReducerSetup& setup, std::uint32_t level) {
    Graph graph;
    std::array<Partial, 2> sides;
    for (Partial& side : sides) {
      for (const Type type : setup.types)
        side.push_back(graph.Input(graph.size(), type, Owner::kPublic, std::nullopt, type.width));
    }
    Partial both = Combine(graph, setup.op, level, sides[0], sides[1]);
    return {std::move(graph), std::move(both)};
  }

  const Cell cell_;
  RowProgram program_;
};

void CopyEverySecondLane(const std::uint8_t* from, std::size_t lane_bytes, std::uint64_t count, std::uint8_t* to) {
  const auto copy = [=](auto bytes) {
    for (std::uint64_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, from + 2 * i * bytes, bytes);
  };
  if (lane_bytes == 1) return copy(std::integral_constant<std::size_t, 1>());
  if (lane_bytes == 2) return copy(std::integral_constant<std::size_t, 2>());
  if (lane_bytes == 4) return copy(std::integral_constant<std::size_t, 4>());
  return lane_bytes == 8 ? copy(std::integral_constant<std::size_t, 8>()) : copy(lane_bytes);
}

SharedRows SingleRow(Type type, const std::uint8_t* lane) {
  ClearRows row = ClearRows::Zeros(type.width, 1);
  row.Write({.first = 0, .step = 1, .count = 1}, lane);
  return Shared(std::move(row));
}

// For a reduction whose result does not depend on the order. Each chunk is combined with the totals so far, lane by
// lane.
class RunningTotals final : public Reducer {
 public:
  explicit RunningTotals(const ReducerSetup& setup)
      : type_(setup.types[0]),
        lane_bytes_(LaneBytes(type_.width)),
        combiner_(setup, 0),
        totals_(buffers_[0].Reserve(combiner_.most_pairs() * lane_bytes_)),
        spare_(buffers_[1].Reserve(combiner_.most_pairs() * lane_bytes_)) {}

  void Add(std::span<const std::uint8_t* const> lanes, std::uint64_t rows) override {
    std::uint64_t done = 0;
    if (rows_ == 0) {
      done = rows_ = std::min(rows, combiner_.most_pairs());
      std::copy_n(lanes[0], rows_ * lane_bytes_, totals_);
    }
    for (; done < rows; done += rows_) TakeIn(lanes[0] + done * lane_bytes_, std::min(rows_, rows - done));
  }

  std::vector<SharedRows> Finish() override {
    while (rows_ > 1) {
      const std::uint64_t half = rows_ / 2;
      rows_ -= half;
      TakeIn(totals_ + rows_ * lane_bytes_, half);
    }
    return {SingleRow(type_, totals_)};
  }

 private:
  void TakeIn(const std::uint8_t* lanes, std::uint64_t rows) {
    combiner_.Run(std::array<const std::uint8_t*, 2>{totals_, lanes}, rows, {&spare_, 1});
    if (rows == rows_) return std::swap(totals_, spare_);
    std::copy_n(spare_, rows * lane_bytes_, totals_);
  }

  const Type type_;
  const std::size_t lane_bytes_;
  PairCombiner combiner_;
  std::array<LaneBuffer, 2> buffers_;
  std::uint8_t* totals_;
  std::uint8_t* spare_;
  std::uint64_t rows_ = 0;
};

// The tree of cells.h. Each level collects rows as pairs, and passes their combinations up when it is full.
class NeighbourTree final : public Reducer {
 public:
  NeighbourTree(ReducerSetup setup, bool has_several_results)
      : setup_(std::move(setup)), rows_(2 * setup_.most_pairs), has_several_results_(has_several_results) {
    setup_.most_pairs = combiners_.emplace_back(setup_, 0).most_pairs();
  }

  void Add(std::span<const std::uint8_t* const> lanes, std::uint64_t rows) override { AddTo(0, lanes, rows); }

  std::vector<SharedRows> Finish() override {
    for (std::size_t level = 0; level + 1 < levels_.size() || levels_[level].rows > 1; ++level) PassUp(level);
    std::vector<SharedRows> top;
    for (std::size_t i = has_several_results_ ? 0 : columns() - 1; i < columns(); ++i)
      top.push_back(SingleRow(setup_.types[i], levels_.back().sides[i]));
    return top;
  }

 private:
  struct Level {
    std::vector<LaneBuffer> buffers;
    // Each column's left rows, then each one's right rows, then each one's combinations. They start as zeros, which is
    // what an index is at the lowest level.
    std::vector<std::uint8_t*> sides;
    std::uint64_t rows = 0;
  };

  std::size_t columns() const { return setup_.types.size(); }
  std::size_t LaneBytesOf(std::size_t side) const { return LaneBytes(setup_.types[side % columns()].width); }

  void AddLevel() {
    const std::uint64_t pairs = std::min(setup_.most_pairs, (rows_ >> (levels_.size() + 1)) + 1);
    Level& level = levels_.emplace_back(Level{.buffers = std::vector<LaneBuffer>(3 * columns())});
    for (LaneBuffer& buffer : level.buffers)
      level.sides.push_back(buffer.Reserve(pairs * LaneBytesOf(level.sides.size())));
  }

  void AddTo(std::size_t index, std::span<const std::uint8_t* const> lanes, std::uint64_t rows) {
    if (index == levels_.size()) AddLevel();
    Level& level = levels_[index];
    for (std::uint64_t done = 0; done < rows;) {
      const std::uint64_t count = std::min(rows - done, 2 * setup_.most_pairs - level.rows);
      for (std::uint64_t first = 0; first < std::min<std::uint64_t>(count, 2); ++first) {
        const std::uint64_t row = level.rows + first;
        for (std::size_t i = 0; i < lanes.size(); ++i) {
          CopyEverySecondLane(lanes[i] + (done + first) * LaneBytesOf(i), LaneBytesOf(i), (count - first + 1) / 2,
                              level.sides[row % 2 * columns() + i] + row / 2 * LaneBytesOf(i));
        }
      }
      done += count;
      level.rows += count;
      if (level.rows == 2 * setup_.most_pairs) PassUp(index);
    }
  }

  // A last row that has no neighbour goes up as it is.
  void PassUp(std::size_t index) {
    Level& level = levels_[index];
    const std::uint64_t rows = std::exchange(level.rows, 0);
    const std::span<std::uint8_t* const> combined = std::span(level.sides).last(columns());
    if (rows > 1) CombinerOf(index).Run({level.sides.data(), 2 * columns()}, rows / 2, combined);
    for (std::size_t i = 0; rows % 2 == 1 && i < columns(); ++i)
      std::copy_n(level.sides[i] + rows / 2 * LaneBytesOf(i), LaneBytesOf(i), combined[i] + rows / 2 * LaneBytesOf(i));
    AddTo(index + 1, {combined.data(), columns()}, DivideRoundingUp(rows, 2));
  }

  // Only an index depends on the level.
  PairCombiner& CombinerOf(std::size_t level) {
    if (setup_.op != Op::kArgMin && setup_.op != Op::kArgMax) return combiners_[0];
    while (combiners_.size() <= level) combiners_.emplace_back(setup_, combiners_.size());
    return combiners_[level];
  }

  ReducerSetup setup_;
  const std::uint64_t rows_;  // Rounded up to whole pairs.
  const bool has_several_results_;
  std::deque<PairCombiner> combiners_;
  std::deque<Level> levels_;
};

template <typename Lane>
ClearRows RunningSumsOf(const ClearRows& rows) {
  constexpr std::uint64_t kRowsAtOnce = 1024;
  ClearRows sums = ClearRows::Zeros(rows.width(), rows.rows());
  const auto mask = static_cast<Lane>(~__uint128_t{} >> (kBlockBits - rows.width()));
  SecretVector<Lane> lanes(std::min(kRowsAtOnce, rows.rows()));
  Lane total = 0;
  for (std::uint64_t first = 0; first < rows.rows(); first += kRowsAtOnce) {
    const RowRun run{.first = first, .step = 1, .count = std::min(kRowsAtOnce, rows.rows() - first)};
    rows.CopyTo(run, AsMutableBytes(lanes).data());
    for (Lane& lane : lanes) lane = (total += lane) & mask;
    sums.Write(run, AsMutableBytes(lanes).data());
  }
  return sums;
}

}  // namespace

ClearRows RunningSums(const ClearRows& rows) {
  if (rows.width() <= 16)
    return rows.width() <= 8 ? RunningSumsOf<std::uint8_t>(rows) : RunningSumsOf<std::uint16_t>(rows);
  if (rows.width() <= 32) return RunningSumsOf<std::uint32_t>(rows);
  return rows.width() <= 64 ? RunningSumsOf<std::uint64_t>(rows) : RunningSumsOf<__uint128_t>(rows);
}

std::unique_ptr<Reducer> ReducerFor(const Graph& graph, const GraphNode& reduction, Timing timing,
                                    NodeCircuits& circuits) {
  ReducerSetup setup{.op = reduction.op,
                     .most_pairs = DivideRoundingUp(graph[reduction.operands[0]].rows, 2),
                     .timing = timing,
                     .circuits = circuits};
  for (const NodeId operand : reduction.operands) setup.types.push_back(graph[operand].type);
  const bool gives_index = reduction.op == Op::kArgMin || reduction.op == Op::kArgMax;
  if (gives_index) setup.types.push_back(reduction.type);
  if (gives_index || reduction.op == Op::kFirst || reduction.type.is_float())
    return std::make_unique<NeighbourTree>(std::move(setup), !reduction.results.empty());
  return std::make_unique<RunningTotals>(setup);
}

}  // namespace duet
