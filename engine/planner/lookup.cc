#include "engine/planner/lookup.h"

#include "engine/planner/blocks.h"
#include "engine/planner/own_lookup.h"

namespace duet {
namespace {

constexpr std::uint32_t kStatisticalKeyBits = 40;
constexpr std::uint64_t kMostRowsScanned = 64;
// Of the rows that are scanned, times the columns.
constexpr std::uint64_t kMostCellsScanned = 1024;
// In the clear, a scan of this many cells takes about as long as a sort.
constexpr std::uint64_t kMostCellsScannedAlone = 512;
// A spread moves each row more often than this.
constexpr std::uint64_t kMostRowsSelectedByNumber = 25;
constexpr const char* kRowColumn = "row of the table";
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
    const Owner owner = graph_[keys_].owner | graph_[table_].owner;
    const std::uint64_t scanned = std::min(key_rows_, table_rows_);
    if (!graph_[keys_].is_array) return Scan();
    if (!ordering_.IsDoneAlone(owner)) return ScanIsCheaper() ? Scan() : Merge();
    if (ordering_.SplitAt(owner, columns_)[1].size() > 0)
      return CanScan() && (table_rows_ <= kMostRowsSelectedByNumber || ScanIsCheaper()) ? Scan() : Merge();
    if (CanScan() && scanned * (columns_.size() + 1) <= kMostCellsScannedAlone) return Scan();
    return LookUpAlone(ordering_, Shortened(keys_), Shortened(table_), columns_);
  }

 private:
  bool CanScan() const {
    const std::uint64_t scanned = std::min(key_rows_, table_rows_);
    return scanned <= kMostRowsScanned && scanned * (columns_.size() + 1) <= kMostCellsScanned;
  }

  bool ScanIsCheaper() const {
    const std::uint64_t rows = key_rows_ + table_rows_;
    const std::optional<BlockShape> blocks = BlocksFor(table_rows_, key_rows_);
    const std::uint64_t merge =
        blocks ? blocks->Moves() : 2 * RowNetwork{RowNetwork::Kind::kMerger, rows, table_rows_}.Pairs() + rows;
    return CanScan() &&
           key_rows_ * table_rows_ <= merge + ordering_.CostOfOrdering(keys_) + ordering_.CostOfOrdering(table_);
  }

  ColumnTable Scan() { return key_rows_ <= table_rows_ ? ScanForEachKey() : ScanForEachRow(); }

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

  // The table in order, with kSpareColumn.
  ColumnTable SortedTable() {
    const auto shortened = [&](NodeId keys) { return Shortened(keys); };
    const ColumnTable table = graph_[table_].op != Op::kIota
                                  ? ordering_.Sorted(table_, shortened, columns_)
                                  : columns_.Map([&](NodeId column) { return ordering_.Narrowed(column); })
                                        .Add(kKeyColumn, Shortened(table_));
    return table.Like(columns_)
        .Add(kSpareColumn, graph_.Fill(table_rows_, graph_.Constant(kBool, 0)))
        .Add(kKeyColumn, table[kKeyColumn]);
  }

  // A key can only be in the first block whose last key is no less, and in a merge with those it comes just before it.
  NodeId BlocksWithKeys(NodeId sorted_keys, NodeId sorted_table, const BlockShape& shape) {
    std::vector<RowRange> last_rows;
    for (std::uint64_t block = 1; block <= shape.blocks; ++block)
      last_rows.push_back({std::min(block * shape.rows_each, graph_[sorted_table].rows) - 1, 1});
    const auto run = [&](NodeId keys, int is_block) {
      return ColumnTable("is a block", graph_.Fill(graph_[keys].rows, graph_.Constant(kBool, is_block)))
          .Add(kKeyColumn, keys);
    };
    const ColumnTable of_keys = run(sorted_keys, 0);
    const Ordering::Ordered merged = ordering_.Merged(of_keys, run(ordering_.Gather(sorted_table, last_rows), 1), 2);
    const NodeId is_key =
        graph_.Apply(Op::kNot, {graph_.Slice(merged.rows.columns()[0], 0, key_rows_ + shape.blocks - 1)});
    const ColumnTable follows_key("follows a key", graph_.Concat(graph_.Constant(kBool, 0), is_key));
    return graph_.Slice(ordering_.Undo(merged.moves, follows_key).columns()[0], key_rows_, shape.blocks);
  }

  // A row of the merge is spare unless it is the table's first with its key.
  ColumnTable Merge() {
    ColumnTable table = SortedTable();
    Ordering::Ordered keys{ColumnTable(kKeyColumn, Shortened(keys_))};
    if (graph_[keys_].op != Op::kIota) keys = ordering_.InOrder(keys.rows, 1);
    while (const std::optional<BlockShape> shape = BlocksFor(ordering_.RowsOf(table), key_rows_))
      table = FlaggedBlocks(graph_, table, BlocksWithKeys(keys.rows[kKeyColumn], table[kKeyColumn], *shape), *shape);
    NodeId is_spare = table[kSpareColumn];
    if (columns_.size() > 0 && graph_[table_].op != Op::kIota)
      is_spare = graph_.Apply(Op::kOr, {is_spare, graph_.Apply(Op::kNot, {RunStartsOf(graph_, table[kKeyColumn])})});
    ColumnTable table_run = table.Like(columns_);
    ColumnTable key_run = table_run.Map([&](NodeId column) { return graph_.Fill(key_rows_, ZeroLike(column)); });
    table_run.Add(kSpareColumn, is_spare).Add(kKeyColumn, table[kKeyColumn]);
    key_run.Add(kSpareColumn, graph_.Fill(key_rows_, graph_.Constant(kBool, 1))).Add(keys.rows);
    const Ordering::Ordered merged = ordering_.Merged(table_run, key_run, 2);

    const ColumnTable results =
        ColumnTable(kFoundColumn, graph_.Apply(Op::kNot, {merged.rows[kSpareColumn]})).Add(merged.rows.Like(columns_));
    const ColumnTable carried =
        ordering_.CarryDown(ColumnTable("starts a run", RunStartsOf(graph_, merged.rows[kKeyColumn])).Add(results));
    const ColumnTable unmerged = ordering_.Undo(merged.moves, carried.Like(results));
    const std::uint64_t first = ordering_.RowsOf(table);
    ColumnTable found =
        ordering_.Undo(keys.moves, unmerged.Map([&](NodeId column) { return graph_.Slice(column, first, key_rows_); }));
    if (first == table_rows_) return found;

    // The greatest key of all may have met the rows that fill up the blocks.
    return ColumnTable(kFoundColumn, found[kFoundColumn]).Add(found.Like(columns_).Map([&](NodeId value) {
      return graph_.Apply(Op::kSelect, {found[kFoundColumn], value, ZeroLike(value)});
    }));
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

// Whether to find each key's row first, and only then the columns that the table's keys would take through a permuter.
bool FindsRowsFirst(Ordering& ordering, NodeId keys, NodeId table_keys) {
  const GraphNode& table = ordering.graph()[table_keys];
  const GraphNode& wanted = ordering.graph()[keys];
  if (!wanted.is_array || !ordering.IsDoneAlone(table.owner)) return false;
  if (ordering.IsDoneAlone(table.owner | wanted.owner)) return table.rows > kMostRowsSelectedByNumber;
  return table.op != Op::kIota && BlocksFor(table.rows, wanted.rows);
}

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

ColumnTable ExpandLookup(Ordering& ordering, const LookupOperands& lookup) {
  Graph& graph = ordering.graph();
  const bool is_packed = lookup.keys.size() > 1;
  const auto [keys, table] = is_packed ? PackedKeys(graph, lookup.keys, lookup.table_keys, lookup.text_bits)
                                       : std::array{lookup.keys[0], lookup.table_keys[0]};
  const Type type = is_packed ? graph[keys].type : Unsigned(BitsOfKey(graph, keys, table, lookup.text_bits));
  const Owner both = graph[keys].owner | graph[table].owner;
  auto [own, others] = ordering.SplitAt(ordering.IsDoneAlone(both) ? both : graph[table].owner, lookup.columns);
  if (others.size() == 0 || !FindsRowsFirst(ordering, keys, table))
    return LookupExpander(ordering, keys, table, lookup.columns, type).Run();

  own.Add(kRowColumn, graph.Iota(graph[table].rows));
  ColumnTable found = LookupExpander(ordering, keys, table, own, type).Run();
  const NodeId row = graph.Cast(found[kRowColumn], Unsigned(32));
  const NodeId numbers =
      graph.Apply(Op::kSelect, {found[kFoundColumn], row, graph.Constant(Unsigned(32), graph[table].rows)});
  found.Add(RowsByNumber(ordering, numbers, others, lookup.attribute));
  return ColumnTable(kFoundColumn, found[kFoundColumn]).Add(found.Like(lookup.columns));
}

ColumnTable RowsByNumber(Ordering& ordering, NodeId numbers, const ColumnTable& columns, LookupAttribute attribute) {
  Graph& graph = ordering.graph();
  const std::uint64_t rows = ordering.RowsOf(columns);
  if (ordering.MovesByOts() && graph[numbers].owner != Owner::kJoint && !BlocksFor(rows, graph[numbers].rows))
    return SpreadByNumber(ordering, numbers, columns, {.has_distinct_keys = attribute.has_distinct_keys});
  const NodeId table = graph.Iota(rows);
  const Type type = Unsigned(BitsOfKey(graph, numbers, table, kMaxIntegerBits));
  return LookupExpander(ordering, numbers, table, columns, type).Run().Like(columns);
}

}  // namespace duet
