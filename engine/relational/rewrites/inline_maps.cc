#include <algorithm>

#include "engine/relational/rewrites/passes.h"

namespace duet::relational::rewrites {
namespace {

// Whether a part computes, on a padded row, with a number that no real row need have. It might fail there.
bool MayFailWith(const Expression& part, const ColumnSet& nulls) {
  if (!ReadsAny(part, nulls)) return false;
  if (part->function >= Function::kFailIf && !IsNullWith(part, nulls)) return true;
  return std::ranges::any_of(part->operands, [&](const Expression& operand) { return MayFailWith(operand, nulls); });
}

class MapInliner {
 public:
  // A relation, and the values of the columns that it no longer makes.
  struct Inlined {
    RelationPtr relation;
    Substitution values;
  };

  explicit MapInliner(Rewriting& rewriting) : rewriting_(rewriting) {}

  const Inlined& Inline(const RelationPtr& relation) {
    if (const auto found = done_.find(relation); found != done_.end()) return found->second;
    Inlined inlined = relation->As<Map>() != nullptr ? InlineMap(*relation) : InlineInto(*relation);
    return done_[relation] = std::move(inlined);
  }

 private:
  Inlined InlineMap(const Relation& relation) {
    Inlined inlined = Inline(relation.inputs[0]);
    for (const Definition& definition : relation.As<Map>()->definitions) {
      const Expression value = Substitute(definition.value, inlined.values);
      rewriting_.Count({value});
      inlined.values[definition.column->column] = value;
    }
    return inlined;
  }

  Inlined InlineInto(const Relation& relation) {
    Inputs inputs;
    Substitution read;
    Substitution passed;
    for (std::size_t i = 0; i < relation.inputs.size(); ++i) {
      const bool sees_left = i == 1 && relation.As<GroupJoin>() != nullptr;
      Inlined input = Inline(sees_left ? rewriting_.WithOuter(relation.inputs[i], read) : relation.inputs[i]);
      read.insert(input.values.begin(), input.values.end());
      if (PadsInput(relation, i)) KeepWhatPaddingChanges(input);
      passed.merge(input.values);
      inputs.push_back(input.relation);
    }
    std::erase_if(passed, [&](const auto& value) { return !relation.columns.contains(value.first); });
    return {rewriting_.Make(Substituted(relation.step, read), std::move(inputs), relation.line), std::move(passed)};
  }

  void KeepWhatPaddingChanges(Inlined& input) {
    const ColumnSet& nulls = input.relation->columns;
    Map map;
    for (const auto& [id, value] : input.values) {
      rewriting_.Count({value});
      if (!IsNullWith(value, nulls) || MayFailWith(value, nulls))
        map.definitions.push_back({ColumnOf(id, value->type, value->line), value});
    }
    for (const Definition& definition : map.definitions) input.values.erase(definition.column->column);
    input.relation = Mapped(input.relation, std::move(map.definitions));
  }

  Rewriting& rewriting_;
  std::map<RelationPtr, Inlined> done_;
};

}  // namespace

Root WithMapsInlined(Rewriting& rewriting, Root root) {
  MapInliner inliner(rewriting);
  const MapInliner::Inlined& inlined = inliner.Inline(root.relation);
  root = {inlined.relation, Substituted(std::move(root.outputs), inlined.values)};
  rewriting.Count(root.outputs);
  return root;
}

}  // namespace duet::relational::rewrites
