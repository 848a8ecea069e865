#include "engine/relational/rewrites/rewriting.h"

#include <algorithm>

namespace duet::relational::rewrites {
namespace {

void AddRelations(const RelationPtr& relation, std::set<RelationPtr>& seen, std::vector<RelationPtr>& relations) {
  if (!seen.insert(relation).second) return;
  for (const RelationPtr& input : relation->inputs) AddRelations(input, seen, relations);
  relations.push_back(relation);
}

using SeenScalars = std::set<std::pair<RelationPtr, ColumnId>>;

void AddScalars(const Expression& expression, SeenScalars& seen, Expressions& scalars) {
  if (expression->function == Function::kScalar && seen.emplace(expression->relation, expression->column).second)
    scalars.push_back(expression);
  for (const Expression& operand : expression->operands) AddScalars(operand, seen, scalars);
}

// The relations of a query's kScalars, with the columns that are read from each.
class ScalarRoots {
 public:
  explicit ScalarRoots(Rewriting& rewriting) : rewriting_(rewriting) {}

  // Returns how deeply kScalars are nested in the root, which lies in `depth` of them.
  std::uint32_t Find(const Root& root, std::uint32_t depth) {
    RequireNesting(depth);
    rewriting_.Count(root.outputs);
    for (const RelationPtr& relation : RelationsOf(root.relation)) rewriting_.Count(ExpressionsOf(relation->step));
    std::uint32_t height = 0;
    for (const Expression& scalar : ScalarsOf(root)) {
      const auto [at, is_new] = uses_.try_emplace(scalar->relation);
      Use& use = at->second;
      use.values.emplace(scalar->column, ColumnOf(scalar->column, scalar->type, scalar->line));
      if (is_new) {
        use.height = Find({scalar->relation, {}}, depth + 1) + 1;
        inner_first_.push_back(scalar->relation);
      }
      height = std::max(height, use.height);
    }
    RequireNesting(height);
    return height;
  }

  void Rewrite(const std::function<Root(Root)>& rewrite) {
    for (const RelationPtr& relation : inner_first_) {
      Substitution& values = uses_.at(relation).values;
      Root root{relation, {}};
      for (const auto& [id, column] : values) root.outputs.push_back(column);
      root = rewrite(WithNewScalars(std::move(root)));
      for (std::size_t i = 0; auto& [id, value] : values) {
        value = Replace(root.outputs[i++], [&](const Expression& part) {
          return IsColumn(part) ? ScalarOf(part, root.relation) : Expression();
        });
      }
    }
  }

  Root WithNewScalars(Root root) {
    if (uses_.empty()) return root;
    const auto renew = [&](Expression& expression) {
      expression = Replace(expression, [&](const Expression& part) {
        return part->function == Function::kScalar ? uses_.at(part->relation).values.at(part->column) : Expression();
      });
    };
    std::ranges::for_each(root.outputs, renew);
    root.relation = Rewriting::Transformed(root.relation, [&](const RelationPtr& old, Inputs inputs) {
      Step step = old->step;
      ForEachExpression(step, renew);
      return rewriting_.Make(std::move(step), std::move(inputs), old->line);
    });
    return root;
  }

 private:
  struct Use {
    Substitution values;  // Each column that is read. After the rewrite, what takes its kScalar's place.
    std::uint32_t height = 0;
  };

  static void RequireNesting(std::uint32_t nesting) {
    if (nesting > kMaxScalarNesting) {
      throw BadInput("subqueries that stand for one value are nested more deeply than the limit of {}",
                     kMaxScalarNesting);
    }
  }

  Rewriting& rewriting_;
  std::map<RelationPtr, Use> uses_;
  std::vector<RelationPtr> inner_first_;
};

}  // namespace

Root RootOf(const View& view) {
  Root root{view.relation, {}};
  for (const ViewColumn& column : view.columns) root.outputs.push_back(column.value);
  return root;
}

void Rewriting::Count(std::uint64_t parts) {
  parts_ += parts;
  if (parts_ > kMaxRewrittenParts) {
    throw BadInput("planning the query, with its views and subqueries written out, passes the limit of {} parts",
                   kMaxRewrittenParts);
  }
}

void Rewriting::Count(const Expressions& expressions) {
  for (const Expression& expression : expressions) Count(expression->size);
}

RelationPtr Rewriting::Make(Step step, Inputs inputs, std::uint32_t line) {
  Count(ExpressionsOf(step));
  RelationPtr relation = MakeRelation(std::move(step), std::move(inputs), line);
  Count(1 + relation->columns.size());
  return relation;
}

void Rewriting::ForEachRoot(const std::function<Root(Root)>& rewrite) {
  ScalarRoots scalars(*this);
  for (const View& view : query_.views) scalars.Find(RootOf(view), 0);
  scalars.Rewrite(rewrite);
  for (View& view : query_.views) {
    const Root root = rewrite(scalars.WithNewScalars(RootOf(view)));
    view.relation = root.relation;
    for (std::size_t i = 0; i < view.columns.size(); ++i) view.columns[i].value = root.outputs[i];
  }
}

RelationPtr Rewriting::Transformed(const RelationPtr& root,
                                   const std::function<RelationPtr(const RelationPtr&, Inputs)>& rewrite) {
  std::map<RelationPtr, RelationPtr> rewritten;
  for (const RelationPtr& relation : RelationsOf(root)) {
    Inputs inputs;
    for (const RelationPtr& input : relation->inputs) inputs.push_back(rewritten.at(input));
    rewritten[relation] = rewrite(relation, std::move(inputs));
  }
  return rewritten.at(root);
}

RelationPtr Rewriting::WithOuter(const RelationPtr& relation, const Substitution& values) {
  Substitution read;
  for (const ColumnId id : relation->outer) {
    if (values.contains(id)) read.emplace(id, values.at(id));
  }
  if (read.empty()) return relation;
  return Transformed(relation, [&](const RelationPtr& old, Inputs inputs) {
    if (std::ranges::none_of(old->outer, [&](ColumnId id) { return read.contains(id); })) return old;
    return Make(Substituted(old->step, read), std::move(inputs), old->line);
  });
}

std::vector<RelationPtr> RelationsOf(const RelationPtr& root) {
  std::set<RelationPtr> seen;
  std::vector<RelationPtr> relations;
  AddRelations(root, seen, relations);
  return relations;
}

std::set<RelationPtr> SharedRelationsOf(const RelationPtr& root) {
  std::set<RelationPtr> used;
  std::set<RelationPtr> shared;
  for (const RelationPtr& relation : RelationsOf(root)) {
    for (const RelationPtr& input : relation->inputs) {
      if (!used.insert(input).second) shared.insert(input);
    }
  }
  return shared;
}

bool ReadsBothParties(const Query& query, const Inputs& roots) {
  std::set<Party> owners;
  for (const RelationPtr& root : roots) {
    for (const RelationPtr& relation : RelationsOf(root)) {
      if (const auto* scan = relation->As<Scan>(); scan != nullptr && query.tables.at(scan->table).owner)
        owners.insert(*query.tables[scan->table].owner);
    }
  }
  return owners.size() == 2;
}

Expressions ScalarsOf(const Root& root) {
  SeenScalars seen;
  Expressions scalars;
  for (const RelationPtr& relation : RelationsOf(root.relation)) {
    for (const Expression& expression : ExpressionsOf(relation->step)) AddScalars(expression, seen, scalars);
  }
  for (const Expression& output : root.outputs) AddScalars(output, seen, scalars);
  return scalars;
}

Expression ScalarOf(const Expression& column, RelationPtr relation) {
  return Expression({.function = Function::kScalar,
                     .type = column->type,
                     .column = column->column,
                     .relation = std::move(relation),
                     .line = column->line});
}

Step Substituted(Step step, const Substitution& values) {
  ForEachExpression(step, [&](Expression& expression) { expression = Substitute(expression, values); });
  return step;
}

Expressions Substituted(Expressions expressions, const Substitution& values) {
  for (Expression& expression : expressions) expression = Substitute(expression, values);
  return expressions;
}

void Append(Expressions& to, const Expressions& more) { to.insert(to.end(), more.begin(), more.end()); }

Expressions Take(Expressions& list, const std::function<bool(const Expression&)>& is_wanted) {
  Expressions taken;
  Expressions rest;
  for (Expression& each : list) (is_wanted(each) ? taken : rest).push_back(std::move(each));
  list = std::move(rest);
  return taken;
}

Substitution SubstitutionOf(const std::vector<Definition>& definitions) {
  Substitution values;
  for (const Definition& definition : definitions) values[definition.column->column] = definition.value;
  return values;
}

ColumnSet IdsOf(const Expressions& expressions) {
  ColumnSet columns;
  for (const Expression& expression : expressions)
    columns.insert(expression->columns.begin(), expression->columns.end());
  return columns;
}

Expression ConditionOf(const Expressions& conjuncts) {
  const Expression all = AllOf(conjuncts);
  return all == BooleanOf(true) ? Expression() : all;
}

bool HaveAnyInCommon(const ColumnSet& some, const ColumnSet& others) {
  return std::ranges::any_of(some, [&](ColumnId id) { return others.contains(id); });
}

bool PadsInput(const Relation& relation, std::size_t input) {
  const auto* join = relation.As<Join>();
  return join != nullptr && (join->kind == Join::Kind::kFull || (join->kind == Join::Kind::kLeft && input == 1));
}

Expression ValueOverNoRows(const AggregateCall& call) {
  const bool is_zero = call.kind == AggregateCall::Kind::kCount || call.kind == AggregateCall::Kind::kExists;
  return is_zero ? NumberOf(0, call.column->type) : NullOf(call.column->type);
}

Expression Either(const Expression& condition, const Expression& value, const Expression& otherwise) {
  return condition ? Call(Function::kCase, value->type, {condition, value, otherwise}, value->line) : value;
}

}  // namespace duet::relational::rewrites
