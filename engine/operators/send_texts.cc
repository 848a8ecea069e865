#include "engine/operators/send_texts.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/values/dictionary.h"
#include "engine/values/spelling.h"

namespace duet {
namespace {

// An owner spells about this much at a time.
constexpr std::uint64_t kSpelledBytesAtOnce = kMiB;

}  // namespace

bool SendsTexts(const Signature& signature) {
  return std::ranges::any_of(signature.outputs, [](const OutputPort& port) { return port.sent_texts.has_value(); });
}

SendTextsOperator::SendTextsOperator(std::shared_ptr<const Computation> computation)
    : Operator({"send texts", 0}), computation_(std::move(computation)) {
  const Signature& signature = computation_->signature;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const OutputPort& port = signature.outputs[i];
    if (!port.sent_texts) continue;
    sent_.push_back({.output = i,
                     .owner = signature.inputs.at(port.sent_texts->dictionary).owner.value(),
                     .dictionary = port.sent_texts->dictionary,
                     .spelling = Spelling(port.sent_texts->characters),
                     .rows = computation_->graph[computation_->outputs[i]].rows});
    if (port.audience != Only(sent_.back().owner))
      throw InternalError("the codes of {} are not their owner's alone", port.name);
    description_.rows = std::max(description_.rows, sent_.back().rows);
    names.push_back(port.name);
  }
  description_.work = fmt::to_string(fmt::join(names, ", "));
}

void SendTextsOperator::AddToHash(Hasher& hasher) const {
  for (const Sent& sent : sent_) hasher.Add(sent.output).Add(sent.spelling.width).Add(sent.rows);
}

std::uint64_t SendTextsOperator::scratch_bytes() const { return computation_->OutputBytes() + kSpelledBytesAtOnce; }

void SendTextsOperator::PriceMessages(Party party, Cost& cost) const {
  for (const Sent& sent : sent_) (sent.owner == party ? cost.sent : cost.received) += sent.bytes();
  if (description_.rows > 0) ++cost.flights;
}

void SendTextsOperator::RunMessages(const Exchange& exchange) const {
  const Party party = exchange.context.party;
  Values& outputs = exchange.outputs;
  for (const Sent& sent : sent_) {
    const bool is_array = computation_->graph[computation_->outputs[sent.output]].is_array;
    if (sent.owner != party) outputs[sent.output].emplace(sent.spelling, Format{}, is_array, sent.rows);
  }
  if (description_.rows == 0) return;
  auto ours = sent_.begin();
  auto theirs = sent_.begin();
  std::uint64_t row = 0;
  SecretBytes spelled;
  exchange.context.peer.Stream(
      [&] {
        for (; ours != sent_.end() && (ours->owner != party || row == ours->rows); row = 0) ++ours;
        if (ours == sent_.end()) return Bytes();
        exchange.context.observer.Releasing();
        const Column& codes = outputs[ours->output].value();
        const Column& dictionary = exchange.clear.Given(ours->dictionary);
        const std::size_t stride = StrideOf(ours->spelling.width);
        spelled.resize(stride * std::min(ours->rows - row, kSpelledBytesAtOnce / stride));
        for (MutableBytes rest = spelled; !rest.empty(); rest = rest.subspan(stride))
          WriteSpelling(TextOfCode(dictionary, CodeAt(codes, row++)).value_or(""), ours->spelling, rest.first(stride));
        return Bytes(spelled);
      },
      [&] {
        theirs =
            std::find_if(theirs, sent_.end(), [&](const Sent& sent) { return sent.owner != party && sent.rows > 0; });
        return theirs == sent_.end() ? MutableBytes() : outputs[theirs++->output].value().bytes();
      });
  for (const Sent& sent : sent_) {
    if (sent.owner != party && !outputs[sent.output].value().IsCanonical())
      throw PeerMisbehaved("the peer sent more bits than {} has", computation_->signature.outputs[sent.output].name);
  }
}

}  // namespace duet
