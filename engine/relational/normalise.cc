#include "engine/relational/normalise.h"

#include "engine/relational/rewrites/passes.h"
#include "engine/relational/verifier.h"

namespace duet::relational {
namespace rewrites {
namespace {

// Each rewrite may give another more to do. A plan that is still changing after this many rounds is right all the same.
constexpr int kMaxRounds = 8;

// It changes when a rewrite does anything.
Digest OutlineOf(const Root& root) {
  Hasher hasher("duet plan outline");
  for (const RelationPtr& relation : RelationsOf(root.relation)) {
    hasher.Add(relation->step.index()).Add(relation->columns.size());
    if (const auto* join = relation->As<Join>()) hasher.Add(static_cast<std::uint64_t>(join->kind));
    for (const Expression& expression : ExpressionsOf(relation->step)) hasher.Add(expression->digest);
  }
  for (const Expression& output : root.outputs) hasher.Add(output->digest);
  return hasher.Finish();
}

Root Trimmed(Rewriting& rewriting, Root root) {
  return WithoutUnread(rewriting, WithMapsInlined(rewriting, std::move(root)));
}

Root Simplified(Rewriting& rewriting, Root root) {
  root = Trimmed(rewriting, std::move(root));
  for (int round = 0; round < kMaxRounds; ++round) {
    const Digest before = OutlineOf(root);
    for (const auto pass : {WithLogicFolded, WithFiltersPushed, WithFewerGroupJoins, Trimmed})
      root = pass(rewriting, std::move(root));
    if (OutlineOf(root) == before) break;
  }
  return root;
}

}  // namespace
}  // namespace rewrites

Query Normalised(Query query) {
  using rewrites::Simplified;
  rewrites::Rewriting rewriting(query);
  // Filters go down before decorrelation, which may share a relation and so stop them. Simplifying makes kScalars,
  // whose relations the next pass reaches. Pivoting is last, since it may put a shared relation into a kScalar.
  for (const auto pass : {Simplified, rewrites::Decorrelated, Simplified, rewrites::WithGroupJoinsPushed, Simplified,
                          rewrites::Trimmed, rewrites::WithFewGroupsPivoted})
    rewriting.ForEachRoot([&](rewrites::Root root) { return pass(rewriting, std::move(root)); });
  VerifyNormalised(query);
  return query;
}

}  // namespace duet::relational
