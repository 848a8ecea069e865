#include "engine/indexes/indexed_computation.h"

#include <algorithm>
#include <set>

#include "engine/indexes/entry_circuit.h"
#include "engine/ir/interpreter.h"
#include "engine/planner/binding.h"

namespace duet {
namespace {

std::set<std::size_t> InputsRead(const Graph& graph, std::span<const NodeId> roots) {
  const std::vector<bool> live = Ancestors(graph, roots);
  std::set<std::size_t> inputs;
  for (NodeId id = 0; id < live.size(); ++id) {
    if (live[id] && graph[id].op == Op::kInput) inputs.insert(graph[id].input());
  }
  return inputs;
}

class IndexRewriter {
 public:
  IndexRewriter(const Computation& source, std::map<NodeId, IndexableLookup> lookups, IndexedComputation& job)
      : source_(source), from_(source.graph), job_(job), to_(job.computation.graph) {
    for (auto& [id, lookup] : lookups) {
      uses_.emplace(id, job_.uses.size());
      job_.uses.push_back({.lookup = std::move(lookup), .first_input = job_.computation.signature.inputs.size()});
      AddPorts(job_.uses.back().lookup);
    }
  }

  void Run() {
    const std::size_t inputs = source_.signature.inputs.size();
    const std::size_t added = job_.computation.signature.inputs.size() - inputs;
    std::map<NodeId, std::vector<NodeId>> results;
    Rebuild(source_, job_.computation, [&](NodeId id, std::span<const NodeId> places) {
      GraphNode node = from_[id];
      if (node.op == Op::kResult && results.contains(node.operands[0]))
        return results.at(node.operands[0]).at(node.Get<ResultAttribute>().index);
      // The masks of shares follow the inputs.
      if (node.op == Op::kInput && node.input() >= inputs) std::get<InputAttribute>(node.attribute).index += added;
      if (!uses_.contains(id)) return to_.Adopt(std::move(node), places);
      to_.NoteStatement(node.statement);
      return (results[id] = ResultsOf(node, job_.uses[uses_.at(id)], places))[0];
    });
  }

 private:
  void AddPorts(const IndexableLookup& lookup) {
    Signature& signature = job_.computation.signature;
    Shape& shape = job_.computation.shape;
    const GraphNode& keys = lookup.keys.graph[lookup.keys.roots[0]];
    const auto add = [&](std::string_view name, std::uint32_t bits, Party giver, bool is_array) {
      shape.is_array.push_back(is_array);
      signature.inputs.push_back({.name = fmt::format("the index of line {} ({})", lookup.line, name),
                                  .type = Unsigned(bits),
                                  .owner = giver,
                                  .rows = is_array ? InputPort::Rows::kArray : InputPort::Rows::kOne,
                                  .length = signature.lengths.size(),
                                  .part = InputPort::Part::kDerived,
                                  .declared = signature.inputs.size()});
    };
    const IndexShape& index = lookup.table.shape;
    for (std::uint32_t key = 0; key < index.pad_keys() + index.mac_keys(); ++key)
      add("key", kBlockBits, job_.owner, false);
    add("fingerprints", kBlockBits, Other(job_.owner), keys.is_array);
    add("entries", index.entry_bits(), Other(job_.owner), keys.is_array);
    signature.lengths.push_back({.name = "keys", .fixed = keys.rows});
    shape.lengths.emplace_back(keys.rows);
  }

  NodeId HiddenInput(std::size_t index) {
    const InputPort& port = job_.computation.signature.inputs[index];
    const Shape& shape = job_.computation.shape;
    return to_.Input(index, port.type, OwnerOf(port.owner),
                     shape.is_array[index] ? shape.lengths[port.length] : std::nullopt, port.type.width);
  }

  // The node's value in the rows that were found. `found` has those of the stored nodes, and gains the others.
  NodeId AtFoundRows(NodeId root, std::map<NodeId, NodeId>& found, std::span<const NodeId> places) {
    const auto known = [&](NodeId id) -> std::optional<NodeId> {
      if (found.contains(id)) return found.at(id);
      const NodeId shown = WithoutFill(from_, id);
      return from_[shown].is_array ? std::nullopt : std::optional(places[shown]);
    };
    for (std::vector waiting = {root}; !waiting.empty();) {
      const NodeId id = waiting.back();
      GraphNode node = from_[id];
      const auto missing =
          std::ranges::find_if_not(node.operands, [&](NodeId read) { return known(read).has_value(); });
      if (known(id)) {
        waiting.pop_back();
      } else if (missing != node.operands.end()) {
        waiting.push_back(*missing);
      } else {
        for (NodeId& operand : node.operands) operand = known(operand).value();
        node.is_array = false;
        node.rows = 1;
        found.emplace(id, to_.Append(std::move(node)));
      }
    }
    return known(root).value();
  }

  // A column that nothing reads gets any node.
  std::vector<NodeId> ResultsOf(const GraphNode& node, const IndexUse& use, std::span<const NodeId> places) {
    const IndexShape& shape = use.lookup.table.shape;
    std::vector<NodeId> keys;
    while (keys.size() < shape.pad_keys() + shape.mac_keys())
      keys.push_back(HiddenInput(use.first_input + keys.size()));
    const NodeId fingerprints = HiddenInput(use.first_input + keys.size());
    auto [found, plain] = OpenEntries(to_, shape, keys, fingerprints, HiddenInput(use.first_input + keys.size() + 1));

    std::map<NodeId, NodeId> values;
    for (std::uint32_t first = kIndexTagBits; const NodeId stored : use.lookup.stored) {
      const Type type = from_[stored].type;
      const Type narrow = Unsigned(std::max(from_[stored].bits, 1U));
      const NodeId value = to_.Field(to_.Cast(to_.Field(plain, first, narrow), Unsigned(type.width)), 0, type);
      values.emplace(stored, shape.is_checked && type.is_float() ? WithCanonicalNans(to_, value) : value);
      first += narrow.width;
    }
    const std::size_t parts = node.Get<LookupAttribute>().keys;
    for (const std::size_t part : use.lookup.compared) {
      const auto bits_of = [&](NodeId value) { return to_.Field(value, 0, Unsigned(to_[value].type.width)); };
      const NodeId stored = bits_of(AtFoundRows(node.operands[parts + part], values, places));
      found = to_.Apply(Op::kAnd, {found, to_.Apply(Op::kEqual, {bits_of(places[node.operands[part]]), stored})});
    }
    std::vector results = {found};
    for (std::size_t operand = 2 * parts; operand < node.operands.size(); ++operand) {
      if (std::ranges::count(use.lookup.read_operands, operand) == 0) {
        results.push_back(found);
        continue;
      }
      const NodeId value = AtFoundRows(node.operands[operand], values, places);
      results.push_back(to_.Apply(Op::kSelect, {found, value, to_.Constant(to_[value].type, 0)}));
    }
    return results;
  }

  const Computation& source_;
  const Graph& from_;
  IndexedComputation& job_;
  Graph& to_;
  std::map<NodeId, std::size_t> uses_;
};

// A cheater's index need not agree with anything else that it gives, so it must be the only way to its table. A query
// has left out its checks of all that party's tables.
bool StandForTheirTables(const IndexedComputation& job) {
  const Computation& computation = job.computation;
  std::set<std::size_t> read = InputsRead(computation.graph, computation.outputs);
  const auto is_owners_array = [&](std::size_t input) {
    return input < job.uses[0].first_input && computation.signature.inputs[input].owner == job.owner &&
           computation.shape.is_array[input];
  };
  if (computation.signature.is_query() && std::ranges::any_of(read, is_owners_array)) return false;
  for (const IndexUse& use : job.uses) {
    const Subgraph& contents = use.lookup.table.contents;
    for (const std::size_t input : InputsRead(contents.graph, contents.roots)) {
      if (is_owners_array(input) && !read.insert(input).second) return false;
    }
  }
  return true;
}

std::vector<SharedRows> RootsInTheClear(const Subgraph& part, const InputFinder& inputs,
                                        const std::function<void()>& tick) {
  const auto input = [&](std::uint32_t index) { return Shared(ClearRows::Borrowed(*inputs(index))); };
  return Interpret(part.graph, {.whole = part.roots}, Timing::kSeen, input, tick).whole;
}

Values GivenInputsRead(const Computation& computation, std::size_t count, const InputFinder& inputs) {
  std::set<std::size_t> read = InputsRead(computation.graph, computation.outputs);
  for (const OutputPort& port : computation.signature.outputs) {
    if (port.sent_texts) read.insert(port.sent_texts->dictionary);
  }
  Values values(count);
  for (const std::size_t index : read) {
    if (const Column* input = index < count ? inputs(index) : nullptr) values[index] = *input;
  }
  values.resize(computation.signature.inputs.size());
  return values;
}

}  // namespace

IndexedComputation WithIndexes(const Computation& source, const std::function<bool(const IndexedTable&)>& has) {
  const Party owner = source.shape.indexer.value();
  IndexableLookups lookups = FindIndexableLookups(source, owner);
  std::erase_if(lookups.found, [&](const auto& each) { return !has(each.second.table); });
  IndexedComputation job{.computation = source.WithoutGraph(), .owner = owner, .why_not = lookups.why_not};
  if (lookups.found.empty()) return job;
  IndexRewriter(source, std::move(lookups.found), job).Run();
  if (source.shape.is_verified && !StandForTheirTables(job)) {
    job.why_not = fmt::format("the lookup of line {} is not the program's only use of its owner's table",
                              job.uses[0].lookup.line);
    job.uses.clear();
  }
  return job;
}

std::string WhyNoIndex(const IndexedComputation& job, const Computation& source) {
  if (!job.why_not.empty()) return job.why_not;
  const auto is_large = [&](const GraphNode& node) {
    return node.op == Op::kInput && node.owner == OwnerOf(job.owner) && node.rows >= 10 * kMostKeysExpectingIndex;
  };
  const std::span nodes = source.graph.nodes();
  const bool joins = source.signature.is_query() || std::ranges::count(nodes, Op::kLookup, &GraphNode::op) > 0;
  if (!joins || std::ranges::none_of(nodes, is_large)) return "";
  return source.signature.is_query()
             ? "no join takes each of the caller's rows to at most one of a large table's; start from the caller's "
               "table, "
               "and join on a declared key, use EXISTS or IN, or first group the large table by what is joined on"
             : "no lookup has keys that the caller has alone, and a large table that the offer has alone";
}

bool HasInputsOf(const IndexedTable& table, const InputFinder& inputs) {
  return std::ranges::all_of(InputsRead(table.contents.graph, table.contents.roots),
                             [&](std::size_t input) { return inputs(input) != nullptr; });
}

std::uint64_t MemoryToBuild(const IndexedTable& table) {
  return InterpreterMemory(table.contents.graph, {.whole = table.contents.roots}) + table.shape.building_bytes() +
         table.shape.bytes();
}

BuiltIndex BuildIndexOf(const IndexedTable& table, const InputFinder& inputs, const std::function<void()>& tick) {
  const std::vector<SharedRows> rows = RootsInTheClear(table.contents, inputs, tick);
  return BuildIndex(table.shape, *rows[0], rows.size() > 1 ? rows[1].get() : nullptr, tick);
}

Values InputsOfOwner(const IndexedComputation& job, const InputFinder& inputs,
                     const std::function<std::span<const Block>(const IndexedTable&)>& keys_of) {
  Values values = GivenInputsRead(job.computation, job.uses.at(0).first_input, inputs);
  for (const IndexUse& use : job.uses) {
    for (std::size_t index = use.first_input; const Block& key : keys_of(use.lookup.table)) {
      Column& column = values.at(index++).emplace(Unsigned(kBlockBits), Format{}, false, 1);
      std::ranges::copy(AsBytes(std::span(&key, 1)), column.bytes().begin());
    }
  }
  return values;
}

Values InputsOfCaller(const IndexedComputation& job, const InputFinder& inputs,
                      const std::function<const TableIndex&(const IndexedTable&)>& index_of) {
  Values values = GivenInputsRead(job.computation, job.uses.at(0).first_input, inputs);
  for (const IndexUse& use : job.uses) {
    const auto& [table, keys] = std::tie(use.lookup.table, use.lookup.keys);
    DecodedEntries decoded =
        index_of(table).Decode(*RootsInTheClear(keys, inputs, [] {})[0], keys.graph[keys.roots[0]].is_array);
    const std::size_t first = use.first_input + table.shape.pad_keys() + table.shape.mac_keys();
    values.at(first) = std::move(decoded.fingerprints);
    values.at(first + 1) = std::move(decoded.entries);
  }
  return values;
}

}  // namespace duet
