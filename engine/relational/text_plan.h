// A query's relations while WithoutTexts works on them. A step gains a column for each form that is asked of it. In the
// end it keeps only the new columns that a view needs, so asking for one costs nothing.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <variant>
#include <vector>

#include "engine/relational/query.h"

namespace duet::relational {

inline constexpr std::size_t kMaxDerivedColumns = 2'000;

struct TextNode {
  // A Map's definition or an Aggregate's key has one value, a Union has one for each input, and a Rows for each row.
  using Values = Expressions;
  // It is defined in a Map on top of the step.
  struct Above {
    Expression value;
  };
  using Addition = std::variant<Derivation, Values, AggregateCall, WindowCall, Above>;

  // With none, this node is only the pairs of rows of its inputs, or a row with no columns.
  RelationPtr original;
  Step step;  // It starts as the original's.
  std::vector<TextNode*> inputs;
  TextNode* scope = nullptr;            // The rows that the step's expressions read. A Union's read each of its inputs.
  const TextNode* pairs_for = nullptr;  // Of the pairs of rows: the join whose condition they meet.
  std::vector<Expression> added;

  template <typename Kind>
  const Kind* Was() const {
    return original ? original->As<Kind>() : nullptr;
  }
};

class TextPlan {
 public:
  explicit TextPlan(Query& query) : query_(query) {}

  TextNode& NodeOf(const RelationPtr& relation);
  // In the order in which they were made. Those that follow may be made meanwhile.
  std::deque<TextNode>& nodes() { return nodes_; }
  TextNode& nowhere() { return nowhere_; }

  // Returns the step's new column. One that it already has for the same thing serves again.
  Expression Add(TextNode& node, SqlType type, TextNode::Addition addition);
  // Notes that the node's column tells every value of that text from every other.
  void NoteForm(const TextNode& node, const Expression& column, const Expression& text);
  // The step has the column even if nothing reads it.
  void Keep(const TextNode& node, const Expression& column) { kept_[&node].push_back(column); }

  // Replaces the relations of the views, and adds the derived columns and their keys to the tables. The steps have no
  // texts left in their own expressions.
  void Finish();

 private:
  struct Added {
    TextNode::Addition addition;
    Expressions reads;
    bool is_needed = false;
  };

  void FindNeeded();
  RelationPtr Built(const TextNode& node);
  Expression Built(const Expression& expression);
  void BuildInto(Step& step, const Expression& column, const TextNode::Addition& addition, std::uint32_t line);
  std::size_t PlaceOf(std::size_t table, const Derivation& derivation, SqlType type, std::uint32_t line);
  void AddKeysFor(const Scan& scan);

  Query& query_;
  std::deque<TextNode> nodes_;
  TextNode nowhere_;
  std::map<const Relation*, TextNode*> by_relation_;
  std::map<ColumnId, Added> added_;
  std::map<std::tuple<const TextNode*, std::size_t, Expressions, std::vector<std::int64_t>>, Expression> columns_;
  std::map<const TextNode*, Expressions> kept_;
  std::map<std::pair<const TextNode*, Expression>, ColumnId> text_numbers_;
  std::map<ColumnId, ColumnId> text_of_;
  std::map<const TextNode*, RelationPtr> built_;
  std::map<std::pair<std::size_t, Derivation>, std::size_t> places_;
};

}  // namespace duet::relational
