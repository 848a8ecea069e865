#include "engine/planner/factored_sums.h"

#include <algorithm>
#include <utility>

#include "engine/operators/groups.h"

namespace duet {
namespace {

// Past these, a sum is left to be taken over the rows.
constexpr std::size_t kMostTerms = 16;
constexpr std::size_t kMostFactors = 16;
constexpr int kMostCoefficient = 1 << 10;
constexpr int kMostNodesMultipliedOut = 256;

using Terms = std::optional<Polynomial>;

Terms OneTerm(Product product, int coefficient = 1) { return Polynomial{{std::move(product), coefficient}}; }

Terms Plus(Terms sum, const Terms& more, int times = 1) {
  if (!sum || !more) return std::nullopt;
  for (const auto& [product, coefficient] : *more) {
    const int total = (*sum)[product] += times * coefficient;
    if (std::abs(total) > kMostCoefficient) return std::nullopt;
    if (total == 0) sum->erase(product);
  }
  return sum->size() <= kMostTerms ? sum : std::nullopt;
}

class SumFactoriser {
 public:
  SumFactoriser(const Computation& computation, const std::vector<Bounds>& bounds, std::map<NodeId, LookupUses> lookups)
      : graph_(computation.graph),
        bounds_(bounds),
        found_{std::move(lookups), std::vector<std::optional<NodeId>>(graph_.size())},
        is_by_key_(graph_.size()) {
    const std::vector<bool> live = Ancestors(graph_, computation.outputs);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (live[id]) Visit(id);
    }
  }

  FactoredLookups Take() && { return std::move(found_); }

 private:
  void Visit(NodeId id) {
    const GraphNode& node = graph_[id];
    if (node.op == Op::kResult && found_.lookups.contains(node.operands[0])) {
      found_.lookup_of[id] = node.operands[0];
      is_by_key_[id] = true;
      return;
    }
    std::vector<NodeId> read_from;
    ForEachRead(node, [&](NodeId read) {
      if (const std::optional<NodeId> lookup = found_.lookup_of[read]) read_from.push_back(*lookup);
    });
    if (read_from.empty()) return;
    const bool is_one = std::ranges::count(read_from, read_from[0]) == std::ssize(read_from);
    if (is_one && (Follows(id, read_from[0]) || AddSum(id, found_.lookups.at(read_from[0])))) return;
    for (const NodeId lookup : read_from) found_.lookups.at(lookup).needs_rows = true;
  }

  // Whether the node's rows follow from those of the lookup's results and the querier's own. If so, notes it.
  bool Follows(NodeId id, NodeId lookup) {
    const GraphNode& node = graph_[id];
    if (!IsRowByRow(node.op) || node.op == Op::kCopy || !node.results.empty()) return false;
    bool is_by_key = true;
    for (const NodeId operand : node.operands) {
      if (!graph_[operand].is_array) continue;
      if (!found_.lookup_of[operand] && !IsOwn(operand, found_.lookups.at(lookup).querier)) return false;
      is_by_key = is_by_key && is_by_key_[operand];
    }
    found_.lookup_of[id] = lookup;
    is_by_key_[id] = is_by_key;
    return true;
  }

  bool IsOwn(NodeId id, Owner querier) const { return (graph_[id].owner | querier) == querier; }

  bool AddSum(NodeId id, LookupUses& uses) {
    const GraphNode& node = graph_[id];
    const bool counts = node.op == Op::kAny || node.op == Op::kAll;
    if (counts ? !node.type.is_bool() : node.op != Op::kSum || !node.type.is_integer()) return false;
    const NodeId array = node.operands[0];
    const Type ring = counts ? Unsigned(WidthOf(graph_[array].rows)) : bounds_[id].type();
    nodes_left_ = kMostNodesMultipliedOut;
    const Terms terms = node.op == Op::kAll ? Inverted(array) : TermsOf(array, ring.width);
    if (!terms) return false;
    FactoredSum& sum = uses.sums[id] = {.ring = ring};
    for (const auto& [product, coefficient] : *terms) {
      FactoredSum::Shared shared;
      Product own;
      for (const Factor& factor : product)
        (IsOwn(factor.node, uses.querier) ? own
         : is_by_key_[factor.node]        ? shared.by_key
                                          : shared.singles)
            .push_back(factor);
      sum.terms[shared][own] = coefficient;
    }
    return std::ranges::all_of(sum.terms, [&](const auto& term) {
      const Bounds total = SumOf(BoundsOfPolynomial(term.second, bounds_), graph_[array].rows);
      return std::min(Either(total, {0, 0}).bits(), ring.width) <= kWidestGroupTotal;
    });
  }

  bool IsFactor(NodeId id) const { return !found_.lookup_of[id] || is_by_key_[id]; }

  // They add up to the node's value modulo 2^bits.
  Terms TermsOf(NodeId id, std::uint32_t bits) {
    const GraphNode& node = graph_[id];
    if (!node.type.is_integral() || --nodes_left_ < 0) return std::nullopt;
    if (bounds_[id].size() == 0) return Polynomial();
    if (bounds_[id].IsWithin({1, 1})) return OneTerm({});
    if (IsFactor(id)) return OneTerm({{id}});
    const auto operand = [&](std::size_t index) { return TermsOf(node.operands[index], bits); };
    if (node.op == Op::kSelect)
      return Plus(Times(operand(0), operand(1)), Times(Inverted(node.operands[0]), operand(2)));
    if (node.type.is_bool()) return TermsOfLogic(node);
    const auto exact = BoundsBeforeWrapping(graph_, node, [&](NodeId read) { return bounds_[read]; });
    if (node.type.width < bits && !(exact && exact->IsWithin(Bounds::Of(node.type)))) return std::nullopt;
    if (node.op == Op::kCast) return operand(0);
    if (node.op == Op::kMultiply) return Times(operand(0), operand(1));
    if (node.op != Op::kAdd && node.op != Op::kSubtract) return std::nullopt;
    return Plus(operand(0), operand(1), node.op == Op::kAdd ? 1 : -1);
  }

  // The terms of a bool are exact.
  Terms OfBool(NodeId id) { return TermsOf(id, kMaxIntegerBits); }
  Terms Inverted(NodeId id) { return IsFactor(id) ? OneTerm({{id, true}}) : Plus(OneTerm({}), OfBool(id), -1); }

  Terms TermsOfLogic(const GraphNode& node) {
    if (node.op == Op::kNot) return Inverted(node.operands[0]);
    if (node.op != Op::kAnd && node.op != Op::kOr && node.op != Op::kXor) return std::nullopt;
    const auto [x, y] = std::pair(node.operands[0], node.operands[1]);
    if (node.op == Op::kAnd) return Times(OfBool(x), OfBool(y));
    return Plus(node.op == Op::kOr ? OfBool(x) : Times(OfBool(x), Inverted(y)), Times(Inverted(x), OfBool(y)));
  }

  Terms Times(const Terms& left, const Terms& right) const {
    if (!left || !right) return std::nullopt;
    Terms all = Polynomial();
    for (const auto& [x, x_times] : *left) {
      for (const auto& [y, y_times] : *right) {
        Product both;
        std::ranges::merge(x, y, std::back_inserter(both));
        const auto is_bool_twice = [&](const Factor& a, const Factor& b) {
          return a == b && graph_[a.node].type.is_bool();
        };
        both.erase(std::ranges::unique(both, is_bool_twice).begin(), both.end());
        if (both.size() > kMostFactors) return std::nullopt;
        const auto exclude = [](const Factor& a, const Factor& b) { return a.node == b.node && a != b; };
        if (std::ranges::adjacent_find(both, exclude) == both.end())
          all = Plus(std::move(all), OneTerm(std::move(both), x_times * y_times));
      }
    }
    return all;
  }

  const Graph& graph_;
  const std::vector<Bounds>& bounds_;
  FactoredLookups found_;
  std::vector<bool> is_by_key_;  // The array is the same in all rows with one key.
  int nodes_left_ = 0;
};

}  // namespace

FactoredLookups FactorSums(const Computation& computation, const std::vector<Bounds>& bounds,
                           std::map<NodeId, LookupUses> lookups) {
  return SumFactoriser(computation, bounds, std::move(lookups)).Take();
}

Bounds BoundsOfProduct(const Product& product, const std::vector<Bounds>& bounds) {
  Bounds all{1, 1};
  for (const Factor& factor : product) all = all * (factor.is_inverted ? Bounds{0, 1} : bounds[factor.node]);
  return all;
}

Bounds BoundsOfPolynomial(const Polynomial& polynomial, const std::vector<Bounds>& bounds) {
  Bounds all{0, 0};
  for (const auto& [product, coefficient] : polynomial)
    all = all + BoundsOfProduct(product, bounds) * Bounds{coefficient, coefficient};
  return all;
}

}  // namespace duet
