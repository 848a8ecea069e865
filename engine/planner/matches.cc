#include "engine/planner/matches.h"

#include <algorithm>
#include <map>

#include "engine/backends/intersection/plain_lookup.h"
#include "engine/operators/match.h"
#include "engine/operators/permute.h"
#include "engine/planner/link_time.h"
#include "engine/planner/lookup.h"
#include "engine/planner/sums_by_bin.h"
#include "engine/sets/halved_match.h"
#include "engine/sets/intersection.h"

namespace duet {
namespace {

// The owner of the keys, if one party has them and the other has the table. Either may take public values for its own.
std::optional<Owner> OwnerOfKeys(const Graph& graph, const GraphNode& lookup) {
  std::array<Owner, 2> sides{};
  for (std::size_t i = 0; const NodeId operand : lookup.operands) {
    Owner& side = sides.at(i++ < lookup.Get<LookupAttribute>().keys ? 0 : 1);
    side = side | graph[operand].owner;
  }
  return IsOneParty(sides[0]) && sides[1] == OtherParty(sides[0]) ? std::optional(sides[0]) : std::nullopt;
}

// These estimates only compare the ways to run one lookup. The plans that they lead to are then priced exactly.
void AddAndGates(std::uint64_t gates, Cost& cost) {
  cost.sent += gates / 4;
  cost.received += gates / 4;
  cost.Use(Kind::kBitTriples, gates);
}

Cost CostOfMatch(const SetShape& shape) {
  Cost cost;
  AddSetPrice(PriceOfHalvedMatch(shape), true, cost);
  AddAndGates(BinsOf(shape) * (HalvedTagBitsOf(shape) + shape.payload_bits), cost);
  return cost;
}

__uint128_t TimeWithoutFlights(Cost cost) {
  for (Demand& demand : cost.demands) demand.options.ot = OtSource::kAuto;
  Network network = AgreeOnNetwork({}, {});
  network.round_trip_ms = 0;
  return TimeOn(network, cost);
}

class MatchExpander {
 public:
  MatchExpander(const Computation& computation, const AnswerBounds& answer_bounds)
      : source_(computation),
        from_(computation.graph),
        answer_bounds_(answer_bounds),
        live_(Ancestors(from_, computation.outputs)),
        bounds_(BoundsOfValues(from_)),
        expanded_(computation.WithoutGraph()),
        to_(expanded_.graph),
        places_(from_.size()) {
    std::map<NodeId, LookupUses> lookups;
    std::uint64_t joint = 0;
    for (NodeId id = 0; id < from_.size(); ++id) {
      if (!live_[id] || from_[id].op != Op::kLookup || from_[id].owner != Owner::kJoint) continue;
      ++joint;
      if (const std::optional<Owner> owner = OwnerOfKeys(from_, from_[id]))
        lookups[id] = {.querier = *owner, .needs_rows = !from_[id].is_array};
    }
    statistical_bits_ = StatisticalBitsOfLookups(joint, source_.shape);
    if (statistical_bits_ > kMaxSetStatisticalBits) lookups.clear();
    factored_ = FactorSums(computation, bounds_, std::move(lookups));
  }

  // A match may take totals of a party's own values that come later in the graph, so all of those go first.
  Computation Run() && {
    for (const bool is_joint : {false, true}) {
      for (NodeId id = 0; id < from_.size(); ++id) {
        if (live_[id] && (from_[id].owner == Owner::kJoint) == is_joint) Add(id);
      }
    }
    for (const NodeId output : source_.outputs) expanded_.outputs.push_back(places_[output]);
    return std::move(expanded_);
  }

 private:
  void Add(NodeId id) {
    GraphNode node = from_[id];
    to_.NoteStatement(node.statement);
    if (factored_.lookups.contains(id) && AddLookup(id)) return;
    if (const std::optional<NodeId> lookup = factored_.lookup_of[id]; lookup && summed_.contains(*lookup)) return;
    if (node.op == Op::kResult && results_.contains(node.operands[0])) {
      places_[id] = Showable(to_, results_.at(node.operands[0]).at(node.Get<ResultAttribute>().index));
      return;
    }
    const std::optional<NodeId> lookup = IsReduction(node.op) ? factored_.lookup_of[node.operands[0]] : std::nullopt;
    if (lookup && summed_.contains(*lookup)) {
      places_[id] = summed_.at(*lookup).AddReduction(id);
      return;
    }
    // What a party makes of a plain intersection is its own.
    if ((IsRowByRow(node.op) && node.op != Op::kCopy) || IsReduction(node.op)) node.owner = Owner::kPublic;
    places_[id] = to_.Adopt(std::move(node), places_);
  }

  MatchOperands OperandsOf(const GraphNode& lookup, Owner querier) {
    const std::size_t keys = lookup.Get<LookupAttribute>().keys;
    std::vector<NodeId> operands = lookup.operands;
    for (NodeId& operand : operands) operand = places_[operand];
    const std::span all = operands;
    auto [ours, theirs] = PackedKeys(to_, all.first(keys), all.subspan(keys, keys), kMaxIntegerBits);
    if (!lookup.is_array) ours = to_.Fill(1, ours);
    return {.keys = to_.Copy(ours, querier),
            .table_keys = to_.Copy(theirs, OtherParty(querier)),
            .columns = {operands.begin() + 2 * std::ssize(all.first(keys)), operands.end()},
            .statistical_bits = statistical_bits_,
            .attribute = {.has_distinct_keys = lookup.Get<LookupAttribute>().has_distinct_keys}};
  }

  // Returns false if the networks would cost less.
  bool AddLookup(NodeId id) {
    const LookupUses& uses = factored_.lookups.at(id);
    const MatchOperands operands = OperandsOf(from_[id], uses.querier);
    const SetShape shape{.keys = to_[operands.keys].rows,
                         .table_rows = to_[operands.table_keys].rows,
                         .payload_bits = PackedBits(to_, operands.columns),
                         .statistical_bits = statistical_bits_};
    Cost networks;
    AddAndGates(EstimateLookupGates(from_, from_[id]), networks);
    if (!uses.needs_rows) return AddSummed(id, operands, shape, networks);
    const bool is_plain = MayIntersectPlainly(id, shape);
    Cost cost;
    if (is_plain) {
      AddSetPrice(PriceOfIntersection(shape), true, cost);
    } else {
      cost = CostOfMatch(shape);
      SpreadNetwork(BinsOf(shape), shape.keys, operands.attribute).Price(1 + shape.payload_bits, true, cost);
    }
    if (TimeWithoutFlights(cost) >= TimeWithoutFlights(networks)) return false;
    results_[id] = is_plain ? AddIntersection(operands, shape) : AddSpread(operands);
    for (NodeId& result : results_[id]) result = from_[id].is_array ? result : to_.Row(result, 0);
    return true;
  }

  bool AddSummed(NodeId id, const MatchOperands& operands, const SetShape& lookup, Cost networks) {
    SumsByBin sums({.from = from_, .bounds = bounds_, .lookup_of = factored_.lookup_of, .places = places_, .to = to_},
                   factored_.lookups.at(id), operands);
    const auto add_products = [](const SumsByBin::Size& size, std::uint64_t rows, Cost& cost) {
      cost.sent += rows * size.bits_per_bin / 8;
      cost.received += rows * size.ots_per_bin / 8;
      cost.Use(Kind::kOtSend, rows * size.ots_per_bin);
    };
    add_products(sums.SizeWith(Querier::kKeys), lookup.keys, networks);
    __uint128_t least = TimeWithoutFlights(networks);
    std::optional<Querier> best;
    for (const Querier querier : {Querier::kKeys, Querier::kTable}) {
      const SumsByBin::Size size = sums.SizeWith(querier);
      SetShape shape = lookup;
      shape.payload_bits = size.payload_bits;
      if (querier == Querier::kTable) std::swap(shape.keys, shape.table_rows);
      if (shape.payload_bits > kMaxIntegerBits) continue;
      Cost cost = CostOfMatch(shape);
      add_products(size, BinsOf(shape), cost);
      if (TimeWithoutFlights(cost) >= least) continue;
      least = TimeWithoutFlights(cost);
      best = querier;
    }
    if (best) summed_.emplace(id, std::move(sums)).first->second.AddMatch(*best);
    return best.has_value();
  }

  // The querier must be one who learns every row's `found` anyway. An altered one gets an answer for each bin, which
  // for a few keys would be many times too many.
  bool MayIntersectPlainly(NodeId id, const SetShape& shape) const {
    if (shape.payload_bits > 0) return false;
    if (2 * AnswersOfIntersection(shape) > 3 * shape.keys) return false;
    const Party querier = factored_.lookups.at(id).querier == Owner::kParty0 ? Party::k0 : Party::k1;
    return LearnsWhichAreFound(source_, id, querier) &&
           AdmitsExtraAnswers(answer_bounds_, source_, id, querier, AnswersOfIntersection(shape) - shape.keys,
                              expanded_.extra_answers.at(IndexOf(querier)));
  }

  std::vector<NodeId> AddIntersection(const MatchOperands& operands, const SetShape& shape) {
    const std::size_t querier = to_[operands.keys].owner == Owner::kParty0 ? 0 : 1;
    expanded_.extra_answers.at(querier) += AnswersOfIntersection(shape) - shape.keys;
    return {Intersect(to_, operands.keys, operands.table_keys, statistical_bits_)};
  }

  std::vector<NodeId> AddSpread(const MatchOperands& operands) {
    MatchedBins bins = Match(to_, operands.keys, operands.table_keys, operands.columns, statistical_bits_);
    bins.payloads.insert(bins.payloads.begin(), bins.found);
    return MovedByOts(to_,
                      {.op = Op::kSpread,
                       .rows = to_[operands.keys].rows,
                       .operands = {bins.order, bins.ends},
                       .attribute = operands.attribute},
                      bins.payloads);
  }

  const Computation& source_;
  const Graph& from_;
  const AnswerBounds& answer_bounds_;
  const std::vector<bool> live_;
  const std::vector<Bounds> bounds_;
  Computation expanded_;
  Graph& to_;
  std::uint32_t statistical_bits_ = 0;
  // By the nodes of `from_`.
  FactoredLookups factored_;
  std::vector<NodeId> places_;
  std::map<NodeId, std::vector<NodeId>> results_;  // Of the lookups whose results are by row.
  std::map<NodeId, SumsByBin> summed_;
};

}  // namespace

Computation ExpandMatches(const Computation& computation, const AnswerBounds& answer_bounds) {
  return MatchExpander(computation, answer_bounds).Run();
}

}  // namespace duet
