#include "engine/frontend/front_end.h"

#include "engine/frontend/bristol/call_on_rows.h"
#include "engine/ir/interpreter.h"

namespace duet {
namespace {

class BristolProgram final : public FrontEnd {
 public:
  explicit BristolProgram(Circuit circuit) {
    std::string digest = DigestOf(circuit);
    named_ = std::make_shared<const NamedCircuit>(NamedCircuit{std::move(digest), std::move(circuit)});
    const Signature usual = BristolSignature(named_->circuit.widths, {}, {});
    sketch_ = CallOnRows(named_, usual, {std::vector<bool>(usual.inputs.size())});
  }

  const std::string& digest() const override { return named_->digest; }
  const Computation& sketch(bool /*is_verified*/) const override { return sketch_; }
  const Circuit* circuit() const override { return &named_->circuit; }
  std::uint64_t memory() const override { return CircuitMemory(named_->circuit); }

  Computation Unroll(const Signature& signature, const Shape& shape, const Values& /*inputs*/,
                     Requirements /*requirements*/) const override {
    return WithinOutputLimit(CallOnRows(named_, signature, shape));
  }

  RowFlow TraceRows() const override {
    return {.outputs = std::vector(signature().outputs.size(), LengthSet().set(0))};
  }

  ClearResult Evaluate(const Signature& signature, const Shape& shape, const Values& inputs) const override {
    return {.outputs = duet::Evaluate(Unroll(signature, shape, inputs, Requirements::kChecked), inputs)};
  }

 private:
  std::shared_ptr<const NamedCircuit> named_;
  Computation sketch_;
};

}  // namespace

std::shared_ptr<const FrontEnd> BristolFrontEnd(Circuit circuit) {
  return std::make_shared<const BristolProgram>(std::move(circuit));
}

}  // namespace duet
