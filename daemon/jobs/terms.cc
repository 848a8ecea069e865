#include "daemon/jobs/terms.h"

#include <utility>

#include "daemon/link/network_terms.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/indexes/index_choice.h"
#include "engine/ir/leak_bound.h"

namespace duet {
namespace {

constexpr std::uint8_t kPublicOwner = 2;
// A longer public value travels as this many digits of its hash.
constexpr std::size_t kLongestPublicText = 40;

std::uint8_t OwnerByte(const InputPort& port) { return port.owner ? IndexOf(*port.owner) : kPublicOwner; }

void CompareTerm(std::string_view term, std::string_view ours, std::string_view theirs) {
  if (ours != theirs)
    throw TermsMismatch("the term '{}' differs: {} here, {} at the peer", term, ours, Printable(theirs));
}

// A job in N parts gives each, and the job that adds them up, a context that starts with "N parts,".
std::uint64_t PartsNamedIn(std::string_view context) {
  constexpr std::uint64_t kMostParts = 100'000;
  const std::size_t end = context.find(" parts,");
  const auto parts = end == std::string_view::npos ? std::nullopt : ParseUnsigned(context.substr(0, end));
  return parts && *parts <= kMostParts ? *parts + 1 : 1;
}

void CompareRoles(const Signature& signature, const wire::Terms& theirs) {
  const std::span inputs = signature.declared_inputs();
  if (theirs.owners().size() != inputs.size() || theirs.audiences().size() != signature.outputs.size()) {
    throw PeerMisbehaved("the peer's terms do not fit the program");
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputPort& port = inputs[i];
    const auto from = [&](std::size_t party) { return fmt::format("{} from party {}", port.name, party); };
    CompareTerm("owners", from(OwnerByte(port)), from(AsBytes(theirs.owners())[i]));
  }
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const OutputPort& port = signature.outputs[i];
    const std::uint8_t audience = AsBytes(theirs.audiences())[i];
    if (audience == 0 || audience > static_cast<std::uint8_t>(Audience::kBoth))
      throw PeerMisbehaved("the peer's terms do not fit the program");
    const auto to = [&](Audience who) { return fmt::format("{} to {}", port.name, signature.NameOf(who)); };
    CompareTerm("reveal-to", to(port.audience), to(static_cast<Audience>(audience)));
  }
}

Method AgreeOnMethod(const Submission& ours, const wire::Terms& terms, const wire::Terms& theirs) {
  if (terms.from_offer() || theirs.from_offer()) {
    const Method other = ResolveMethod(theirs.security(), theirs.protocol(), theirs.garbling());
    Method picked = terms.from_offer() ? ours.method : other;
    picked.garbler = terms.from_offer() ? ours.party : Other(ours.party);
    const bool suits_inputs = !ours.signature.is_query() || IsVerified(picked) == ours.is_verified();
    if (suits_inputs && Accepts(terms.from_offer() ? other : ours.method, picked)) return picked;
  }
  CompareTerm("security", SecurityName(ours.method.security), theirs.security());
  CompareTerm("protocol", ours.method.protocol, theirs.protocol());
  CompareTerm("garbling", ours.method.garbling, theirs.garbling());
  return ours.method;
}

Shape ShapeIn(const Signature& signature, const wire::Terms& terms) {
  Shape shape;
  for (const char is_array : terms.arrays()) shape.is_array.push_back(is_array != 0);
  for (const InputPort& companion : std::span(signature.inputs).subspan(shape.is_array.size()))
    shape.is_array.push_back(signature.is_query() ? companion.rows == InputPort::Rows::kArray
                                                  : shape.is_array[companion.declared]);
  for (const std::uint64_t one_more : terms.lengths())
    shape.lengths.push_back(one_more > 0 ? std::optional(one_more - 1) : std::nullopt);
  return shape;
}

// The peer may make arrays only of its own inputs, and must bind exactly the lengths of its arrays.
Shape PeersShape(const Submission& ours, const wire::Terms& theirs) {
  const Signature& signature = ours.signature;
  const auto require = [](bool holds) {
    if (!holds) throw PeerMisbehaved("the peer announced arrays or lengths that do not fit its inputs");
  };
  require(theirs.arrays().size() == signature.declared_inputs().size() &&
          std::cmp_equal(theirs.lengths_size(), signature.lengths.size()));
  Shape shape = ShapeIn(signature, theirs);
  std::vector<bool> binds(signature.lengths.size());
  for (std::size_t i = 0, count = signature.declared_inputs().size(); i < count; ++i) {
    const InputPort& port = signature.inputs[i];
    const bool gives = port.owner != ours.party;
    const bool is_array = shape.is_array[i];
    require(port.rows == InputPort::Rows::kEither ? gives || !is_array
                                                  : is_array == (port.rows == InputPort::Rows::kArray));
    if (gives && is_array) binds[port.length] = true;
  }
  for (std::size_t i = 0; i < binds.size(); ++i)
    require(shape.lengths[i].has_value() == (binds[i] || signature.lengths[i].fixed));
  return shape;
}

void ComparePublicInputs(const Signature& signature, const wire::Terms& ours, const wire::Terms& theirs) {
  if (theirs.public_inputs_size() != ours.public_inputs_size())
    throw PeerMisbehaved("the peer's terms do not fit the program");
  for (int index = 0; const InputPort& port : signature.declared_inputs()) {
    if (port.owner) continue;
    const std::string& here = ours.public_inputs(index);
    const std::string& there = theirs.public_inputs(index++);
    if (here != there && port.is_shared) {
      throw TermsMismatch(
          "the term '{}' differs: the two sides' shares do not belong together; each needs its own half of the same "
          "files, in the same order",
          signature.NameOf(port));
    }
    if (here != there && std::max(here.size(), there.size()) >= kLongestPublicText) {
      throw TermsMismatch("the term '{}' differs: the peer gives another value", signature.NameOf(port));
    }
    CompareTerm(signature.NameOf(port), here, there);
  }
}

// Stored hashes of requests have a public input in hex without its leading zeros.
std::string WithShortestHex(std::string term) {
  const std::size_t prefix = term.find("0x");
  if (prefix == std::string::npos) return term;
  const std::size_t digits = prefix + 2;
  return term.erase(digits, std::min(term.find_first_not_of('0', digits), term.size() - 1) - digits);
}

// Adds the values of the public inputs, the smallest first, as long as there is room.
void AddPublicValues(const Submission& submission, wire::Terms& terms) {
  constexpr std::size_t kRestOfMessage = 2 * kKiB;
  constexpr std::size_t kBytesPerEntry = 10;
  std::multimap<std::size_t, std::size_t> by_size;
  for (std::size_t i = 0; const std::optional<Column>& value : *submission.inputs) {
    if (value && submission.signature.inputs[i].is_public()) by_size.emplace(value->bytes().size(), i);
    ++i;
  }
  std::size_t values = 0;
  std::size_t message = terms.ByteSizeLong() + kRestOfMessage;
  for (const auto& [size, index] : by_size) {
    values += size;
    message += size + kBytesPerEntry;
    if (values > kMaxPublicValueBytes || message > kMaxJobMessageBytes) return;
    (*terms.mutable_public_values())[index] = AsText(submission.inputs->at(index)->bytes());
  }
}

// A plan gives extra answers only to a party that learns, as an output, which of its keys are found.
bool PeerMayGetExtraAnswers(const Submission& submission) {
  const Computation& sketch = submission.sketch();
  if (submission.method.security > Security::kSemiHonest && !sketch.allows_extra_keys) return false;
  return std::ranges::count(sketch.graph.nodes(), Op::kLookup, &GraphNode::op) > 0 &&
         std::ranges::any_of(submission.signature.outputs, [&](const OutputPort& port) {
           return port.type.is_bool() && (port.is_array || sketch.allows_extra_keys) && !port.is_shared &&
                  Includes(port.audience, Other(submission.party));
         });
}

QuerierBounds BoundsIn(const wire::Terms& terms) {
  return {.rows = terms.has_most_rows() ? std::optional(terms.most_rows()) : std::nullopt,
          .lengths = {terms.most_lengths().begin(), terms.most_lengths().end()},
          .bits = terms.has_most_bits() ? std::optional(terms.most_bits()) : std::nullopt};
}

void AgreeOnIndexes(const Submission& ours, const wire::Terms& terms, const wire::Terms& theirs, Agreed& agreed) {
  if (terms.from_offer() == theirs.from_offer()) return;
  const auto [offer, caller] = terms.from_offer() ? std::pair(&terms, &theirs) : std::pair(&theirs, &terms);
  CheckDescriptions(offer->indexes());
  if (!LeavesIndexesOpen({.security = agreed.method.security, .protocol = caller->protocol()})) return;
  agreed.indexer = terms.from_offer() ? ours.party : Other(ours.party);
  std::uint64_t bytes = 0;
  for (const wire::Index& index : offer->indexes()) bytes += IndexShapeIn(index).bytes();
  if (bytes <= caller->index_room()) {
    agreed.indexes.assign(offer->indexes().begin(), offer->indexes().end());
  } else if (caller->index_room() > 0) {
    agreed.unkept_index_bytes = bytes;
  }
}

}  // namespace

std::shared_ptr<const Values> Submission::PublicInputs() const {
  if (chosen.empty()) return inputs;
  const auto all = std::make_shared<Values>(inputs->size());
  for (std::size_t index = 0; index < all->size(); ++index) {
    if (const Column* input = FindInput()(index); input != nullptr && !signature.inputs[index].owner)
      (*all)[index] = *input;
  }
  return all;
}

InputFinder Submission::FindInput() const {
  return [this](std::size_t index) -> const Column* {
    if (const auto found = chosen.find(index); found != chosen.end()) return &found->second;
    return index < inputs->size() && (*inputs)[index] ? &*(*inputs)[index] : nullptr;
  };
}

std::shared_ptr<const Values> Submission::AllInputs() const {
  if (chosen.empty()) return inputs;
  const auto all = std::make_shared<Values>(*inputs);
  for (const auto& [index, value] : chosen) all->at(index) = value;
  return all;
}

std::vector<std::size_t> CompanionsOf(const Signature& signature, std::size_t input) {
  std::vector<std::size_t> companions;
  for (std::size_t i = signature.declared_inputs().size(); i < signature.inputs.size(); ++i) {
    if (signature.inputs[i].declared == input) companions.push_back(i);
  }
  return companions;
}

std::string PublicTerm(const Signature& signature, const Values& inputs, std::size_t input, Party party) {
  const Column& value = inputs.at(input).value();
  if (const std::optional<ShareLabel>& share = value.share())
    return fmt::format("{} {}", ToHex(share->tag), share->half ^ IndexOf(party));
  if (!value.is_array() && value.width() <= 128 && signature.inputs[input].characters == 0) {
    const std::optional<std::size_t> presence = signature.CompanionOf(input, InputPort::Part::kPresence);
    std::string text = presence && inputs.at(*presence).value().Bit(0, 0) == 0 ? "missing" : value.Text(0);
    if (!text.empty() && text.size() < kLongestPublicText) return text;
  }
  Hasher hasher("duet public input");
  hasher.Add(value.bytes());
  for (const std::size_t companion : CompanionsOf(signature, input)) hasher.Add(inputs.at(companion).value().bytes());
  return ToHex(hasher.Finish()).substr(0, kLongestPublicText);
}

void SetMethod(const Method& method, wire::Terms& terms) {
  terms.set_security(std::string(SecurityName(method.security)));
  terms.set_protocol(method.protocol);
  terms.set_garbling(method.garbling);
}

void SetBounds(const Submission& submission, const std::map<std::size_t, std::uint64_t>& max_lengths,
               wire::Terms& terms) {
  if (submission.max_rows >= kMaxRows && max_lengths.empty() && !submission.max_peer_bits) return;
  if (!PeerMayGetExtraAnswers(submission)) return terms.set_most_rows(0);
  if (submission.max_rows < kMaxRows) terms.set_most_rows(submission.max_rows);
  for (const auto& [index, most] : max_lengths) (*terms.mutable_most_lengths())[index] = most;
  if (submission.max_peer_bits) terms.set_most_bits(*submission.max_peer_bits);
}

wire::Terms TermsOf(const Submission& submission) {
  wire::Terms terms;
  terms.set_program_digest(submission.program->digest());
  terms.set_party(IndexOf(submission.party));
  const Values& inputs = *submission.inputs;
  const Shape shape = ShapeOf(submission.signature, inputs);
  for (std::size_t i = 0; const InputPort& port : submission.signature.declared_inputs()) {
    *terms.mutable_owners() += static_cast<char>(OwnerByte(port));
    if (!port.owner)
      terms.add_public_inputs(inputs[i] ? PublicTerm(submission.signature, inputs, i, submission.party) : "");
    *terms.mutable_arrays() += shape.is_array[i++] ? '\1' : '\0';
  }
  for (const OutputPort& port : submission.signature.outputs)
    *terms.mutable_audiences() += static_cast<char>(port.audience);
  SetMethod(submission.method, terms);
  terms.set_context(submission.context);
  terms.set_needs_offer(submission.needs_offer);
  SetBounds(submission, {}, terms);
  for (const std::optional<std::uint64_t>& length : shape.lengths) terms.add_lengths(length ? *length + 1 : 0);
  if (!submission.signature.is_query()) AddPublicValues(submission, terms);
  return terms;
}

// The hash is stored, so it covers fields and not their protobuf encoding, which a release may change.
Digest HashRequest(const std::string& peer, const Submission& submission, const wire::Terms& terms, Bytes key) {
  Hasher hasher("duet request 1", key);
  hasher.Add(peer).Add(submission.id).Add(submission.max_rows);
  hasher.Add(terms.program_digest()).Add(terms.party()).Add(terms.owners()).Add(terms.audiences());
  hasher.Add(terms.security())
      .Add(terms.protocol())
      .Add(terms.garbling())
      .Add(terms.arrays())
      .Add(submission.msb_first ? 1 : 0);
  // A companion that is not given adds nothing, so that hashes from before there were companions stay the same.
  for (std::size_t i = 0; const std::optional<Column>& input : *submission.inputs) {
    const bool is_declared = submission.signature.inputs[i].part == InputPort::Part::kValue;
    if (input && !is_declared) hasher.Add(i);
    if (input || is_declared) hasher.Add(input ? input->bytes() : Bytes());
    ++i;
  }
  for (const std::string& term : terms.public_inputs()) hasher.Add(WithShortestHex(term));
  if (!terms.context().empty()) hasher.Add(terms.context());
  return hasher.Finish();
}

bool Accepts(const Method& asked, const Method& picked) {
  if (asked.protocol == kAuto)
    return picked.security >= asked.security &&
           (asked.garbling == kDefaultGarbling || asked.garbling == picked.garbling);
  return asked.protocol == picked.protocol && asked.security == picked.security && asked.garbling == picked.garbling;
}

Agreed Agree(const Submission& ours, const wire::Terms& terms, const wire::Terms& theirs) {
  const Signature& signature = ours.signature;
  CompareTerm("program", "digest " + terms.program_digest(), "digest " + theirs.program_digest());
  if (theirs.party() == IndexOf(ours.party)) {
    throw TermsMismatch("the term 'party' conflicts: both sides play {}", signature.NameOf(ours.party));
  }
  if (theirs.party() != IndexOf(Other(ours.party))) throw PeerMisbehaved("the peer plays a party that does not exist");
  CompareRoles(signature, theirs);
  if (terms.context() != theirs.context()) {
    throw TermsMismatch("the term 'context' differs: '{}' here, '{}' at the peer",
                        Printable(terms.context(), kMaxContextBytes), Printable(theirs.context(), kMaxContextBytes));
  }
  Method method = AgreeOnMethod(ours, terms, theirs);
  Shape shape = Join(signature, ShapeIn(signature, terms), PeersShape(ours, theirs));
  shape.marked = ShapeOf(signature, *ours.inputs).marked;
  shape.parts = PartsNamedIn(terms.context());
  shape.is_verified = IsVerified(method);
  ComparePublicInputs(signature, terms, theirs);
  for (const std::optional<std::uint64_t>& rows : shape.lengths) {
    if (ours.max_rows < kMaxRows && rows > ours.max_rows)
      throw Refused("the job would have {} rows, and max_rows allows at most {}", rows.value_or(0), ours.max_rows);
  }
  AnswerBounds bounds;
  bounds.at(IndexOf(ours.party)) = BoundsIn(theirs);
  bounds.at(IndexOf(Other(ours.party))) = BoundsIn(terms);
  const Network network = AgreeOnNetwork(NetworkIn(terms), NetworkIn(theirs));
  Agreed agreed{
      .method = std::move(method), .shape = std::move(shape), .network = network, .answer_bounds = std::move(bounds)};
  AgreeOnIndexes(ours, terms, theirs, agreed);
  return agreed;
}

void CheckPeersBits(const Submission& ours, const Computation& computation) {
  const std::uint64_t peer_bits = LeakBoundBits(computation, Other(ours.party));
  if (ours.max_peer_bits && peer_bits > *ours.max_peer_bits) {
    throw Refused("the job would give the peer {} bits of output, and the offer's bounds allow {}", peer_bits,
                  *ours.max_peer_bits);
  }
}

Choice PlanJob(const Submission& ours, const Agreed& agreed, CircuitCache& circuits) {
  Planner planner(ours.program->Unroll(ours.signature, agreed.shape, *ours.PublicInputs()), circuits,
                  agreed.answer_bounds);
  CheckPeersBits(ours, planner.source());
  return Choose(agreed.method, planner, agreed.network);
}

std::string PlanHash(const Choice& choice) {
  Hasher hasher("duet order");
  hasher.Add(choice.plan.hash)
      .Add(choice.protocol->name())
      .Add(SecurityName(choice.protocol->security()))
      .Add(EncodeGeneratorOptions(choice.options));
  return std::string(AsText(hasher.Add(choice.Price(Party::k0).unpooled_bytes()).Finish()));
}

}  // namespace duet
