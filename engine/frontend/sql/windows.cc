#include "engine/frontend/sql/windows.h"

#include <algorithm>

#include "engine/frontend/sql/aggregates.h"
#include "engine/frontend/sql/conversions.h"
#include "engine/frontend/sql/expressions.h"
#include "engine/frontend/sql/functions.h"
#include "engine/frontend/sql/literals.h"

namespace duet::sql {
namespace {

using relational::WindowCall;

// PostgreSQL's FRAMEOPTION bits.
constexpr std::int64_t kFrameIsWritten = 0x1;
constexpr std::int64_t kFrameOfRange = 0x2;
constexpr std::int64_t kFrameOfRows = 0x4;
constexpr std::int64_t kFrameOfGroups = 0x8;
constexpr std::int64_t kFrameHasBetween = 0x10;
constexpr std::int64_t kFrameFromFirstRow = 0x20;
constexpr std::int64_t kFrameToLastRow = 0x100;
constexpr std::int64_t kFrameToThisRow = 0x400;

struct Over {
  Expressions partition;
  SortKeys order;
  WindowCall::End end = WindowCall::End::kLastPeer;
};

WindowCall::End EndOfFrame(const Node& definition) {
  const std::int64_t options = definition.Number("frame_options");
  const std::int64_t ends =
      options & ~(kFrameIsWritten | kFrameOfRange | kFrameOfRows | kFrameOfGroups | kFrameHasBetween);
  if (ends == (kFrameFromFirstRow | kFrameToLastRow)) return WindowCall::End::kPartition;
  if (ends != (kFrameFromFirstRow | kFrameToThisRow)) {
    Fail(definition.place,
         "a window's frame must run from UNBOUNDED PRECEDING to CURRENT ROW or UNBOUNDED FOLLOWING, with no EXCLUDE; "
         "for "
         "a moving sum, subtract a lag of the running sum");
  }
  return (options & kFrameOfRows) != 0 ? WindowCall::End::kRow : WindowCall::End::kLastPeer;
}

const Node& WindowNamed(std::span<const Node> known, std::string_view name, Place place) {
  std::vector<std::string_view> names;
  for (const Node& each : known) {
    if (names.emplace_back(each.Text("name")) == name) return each;
  }
  Fail(place, "there is no window called {}{}", Quoted(name), DidYouMeanName(name, names));
}

// It may add to one of the `known` windows.
Over BindOver(Scope& scope, const Node& definition, std::span<const Node> known) {
  const Context::Level level(scope.context, definition.place);
  scope.context.Spend(known.size() / kNamesInAPart);
  Over over;
  if (definition.Has("refname")) {
    const Node& base = WindowNamed(known, definition.Text("refname"), definition.place);
    over = BindOver(scope, base, known.first(&base - known.data()));
    if (definition.Has("partition_clause") || (definition.Has("order_clause") && !over.order.empty()) ||
        (base.Number("frame_options") & kFrameIsWritten) != 0) {
      Fail(definition.place, "a window can only add an ORDER BY or a frame to one that has none; write it out in full");
    }
  }
  const Site site{scope, "a window", Site::Allows::kAggregates};
  for (const Node& each : definition.List("partition_clause")) over.partition.push_back(BindValue(site, each).value);
  for (const Node& each : definition.List("order_clause"))
    over.order.push_back(SortKeyOf(each, BindValue(site, each["node"]).value));
  over.end = EndOfFrame(definition);
  return over;
}

Over BindNamedOver(Scope& scope, const Node& definition) {
  return BindOver(scope, definition, scope.window_clause.first(&definition - scope.window_clause.data()));
}

Expression AddWindowCall(Scope& scope, const Over& over, WindowCall call, SqlType type, Place place) {
  auto found = std::ranges::find_if(scope.windows, [&](const PlacedWindow& each) {
    return each.window.partition == over.partition && AreSameOrders(each.window.order, over.order);
  });
  if (found == scope.windows.end())
    found = scope.windows.insert(found, {{.partition = over.partition, .order = over.order}, place});
  std::vector<WindowCall>& calls = found->window.calls;
  scope.context.Spend((scope.windows.size() + calls.size()) / kNamesInAPart);
  const auto parts = [](const WindowCall& each) {
    return std::tie(each.kind, each.argument, each.filter, each.end, each.offset, each.fallback);
  };
  for (const WindowCall& each : calls) {
    if (parts(each) == parts(call)) return each.column;
  }
  call.column = scope.context.NewColumn(type, place);
  return calls.emplace_back(std::move(call)).column;
}

Term Neighbour(Scope& scope, const Over& over, const FunctionCall& call) {
  call.Expect(1, 3);
  Terms values = {call.arguments[0]};
  if (call.arguments.size() == 3) values.push_back(call.arguments[2]);
  Term common = Unify(values, call.name);
  const std::optional<std::int64_t> offset = call.arguments.size() > 1 ? call.IntegerAt(1) : 1;
  if (!offset) return common;
  const WindowCall lag{.kind = WindowCall::Kind::kLag,
                       .argument = values[0].value,
                       .offset = call.name == "lag" ? *offset : -*offset,
                       .fallback = values.size() > 1 ? values[1].value : Expression()};
  return common.With(AddWindowCall(scope, over, lag, common.type(), call.place));
}

Term RunningAggregate(const Site& site, const Node& node, const Over& over) {
  return AggregateOf(site, node, [&](const AggregateCall& call, SqlType type) {
    if (node.Has("agg_distinct") || call.kind == AggregateCall::Kind::kPercentile)
      Fail(node.place, "DISTINCT and percentile_disc cannot have OVER; compute it with GROUP BY, and join that");
    const WindowCall::Kind kind = call.kind == AggregateCall::Kind::kCount ? WindowCall::Kind::kCount
                                  : call.kind == AggregateCall::Kind::kSum ? WindowCall::Kind::kSum
                                  : call.kind == AggregateCall::Kind::kMin ? WindowCall::Kind::kMin
                                                                           : WindowCall::Kind::kMax;
    return AddWindowCall(site.scope, over,
                         {.kind = kind, .argument = call.argument, .filter = call.filter, .end = over.end}, type,
                         node.place);
  });
}

}  // namespace

bool IsWindowFunction(std::string_view name) { return IsAmong(name, "row_number rank dense_rank lag lead"); }

Term BindWindowCall(const Site& site, const Node& node) {
  Scope& scope = site.scope;
  const std::string_view name = BuiltInName(node, "funcname");
  if (IsFunction(name)) Fail(node.place, "{} is neither an aggregate nor a window function; remove OVER", name);
  if (!IsAggregate(name) && !IsWindowFunction(name)) RefuseFunction(name, node.place);
  if (site.allows != Site::Allows::kWindowsToo)
    Fail(node.place, "a window function cannot be in {}; select it in a subquery, and use that column", site.clause);
  ++scope.calls;
  const Node& window = node["over"];
  const Over over = window.Has("name")
                        ? BindNamedOver(scope, WindowNamed(scope.window_clause, window.Text("name"), window.place))
                        : BindOver(scope, window, scope.window_clause);
  const Site inside{scope, "another window function", Site::Allows::kAggregates};
  if (IsAggregate(name)) return RunningAggregate(inside, node, over);
  RefuseAggregateClauses(node);
  const FunctionCall call{.name = name, .arguments = BindValues(inside, node.List("args")), .place = node.place};
  if (name == "lag" || name == "lead") return Neighbour(scope, over, call);
  call.Expect(0, 0);
  const WindowCall::Kind kind = name == "rank"         ? WindowCall::Kind::kRank
                                : name == "dense_rank" ? WindowCall::Kind::kDenseRank
                                                       : WindowCall::Kind::kRowNumber;
  return {AddWindowCall(scope, over, {.kind = kind}, kBigintType, node.place), node.place};
}

void CheckWindowClause(Scope& scope) {
  for (const Node& each : scope.window_clause) {
    if (&WindowNamed(scope.window_clause, each.Text("name"), each.place) != &each)
      Fail(each.place, "there is already a window called {}", Quoted(each.Text("name")));
    BindNamedOver(scope, each);
  }
}

Expression NumberRows(Context& context, RelationPtr& relation, Expressions partition, SortKeys order, Place place) {
  const WindowCall call{.kind = WindowCall::Kind::kRowNumber, .column = context.NewColumn(kBigintType, place)};
  relation =
      context.Make(relational::Window{.partition = std::move(partition), .order = std::move(order), .calls = {call}},
                   {relation}, place);
  return call.column;
}

}  // namespace duet::sql
