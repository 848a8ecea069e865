#include "engine/relational/lowering.h"

#include <algorithm>

#include "engine/ir/equal_nodes.h"
#include "engine/marks/outputs.h"
#include "engine/relational/lower_steps.h"
#include "engine/relational/planning.h"
#include "engine/relational/scalar_floats.h"
#include "engine/relational/table_checks.h"

namespace duet::relational {
namespace {

// Whether each recipient could tell every row's place from the row itself, and so learns nothing from that place.
bool ShowsItsPlaces(Lowerer& lowerer, Frame& frame, const View& view) {
  const Owner knower = view.audience == Audience::kBoth ? Owner::kPublic : static_cast<Owner>(view.audience);
  Expressions own;
  for (const ViewColumn& column : view.columns) {
    if ((lowerer.OwnerOf(frame, column.value) | knower) == knower) own.push_back(column.value);
  }
  const Frame::Distinct* const distinct = lowerer.DistinctBy(frame, own);
  return distinct != nullptr && (!distinct->among || (lowerer.builder()[*distinct->among].owner | knower) == knower);
}

// Every bit of a row that does not count is zero, and so is a value that is NULL.
void AddView(Lowerer& lowerer, std::size_t index, std::vector<OutputPort>& ports, std::vector<MarkedValue>& values) {
  Builder& builder = lowerer.builder();
  const View& view = lowerer.query().views[index];
  Request request;
  for (const ViewColumn& column : view.columns) request.wanted.insert(column.value);
  Frame frame = lowerer.Lower(view.relation, request);
  lowerer.graph().NoteStatement(view.line);
  lowerer.FailWith(frame, frame.marks);

  std::vector<NodeId> nodes;
  const auto add = [&](NodeId node, ViewPart::Kind kind, std::size_t column, const std::string& name) {
    nodes.push_back(builder.Spread(lowerer.Masked(frame.conditions, node), frame.rows));
    ports.push_back({.name = name,
                     .type = builder[nodes.back()].type,
                     .audience = view.audience,
                     .is_array = true,
                     .part_of_view = ViewPart{.view = index, .kind = kind, .column = column}});
  };
  add(builder.Bool(true), ViewPart::Kind::kRows, 0, view.name);
  for (std::size_t i = 0; i < view.columns.size(); ++i) {
    Value value = lowerer.Evaluate(frame, view.columns[i].value);
    if (builder[value.node].type.is_float()) value.node = FloatInOneForm(builder, value.node);
    const std::string name = fmt::format("{}.{}", view.name, view.columns[i].name);
    lowerer.FailWith(frame, value.marks);
    add(builder.Zeroed(value), ViewPart::Kind::kValue, i, name);
    if (value.present) add(*value.present, ViewPart::Kind::kPresence, i, name + " (present)");
  }
  if (frame.rows > 1 && !view.keeps_order && !ShowsItsPlaces(lowerer, frame, view))
    nodes = lowerer.graph().Reorder(Op::kShuffle, nodes);
  const MarkFlags marks = WithBrokenTablesFirst(builder, lowerer.failures());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    values.push_back({.node = nodes[i], .marks = marks, .reports_marks = i == 0, .statement = view.line});
}

}  // namespace

Computation LowerQuery(const Query& query, const Signature& signature, const Shape& shape,
                       const std::function<bool(std::uint32_t line)>& raises) {
  const Query planned = Planned(query, shape);
  Estimator estimator(planned, shape);
  Computation computation{.signature = signature, .shape = shape};
  computation.signature.outputs.clear();
  Builder builder(computation.graph);
  std::vector<MarkedValue> values;
  for (std::size_t index = 0; index < planned.views.size(); ++index) {
    Lowerer lowerer(planned, builder, estimator, StepLowering(signature, shape), raises);
    try {
      AddView(lowerer, index, computation.signature.outputs, values);
    } catch (const TypeError& error) {
      throw QueryError(planned.views[index].line, "{}", error.what());
    }
  }
  AddOutputs(std::move(values), computation);
  return MergeEqualNodes(computation);
}

}  // namespace duet::relational
