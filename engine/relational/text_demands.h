// Takes each demand for a form of a text, or for a result of texts, down to the steps that make its columns.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "engine/relational/text_forms.h"
#include "engine/relational/text_plan.h"
#include "engine/values/marks.h"

namespace duet::relational {

// Of the demands that one query makes, and of those that wait for each other.
inline constexpr std::uint32_t kMaxTextDemands = 40'000;
inline constexpr std::uint32_t kMaxTextDemandDepth = 1'500;

// The methods throw QueryError. Their expressions read the original columns of the node that they are given.
class TextDemands {
 public:
  TextDemands(Query& query, TextPlan& plan, TextForms& forms) : query_(query), plan_(plan), forms_(forms) {}

  // For errors about expressions that have no line.
  void NoteLine(std::uint32_t line) { line_ = line > 0 ? line : line_; }

  // An expression that is no text, or an absent one, with no text left in it.
  Expression Lowered(TextNode& node, const Expression& expression);
  Expression InForm(TextNode& node, const Expression& text, Form form) { return Raised(Meet(node, {text, form})); }
  const TextSources& SourcesOf(TextNode& node, const Expression& text);
  // These three take expressions of any type.
  Expression Grouped(TextNode& node, const Expression& value);
  Expression Ordered(TextNode& node, const Expression& value);
  // Something that is NULL just where the value is.
  Expression Presence(TextNode& node, const Expression& value);
  // The key that an Aggregate has in place of a text.
  Expression KeyFor(TextNode& aggregate, const Definition& key);
  // The code of a constant, which only the dictionary's owner may know.
  Expression CodeOfConstant(const Expression& constant, std::uint32_t dictionary);

 private:
  using Demand = Derivation;  // On a node's columns.

  // A demand that is met. Its failures stay apart from its value until the step that made the demand, since a step in
  // between, such as an Aggregate, would raise them for rows that do not count.
  struct Met {
    Expression value;
    std::map<Mark, Expression> failures;
    std::shared_ptr<const TextSources> sources;  // Of a kPresence.
  };
  struct Contents {
    bool has_text = false;
    bool has_scalar = false;
  };
  // Makes one expression from the parts' values, and likewise from each of their failures.
  using Combine = std::function<Expression(const Expressions& parts)>;

  static SqlType TypeOf(const Demand& demand);
  static Met Combined(const std::vector<Met>& parts, const Combine& combine);
  Expression Raised(const Met& met) const;
  Contents ContentsOf(const Expression& expression);
  Expression LoweredConnective(TextNode& node, const Expression& connective);

  // In text_demands.cc: through the steps.
  Met Meet(TextNode& node, const Demand& demand);
  Met Route(TextNode& node, const Demand& demand);
  Met Noted(const TextNode& node, const Demand& demand, Met met);
  Met AtScalar(TextNode& node, const Demand& demand);
  Met AtScan(TextNode& node, const Scan& scan, const Demand& demand);
  Met AtInput(TextNode& node, std::size_t input, const Demand& demand);
  Met AtDefinitions(TextNode& node, const std::vector<Definition>& definitions, const Demand& demand);
  Met AtValues(TextNode& node, const Expressions& columns, const std::vector<Expressions>& values,
               const Demand& demand);
  Met AtCall(TextNode& node, AggregateCall call, const std::vector<Definition>& keys, const Demand& demand);
  Met AtWindowCall(TextNode& node, WindowCall call, const Demand& demand);

  // In text_choices.cc: what stays at one step.
  Met OfConstant(const Demand& demand);
  // For a demand that cannot go further down as a whole.
  Met Split(TextNode& node, const Demand& demand);
  Met Compare(TextNode& node, const Expression& comparison);
  Met Distribute(TextNode& node, const Demand& demand, const Expression& part);
  Expressions ConditionsOf(TextNode& node, const Expression& choice);
  [[noreturn]] void Refuse(const TextNode& node, const Demand& demand);

  Query& query_;
  TextPlan& plan_;
  TextForms& forms_;
  std::map<std::pair<const TextNode*, Demand>, Met> met_;
  std::map<Expression, Contents> contents_;
  std::map<std::size_t, RelationPtr> single_rows_;  // By table: an Aggregate over it, for the codes of constants.
  std::uint32_t line_ = 0;
  std::uint32_t depth_ = 0;
};

// Whether a term is one of a few constants, whichever its conditions pick.
bool IsAmongFewConstants(const Expression& term);

}  // namespace duet::relational
