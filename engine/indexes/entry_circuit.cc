#include "engine/indexes/entry_circuit.h"

#include <algorithm>

#include "engine/circuit/builder.h"

namespace duet {
namespace {

// Of two polynomials over GF(2) whose length is one power of two, by Karatsuba's method. It is twice as long.
Word CarrylessProduct(Builder& builder, std::span<const Wire> x, std::span<const Wire> y) {
  if (x.size() == 1) return {builder.And(x[0], y[0]), kZeroWire};
  const std::size_t half = x.size() / 2;
  const auto folded = [&](std::span<const Wire> whole) {
    Word sum(half);
    for (std::size_t i = 0; i < half; ++i) sum[i] = builder.Xor(whole[i], whole[half + i]);
    return sum;
  };
  const Word low = CarrylessProduct(builder, x.first(half), y.first(half));
  const Word high = CarrylessProduct(builder, x.last(half), y.last(half));
  const Word folded_x = folded(x);
  const Word middle = CarrylessProduct(builder, folded_x, folded(y));
  Word product = low;
  product.insert(product.end(), high.begin(), high.end());
  for (std::size_t i = 0; i < x.size(); ++i)
    product[half + i] = builder.Xor(product[half + i], builder.Xor(middle[i], builder.Xor(low[i], high[i])));
  return product;
}

// The low half of a product in gf128.
std::shared_ptr<const NamedCircuit> TagCircuit() {
  Builder builder({kBlockBits, kBlockBits});
  Word product = CarrylessProduct(builder, builder.Input(0), builder.Input(1));
  for (std::size_t bit = product.size(); bit-- > kBlockBits;) {
    for (const std::size_t power : {0, 1, 2, 7})
      product[bit - kBlockBits + power] = builder.Xor(product[bit - kBlockBits + power], product[bit]);
  }
  product.resize(kIndexTagBits);
  builder.Output(product);
  return std::make_shared<const NamedCircuit>(
      NamedCircuit{.digest = "the tag of an index, version 1", .circuit = std::move(builder).Finish()});
}

}  // namespace

OpenedEntries OpenEntries(Graph& graph, const IndexShape& shape, std::span<const NodeId> keys, NodeId fingerprints,
                          NodeId entries) {
  std::vector<NodeId> blocks;
  // A cheating owner could give equal keys. Equal blocks could then cancel the tag, and every key would be found.
  for (const NodeId key : keys.first(shape.pad_keys())) {
    const NodeId tweak = graph.Constant(Unsigned(kBlockBits), blocks.size());
    blocks.push_back(graph.Apply(Op::kAes, {key, graph.Apply(Op::kXor, {fingerprints, tweak})}));
  }
  const NodeId pad = graph.Field(graph.Pack(std::move(blocks)), 0, Unsigned(shape.entry_bits()));
  const NodeId plain = graph.Apply(Op::kXor, {entries, pad});

  NodeId tag = graph.Field(plain, 0, Unsigned(kIndexTagBits));
  for (std::uint32_t first = 0; const NodeId key : keys.last(shape.mac_keys())) {
    static const std::shared_ptr<const NamedCircuit> kTagCircuit = TagCircuit();
    const Type type = Unsigned(std::min<std::uint32_t>(kBlockBits, shape.payload_bits - first));
    const NodeId part = graph.Cast(graph.Field(plain, kIndexTagBits + first, type), Unsigned(kBlockBits));
    tag = graph.Apply(Op::kXor, {tag, graph.Call(kTagCircuit, {key, part}, TypeKind::kUnsigned)[0]});
    first += kBlockBits;
  }
  return {.found = graph.Apply(Op::kEqual, {tag, graph.Constant(graph[tag].type, 0)}), .plain = plain};
}

}  // namespace duet
