#include <algorithm>
#include <utility>

#include "engine/base/text.h"
#include "engine/frontend/duet/unroller.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/subgraph.h"
#include "engine/ir/wraps.h"

namespace duet {
namespace {

constexpr Type kSettledType = Signed(128);
constexpr int kMaxUntypedDepth = 200;
// What it costs, in steps, to compute a public value while planning.
constexpr std::uint64_t kStepsPerPlan = 500;

std::string Shortened(const mpz_class& number) { return Printable(number.get_str(), 40); }

std::string WhyTextDiffers(Type a, Type b) {
  if (a.is_text() && b.is_text())
    return "this mixes caseless text with plain text; give both inputs 'format caseless', or neither";
  return fmt::format("this mixes text with {}, and neither converts to the other", (a.is_text() ? b : a).name());
}

}  // namespace

Unroller::Deeper::Deeper(Unroller& unroller, Place place) : unroller_(unroller) {
  unroller.graph_.Charge(1);
  if (++unroller.depth_ > kMaxDepth + kMaxNesting)
    unroller.Fail(place, fmt::format("operators, blocks and calls are nested past the limit of {}", kMaxDepth));
}

void Unroller::Fail(Place place, std::string_view message, Code code) const {
  constexpr std::size_t kMostCallsShown = 4;
  std::string text = syntax_.source.Describe(place, message);
  for (std::size_t shown = 0; shown < std::min(calls_.size(), kMostCallsShown); ++shown) {
    const Expression& call = *calls_[calls_.size() - 1 - shown];
    text += fmt::format("\n in the call of {} on line {}", call.text, call.place.line);
  }
  if (code == Code::kBadInput) throw BadInput("{}", text);
  throw Error(code, "{}", text);
}

void Unroller::FailOnData(Place place, std::string_view message) const {
  if (!checking()) Fail(place, message);
}

Unroller::Value Unroller::Typed(NodeId node, const Arguments& from) {
  return {.node = node,
          .varies = std::ranges::any_of(from, &Value::varies),
          .via_var = std::ranges::any_of(from, &Value::via_var)};
}

Unroller::Value Unroller::Exact(mpz_class number, const Arguments& from) {
  Value value = Typed(0, from);
  value.exact = std::move(number);
  return value;
}

Unroller::Value Unroller::Defer(Place place, const Arguments& from, std::optional<std::uint64_t> rows,
                                std::function<NodeId(Type)> make) {
  Value value = Typed(0, from);
  value.untyped = std::make_shared<Untyped>(Untyped{std::move(make), rows, NaturalType(from)});
  for (const Value& part : from)
    value.untyped->depth = std::max(value.untyped->depth, part.untyped ? part.untyped->depth + 1 : 1);
  if (value.untyped->depth > kMaxUntypedDepth)
    Fail(place, "this value has gone too long without a type; give it one with 'as'");
  return value;
}

std::string Unroller::Describe(const Value& value) const {
  const Type type = NaturalType({value});
  if (value.is_typed()) return (RowsOf(value) ? "an array of " : "") + type.name();
  const std::string kind = type.is_float() ? "float" : type.is_text() ? "string" : "integer";
  return RowsOf(value) ? "an array of " + kind + "s" : (type.is_integral() ? "an " : "a ") + kind;
}

Type Unroller::NaturalType(const Arguments& values) const {
  for (const Value& value : values) {
    if (value.is_typed()) return TypeOf(value);
    if (value.untyped && value.untyped->natural != kSettledType) return value.untyped->natural;
  }
  return kSettledType;
}

std::optional<std::uint64_t> Unroller::RowsOf(const Value& value) const {
  if (value.untyped) return value.untyped->rows;
  return value.exact || !graph_[value.node].is_array ? std::nullopt : std::optional(graph_[value.node].rows);
}

std::uint64_t Unroller::ArrayRows(const Value& value, const Expression& where, std::string_view user) const {
  const std::optional<std::uint64_t> rows = RowsOf(value);
  if (!rows) Fail(where.place, fmt::format("{} needs an array, and this is a single value: {}", user, Describe(value)));
  return *rows;
}

std::optional<std::uint64_t> Unroller::CommonRows(const Arguments& values, Place place) const {
  std::optional<std::uint64_t> common;
  for (const Value& value : values) {
    const std::optional<std::uint64_t> rows = RowsOf(value);
    if (rows && common.value_or(*rows) != *rows)
      Fail(place, fmt::format("these arrays have {} and {} rows, and must have one length", *common, *rows));
    if (rows) common = rows;
  }
  return common;
}

std::optional<Type> Unroller::CommonType(const Arguments& values, Place place, std::string_view user) const {
  std::optional<Type> common;
  for (const Value& value : values) {
    if (!value.is_typed()) continue;
    const Type type = TypeOf(value);
    if (common.value_or(type) != type) {
      if (type.is_text() || common->is_text()) Fail(place, WhyTextDiffers(*common, type));
      Fail(place, fmt::format("{} needs values of one type, and these are {} and {}; convert them with 'as {}'", user,
                              common->name(), type.name(), TypeForBoth(*common, type).name()));
    }
    common = type;
  }
  return common;
}

NodeId Unroller::Convert(const Value& value, Type type, Place place) {
  if (value.is_typed() && TypeOf(value) == type) return value.node;
  if (value.is_typed() && (type.is_text() || TypeOf(value).is_text())) Fail(place, WhyTextDiffers(type, TypeOf(value)));
  if (value.exact && type.is_text())
    Fail(place, "text is needed here, and this is an integer; write it in double quotes");
  if (value.exact && type.is_float()) return FloatConstant(value.exact->get_str(), type, place);
  if (value.is_typed() || type.is_bool()) {
    Fail(place, fmt::format("{} is needed here, and this is {}; {}", type.name(), Describe(value),
                            type.is_bool() ? "write true or false, or compare it, like x != 0"
                                           : fmt::format("convert it with 'as {}'", type.name())));
  }
  if (value.exact) {
    const NodeId node = graph_.Constant(type, *value.exact);
    if (graph_[node].number() != *value.exact && !(checking() && value.varies)) {
      Fail(place,
           fmt::format("{} does not fit {}, which holds {}", Shortened(*value.exact), type.name(), type.range()));
    }
    return node;
  }
  auto& made = value.untyped->made;
  const auto found = std::ranges::find(made, type, &std::pair<Type, NodeId>::first);
  if (found != made.end()) return found->second;
  const NodeId node = value.untyped->make(type);
  return made.emplace_back(type, node).second;
}

Unroller::Value Unroller::Unified(const Arguments& values, const Expression& where, std::optional<std::uint64_t> rows,
                                  const std::function<NodeId(const std::vector<NodeId>&)>& make) {
  const auto in_type = [this, values, make, place = where.place](Type type) {
    std::vector<NodeId> nodes;
    nodes.reserve(values.size());
    for (const Value& value : values) nodes.push_back(Convert(value, type, place));
    return make(nodes);
  };
  const std::optional<Type> type =
      CommonType(values, where.place, where.text == "[" ? "an array" : "'" + where.text + "'");
  return type ? Typed(in_type(*type), values) : Defer(where.place, values, rows, in_type);
}

NodeId Unroller::Settled(const Value& value, Place place) {
  return value.is_typed() ? value.node : Convert(value, NaturalType({value}), place);
}

NodeId Unroller::NeedType(const Value& value, Place place, std::string_view user) const {
  if (!value.is_typed())
    Fail(place, fmt::format("{} needs a type, and this is {} without one; add one, like 'as {}'", user, Describe(value),
                            NaturalType({value}).is_integral() ? "u32" : NaturalType({value}).name()));
  return value.node;
}

void Unroller::NeedInteger(const Value& value, Place place, std::string_view user) const {
  NeedNumber(value, place, user);
  if (NaturalType({value}).is_float())
    Fail(place, fmt::format("{} needs integers, and this is {}; convert it, like 'as u32'", user, Describe(value)));
}

void Unroller::NeedNumber(const Value& value, Place place, std::string_view user) const {
  if (NaturalType({value}).is_text())
    Fail(place, fmt::format("{} needs numbers, and this is {}; text has only == and !=", user, Describe(value)));
  if (value.is_typed() && TypeOf(value).is_bool()) {
    Fail(place, fmt::format("{} needs integers, and this is {}; {}", user, Describe(value),
                            user == "sum" ? "use count" : "convert it, like 'as u32'"));
  }
}

NodeId Unroller::NeedBool(const Value& value, Place place, std::string_view user) const {
  if (!value.is_typed() || !TypeOf(value).is_bool())
    Fail(place, fmt::format("{} needs bool, and this is {}; compare it, like x != 0", user, Describe(value)));
  return value.node;
}

mpz_class Unroller::Public(const Value& value, Place place, std::string_view what, std::string_view hint, Wraps wraps) {
  if (value.exact) return *value.exact;
  if (RowsOf(value))
    Fail(place, fmt::format("{} must be a single value, and this is {}; {}", what, Describe(value), hint));
  const NodeId id = Settled(value, place);
  const GraphNode& node = graph_[id];
  if (node.owner != Owner::kPublic && !(checking() && value.via_var))
    Fail(place, fmt::format("{} must be public, and this is secret; {}", what, hint));
  if (checking()) return 1;
  mpz_class number = node.op == Op::kConstant ? node.number() : 0;
  std::uint32_t wrapped_at = node.wrapped_at;
  if (node.op != Op::kConstant) {
    const ViewPiece piece = graph_.Pieces(id, 0, 1)[0];
    const Computed& computed = ComputeNow(piece.node, place, what);
    number = NumberAt(computed.column, piece.first);
    wrapped_at = std::max(wrapped_at, computed.wrapped_at);
  }
  if (wrapped_at > 0 && wraps == Wraps::kRefused)
    Fail(place,
         fmt::format("{} comes from arithmetic that wrapped, on line {}; do that in a wider type", what, wrapped_at));
  return number;
}

mpz_class Unroller::PublicInteger(const Expression& expression, std::string_view what) {
  const Value value = Evaluate(expression);
  NeedInteger(value, expression.place, what);
  return Public(value, expression.place, what, "use a number, a length or a public input");
}

std::uint64_t Unroller::LengthOf(const Value& value, Place place) {
  NeedInteger(value, place, "a length");
  const mpz_class rows = Public(value, place, "a length", "use a number, another length or a public input");
  if ((rows < 0 || rows > kMaxRows) && !(checking() && value.varies))
    Fail(place, fmt::format("a length is from 0 to {}, and this is {}", kMaxRows, Shortened(rows)));
  return checking() ? 1 : rows.get_ui();
}

// By the same means as the job itself, in a graph of only the nodes that this one comes from.
const Unroller::Computed& Unroller::ComputeNow(NodeId node, Place place, std::string_view what) {
  if (const auto found = computed_.find(node); found != computed_.end()) return found->second;
  graph_.Charge(kStepsPerPlan + graph_.nodes().size() / 64);
  Computation part{.graph = Cut(graph_, {&node, 1}, [](NodeId /*id*/) { return false; }).graph};
  for (const GraphNode& from : part.graph.nodes()) {
    if (from.op != Op::kInput || inputs_->at(from.input())) continue;
    const Signature& signature = computation_.signature;
    throw Undecided("{}",
                    syntax_.source.Describe(place, fmt::format("{} depends on {}, which is not given", what,
                                                               signature.NameOf(signature.inputs[from.input()]))));
  }
  const std::array root = {static_cast<NodeId>(part.graph.nodes().size() - 1)};
  const std::map<std::uint32_t, NodeId> wraps = WatchWraps(part.graph, root);
  part.AddOutput(root[0]);
  for (const auto& [line, flag] : wraps) part.AddOutput(flag);
  graph_.Charge(8 * part.graph.nodes().size());
  graph_.Charge(InterpreterSteps(part.graph));
  Values values = duet::Evaluate(part, *inputs_);
  Computed computed{std::move(values[0]).value(), 0};
  for (std::size_t index = 1; const auto& [line, flag] : wraps) {
    if (values[index++].value().Bit(0, 0) == 1) computed.wrapped_at = line;
  }
  if (computed.wrapped_at > 0) graph_.NoteWrap(computed.wrapped_at);
  return computed_.emplace(node, std::move(computed)).first->second;
}

}  // namespace duet
