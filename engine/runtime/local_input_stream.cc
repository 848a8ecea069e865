#include "engine/runtime/local_input_stream.h"

#include <numeric>
#include <utility>

#include "engine/crypto/field.h"
#include "engine/values/bit_string.h"
#include "engine/operators/route.h"

namespace duet {

LocalInputStream::LocalInputStream(const Plan& plan, const Batching& batching, const Values& inputs, std::vector<Owner> supplied,
           std::function<void()> tick, const TaskId& task)
    : plan_(plan),
      inputs_(inputs),
      supplied_(std::move(supplied)),
      tick_(std::move(tick)),
      text_key_(Hasher("duet text key").Add(task.digest).FinishAsBlocks()[0]),
      machine_(plan, nullptr, true),
      batches_(plan, batching, KeepRegisters(plan, machine_, false)),
      masks_(plan.signature().outputs.size()) {
  for (std::size_t i = 0; i < masks_.size() && Supplies(Owner::kParty0); ++i) {
    const OutputPort& port = plan.signature().outputs[i];
    const GraphNode& node = plan.computation->graph[plan.computation->outputs[i]];
    if (port.is_shared && !plan.signature().is_opened)
      masks_[i].emplace(port.type, port.format, node.is_array, node.rows).Randomise();
  }
}

std::uint64_t LocalInputStream::total_bits() const {
  std::uint64_t bits = 0;
  for (const Owner owner : supplied_) bits += plan_.FedBits(owner);
  return bits;
}

void LocalInputStream::Take(std::uint64_t* to, std::uint64_t at, std::uint64_t count) {
  while (count > 0) {
    while (taken_ == filled_) Advance();
    const std::uint64_t now = std::min(count, filled_ - taken_);
    AppendBits(waiting_.data(), taken_, to, at, now);
    taken_ += now;
    at += now;
    count -= now;
  }
}

void LocalInputStream::Advance() {
  const std::optional<Batch> batch = batches_.Next();
  if (!batch) throw InternalError("more input bits were asked for than the plan has");
  if (batch->routing != nullptr) return Route(*batch->routing, batch->rows);
  const auto& [clear, joint] = *batch->step;
  if (clear.circuit != nullptr) {
    machine_.Begin(clear, batch->rows);
    Slot first = kFirstInputWire;
    for (const Load& load : clear.loads) {
      ForEachPiece(load, *batch, [&](const Source& source, std::uint64_t row, RowRun run) {
        const BitMatrix& sheet = Fetch(source, run);
        for (Slot slot = first; const std::uint32_t bit : load.bits)
          sheet.Read(bit, run, machine_.slots()[slot++], row);
      });
      first += static_cast<Slot>(load.bits.size());
    }
    machine_.Run();
    StoreResults(clear, *batch, machine_, nullptr);
  }

  taken_ = filled_ = 0;
  for (const Load& load : joint.loads) {
    ForEachPiece(load, *batch, [&](const Source& source, std::uint64_t /*row*/, RowRun run) {
      if (!Supplies(source.owner)) return;
      waiting_.resize(std::max<std::size_t>(waiting_.size(), WordsFor(filled_ + load.bits.size() * run.count)));
      const bool is_result = source.kind == Source::Kind::kClearPart;
      const BitMatrix& sheet = is_result ? machine_.slots() : Fetch(source, run);
      for (const std::uint32_t bit : load.bits) {
        sheet.Read(is_result ? clear.circuit->outputs[bit] : bit, run, waiting_.data(), filled_);
        filled_ += run.count;
      }
    });
  }
  tick_();
}

void LocalInputStream::Route(const Routing& routing, std::uint64_t rows) {
  if (routing.owner != Owner::kPublic && !Supplies(routing.owner)) return;
  FindSwaps(routing.keys ? &machine_.Held(*routing.keys) : nullptr, rows, machine_.Held(routing.swaps), tick_);
}

const BitMatrix& LocalInputStream::Fetch(const Source& source, RowRun& run) {
  if (source.kind == Source::Kind::kRegister) return machine_.Held(source.index);
  const std::uint64_t rows = run.step == 0 ? 1 : run.count;
  const std::uint64_t lowest = run.step < 0 ? run.first + 1 - rows : run.first;
  run.first -= lowest;
  if (source.kind == Source::Kind::kIota) {
    std::vector<std::uint32_t> numbers(rows);
    std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(lowest));
    scratch_.Slice(AsBytes(numbers), sizeof(std::uint32_t), 32);
  } else if (source.kind == Source::Kind::kConstant) {
    const GraphNode& constant = plan_.computation->graph[source.index];
    scratch_.Shape(constant.bits, 1);
    for (std::uint32_t bit = 0; bit < constant.bits; ++bit)
      *scratch_[bit] = mpz_tstbit(constant.number.get_mpz_t(), bit);
  } else if (const Column* input = InputAt(source.index)) {
    SliceInput(*input, lowest, rows);
  } else {
    scratch_.Shape(0, 0);
  }
  return scratch_;
}

const Column* LocalInputStream::InputAt(std::size_t index) const {
  const std::size_t first_literal = inputs_.size() + masks_.size();
  if (index >= first_literal) return &plan_.computation->literals.at(index - first_literal);
  const std::optional<Column>& input = index < inputs_.size() ? inputs_[index] : masks_[index - inputs_.size()];
  return input ? &*input : nullptr;
}

void LocalInputStream::SliceInput(const Column& input, std::uint64_t first, std::uint64_t rows) {
  const Bytes values = input.bytes().subspan(first * input.stride(), rows * input.stride());
  if (!plan_.computation->keys_texts || !input.type().is_text())
    return scratch_.Slice(values, input.stride(), input.width());
  SecretElements texts(rows);
  SecretElements keyed(rows);
  std::ranges::copy(values, AsMutableBytes(texts).begin());
  FieldOf(FieldId::kBinary).MultiplyAdd(keyed, texts, Single(text_key_));
  scratch_.Slice(AsBytes(keyed), input.stride(), input.width());
}

}  // namespace duet
