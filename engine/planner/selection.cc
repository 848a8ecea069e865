#include "engine/planner/selection.h"

#include <algorithm>
#include <set>

namespace duet {
namespace {

// The rounds of one comparison count for as much as selecting this many rows.
constexpr std::uint64_t kRowsPerComparison = 1024;
// Ranges this close together share a search.
constexpr std::uint64_t kMostRowsBetween = 64;
// Past this, a sort counts as read whole.
constexpr std::size_t kMostRanges = 64;

// A pair is compared and swapped.
std::uint64_t CostOfMerge(std::array<std::uint64_t, 2> rows) {
  const RowNetwork merger{RowNetwork::Kind::kMerger, rows[0] + rows[1], rows[0]};
  return 2 * merger.Pairs() + kRowsPerComparison * merger.Layers().size();
}

RowRange RangeOf(const ViewPiece& piece) {
  const std::uint64_t last = piece.first + piece.step * (piece.count - 1);
  return {std::min(piece.first, last), std::max(piece.first, last) - std::min(piece.first, last) + 1};
}

std::vector<RowRange> Joined(std::vector<RowRange> ranges) {
  std::ranges::sort(ranges, {}, &RowRange::first);
  std::vector<RowRange> joined;
  for (const RowRange& range : ranges) {
    if (joined.empty() || range.first > joined.back().first + joined.back().count + kMostRowsBetween)
      joined.push_back(range);
    joined.back().count = std::max(joined.back().count, range.first + range.count - joined.back().first);
  }
  return joined;
}

}  // namespace

// A table's row i has a place from i to i plus the other's length, which rules out some rows at once. From then on,
// each table has at least the rows that come before the wanted ones, and at most those and the wanted ones.
HalvingSearch::HalvingSearch(std::array<std::uint64_t, 2> rows, RowRange wanted) : among_left(wanted) {
  for (const std::size_t side : {0, 1}) {
    const std::uint64_t first = wanted.first - std::min(wanted.first, rows.at(1 - side));
    left.at(side) = std::min(rows.at(side), wanted.first + wanted.count) - first;
    candidates.at(side) = {first, left.at(side)};
    among_left.first -= first;
  }
  while (std::ranges::min(left) > wanted.count) {
    const std::uint64_t dropped = (std::ranges::min(left) - wanted.count + 1) / 2;
    const std::uint64_t last = among_left.first + wanted.count - 1;
    left = {left[0] - dropped, left[1] - dropped};
    // If a probed row is the lesser, it and the rows before it push all that the other table drops past `last`.
    steps.push_back({{last - left[1], last - left[0]}, dropped});
    among_left.first -= dropped;
  }
}

bool SearchesAreCheaper(std::array<std::uint64_t, 2> rows, std::span<const RowRange> wanted) {
  std::uint64_t cost = 0;
  for (const RowRange& range : wanted) {
    const HalvingSearch search(rows, range);
    std::uint64_t left = search.candidates[0].count + search.candidates[1].count;
    for (const HalvingSearch::Step& step : search.steps) {
      left -= 2 * step.dropped;
      cost += left + kRowsPerComparison;
    }
    cost += CostOfMerge(search.left);
  }
  return cost < CostOfMerge(rows);
}

std::map<NodeId, std::vector<RowRange>> RowsReadOfSorts(const Graph& graph, const std::vector<bool>& live) {
  const auto is_sorted = [&](NodeId id) {
    return graph[id].op == Op::kResult && graph[graph[id].operands[0]].op == Op::kSort;
  };
  std::map<NodeId, std::vector<RowRange>> read;
  std::set<NodeId> read_whole;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands) {
      if (is_sorted(operand)) read_whole.insert(graph[operand].operands[0]);
    }
    for (const ViewPiece& piece : graph[id].pieces()) {
      if (is_sorted(piece.node)) read[graph[piece.node].operands[0]].push_back(RangeOf(piece));
    }
  }
  for (auto& [sort, ranges] : read) ranges = Joined(std::move(ranges));
  std::erase_if(read,
                [&](const auto& sort) { return read_whole.contains(sort.first) || sort.second.size() > kMostRanges; });
  return read;
}

std::uint64_t PlaceAmong(std::span<const RowRange> ranges, std::uint64_t row) {
  std::uint64_t place = 0;
  for (const auto& [first, count] : ranges) place += std::clamp(row, first, first + count) - first;
  return place;
}

}  // namespace duet
