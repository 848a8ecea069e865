#include "engine/frontend/duet/checker.h"

#include <algorithm>

#include "engine/frontend/duet/pass.h"
#include "engine/frontend/duet/walker.h"

namespace duet::language {
namespace {

class Checker final : public Pass {
 public:
  explicit Checker(Graph& graph) : graph_(graph) {}

  std::size_t most_errors() const override { return 5; }

  Value Varying(Value value) const override {
    value.is_stand_in = true;
    return value;
  }

  bool CountsAsPublic(const Value& value, Owner owner) const override {
    return owner == Owner::kPublic || value.owner_varies;
  }

  mpz_class NumberOf(NodeId /*node*/, Place /*place*/, std::string_view /*what*/) override { return 1; }

  std::optional<mpz_class> PublicInputAt(std::uint32_t /*input*/, std::uint64_t /*row*/) const override {
    return std::nullopt;
  }

  Branches BranchesFor(bool /*condition*/) const override { return {.body = true, .otherwise = true}; }

  mpz_class LoopEnd(const mpz_class& first, const mpz_class& /*end*/) const override { return first + 1; }

  // Only the condition's type and owner can be checked.
  void Require(const Statement& /*requirement*/, const std::function<bool()>& holds) const override { holds(); }

  std::uint64_t RowsFor(const mpz_class& /*length*/) const override { return 1; }

  std::uint64_t RowAt(const mpz_class& /*index*/, std::uint64_t /*rows*/, Place /*place*/) const override { return 0; }

  RowRange RowsBetween(const mpz_class& /*first*/, const mpz_class& /*end*/, std::uint64_t /*rows*/,
                       Place /*place*/) const override {
    return {.first = 0, .count = 1};
  }

  // A job may read any one of the rows, so the row that is kept is secret only if all are.
  NodeId Joined(Type type, const std::vector<ViewPiece>& pieces) override {
    const auto owner_of = [&](const ViewPiece& piece) { return graph_[piece.node].owner; };
    return graph_.Array(type, {*std::ranges::min_element(pieces, {}, owner_of)});
  }

  // Among one row the index would be the public constant 0. This has the index's type, and the array's owner.
  NodeId IndexOfExtreme(Op /*op*/, NodeId array) override {
    return graph_.Cast(graph_.Reduce(Op::kMin, array), Unsigned(32));
  }

 private:
  Graph& graph_;
};

}  // namespace

Computation CheckProgram(const Syntax& syntax) {
  Computation computation{.signature = syntax.signature, .allows_extra_keys = syntax.allows_extra_keys};
  computation.shape.lengths.assign(syntax.signature.lengths.size(), 1);
  ErrorReporter errors(syntax.source);
  Checker checker(computation.graph);
  Walker(syntax, computation, errors, checker).Run();
  return computation;
}

}  // namespace duet::language
