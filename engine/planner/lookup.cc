#include "engine/planner/lookup.h"

namespace duet {
namespace {

constexpr std::uint32_t kStatisticalKeyBits = 40;
constexpr std::uint64_t kMostRowsScanned = 64;

class LookupExpander {
 public:
  LookupExpander(Ordering& ordering, const std::vector<NodeId>& operands, std::uint32_t key_bits)
      : ordering_(ordering),
        graph_(ordering.graph()),
        keys_(operands[0]),
        table_(operands[1]),
        columns_(operands.begin() + 2, operands.end()),
        key_rows_(graph_[keys_].rows),
        table_rows_(graph_[table_].rows),
        key_type_(Unsigned(std::min(key_bits, std::max({graph_[keys_].bits, graph_[table_].bits, 1U})))) {
    for (const NodeId column : columns_) results_.push_back(NarrowTypeOf(graph_[column]));
  }

  std::vector<NodeId> Run() {
    if (graph_[keys_].is_array && !ScanIsCheaper()) return graph_.Unpack(Merge(), results_);
    return graph_.Unpack(key_rows_ <= table_rows_ ? ScanForEachKey() : ScanForEachRow(), results_);
  }

 private:
  bool ScanIsCheaper() const {
    const std::uint64_t rows = key_rows_ + table_rows_;
    return std::min(key_rows_, table_rows_) <= kMostRowsScanned &&
           key_rows_ * table_rows_ <= 2 * RowNetwork{RowNetwork::Kind::kMerger, rows, table_rows_}.Pairs() + rows +
                                          ordering_.CostOfOrdering(keys_) + ordering_.CostOfOrdering(table_);
  }

  NodeId Cut(NodeId keys) { return ordering_.Narrowed(keys, key_type_); }
  NodeId RowOf(NodeId array, std::uint64_t row) { return graph_.Element(graph_.Pieces(array, row, 1)[0]); }

  // With the columns, or with one row of them, as a result is laid out.
  NodeId ResultOf(NodeId found, std::optional<std::uint64_t> row) {
    std::vector<NodeId> parts = {found};
    for (const NodeId column : columns_)
      parts.push_back(ordering_.Narrowed(row ? RowOf(column, *row) : column, results_[parts.size()]));
    return graph_.Pack(parts);
  }

  NodeId ScanForEachKey() {
    const NodeId table = Cut(table_);
    std::vector<ViewPiece> results;
    for (std::uint64_t row = 0; row < key_rows_; ++row) {
      const NodeId matches = graph_.Apply(Op::kEqual, {table, Cut(RowOf(keys_, row))});
      const NodeId first = graph_.Reduce(Op::kFirst, ResultOf(matches, std::nullopt));
      const NodeId result =
          graph_.Apply(Op::kSelect, {graph_.Field(first, 0, kBool), first, graph_.Constant(graph_[first].type, 0)});
      if (!graph_[keys_].is_array) return result;
      results.push_back(graph_.Pieces(result, 0, 1)[0]);
    }
    return graph_.Array(graph_[results[0].node].type, results);
  }

  NodeId ScanForEachRow() {
    const NodeId keys = Cut(keys_);
    std::optional<NodeId> result;
    for (std::uint64_t row = table_rows_; row-- > 0;) {
      const NodeId here = ResultOf(graph_.Constant(kBool, 1), row);
      const NodeId later = result ? *result : graph_.Constant(graph_[here].type, 0);
      result = graph_.Apply(Op::kSelect, {graph_.Apply(Op::kEqual, {keys, Cut(RowOf(table_, row))}), here, later});
    }
    return result.value();
  }

  // Whether each row's key, from that bit on, differs from the one before it.
  NodeId RunStarts(NodeId sorted, std::uint32_t first_key_bit) {
    const std::uint64_t rows = graph_[sorted].rows;
    const auto keys = [&](std::uint64_t first) {
      return graph_.Field(graph_.Slice(sorted, first, rows - 1), first_key_bit, key_type_);
    };
    const NodeId differs = graph_.Apply(Op::kNot, {graph_.Apply(Op::kEqual, {keys(0), keys(1)})});
    return ordering_.Concat(graph_.Constant(kBool, 1), differs);
  }

  // A row of the merge is its columns, a bit that is clear only in a row of the table that counts, and its key.
  NodeId Merge() {
    std::vector<NodeId> table = ordering_.Sorted(table_, [&](NodeId keys) { return Cut(keys); }, columns_);
    const NodeId is_repeat =
        columns_.empty() ? graph_.Constant(kBool, 0) : graph_.Apply(Op::kNot, {RunStarts(table[0], 0)});
    table.push_back(is_repeat);
    std::ranges::rotate(table, table.begin() + 1);
    const NodeId table_run = graph_.Pack(table);
    const std::uint32_t column_bits = graph_[table_run].type.width - 1 - key_type_.width;

    const Ordering::Ordered keys = ordering_.InOrder(Cut(keys_));
    const NodeId key_run =
        graph_.Pack({graph_.Constant(Unsigned(column_bits + 1), mpz_class(1) << column_bits), keys.rows});
    const Ordering::Ordered merged = ordering_.Merged(table_run, key_run, column_bits);

    std::vector<NodeId> parts = {RunStarts(merged.rows, column_bits + 1),
                                 graph_.Apply(Op::kNot, {graph_.Field(merged.rows, column_bits, kBool)})};
    if (column_bits > 0) parts.push_back(graph_.Field(merged.rows, 0, Unsigned(column_bits)));
    const NodeId results = graph_.Field(ordering_.CarryDown(graph_.Pack(parts)), 1, Unsigned(column_bits + 1));
    return ordering_.Undo(keys.moves, graph_.Slice(ordering_.Undo(merged.moves, results), table_rows_, key_rows_));
  }

  Ordering& ordering_;
  Graph& graph_;
  const NodeId keys_;
  const NodeId table_;
  const std::vector<NodeId> columns_;
  const std::uint64_t key_rows_;
  const std::uint64_t table_rows_;
  const Type key_type_;
  std::vector<Type> results_ = {kBool};
};

}  // namespace

std::uint64_t RowsWithCutKeys(const Graph& graph, const GraphNode& lookup) {
  const GraphNode& keys = graph[lookup.operands[0]];
  const GraphNode& table = graph[lookup.operands[1]];
  return keys.type.is_text() && (keys.owner | table.owner) == Owner::kJoint ? keys.rows + table.rows : 0;
}

std::uint32_t CutKeyBits(const Graph& graph, const GraphNode& lookup, const mpz_class& all_rows) {
  const mpz_class pairs = graph[lookup.operands[0]].rows * graph[lookup.operands[1]].rows;
  const mpz_class most = (pairs * all_rows - 1) / RowsWithCutKeys(graph, lookup);
  return kStatisticalKeyBits + (most > 0 ? mpz_sizeinbase(most.get_mpz_t(), 2) : 0);
}

std::vector<NodeId> ExpandLookup(Ordering& ordering, const std::vector<NodeId>& operands, std::uint32_t key_bits) {
  return LookupExpander(ordering, operands, key_bits).Run();
}

}  // namespace duet
