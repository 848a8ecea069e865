#include "engine/relational/texts.h"

#include <algorithm>

#include "engine/relational/terms.h"
#include "engine/relational/text_demands.h"

namespace duet::relational {
namespace {

// Each term of a dictionary takes a join of its own to spell its codes.
constexpr std::size_t kMostTermsJoinedOn = 4;

// Whether the view has room for only so many rows, whatever its tables have.
bool EndsInBound(const Relation& relation) {
  if (relation.As<Filter>() != nullptr || relation.As<Map>() != nullptr) return EndsInBound(*relation.inputs[0]);
  const auto* limit = relation.As<Limit>();
  return relation.As<Bound>() != nullptr || (limit != nullptr && limit->count);
}

// Takes the texts out of one step: it makes none, and its own expressions read only their forms.
class StepWithoutTexts {
 public:
  StepWithoutTexts(TextNode& node, TextPlan& plan, TextDemands& demands)
      : node_(node), plan_(plan), demands_(demands) {}

  void operator()(Scan& scan) { DropTexts(scan.reads); }
  void operator()(Rows& rows) { LowerValues(rows.columns, rows.rows); }
  void operator()(Union& all) { LowerValues(all.columns, all.values); }
  void operator()(Filter& filter) { Lower(filter.condition); }
  void operator()(Join& join) { Lower(join.condition); }
  void operator()(Map& map) { Lower(map.definitions); }
  void operator()(GroupJoin& join) {
    Lower(join.condition);
    Lower(join.calls);
  }
  void operator()(Aggregate& aggregate) {
    for (const Definition& key : aggregate.keys) {
      if (IsText(key.column)) plan_.Keep(node_, demands_.KeyFor(node_, key));
    }
    Lower(aggregate.keys);
    Lower(aggregate.calls);
  }
  void operator()(Window& window) {
    for (Expression& value : window.partition) value = demands_.Grouped(*node_.scope, value);
    Lower(window.order);
    DropTexts(window.calls);
    for (WindowCall& call : window.calls) {
      call.argument = demands_.Presence(*node_.scope, call.argument);
      Lower(call.filter);
      Lower(call.fallback);
    }
  }
  void operator()(Limit& limit) { Lower(limit.order); }
  void operator()(Bound& /*bound*/) {}
  void operator()(Copies& /*copies*/) {}
  void operator()(Fold& fold) { Lower(fold.calls); }

 private:
  static void DropTexts(auto& parts) {
    std::erase_if(parts, [](const auto& part) { return IsText(part.column); });
  }
  void Lower(Expression& expression) { expression = demands_.Lowered(*node_.scope, expression); }
  void Lower(SortKeys& keys) {
    for (SortKey& key : keys) key.value = demands_.Ordered(*node_.scope, key.value);
  }
  void Lower(std::vector<Definition>& definitions) {
    DropTexts(definitions);
    for (Definition& definition : definitions) Lower(definition.value);
  }
  // Of the calls that give no text, only a count can take one.
  void Lower(AggregateCalls& calls) {
    DropTexts(calls);
    for (AggregateCall& call : calls) {
      call.argument = call.is_distinct ? demands_.Grouped(*node_.scope, call.argument)
                                       : demands_.Presence(*node_.scope, call.argument);
      Lower(call.filter);
      Lower(call.order);
    }
  }
  void LowerValues(Expressions& columns, std::vector<Expressions>& values) {
    for (std::size_t part = 0; part < values.size(); ++part) {
      Expressions lowered;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (!IsText(columns[i]))
          lowered.push_back(
              demands_.Lowered(node_.inputs.empty() ? *node_.scope : *node_.inputs[part], values[part][i]));
      }
      values[part] = std::move(lowered);
    }
    std::erase_if(columns, IsText);
  }

  TextNode& node_;
  TextPlan& plan_;
  TextDemands& demands_;
};

class TextRemover {
 public:
  TextRemover(Query query, bool is_verified, std::set<Term> hashed)
      : query_(std::move(query)), forms_(query_, is_verified, std::move(hashed)) {
    for (View& view : query_.views) LowerView(view);
    // Steps make further nodes, for their subqueries.
    for (std::size_t done = 0; done < plan_.nodes().size();) {
      TextNode& node = plan_.nodes()[done++];
      if (!node.original) continue;
      demands_.NoteLine(node.original->line);
      std::visit(StepWithoutTexts(node, plan_, demands_), node.step);
    }
  }

  std::set<Term> hashed() const { return forms_.meetings().All(); }

  Query Finish() && {
    plan_.Finish();
    return std::move(query_);
  }

 private:
  void LowerView(View& view) {
    TextNode& node = plan_.NodeOf(view.relation);
    for (ViewColumn& column : view.columns) {
      demands_.NoteLine(view.line);
      column.value = IsText(column.value) ? Shown(node, view, column) : demands_.Lowered(node, column.value);
    }
  }

  Expression Shown(TextNode& node, View& view, ViewColumn& column) {
    const Expression& text = column.value;
    forms_.ChooseShown(demands_.SourcesOf(node, text), view.audience, column, text->line > 0 ? text->line : view.line);
    const Form chosen = column.form;
    if (chosen.kind == Form::Kind::kHash) return demands_.InForm(node, text, {Form::Kind::kHash});
    if (column.sent_characters == 0 || view.audience == Audience::kBoth) return demands_.InForm(node, text, chosen);
    // The owner is not to learn the rows, so it cannot send their texts.
    column.form = {Form::Kind::kSpelling, std::exchange(column.sent_characters, 0)};
    if (!EndsInBound(*node.original) || query_.dictionaries[chosen.number].terms.size() > kMostTermsJoinedOn)
      return demands_.InForm(node, text, column.form);
    return SpellingJoinedOn(view, demands_.InForm(node, text, chosen), chosen.number, column.form);
  }

  // Looks a code up in the rows of each term, where it is a key since it is left out of all rows but its first.
  Expression SpellingJoinedOn(View& view, const Expression& code, std::uint32_t number, Form spelling) {
    const Dictionary dictionary = query_.dictionaries[number];
    Expressions spellings;
    for (const std::string& text : dictionary.constants) {
      const Expression constant = TextOf(text);
      const Expression is_it = Test(Function::kEqual, {code, demands_.CodeOfConstant(constant, number)});
      spellings.push_back(Call(Function::kCase, code->type,
                               {is_it, demands_.InForm(plan_.nowhere(), constant, spelling), NullOf(code->type)}));
    }
    for (const Term& term : dictionary.terms) {
      const RelationPtr rows = MakeRelation(Scan{term.table}, {}, view.line);
      TextNode& scan = plan_.NodeOf(rows);
      const Expression first_code =
          plan_.Add(scan, code->type, Derivation{term.value, {Form::Kind::kFirstCode, number}});
      spellings.push_back(plan_.Add(scan, code->type, Derivation{term.value, spelling}));
      const Join join{.kind = Join::Kind::kLeft, .condition = Test(Function::kEqual, {code, first_code}, view.line)};
      view.relation = MakeRelation(join, {view.relation, rows}, view.line);
      plan_.NodeOf(view.relation);
    }
    return spellings.size() == 1 ? spellings[0] : Call(Function::kCoalesce, code->type, std::move(spellings));
  }

  Query query_;
  TextPlan plan_{query_};
  TextForms forms_;
  TextDemands demands_{query_, plan_, forms_};
};

}  // namespace

Query WithoutTexts(Query query, bool is_verified) {
  // Which columns are hashes is known only once all their comparisons have been seen.
  std::set<Term> hashed = is_verified ? TextRemover(query, true, {}).hashed() : std::set<Term>();
  return TextRemover(std::move(query), is_verified, std::move(hashed)).Finish();
}

}  // namespace duet::relational
