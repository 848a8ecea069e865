#include "engine/runtime/clear_registers.h"

#include <algorithm>
#include <utility>

#include "engine/crypto/hash.h"
#include "engine/ir/row_program.h"

namespace duet {

ClearRegisters::ClearRegisters(const Computation& computation, const Values& inputs, std::vector<Owner> owners,
                               const TaskId& task, std::function<void()> tick)
    : computation_(computation),
      given_(inputs),
      owners_(std::move(owners)),
      tick_(std::move(tick)),
      masks_(computation.outputs.size()) {
  const Signature& signature = computation.signature;
  for (std::size_t i = 0; i < masks_.size() && Supplies(Owner::kParty0); ++i) {
    const OutputPort& port = signature.outputs[i];
    const GraphNode& node = computation.graph[computation.outputs[i]];
    if (port.is_shared && !signature.is_opened)
      masks_[i].emplace(port.type, port.format, node.is_array, node.rows).Randomise();
  }
  std::optional<Block> text_key;
  if (computation.keys_texts) text_key = Hasher("duet text key").Add(task.digest).FinishAsBlocks()[0];
  const auto borrowed = [&](const Column& column) {
    return Shared(ClearRows::Borrowed(column, column.type().is_text() ? text_key : std::nullopt));
  };
  for (const std::optional<Column>& input : inputs) inputs_.push_back(input ? borrowed(*input) : nullptr);
  for (const std::optional<Column>& mask : masks_) inputs_.push_back(mask ? borrowed(*mask) : nullptr);
  for (const Column& literal : computation.literals) inputs_.push_back(borrowed(literal));
}

SharedRows ClearRegisters::Find(const Source& source) {
  switch (source.kind) {
    case Source::Kind::kInput:
      return inputs_.at(source.index);
    case Source::Kind::kIota:
      return numbers_;
    case Source::Kind::kConstant: {
      SharedRows& constant = constants_[source.index];
      if (!constant) constant = Shared(RowsOfConstant(computation_.graph[source.index]));
      return constant;
    }
    default:
      const auto found = held_.find(source.index);
      return found != held_.end() ? found->second : nullptr;
  }
}

const ClearRows* ClearRegisters::FindRows(const Source& source, RowRun& run) {
  const auto found = source.kind == Source::Kind::kRegister ? streamed_.find(source.index) : streamed_.end();
  if (found == streamed_.end()) return Find(source).get();
  Streamed& streamed = *found->second.first;
  if (streamed.columns.empty() || run.first < streamed.first ||
      run.first + run.count > streamed.first + streamed.columns[0]->rows()) {
    streamed.first = run.first;
    streamed.columns.clear();
    streamed.columns =
        streamed.window(run.first, std::min(std::max(run.count, kWindowRows), streamed.rows - run.first));
  }
  run.first -= streamed.first;
  return streamed.columns[found->second.second].get();
}

void ClearRegisters::Stream(const std::vector<RegisterId>& ids, std::uint64_t rows, Window window) {
  const auto streamed = std::make_shared<Streamed>(Streamed{.window = std::move(window), .rows = rows});
  for (std::size_t place = 0; place < ids.size(); ++place) streamed_[ids[place]] = {streamed, place};
}

void ClearRegisters::Release(RegisterId id) {
  held_.erase(id);
  streamed_.erase(id);
}

}  // namespace duet
