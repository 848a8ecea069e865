#include "engine/planner/lookup.h"

namespace duet {
namespace {

constexpr std::uint32_t kStatisticalKeyBits = 40;
constexpr std::uint64_t kMostRowsScanned = 64;
// Of the rows that are scanned, times the columns.
constexpr std::uint64_t kMostCellsScanned = 1024;
constexpr const char* kFoundColumn = "found";
constexpr const char* kSpareColumn = "is spare";

std::uint32_t BitsOfKey(const Graph& graph, NodeId key, NodeId table_key, std::uint32_t text_bits) {
  const std::uint32_t bits = std::max({graph[key].bits, graph[table_key].bits, 1U});
  return graph[key].type.is_text() ? std::min(bits, text_bits) : bits;
}

class LookupExpander {
 public:
  LookupExpander(Ordering& ordering, NodeId keys, NodeId table, const ColumnTable& columns, Type key_type)
      : ordering_(ordering),
        graph_(ordering.graph()),
        keys_(keys),
        table_(table),
        columns_(columns),
        key_rows_(graph_[keys_].rows),
        table_rows_(graph_[table_].rows),
        key_type_(key_type) {}

  ColumnTable Run() {
    if (graph_[keys_].is_array && !ScanIsCheaper()) return Merge();
    return key_rows_ <= table_rows_ ? ScanForEachKey() : ScanForEachRow();
  }

 private:
  bool ScanIsCheaper() const {
    const std::uint64_t rows = key_rows_ + table_rows_;
    const std::uint64_t scanned = std::min(key_rows_, table_rows_);
    return scanned <= kMostRowsScanned && scanned * (columns_.size() + 1) <= kMostCellsScanned &&
           key_rows_ * table_rows_ <= 2 * RowNetwork{RowNetwork::Kind::kMerger, rows, table_rows_}.Pairs() + rows +
                                          ordering_.CostOfOrdering(keys_) + ordering_.CostOfOrdering(table_);
  }

  NodeId Shortened(NodeId keys) { return graph_.Field(keys, 0, key_type_); }
  NodeId ZeroLike(NodeId value) { return graph_.Constant(graph_[value].type, 0); }

  ColumnTable ScanForEachKey() {
    const NodeId table = Shortened(table_);
    const ColumnTable columns = columns_.Map([&](NodeId column) { return ordering_.Narrowed(column); });
    ColumnTable result;
    std::vector<std::vector<ViewPiece>> pieces(columns.size() + 1);
    for (std::uint64_t row = 0; row < key_rows_; ++row) {
      result =
          ColumnTable(kFoundColumn, graph_.Apply(Op::kEqual, {table, Shortened(graph_.Row(keys_, row))})).Add(columns);
      result = result.With(graph_.First(result.columns()));
      const NodeId found = result[kFoundColumn];
      result = ColumnTable(kFoundColumn, found).Add(result.Like(columns).Map([&](NodeId value) {
        return graph_.Apply(Op::kSelect, {found, value, ZeroLike(value)});
      }));
      for (std::size_t i = 0; i < result.size(); ++i) pieces[i].push_back(graph_.Pieces(result.columns()[i], 0, 1)[0]);
    }
    std::size_t place = 0;
    return graph_[keys_].is_array
               ? result.Map([&](NodeId value) { return graph_.Array(graph_[value].type, pieces[place++]); })
               : result;
  }

  ColumnTable ScanForEachRow() {
    const NodeId keys = Shortened(keys_);
    std::optional<ColumnTable> later;
    for (std::uint64_t row = table_rows_; row-- > 0;) {
      const ColumnTable here =
          ColumnTable(kFoundColumn, graph_.Constant(kBool, 1)).Add(columns_.Map([&](NodeId column) {
            const Type type = NarrowTypeOf(graph_[column]);
            return graph_.Field(graph_.Row(column, row), 0, type);
          }));
      const NodeId matches = graph_.Apply(Op::kEqual, {keys, Shortened(graph_.Row(table_, row))});
      std::size_t place = 0;
      later = here.Map([&](NodeId value) {
        return graph_.Apply(Op::kSelect, {matches, value, later ? later->columns()[place++] : ZeroLike(value)});
      });
    }
    return later.value();
  }

  // Whether each row's key differs from the one before it.
  NodeId RunStarts(NodeId sorted) {
    const std::uint64_t rows = graph_[sorted].rows;
    const NodeId repeats =
        graph_.Apply(Op::kEqual, {graph_.Slice(sorted, 0, rows - 1), graph_.Slice(sorted, 1, rows - 1)});
    const NodeId differs = graph_.Apply(Op::kNot, {repeats});
    return graph_.Concat(graph_.Constant(kBool, 1), differs);
  }

  // A row of the merge is spare unless it is the table's first with its key.
  ColumnTable Merge() {
    const ColumnTable table = ordering_.Sorted(table_, [&](NodeId keys) { return Shortened(keys); }, columns_);
    const NodeId is_repeat = columns_.size() == 0 ? graph_.Fill(table_rows_, graph_.Constant(kBool, 0))
                                                  : graph_.Apply(Op::kNot, {RunStarts(table[kKeyColumn])});
    ColumnTable table_run = table.Like(columns_);
    ColumnTable key_run = table_run.Map([&](NodeId column) { return graph_.Fill(key_rows_, ZeroLike(column)); });
    table_run.Add(kSpareColumn, is_repeat).Add(kKeyColumn, table[kKeyColumn]);
    const Ordering::Ordered keys = ordering_.InOrder(ColumnTable(kKeyColumn, Shortened(keys_)), 1);
    key_run.Add(kSpareColumn, graph_.Fill(key_rows_, graph_.Constant(kBool, 1))).Add(keys.rows);
    const Ordering::Ordered merged = ordering_.Merged(table_run, key_run, 2);

    const ColumnTable results =
        ColumnTable(kFoundColumn, graph_.Apply(Op::kNot, {merged.rows[kSpareColumn]})).Add(merged.rows.Like(columns_));
    const ColumnTable carried =
        ordering_.CarryDown(ColumnTable("starts a run", RunStarts(merged.rows[kKeyColumn])).Add(results));
    const ColumnTable unmerged = ordering_.Undo(merged.moves, carried.Like(results));
    return ordering_.Undo(keys.moves,
                          unmerged.Map([&](NodeId column) { return graph_.Slice(column, table_rows_, key_rows_); }));
  }

  Ordering& ordering_;
  Graph& graph_;
  const NodeId keys_;
  const NodeId table_;
  const ColumnTable columns_;
  const std::uint64_t key_rows_;
  const std::uint64_t table_rows_;
  const Type key_type_;
};

}  // namespace

std::uint64_t RowsWithCutKeys(const Graph& graph, const GraphNode& lookup) {
  const std::span keys = std::span(lookup.operands).first(2 * lookup.Get<LookupAttribute>().keys);
  Owner owner = Owner::kPublic;
  for (const NodeId key : keys) owner = owner | graph[key].owner;
  const bool has_text = std::ranges::any_of(keys, [&](NodeId key) { return graph[key].type.is_text(); });
  return has_text && owner == Owner::kJoint ? graph[keys.front()].rows + graph[keys.back()].rows : 0;
}

std::uint32_t CutKeyBits(const Graph& graph, const GraphNode& lookup, const mpz_class& all_rows) {
  const mpz_class pairs = graph[lookup.operands.front()].rows * graph[lookup.operands.back()].rows;
  const mpz_class most = (pairs * all_rows - 1) / RowsWithCutKeys(graph, lookup);
  return kStatisticalKeyBits + (most > 0 ? mpz_sizeinbase(most.get_mpz_t(), 2) : 0);
}

std::array<NodeId, 2> PackedKeys(Graph& graph, std::span<const NodeId> keys, std::span<const NodeId> table_keys,
                                 std::uint32_t text_bits) {
  const auto packed = [&](std::span<const NodeId> side) {
    std::vector<NodeId> parts;
    for (std::size_t i = 0; i < side.size(); ++i) {
      const Type type = Unsigned(BitsOfKey(graph, keys[i], table_keys[i], text_bits));
      parts.push_back(graph.Field(side[i], 0, type));
    }
    return parts.size() == 1 ? parts[0] : graph.Pack(std::move(parts));
  };
  return {packed(keys), packed(table_keys)};
}

std::uint64_t EstimateLookupGates(const Graph& graph, const GraphNode& lookup) {
  const std::size_t columns = lookup.Get<LookupAttribute>().keys;
  const std::uint64_t keys = graph[lookup.operands.front()].rows;
  const std::uint64_t table = graph[lookup.operands.back()].rows;
  std::uint64_t key_bits = 0;
  std::uint64_t result_bits = 1;
  for (std::size_t i = 0; i < columns; ++i)
    key_bits += BitsOfKey(graph, lookup.operands[i], lookup.operands[columns + i],
                          kStatisticalKeyBits + std::bit_width(keys * table));
  for (const NodeId column : std::span(lookup.operands).subspan(2 * columns)) result_bits += graph[column].bits;
  const std::uint64_t pairs = RowNetwork{RowNetwork::Kind::kMerger, keys + table, table}.Pairs();
  const std::uint64_t merge = (2 * pairs + keys + table) * (key_bits + result_bits);
  return std::min(keys, table) <= kMostRowsScanned ? std::min(merge, keys * table * (key_bits + result_bits)) : merge;
}

ColumnTable ExpandLookup(Ordering& ordering, std::span<const NodeId> keys, std::span<const NodeId> table_keys,
                         const ColumnTable& columns, std::uint32_t text_bits) {
  Graph& graph = ordering.graph();
  if (keys.size() == 1) {
    const Type type = Unsigned(BitsOfKey(graph, keys[0], table_keys[0], text_bits));
    return LookupExpander(ordering, keys[0], table_keys[0], columns, type).Run();
  }
  const auto [whole, table] = PackedKeys(graph, keys, table_keys, text_bits);
  return LookupExpander(ordering, whole, table, columns, graph[whole].type).Run();
}

}  // namespace duet
