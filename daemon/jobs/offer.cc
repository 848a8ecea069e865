#include "daemon/jobs/offer.h"

#include <fmt/format.h>

#include <utility>

#include "duet/store/v1/offer.pb.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::uint32_t kOfferFormat = 3;
constexpr std::uint32_t kQueryOfferFormat = 4;

// The peer may ask for more security than the offer does, and that is all the say that it has in the protocol.
Method MethodFor(const Offer& offer, const wire::Terms& theirs) {
  const Method& offered = offer.job.method;
  const Method asked = ResolveMethod(theirs.security(), theirs.protocol(), theirs.garbling());
  if (asked.security < offered.security) {
    throw Refused("the offer needs --security {}, and the job asks only for {}", SecurityName(offered.security),
                  SecurityName(asked.security));
  }
  if (offer.job.signature.is_query() && IsVerified(asked) != offer.job.is_verified()) {
    throw Refused(
        "the offer's tables are prepared for semi-honest jobs only; leave out --security, or ask for an offer "
        "with --security {}",
        SecurityName(asked.security));
  }
  // Covert security would let the peer garble, and now and then cheat unseen.
  const bool raised = asked.security > offered.security;
  const Method picked{raised ? Security::kMalicious : offered.security, raised ? offered.protocol : offer.protocol,
                      offer.names_garbling ? offered.garbling : asked.garbling};
  if (asked.protocol != kAuto && asked.protocol != picked.protocol) {
    throw Refused("the offer picks the protocol{}; leave out --protocol",
                  picked.protocol == kAuto ? "" : ", and needs --protocol " + picked.protocol);
  }
  if (offer.names_garbling && asked.garbling != picked.garbling && !Accepts(asked, picked))
    throw Refused("the offer needs --garbling {}", offered.garbling);
  if (!Accepts(asked, picked)) throw Refused("the offer needs --security {}", SecurityName(picked.security));
  return Reading("the offer cannot answer as the job asks",
                 [&] { return ResolveMethod(SecurityName(picked.security), picked.protocol, picked.garbling); });
}

Column ChosenValue(const Signature& signature, std::size_t index, const wire::Terms& theirs) {
  const InputPort& port = signature.inputs[index];
  const InputPort& declared = port.part == InputPort::Part::kValue ? port : signature.inputs[port.declared];
  const auto found = theirs.public_values().find(index);
  if (found == theirs.public_values().end()) {
    throw Refused("{} is too large for a free input: a job brings the smallest of its public inputs, up to {} together",
                  signature.NameOf(declared), FormatSize(kMaxPublicValueBytes));
  }
  const Bytes bytes = AsBytes(found->second);
  const bool is_array = port.rows == InputPort::Rows::kArray;
  Column value(port.type, port.format, is_array, is_array ? bytes.size() / StrideOf(port.type.width) : 1);
  const bool fits = value.bytes().size() == bytes.size();
  if (fits) std::ranges::copy(bytes, value.bytes().begin());
  if (!fits || !value.IsCanonical())
    throw PeerMisbehaved("the job's {} is not of type {}", signature.NameOf(declared), declared.type_name());
  return value;
}

// Takes a free input and its companions from the peer, and returns its term.
std::string TakeFreeInput(std::size_t input, Submission& job, wire::Terms& terms, const wire::Terms& theirs) {
  const InputPort& port = job.signature.inputs[input];
  std::vector<std::size_t> parts = CompanionsOf(job.signature, input);
  parts.insert(parts.begin(), input);
  Values values(job.inputs->size());
  for (const std::size_t part : parts) {
    const Column& value = values[part].emplace(ChosenValue(job.signature, part, theirs));
    job.chosen.emplace(part, value);
    if (!value.is_array()) continue;
    const int length = static_cast<int>(port.length);
    if (terms.lengths(length) == 0) terms.set_lengths(length, value.rows() + 1);
    if (terms.lengths(length) != value.rows() + 1)
      throw Refused("the offer needs {} rows of {}", terms.lengths(length) - 1, job.signature.NameOf(port));
  }
  return PublicTerm(job.signature, values, input, job.party);
}

// Takes the free ones from the peer, and checks the others.
void SettlePublicInputs(Submission& job, wire::Terms& terms, const wire::Terms& theirs) {
  if (theirs.public_inputs_size() != terms.public_inputs_size())
    throw PeerMisbehaved("the job's terms do not fit the program");
  int place = 0;
  for (std::size_t i = 0, count = job.signature.declared_inputs().size(); i < count; ++i) {
    const InputPort& port = job.signature.inputs[i];
    if (port.owner) continue;
    if (!job.inputs->at(i)) terms.set_public_inputs(place, TakeFreeInput(i, job, terms, theirs));
    if (terms.public_inputs(place) != theirs.public_inputs(place)) {
      throw Refused("the offer has {} {}", port.is_shared ? "other shares of" : "another value for",
                    job.signature.NameOf(port));
    }
    ++place;
  }
}

// The first limit that the shape passes, in words; empty if none.
std::string PassedLength(const Offer& offer, const Shape& shape) {
  for (const auto& [index, most] : offer.max_lengths) {
    const std::uint64_t rows = shape.lengths.at(index).value_or(0);
    if (rows > most)
      return fmt::format("{} is {}, and the offer allows at most {}", offer.job.signature.lengths[index].name, rows,
                         most);
  }
  return "";
}

std::optional<Milliseconds> UnlessZero(std::uint64_t milliseconds) {
  return milliseconds == 0 ? std::nullopt : std::optional(Milliseconds(milliseconds));
}

store::v1::OfferTerms ParseStoredTerms(const std::string& bytes) {
  store::v1::OfferTerms terms;
  if (!terms.ParseFromString(bytes) || terms.format() == 0 || terms.format() > kQueryOfferFormat)
    throw SystemError("its terms have format {}, from a newer release", terms.format());
  return terms;
}

std::string InputLayoutOf(const Signature& signature) {
  if (!signature.is_query()) return "";
  Hasher hasher("duet input layout 1");
  for (const InputPort& port : signature.inputs)
    hasher.Add(signature.NameOf(port)).Add(port.type.name()).Add(static_cast<std::uint64_t>(port.part));
  return std::string(AsText(hasher.Finish()));
}

QuotaLimit QuotaIn(const store::v1::OfferTerms& terms) { return {terms.max_jobs(), UnlessZero(terms.period_ms())}; }

}  // namespace

std::vector<std::string> Offer::FreeInputs() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < job.signature.declared_inputs().size(); ++i) {
    if (job.signature.inputs[i].is_public() && !job.inputs->at(i)) names.push_back(job.signature.inputs[i].name);
  }
  return names;
}

std::string OfferId(std::string_view program_digest, std::string_view party) {
  return fmt::format("{}-{}", program_digest.substr(0, 16), party);
}

void CheckOffer(const Offer& offer) {
  const Shape own = ShapeOf(offer.job.signature, *offer.job.inputs);
  if (const std::string passed = PassedLength(offer, own); !passed.empty())
    throw BadInput("its own inputs pass the offer's limit: {}", passed);
  if (std::ranges::any_of(own.lengths, [&](auto rows) { return rows > offer.job.max_rows; }))
    throw BadInput("its own inputs have more rows than the offer's max_rows of {}", offer.job.max_rows);
}

void CheckHasNoBlankText(const Offer& offer) {
  constexpr std::string_view kHashOfBlank = "\xca\xe6\x69\x41\xd9\xef\xbd\x40\x4e\x4d\x88\x75\x8e\xa6\x76\x70";
  for (std::size_t i = 0; const InputPort& port : offer.job.signature.declared_inputs()) {
    const std::optional<Column>& value = offer.job.inputs->at(i++);
    if (!value || !port.type.is_text() || port.is_optional) continue;
    for (std::size_t row = 0; row < value->rows(); ++row) {
      if (AsText(value->bytes().subspan(row * value->stride(), value->stride())) != kHashOfBlank) continue;
      throw BadInput(
          "input {}{} is a blank text, which is now an error; remove the blanks, or declare the input optional so that "
          "they match nothing",
          offer.job.signature.NameOf(port), value->is_array() ? fmt::format(" at index {}", row) : "");
    }
  }
}

std::pair<Submission, wire::Terms> Complete(const Offer& offer, const wire::Terms& offered, const wire::Terms& theirs) {
  std::pair<Submission, wire::Terms> answer(offer.job, offered);
  auto& [job, terms] = answer;
  if (offer.has_outdated_hashes) throw Refused("{}", kOutdatedHashes);
  // The peer is not told what is wrong with this side's inputs.
  if (offer.protocol.empty())
    throw Refused("the offer lacks bounds or fails another check, and answers nothing until it is made again");
  if (job.late_check && job.late_check->refusal()) throw Refused("the offer answers nothing until it is made again");
  job.method = MethodFor(offer, theirs);
  terms.set_from_offer(true);
  SetMethod(job.method, terms);
  SetBounds(job, offer.max_lengths, terms);
  SettlePublicInputs(job, terms, theirs);
  try {
    const std::string passed = PassedLength(offer, Agree(job, terms, theirs).shape);
    if (!passed.empty()) throw Refused("the length {}", passed);
  } catch (const TermsMismatch& mismatch) {
    throw Refused("the job does not fit the offer, from whose side {}", mismatch.what());
  }
  return answer;
}

std::string DescribeBounds(const Offer& offer) {
  const QuotaLimit& quota = offer.quota;
  std::vector<std::string> bounds = {quota.jobs == 0 ? "any number of jobs"
                                                     : fmt::format("at most {} jobs", quota.jobs)};
  if (quota.period) bounds.back() += " in " + FormatDuration(*quota.period);
  for (const auto& [index, most] : offer.max_lengths)
    bounds.push_back(fmt::format("{} at most {}", offer.job.signature.lengths[index].name, most));
  if (offer.job.max_rows < kMaxRows) bounds.push_back(fmt::format("at most {} rows", offer.job.max_rows));
  for (const std::string& name : offer.FreeInputs()) bounds.push_back(name + " free");
  if (offer.unlimited) bounds.emplace_back("unlimited");
  return fmt::to_string(fmt::join(bounds, "; "));
}

std::string EncodeTerms(const Offer& offer) {
  const Submission& job = offer.job;
  store::v1::OfferTerms terms;
  terms.set_format(job.signature.is_query() ? kQueryOfferFormat : kOfferFormat);
  terms.set_input_layout(InputLayoutOf(job.signature));
  terms.set_display_name(offer.display_name);
  terms.set_party(IndexOf(job.party));
  if (job.signature.is_bristol()) {
    for (const InputPort& port : job.signature.inputs) terms.add_owners(IndexOf(port.owner.value()));
    for (const OutputPort& port : job.signature.outputs) terms.add_audiences(static_cast<std::uint32_t>(port.audience));
  }
  terms.set_msb_first(job.msb_first);
  terms.set_security(std::string(SecurityName(job.method.security)));
  terms.set_protocol(job.method.protocol);
  if (offer.names_garbling) terms.set_garbling(job.method.garbling);
  terms.set_max_rows(job.max_rows);
  for (const auto& [index, most] : offer.max_lengths) (*terms.mutable_max_lengths())[index] = most;
  terms.set_max_jobs(offer.quota.jobs);
  terms.set_period_ms(offer.quota.period.value_or(Milliseconds(0)).count());
  terms.set_timeout_ms(job.timeout.count());
  terms.set_deadline_ms(job.deadline.value_or(Milliseconds(0)).count());
  terms.set_unlimited(offer.unlimited);
  terms.set_picked_protocol(offer.protocol);
  if (job.max_peer_bits) terms.set_max_peer_bits(*job.max_peer_bits);
  terms.mutable_peer_fingerprints()->Assign(offer.peer_fingerprints.begin(), offer.peer_fingerprints.end());
  terms.set_dormant(offer.dormant);
  terms.set_folds_compatibility_forms(!offer.has_outdated_hashes);
  terms.set_tables_are_checked(!job.late_check);
  return terms.SerializeAsString();
}

OfferContents EncodeOffer(const Offer& offer) {
  const Submission& job = offer.job;
  OfferContents contents{EncodeTerms(offer)};
  for (std::size_t i = 0; i < job.inputs->size(); ++i) {
    if (const std::optional<Column>& value = job.inputs->at(i)) contents.inputs.push_back({std::to_string(i), *value});
  }
  return contents;
}

Offer DecodeOffer(OfferContents contents, SharedProgram program, std::string client) {
  const store::v1::OfferTerms terms = ParseStoredTerms(contents.terms);
  Signature signature = program->signature();
  if (terms.input_layout() != InputLayoutOf(signature))
    throw SystemError("its tables were prepared by another release, which read the query's columns in another way");
  for (std::size_t i = 0; const std::uint32_t owner : terms.owners())
    signature.inputs.at(i++).owner = static_cast<Party>(owner);
  for (std::size_t i = 0; const std::uint32_t audience : terms.audiences())
    signature.outputs.at(i++).audience = static_cast<Audience>(audience);
  const auto inputs = std::make_shared<Values>(signature.inputs.size());
  for (auto& [index, value] : contents.inputs) inputs->at(ParseUnsigned(index).value()) = std::move(value);
  const bool has_caseless = std::ranges::any_of(
      *inputs, [](const std::optional<Column>& value) { return value && value->type() == kCaselessText; });
  return {.display_name = terms.display_name(),
          .job = {.program = std::move(program),
                  .signature = std::move(signature),
                  .party = static_cast<Party>(terms.party()),
                  .method = ResolveMethod(terms.security(), terms.protocol(), terms.garbling()),
                  .inputs = inputs,
                  .msb_first = terms.msb_first(),
                  .max_rows = terms.max_rows(),
                  .timeout = Milliseconds(terms.timeout_ms()),
                  .deadline = UnlessZero(terms.deadline_ms()),
                  .client = std::move(client),
                  .max_peer_bits = terms.has_max_peer_bits() ? std::optional(terms.max_peer_bits()) : std::nullopt,
                  .late_check = terms.tables_are_checked() ? nullptr : std::make_shared<LateTableCheck>()},
          .names_garbling = !terms.garbling().empty(),
          .max_lengths = {terms.max_lengths().begin(), terms.max_lengths().end()},
          .quota = QuotaIn(terms),
          .unlimited = terms.unlimited(),
          .protocol = terms.format() < 3 ? "" : terms.picked_protocol(),
          .has_outdated_hashes = has_caseless && !terms.folds_compatibility_forms(),
          .peer_fingerprints = {terms.peer_fingerprints().begin(), terms.peer_fingerprints().end()},
          .dormant = terms.dormant()};
}

OfferSummary DecodeSummary(const std::string& terms) {
  const store::v1::OfferTerms parsed = ParseStoredTerms(terms);
  return {parsed.display_name(), QuotaIn(parsed)};
}

}  // namespace duet
