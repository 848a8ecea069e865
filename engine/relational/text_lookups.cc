#include "engine/relational/text_lookups.h"

#include <algorithm>

#include "engine/relational/terms.h"

namespace duet::relational {
namespace {

// Past this, the search for the table to start from would take the cube of their number.
constexpr std::size_t kMostTablesLookedAt = 64;

// A table whose columns reach the node.
struct ReachingScan {
  const Scan* scan;
  bool may_be_padded;
  std::multimap<ColumnId, Expression> equals;  // By its column, the others that equal it wherever the table has a row.
};

bool KeysAreAlike(const SqlType& a, const SqlType& b) {
  return (a.is_text() && b.is_text()) || (a.is_integer() && b.is_integer()) || (a == b && !a.is_float());
}

void NoteEqualColumns(const Expression& condition, std::span<ReachingScan> scans) {
  for (const Expression& conjunct : ConjunctsOf(condition)) {
    if (conjunct->function != Function::kEqual) continue;
    const Expression a = WithoutIdleCasts(conjunct[0]);
    const Expression b = WithoutIdleCasts(conjunct[1]);
    if (!IsColumn(a) || !IsColumn(b) || !KeysAreAlike(a->type, b->type)) continue;
    for (ReachingScan& each : scans) {
      for (const Scan::Read& read : each.scan->reads) {
        if (read.column == a || read.column == b) each.equals.emplace(read.column->column, read.column == a ? b : a);
      }
    }
  }
}

void FindReachingScans(const TextNode& node, bool may_be_padded, std::vector<ReachingScan>& scans) {
  if (const auto* scan = node.Was<Scan>()) scans.push_back({scan, may_be_padded});
  if (node.Was<Aggregate>() != nullptr || node.Was<Union>() != nullptr || node.inputs.empty()) return;
  const auto* join = node.Was<Join>();
  const Join::Kind kind = join != nullptr ? join->kind : Join::Kind::kInner;
  std::size_t first = scans.size();
  FindReachingScans(*node.inputs[0], may_be_padded || kind == Join::Kind::kFull, scans);
  if (kind == Join::Kind::kLeft) first = scans.size();
  if (join != nullptr || node.pairs_for != nullptr)
    FindReachingScans(*node.inputs[1], may_be_padded || kind != Join::Kind::kInner, scans);
  const std::span held = std::span(scans).subspan(first);
  if (const auto* filter = node.Was<Filter>()) NoteEqualColumns(filter->condition, held);
  if (join != nullptr && kind != Join::Kind::kFull) NoteEqualColumns(join->condition, held);
  // A pair that fails one of a join's equalities does not count, whatever else is found of it.
  if (node.pairs_for == nullptr) return;
  const auto* own = node.pairs_for->Was<Join>();
  NoteEqualColumns(own != nullptr ? own->condition : node.pairs_for->Was<GroupJoin>()->condition, held);
}

// Adds the table's columns to `values`, if one of its keys equals columns that are there.
bool LookUpColumns(Query& query, const ReachingScan& table, std::map<ColumnId, Expression>& values) {
  const std::vector<Scan::Read>& reads = table.scan->reads;
  for (const std::vector<std::size_t>& places : query.tables[table.scan->table].keys) {
    Expressions operands;
    Expression key_column;
    for (const std::size_t place : places) {
      const auto read = std::ranges::find(reads, place, &Scan::Read::place);
      if (read == reads.end()) break;
      key_column = read->column;
      const auto [begin, end] = table.equals.equal_range(key_column->column);
      const auto equal =
          std::find_if(begin, end, [&](const auto& each) { return values.contains(each.second->column); });
      if (equal != end) operands.push_back(values.at(equal->second->column));
    }
    if (operands.size() < places.size()) continue;
    const LookupKey key{table.scan->table, places};
    const auto number = std::ranges::find(query.lookups, key) - query.lookups.begin();
    if (number == std::ssize(query.lookups)) query.lookups.push_back(key);
    for (const auto& [column, place] : reads) {
      const Expression found({.function = Function::kLookUp,
                              .type = column->type,
                              .operands = operands,
                              .column = static_cast<ColumnId>(place),
                              .number = number});
      values[column->column] = table.may_be_padded ? Call(Function::kCase, column->type,
                                                          {IsNotNull(key_column), found, NullOf(column->type)})
                                                   : found;
    }
    return true;
  }
  return false;
}

}  // namespace

Expression WithLookups(Query& query, const TextNode& node, const Expression& value) {
  std::vector<ReachingScan> scans;
  FindReachingScans(node, false, scans);
  if (scans.size() > kMostTablesLookedAt) return {};
  std::map<ColumnId, Expression> values;
  const auto is_known = [&](ColumnId column) { return values.contains(column); };
  const auto is_done = [&] { return std::ranges::all_of(value->columns, is_known); };
  Expression best;
  for (const ReachingScan& start : scans) {
    values.clear();
    for (const Scan::Read& read : start.scan->reads) values[read.column->column] = read.column;
    if (is_done()) return {};
    const auto adds_columns = [&](const ReachingScan& other) {
      const std::optional<Party> owner = query.tables[other.scan->table].owner;
      return (!owner || owner == query.tables[start.scan->table].owner) && !other.scan->reads.empty() &&
             !is_known(other.scan->reads[0].column->column) && LookUpColumns(query, other, values);
    };
    while (!is_done() && std::ranges::any_of(scans, adds_columns)) {
    }
    if (!is_done()) continue;
    const Expression found = Substitute(value, values);
    if (!best || found->size < best->size) best = found;
  }
  return best;
}

}  // namespace duet::relational
