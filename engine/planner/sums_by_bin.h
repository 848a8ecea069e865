// A lookup whose results are only added up, as a match whose bins are added up. factored_sums.h gives the terms.
//
// Either side can query. If the keys' owner does, each bin has shares of the table's columns, and that party has the
// totals of its own rows there. If the table's owner does, which suits a table that is much the smaller, the totals are
// the payload, and that party has its columns in the clear.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/planner/factored_sums.h"
#include "engine/planner/messages.h"

namespace duet {

// The operands of a lookup, in the new graph. Each side's keys are packed, and copied to one party.
struct MatchOperands {
  NodeId keys;
  NodeId table_keys;
  std::vector<NodeId> columns;
  std::uint32_t statistical_bits;
  LookupAttribute attribute;
};

// Which side of a lookup puts its keys in bins.
enum class Querier : std::uint8_t { kKeys, kTable };

// A graph that is being rebuilt, whose nodes that are not joint have all been added.
struct Rebuilding {
  const Graph& from;
  const std::vector<Bounds>& bounds;  // By the nodes of `from`, as are the next two.
  const std::vector<std::optional<NodeId>>& lookup_of;
  const std::vector<NodeId>& places;
  Graph& to;
};

class SumsByBin {
 public:
  // What a way of adding up takes, beside the match itself.
  struct Size {
    std::uint32_t payload_bits = 0;
    std::uint64_t ots_per_bin = 0;
    std::uint64_t bits_per_bin = 0;  // That those OTs carry.
  };

  // The arguments outlive it.
  SumsByBin(const Rebuilding& rebuilding, const LookupUses& uses, MatchOperands operands);

  Size SizeWith(Querier querier) const;
  void AddMatch(Querier querier);
  // The value of one of the lookup's reductions, once the single values that it reads have their places.
  NodeId AddReduction(NodeId id);

 private:
  // A column of the keys' owner's, and the width of the sum's ring.
  using Own = std::pair<Polynomial, std::uint32_t>;
  // What stands for the lookup's results, and then for the nodes that have been made from them.
  struct Results {
    std::vector<NodeId> values;
    std::map<NodeId, NodeId> made;
  };

  Type TypeOfTotals(const Own& own, std::uint64_t rows) const;
  Type TypeByKey(const Own& own) const { return TypeOfTotals(own, operands_.attribute.has_distinct_keys ? 1 : rows_); }
  bool SelectsSharedValue(const Product& by_key, const Own& own) const;
  Type TypeOfGaps(const Product& by_key, Type ring) const;
  NodeId Remade(NodeId id, Results& results);
  NodeId ValueOf(const Product& product, Type type, Results& results);
  NodeId ColumnOf(const Own& own, Type type);
  NodeId AddTerm(const Product& by_key, const Own& own, Type ring);
  NodeId SumOfProducts(NodeId shared, NodeId held, Type ring);

  Rebuilding graphs_;
  const LookupUses& uses_;
  const MatchOperands operands_;
  const std::uint64_t rows_;
  Querier querier_ = Querier::kKeys;
  std::map<Own, NodeId> totals_;  // By bin, of the columns that meet the lookup's results.
  std::map<std::pair<Product, std::uint32_t>, NodeId> in_rings_;  // Shared values, by their rings' widths.
  Results by_bin_;
  Results if_not_found_;
};

}  // namespace duet
