#include "engine/ir/word_steps.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "engine/ir/bounds.h"
#include "engine/ir/gates.h"
#include "engine/values/clear_rows.h"

namespace duet {
namespace {

constexpr std::uint32_t kWidestSplitWord = 64;

// Whether the node's two words follow from those of its operands.
bool IsSplittable(const Graph& graph, const GraphNode& node) {
  if (!node.type.is_integer()) return false;
  if (node.op == Op::kCast) return graph[node.operands[0]].type.is_integer() || graph[node.operands[0]].type.is_bool();
  return node.op == Op::kAdd || node.op == Op::kSubtract || node.op == Op::kMultiply || node.op == Op::kSelect;
}

// The narrowest type that fills a lane and holds this one.
Type WordHolding(Type type) {
  const auto width = static_cast<std::uint32_t>(8 * LaneBytes(type.width));
  return type.is_integer() && type.width == width ? type : Signed(width);
}

// Whether the high word of such a value is zero, modulo 2^N, only if the value fits the word.
bool TwoWordsTellOverflow(const Bounds& bounds, Type word) {
  const Bounds fitting = Bounds::Of(word);
  return (bounds - fitting).size() < mpz_class(1) << (2 * word.width);
}

class StepWriter {
 public:
  StepWriter(const Graph& graph, bool has_array_roots, Timing timing)
      : graph_(graph), has_array_roots_(has_array_roots), timing_(timing), whole_(graph.size()), split_(graph.size()) {}

  WordSteps Write(std::span<const NodeId> roots) && {
    for (NodeId id = graph_.size(); id-- > 0;) ChooseWords(id);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const std::optional<StepId> from_words = split_[id] ? AddSplit(id) : InNarrowWords(graph_[id]);
      whole_[id] = from_words ? *from_words : AddAsItIs(id);
    }
    WordSteps written{.steps = std::move(steps_)};
    for (const NodeId root : roots) written.roots.push_back(whole_[root]);
    return written;
  }

 private:
  // The value is low + high * 2^N, with low read as the word's type and high taken modulo 2^N.
  struct TwoWords {
    Type word;
    StepId low = 0;
    std::optional<StepId> high;     // It may not be known if the value wrapped on the way.
    bool reads_wide_lanes = false;  // Then the words are no faster a way to the whole value.
  };

  const Bounds& BoundsOf(NodeId id) {
    if (bounds_.empty()) bounds_ = BoundsOfValues(graph_);
    return bounds_[id];
  }

  bool CanSplit(NodeId id, Type word) const {
    return word.width <= kWidestSplitWord && graph_[id].type.width > word.width && IsSplittable(graph_, graph_[id]);
  }

  void Suggest(NodeId id, Type word) {
    if (!split_[id] && CanSplit(id, word)) split_[id] = {.word = word};
  }

  // Its readers have had their say. A test for overflow overrules the others.
  void ChooseWords(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op == Op::kOverflows) {
      const NodeId value = node.operands[0];
      for (Type word = WordHolding(node.Get<TypeAttribute>().type); CanSplit(value, word);
           word = Signed(2 * word.width)) {
        if (!TwoWordsTellOverflow(BoundsOf(value), word)) continue;
        split_[value] = {.word = word};
        break;
      }
    }
    if (node.type.width <= kBlockBits) Suggest(id, Signed(kWidestSplitWord));
    if (split_[id]) {
      for (const NodeId operand : node.operands) Suggest(operand, split_[id]->word);
    } else if (node.op == Op::kCast && node.type.is_integer()) {
      Suggest(node.operands[0], WordHolding(node.type));
    }
  }

  // Returns the step of the whole value, if that is best made from its words.
  std::optional<StepId> AddSplit(NodeId id) {
    const GraphNode& node = graph_[id];
    TwoWords& words = split_[id].value() = WordsFromOperands(node, split_[id]->word);
    const Bounds exact = BoundsBeforeWrapping(graph_, node, [&](NodeId read) { return BoundsOf(read); }).value();
    if (!exact.IsWithin(Bounds::Of(node.type))) words.high.reset();
    if (BoundsOf(id).IsWithin(Bounds::Of(words.word))) words.high = Zero(words.word);
    if (!words.high || words.reads_wide_lanes || words.word.width != kWidestSplitWord || node.type.width > kBlockBits)
      return std::nullopt;
    return AddCall({.kernel = WordKernelSets().back().join_words,
                    .width = node.type.width,
                    .operand_width = words.word.width,
                    .is_signed = words.word.is_signed()},
                   {words.low, *words.high});
  }

  TwoWords WordsFromOperands(const GraphNode& node, Type word) {
    const TwoWords y = WordsOf(node.operands.back(), word);
    if (node.op == Op::kCast) return y;
    const TwoWords x = WordsOf(node.operands[node.operands.size() - 2], word);
    const auto apply = [&](StepId a, StepId b) {
      if (node.op != Op::kSelect) return Apply(node.op, word, a, b);
      return Apply({.op = node.op, .result = word, .first = kBool, .last = word}, {whole_[node.operands[0]], a, b});
    };
    TwoWords words{
        .word = word, .low = apply(x.low, y.low), .reads_wide_lanes = x.reads_wide_lanes || y.reads_wide_lanes};
    if (!x.high || !y.high) return words;
    if (node.op == Op::kSelect) {
      words.high = x.high == y.high ? *x.high : apply(*x.high, *y.high);
      return words;
    }
    const StepId from_high_words = node.op != Op::kMultiply
                                       ? apply(*x.high, *y.high)
                                       : Apply(Op::kAdd, word, apply(x.low, *y.high), apply(*x.high, y.low));
    words.high = AddCall({.kernel = WordKernelSets().back().find_high_word(node.op, word),
                          .width = word.width,
                          .operand_width = word.width,
                          .is_signed = word.is_signed()},
                         {x.low, y.low, from_high_words});
    counts_of_wraps_.insert(*words.high);
    return words;
  }

  TwoWords WordsOf(NodeId id, Type word) {
    if (split_[id] && split_[id]->word == word && split_[id]->high) return *split_[id];
    const GraphNode& node = graph_[id];
    if (node.op == Op::kConstant) {
      const mpz_class low = Wrapped(node.number(), word);
      return {.word = word, .low = Constant(word, low), .high = Constant(word, (node.number() - low) >> word.width)};
    }
    TwoWords words{.word = word, .low = LowBitsOf(id, word)};
    if (BoundsOf(id).IsWithin(Bounds::Of(word))) {
      words.high = Zero(word);
    } else if (node.type.width <= word.width) {
      // One of the two types is signed, so they differ by 2^N where the top bit is set.
      const Type type{node.type.kind, word.width};
      words.high = Apply(Op::kShiftRight, type, words.low, Constant(type, word.width - 1));
    } else if (word.width == kWidestSplitWord && node.type.width <= kBlockBits) {
      words.reads_wide_lanes = true;
      words.high = AddCall({.kernel = WordKernelSets().back().take_high_word,
                            .width = word.width,
                            .operand_width = node.type.width,
                            .is_signed = node.type.is_signed(),
                            .allows_negative = word.is_signed()},
                           {whole_[id]});
    }
    return words;
  }

  // As a cast gives them.
  StepId LowBitsOf(NodeId id, Type type) {
    const bool is_in_low_word = split_[id] && type.width <= split_[id]->word.width;
    const Type from = is_in_low_word ? split_[id]->word : graph_[id].type;
    const StepId step = is_in_low_word ? split_[id]->low : whole_[id];
    return from.width == type.width ? step : Apply({.op = Op::kCast, .result = type, .first = from}, {step});
  }

  std::optional<StepId> InNarrowWords(const GraphNode& node) {
    if (node.op == Op::kCast && IsSplittable(graph_, node)) return LowBitsOf(node.operands[0], node.type);
    if (node.op == Op::kDivide) return NarrowQuotient(node);
    if (node.op != Op::kOverflows || !split_[node.operands[0]]) return std::nullopt;
    const auto [word, low, high, reads_wide_lanes] = *split_[node.operands[0]];
    const Type range = node.Get<TypeAttribute>().type;
    if (!high || !Bounds::Of(range).IsWithin(Bounds::Of(word)) ||
        !TwoWordsTellOverflow(BoundsOf(node.operands[0]), word))
      return std::nullopt;
    const StepId is_past_word = IsNotZero(*high, word);
    if (range == word) return is_past_word;
    return Apply(Op::kOr, kBool, is_past_word,
                 Apply({.op = Op::kOverflows, .result = kBool, .first = word, .range = range}, {low}));
  }

  // A constant divisor's factors of two can be dropped from both operands, which may bring them into one word.
  std::optional<StepId> NarrowQuotient(const GraphNode& node) {
    const GraphNode& divisor = graph_[node.operands[1]];
    const Type word = Unsigned(kWidestSplitWord);
    if (node.type.is_signed() || node.type.width <= word.width || divisor.op != Op::kConstant || divisor.number() == 0)
      return std::nullopt;
    const auto twos = static_cast<std::uint32_t>(mpz_scan1(divisor.number().get_mpz_t(), 0));
    if (node.type.width > word.width + twos) return std::nullopt;
    const StepId dividend =
        Apply({.op = Op::kField, .result = word, .first = node.type, .first_bit = twos}, {whole_[node.operands[0]]});
    const StepId quotient = Apply(Op::kDivide, word, dividend, Constant(word, divisor.number() >> twos));
    return Apply({.op = Op::kCast, .result = node.type, .first = word}, {quotient});
  }

  // The kernel of a high word can tell that itself, and then the word need not be stored.
  StepId IsNotZero(StepId high, Type word) {
    if (!counts_of_wraps_.contains(high))
      return Apply({.op = Op::kLess, .result = kBool, .first = Unsigned(word.width)}, {Zero(word), high});
    WordCall call = steps_[high].calls[0];
    call.width = 1;
    return AddCall(call, steps_[high].operands);
  }

  StepId AddAsItIs(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op == Op::kConstant) return Constant(node.type, node.number());
    WordStep step{.kind = WordStep::Kind::kInput, .width = node.type.width, .node = id};
    if (node.op != Op::kInput) {
      for (const NodeId operand : node.operands) step.operands.push_back(whole_[operand]);
      step.calls = WordCallsFor(graph_, node, timing_);
      step.kind = step.calls.empty() ? WordStep::Kind::kGates : WordStep::Kind::kKernels;
    }
    return Add(std::move(step));
  }

  StepId Constant(Type type, const mpz_class& number) {
    const auto [found, is_new] = constants_.try_emplace({type.width, BitsOfValue(number, type.width)});
    if (is_new)
      found->second = Add({.kind = WordStep::Kind::kConstant, .width = type.width, .number = found->first.second});
    return found->second;
  }

  StepId Zero(Type type) { return Constant(type, 0); }

  // Most high words are zero.
  StepId Apply(Op op, Type type, StepId a, StepId b) {
    const StepId zero = Zero(type);
    if (op == Op::kMultiply && (a == zero || b == zero)) return zero;
    if ((op == Op::kAdd || op == Op::kSubtract) && b == zero) return a;
    if (op == Op::kAdd && a == zero) return b;
    return Apply({.op = op, .result = type, .first = type}, {a, b});
  }

  StepId Apply(const WordOperation& operation, std::vector<StepId> operands) {
    return AddCall(WordCallFor(operation, timing_).value(), std::move(operands));
  }

  StepId AddCall(const WordCall& call, std::vector<StepId> operands) {
    return Add(
        {.kind = WordStep::Kind::kKernels, .width = call.width, .operands = std::move(operands), .calls = {call}});
  }

  StepId Add(WordStep step) {
    step.is_uniform = step.kind == WordStep::Kind::kInput
                          ? has_array_roots_ && !graph_[step.node].is_array
                          : std::ranges::all_of(step.operands, [&](StepId id) { return steps_[id].is_uniform; });
    steps_.push_back(std::move(step));
    return static_cast<StepId>(steps_.size() - 1);
  }

  const Graph& graph_;
  const bool has_array_roots_;
  const Timing timing_;
  // By node.
  std::vector<StepId> whole_;
  std::vector<std::optional<TwoWords>> split_;
  std::vector<Bounds> bounds_;  // Empty until one is needed.

  std::vector<WordStep> steps_;
  std::map<std::pair<std::uint32_t, mpz_class>, StepId> constants_;
  std::set<StepId> counts_of_wraps_;  // The steps whose kernels are from find_high_word.
};

}  // namespace

WordSteps WordStepsOf(const Graph& graph, std::span<const NodeId> roots, Timing timing) {
  return StepWriter(graph, graph[roots.front()].is_array, timing).Write(roots);
}

std::vector<WordCall> WordCallsFor(const Graph& graph, const GraphNode& node, Timing timing) {
  if (node.operands.empty()) return {};
  WordOperation operation{.op = node.op,
                          .result = node.type,
                          .last = graph[node.operands.back()].type,
                          .is_on_floats = IsOnFloats(graph.nodes(), node)};
  if (node.op == Op::kField || node.op == Op::kCallResult) operation.first_bit = FirstBitOf(graph.nodes(), node);
  if (const auto* range = std::get_if<TypeAttribute>(&node.attribute)) operation.range = range->type;
  std::vector<WordCall> calls;
  for (const NodeId part : std::span(node.operands).first(node.op == Op::kPack ? node.operands.size() : 1)) {
    operation.first = graph[part].type;
    const std::optional<WordCall> call = WordCallFor(operation, timing);
    if (!call) return {};
    calls.push_back(*call);
    operation.first_bit += operation.first.width;
  }
  return calls;
}

}  // namespace duet
