#include "engine/relational/verifier.h"

#include <algorithm>

#include "engine/relational/rewrites/rewriting.h"

namespace duet::relational {
namespace {

class QueryVerifier {
 public:
  void Verify(const rewrites::Root& root) {
    line_ = root.relation->line;
    Require(root.relation->As<Map>() == nullptr, "is a Map that no outer join needs");
    for (const Expression& output : root.outputs)
      Require(ReadsOnly(output, root.relation->columns), "lacks a column that its view shows");
    for (const RelationPtr& relation : rewrites::RelationsOf(root.relation)) VerifyStep(*relation);
    for (const Expression& scalar : rewrites::ScalarsOf(root)) {
      line_ = scalar->line;
      Require(scalar->relation->columns.contains(scalar->column), "lacks the column of its scalar");
      if (seen_.insert(scalar->relation).second) Verify({scalar->relation, {}});
    }
  }

 private:
  void VerifyStep(const Relation& relation) {
    line_ = relation.line;
    Require(relation.outer.empty(), "reads a column from outside");
    if (const auto* all = relation.As<Union>()) {
      VerifyUnion(*all, relation.inputs);
    } else {
      const bool is_join = relation.As<Join>() != nullptr || relation.As<GroupJoin>() != nullptr;
      const bool is_leaf = relation.As<Scan>() != nullptr || relation.As<Rows>() != nullptr;
      Require(relation.inputs.size() == (is_join ? 2 : 1) - (is_leaf ? 1U : 0U), "has the wrong number of inputs");
      VerifyColumnsDiffer(relation);
    }
    for (std::size_t i = 0; i < relation.inputs.size(); ++i) {
      Require(relation.inputs[i]->As<Map>() == nullptr || rewrites::PadsInput(relation, i),
              "has a Map that no outer join needs");
    }
  }

  void VerifyUnion(const Union& all, const rewrites::Inputs& inputs) const {
    Require(inputs.size() >= 2 && all.values.size() == inputs.size(), "has the wrong number of inputs");
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Require(all.values[i].size() == all.columns.size(), "has the wrong number of values");
      for (const Expression& value : all.values[i])
        Require(ReadsOnly(value, inputs[i]->columns), "reads a column of another input");
    }
  }

  void VerifyColumnsDiffer(const Relation& relation) const {
    ColumnSet columns;
    const auto add = [&](ColumnId id) { Require(columns.insert(id).second, "has a column twice"); };
    for (const RelationPtr& input : relation.inputs) std::ranges::for_each(input->columns, add);
    for (const Expression& column : ColumnsMadeBy(relation.step)) add(column->column);
  }

  void Require(bool holds, std::string_view otherwise) const {
    if (!holds) throw InternalError("the query's step for line {} {}", line_, otherwise);
  }

  std::set<RelationPtr> seen_;
  std::uint32_t line_ = 0;
};

}  // namespace

void VerifyNormalised(const Query& query) {
  QueryVerifier verifier;
  for (const View& view : query.views) verifier.Verify(rewrites::RootOf(view));
}

}  // namespace duet::relational
