#include "engine/operators/open.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "engine/base/errors.h"
#include "engine/values/bit_string.h"
#include "engine/values/shares.h"

namespace duet {
namespace {

Audience OpenedTo(const OutputPort& port) { return port.is_shared ? Audience::kParty1 : port.audience; }

std::uint64_t WireBytes(std::uint32_t width, std::uint64_t rows) {
  return width == 1 ? DivideRoundingUp(rows, 8) : StrideOf(width) * rows;
}

// In place, from the bytes at its start. Returns false if a bit past the last row is set.
bool OneRowToAByte(MutableBytes bytes) {
  const bool is_clean = bytes.size() % 8 == 0 || bytes[bytes.size() / 8] >> (bytes.size() % 8) == 0;
  UnpackLowBits(bytes, bytes);
  return is_clean;
}

}  // namespace

OpenOperator::OpenOperator(std::shared_ptr<const Computation> computation)
    : Operator({"open", 0}), computation_(std::move(computation)) {
  std::vector<std::string_view> names;
  for (const OutputPort& port : computation_->signature.outputs) {
    description_.rows = std::max(description_.rows, computation_->graph[computation_->outputs[names.size()]].rows);
    reads_.push_back(static_cast<RegisterId>(names.size()));
    names.push_back(port.name);
  }
  description_.work = fmt::to_string(fmt::join(names, ", "));
}

void OpenOperator::RunMessages(const Exchange& exchange) const {
  const Context& context = exchange.context;
  const Values& shares = exchange.shares;
  const std::vector<OutputPort>& ports = computation_->signature.outputs;
  // Moves `index` past the next output that `party` learns and that has rows. Returns false if there is none.
  const auto advance = [&](std::size_t& index, Party party) {
    while (index < ports.size()) {
      const std::size_t at = index++;
      if (Includes(OpenedTo(ports[at]), party) && !shares[at].value().bytes().empty()) return true;
    }
    return false;
  };
  context.supply.task_keys().guard.RequireKeys();  // The peer may have been caught on another lane.
  Values& outputs = exchange.outputs = exchange.clear.TakeMasks();
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const GraphNode& node = computation_->graph[computation_->outputs[i]];
    if (Includes(OpenedTo(ports[i]), context.party))
      outputs[i].emplace(ports[i].type, ports[i].format, node.is_array, node.rows);
  }
  std::size_t sent = 0;
  std::size_t received = 0;
  SecretBytes packed;
  context.peer.Stream(
      [&] {
        if (!advance(sent, Other(context.party))) return Bytes();
        context.observer.Releasing();
        const Column& ours = shares[sent - 1].value();
        if (ours.width() != 1) return ours.bytes();
        packed.resize(WireBytes(1, ours.rows()));
        PackLowBits(ours.bytes(), packed);
        return Bytes(packed);
      },
      [&] {
        if (!advance(received, context.party)) return MutableBytes();
        Column& output = outputs[received - 1].value();
        return output.bytes().first(WireBytes(output.width(), output.rows()));
      });

  for (std::size_t i = 0; advance(i, context.party);) {
    Column& output = outputs[i - 1].value();
    if (!(output.width() == 1 ? OneRowToAByte(output.bytes()) : output.IsCanonical()))
      throw PeerMisbehaved("the peer sent more bits than {} has", ports[i - 1].name);
    const Column& ours = shares[i - 1].value();
    if (computation_->graph[computation_->outputs[i - 1]].type.is_ring()) {
      AddShare(ours, output);
    } else {
      std::ranges::transform(output.bytes(), ours.bytes(), output.bytes().begin(), std::bit_xor());
    }
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!ports[i].is_shared) continue;
    outputs[i].value().set_share(
        LabelOf(Hasher("duet share tag").Add(context.task.digest).Add(i).Finish(), IndexOf(context.party)));
  }
}

void OpenOperator::PriceMessages(Party party, Cost& cost) const {
  const Computation& computation = *computation_;
  for (std::size_t i = 0; i < computation.outputs.size(); ++i) {
    const OutputPort& port = computation.signature.outputs[i];
    const std::uint64_t bytes = WireBytes(port.type.width, computation.graph[computation.outputs[i]].rows);
    if (Includes(OpenedTo(port), Other(party))) cost.sent += bytes;
    if (Includes(OpenedTo(port), party)) cost.received += bytes;
  }
  ++cost.flights;
}

}  // namespace duet
