// The MAC of the garbler's padded outputs: the sum of each word of them times a key of its own, as polynomials over
// GF(2), plus a pad. A forgery passes with a chance of 2^-64, however few the outputs. The paper's tag is only as long
// as they are.
#pragma once

#include "engine/backends/cut_and_choose/layout.h"
#include "engine/backends/yao/garbling.h"
#include "engine/crypto/bits.h"

namespace duet {

// Of one word times its key, by Karatsuba's method.
const CompiledCircuit& WordProduct();

// From the labels of the garbler's outputs and of its input. Pads the outputs in place, and returns the tag's labels.
SecretVector<Block> PadAndTag(const Layout& layout, Garbling& machine, std::span<Block> outputs,
                              std::span<const Block> input);

// Returns the garbler's outputs, or nothing if the tag is wrong.
std::optional<Bits> CheckAndUnpad(const Layout& layout, const Bits& returned, const Bits& input);

}  // namespace duet
