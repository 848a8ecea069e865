#include "engine/relational/frame.h"

namespace duet::relational {

ExpressionSet PartsWithin(const ExpressionSet& expressions, const ColumnSet& columns, bool must_be_strict) {
  ExpressionSet parts;
  for (Expressions waiting(expressions.begin(), expressions.end()); !waiting.empty();) {
    const Expression each = waiting.back();
    waiting.pop_back();
    if (!ReadsAny(each, columns)) continue;
    if (ReadsOnly(each, columns) && (!must_be_strict || IsNullWith(each, columns))) {
      parts.insert(each);
    } else {
      waiting.insert(waiting.end(), each->operands.begin(), each->operands.end());
    }
  }
  return parts;
}

ExpressionSet With(ExpressionSet expressions, const Expressions& more) {
  expressions.insert(more.begin(), more.end());
  expressions.erase(Expression());
  return expressions;
}

void Cargo::Add(NodeId node) {
  if (!builder_[node].is_array || !places_.try_emplace(node, nodes_.size()).second) return;
  nodes_.push_back(builder_[node].type.is_integer() ? builder_.Within(node, Bounds(builder_.BoundsOf(node))) : node);
}

void Cargo::Add(const MarkFlags& marks) {
  for (const Mark mark : kMarks) {
    if (const std::optional<NodeId> flag = marks[mark]) Add(*flag);
  }
}

void Cargo::Add(const Value& value) {
  Add(value.node);
  if (value.present) Add(*value.present);
  Add(value.marks);
}

void Cargo::Add(const Frame& frame) {
  for (const NodeId condition : frame.conditions) Add(condition);
  Add(frame.marks);
  for (const auto& [expression, value] : frame.known) Add(value);
}

void Cargo::Arrive(std::span<const NodeId> moved) {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const bool is_integer = builder_[nodes_[i]].type.is_integer();
    nodes_[i] = is_integer ? builder_.Within(moved[i], Either(builder_.BoundsOf(nodes_[i]), {0, 0})) : moved[i];
  }
}

void Cargo::ArriveBy(const std::function<NodeId(NodeId)>& move) {
  std::vector<NodeId> moved = nodes_;
  for (NodeId& node : moved) node = move(node);
  Arrive(moved);
}

NodeId Cargo::operator()(NodeId node) const { return builder_[node].is_array ? nodes_[places_.at(node)] : node; }

MarkFlags Cargo::operator()(const MarkFlags& marks) const {
  return marks.Map(builder_.graph(), [&](NodeId flag) { return (*this)(flag); });
}

Value Cargo::operator()(const Value& value) const {
  Value moved{.node = (*this)(value.node), .marks = (*this)(value.marks)};
  if (!value.present) return moved;
  moved.present = (*this)(*value.present);
  if (builder_[value.node].is_array && builder_.IsZeroUnless(*value.present, value.node))
    builder_.NoteZeroUnless(*moved.present, moved.node);
  return moved;
}

Frame Cargo::operator()(const Frame& frame, std::uint64_t rows) const {
  Frame moved{.rows = rows, .marks = (*this)(frame.marks)};
  for (const NodeId condition : frame.conditions) moved.conditions.push_back((*this)(condition));
  for (const auto& [expression, value] : frame.known) moved.known.emplace(expression, (*this)(value));
  return moved;
}

}  // namespace duet::relational
