#include "engine/relational/join_order.h"

#include <algorithm>
#include <bit>

namespace duet::relational {
namespace {

// Every order of this many parts is tried. More are first brought down to it by the cheapest joins.
constexpr std::size_t kMostPartsSearched = 8;

class JoinOrderer {
 public:
  JoinOrderer(const JoinRegion& region, Estimator& estimator) : region_(region), estimator_(estimator) {
    for (const Expression& condition : region.conditions) {
      if (!AddToClasses(condition)) others_.push_back({condition, region.TablesOf(condition)});
    }
  }

  RelationPtr Run() {
    std::vector<Part> parts;
    parts.reserve(region_.tables.size());
    for (std::size_t i = 0; i < region_.tables.size(); ++i) parts.push_back(PartOfTable(i));
    while (parts.size() > kMostPartsSearched) JoinCheapest(parts);
    return Filtered(Search(parts).relation, AllOf(last_));
  }

 private:
  struct Placed {
    Expression expression;
    std::uint64_t tables;
  };

  struct Part {
    RelationPtr relation;
    std::uint64_t tables = 0;
  };

  bool AddToClasses(const Expression& condition) {
    if (condition->function != Function::kEqual) return false;
    const std::array tables = {region_.TablesOf(condition[0]), region_.TablesOf(condition[1])};
    if (!std::has_single_bit(tables[0]) || !std::has_single_bit(tables[1]) || tables[0] == tables[1]) return false;
    std::vector<Placed> joined;
    for (const std::size_t side : {0, 1}) {
      const auto has_it = [&](const std::vector<Placed>& members) {
        return std::ranges::count(members, condition[side], &Placed::expression) > 0;
      };
      if (const auto found = std::ranges::find_if(classes_, has_it); found != classes_.end()) {
        joined.insert(joined.end(), found->begin(), found->end());
        classes_.erase(found);
      } else if (!has_it(joined)) {
        joined.push_back({condition[side], tables.at(side)});
      }
    }
    classes_.push_back(std::move(joined));
    return true;
  }

  // A condition that would take a party's own table out of the clear waits until the end.
  Part PartOfTable(std::size_t index) {
    const std::uint64_t bit = std::uint64_t{1} << index;
    const Estimate& table = estimator_.Of(region_.tables[index]);
    Expressions conditions;
    for (const auto& [condition, tables] : others_) {
      if (tables == 0 && index == 0) last_.push_back(condition);
      if (tables != bit) continue;
      const bool is_joint = estimator_.OwnerOf({condition}, table) == Owner::kJoint;
      (is_joint && table.validity != Owner::kJoint ? last_ : conditions).push_back(condition);
    }
    for (const std::vector<Placed>& members : classes_) {
      Expression first;
      for (const auto& [member, tables] : members) {
        if (tables == bit && first) conditions.push_back(Test(Function::kEqual, {first, member}, member->line));
        if (tables == bit && !first) first = member;
      }
    }
    return {Filtered(region_.tables[index], AllOf(conditions)), bit};
  }

  // Of the members in that part, one that a party knows.
  Expression MemberIn(const std::vector<Placed>& members, const Part& part) {
    Expression best;
    for (const auto& [member, tables] : members) {
      if ((tables & part.tables) == 0) continue;
      if (estimator_.OwnerOf({member}, estimator_.Of(part.relation)) != Owner::kJoint) return member;
      if (!best) best = member;
    }
    return best;
  }

  bool AreLinked(std::uint64_t some, std::uint64_t others) const {
    return std::ranges::any_of(classes_, [&](const std::vector<Placed>& members) {
      std::uint64_t tables = 0;
      for (const Placed& member : members) tables |= member.tables;
      return (tables & some) != 0 && (tables & others) != 0;
    });
  }

  // Parts that no equality links are joined only once each has all that it is linked to.
  bool MayJoin(const Part& left, const Part& right) const {
    return AreLinked(left.tables, right.tables) ||
           (!AreLinked(left.tables, ~left.tables) && !AreLinked(right.tables, ~right.tables));
  }

  Part Joined(const Part& left, const Part& right) {
    const std::uint64_t both = left.tables | right.tables;
    Expressions conditions;
    for (const std::vector<Placed>& members : classes_) {
      const auto [x, y] = std::pair(MemberIn(members, left), MemberIn(members, right));
      if (x && y) conditions.push_back(Test(Function::kEqual, {x, y}, x->line));
    }
    for (const auto& [condition, tables] : others_) {
      if ((tables & ~both) == 0 && (tables & left.tables) != 0 && (tables & right.tables) != 0)
        conditions.push_back(condition);
    }
    const std::uint32_t line = std::max(left.relation->line, right.relation->line);
    return {MakeRelation(Join{.condition = AllOf(conditions)}, {left.relation, right.relation},
                         line > 0 ? line : region_.line),
            both};
  }

  Price PriceOf(const Part& part) { return estimator_.Of(part.relation).price; }

  void JoinCheapest(std::vector<Part>& parts) {
    Part best;
    Price least = 0;
    for (const Part& left : parts) {
      for (const Part& right : parts) {
        if (&left == &right || !MayJoin(left, right)) continue;
        auto [tried, is_new] = tried_.try_emplace({left.tables, right.tables});
        if (is_new) tried->second = Joined(left, right);
        const Price added = PriceOf(tried->second) - PriceOf(left) - PriceOf(right);
        if (best.relation && added >= least) continue;
        best = tried->second;
        least = added;
      }
    }
    std::erase_if(parts, [&](const Part& part) { return (part.tables & best.tables) != 0; });
    parts.push_back(best);
  }

  Part Search(const std::vector<Part>& parts) {
    std::vector<Part> best(std::size_t{1} << parts.size());
    for (std::size_t set = 1; set < best.size(); ++set) {
      if (std::has_single_bit(set)) best[set] = parts[std::countr_zero(set)];
      for (std::size_t right = (set - 1) & set; right > 0; right = (right - 1) & set) {
        const Part& left = best[set - right];
        if (!left.relation || !best[right].relation || !MayJoin(left, best[right])) continue;
        Part joined = Joined(left, best[right]);
        if (!best[set].relation || PriceOf(joined) < PriceOf(best[set])) best[set] = std::move(joined);
      }
    }
    return best.back();
  }

  const JoinRegion& region_;
  Estimator& estimator_;
  std::vector<std::vector<Placed>> classes_;  // Of values that are all equal, each of which reads one table.
  std::vector<Placed> others_;
  Expressions last_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Part> tried_;
};

}  // namespace

std::uint64_t JoinRegion::TablesOf(const Expression& expression) const {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < tables.size(); ++i) bits |= ReadsAny(expression, tables[i]->columns) ? 1ULL << i : 0;
  return bits;
}

RelationPtr OrderJoins(const JoinRegion& region, Estimator& estimator) {
  if (region.tables.size() > kMaxJoinedTables)
    throw QueryError(region.line, "this joins more than the limit of {} tables at once", kMaxJoinedTables);
  return JoinOrderer(region, estimator).Run();
}

}  // namespace duet::relational
