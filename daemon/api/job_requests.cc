#include "daemon/api/job_requests.h"

#include <algorithm>
#include <utility>

#include "daemon/api/program_messages.h"
#include "daemon/api/rpc.h"
#include "daemon/messages/values.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

StoredProgram ProgramOf(Node& node, const v1::JobSpec& spec) {
  if (spec.has_duet()) return node.programs().Add(SourceOf(spec.duet()));
  if (spec.has_sql()) return node.programs().Add(SourceOf(spec.sql()));
  if (spec.has_bristol()) return node.programs().AddBristol(spec.bristol());
  if (spec.has_program_digest()) return node.programs().Get(spec.program_digest());
  throw BadInput("the job has no program; set duet, sql, bristol or program_digest");
}

Signature SignatureOf(const Program& program, const v1::BristolOptions& options) {
  if (program.circuit() == nullptr) {
    if (options.ByteSizeLong() > 0)
      throw BadInput("bristol_options are for circuits; a program says who gives and learns what");
    return program.signature();
  }
  std::vector<Party> owners;
  for (const std::uint32_t owner : options.owners())
    owners.push_back(program.signature().ParseParty(std::to_string(owner)));
  std::vector<Audience> audiences;
  for (const int audience : options.reveal_to()) {
    if (audience < v1::BristolOptions::AUDIENCE_PARTY_0 || audience > v1::BristolOptions::AUDIENCE_BOTH) {
      throw BadInput("reveal_to has an entry that names no party");
    }
    audiences.push_back(static_cast<Audience>(audience));
  }
  return BristolSignature(program.circuit()->widths, owners, audiences);
}

Submission SubmissionOf(Node& node, const ClientConfig& client, const v1::JobSpec& spec) {
  client.CheckMayUse(spec.peer());
  node.CheckPeer(spec.peer());
  const Method method = ResolveMethod(spec.security(), spec.protocol(), spec.garbling());
  Submission submission{.id = spec.job_id().empty() ? ToHex(Random<std::array<std::uint8_t, 16>>()) : spec.job_id(),
                        .method = method,
                        .msb_first = spec.bristol_options().msb_first(),
                        .client = client.name,
                        .context = spec.context()};
  if (spec.context().size() > kMaxContextBytes)
    throw BadInput("context is longer than the limit of {} bytes", kMaxContextBytes);
  submission.needs_offer = spec.needs_offer();
  if (spec.max_rows() > 0) submission.max_rows = spec.max_rows();
  if (spec.has_timeout()) submission.timeout = DurationOf(spec.timeout(), "timeout");
  if (spec.has_deadline()) submission.deadline = DurationOf(spec.deadline(), "deadline");
  submission.program = ProgramOf(node, spec).program;
  CheckMethod(submission.method, submission.sketch());
  submission.signature = SignatureOf(*submission.program, spec.bristol_options());
  submission.party = submission.signature.ParseParty(spec.party());
  return submission;
}

}  // namespace

JobRequest::JobRequest(Caller& caller, const ClientConfig& client, const v1::JobSpec& spec)
    : node_(caller.node()),
      peer_(spec.peer()),
      submission_(SubmissionOf(node_, client, spec)),
      upload_(caller.uploads()),
      inputs_(submission_.signature, submission_.party, [this](std::uint64_t bytes) { Reserve(bytes); }) {
  for (const std::string& name : spec.as_written()) Reading("as_written", [&] { inputs_.TakeAsWritten(name); });
  Reading("nulls", [&] { inputs_.SetNulls(std::vector<std::string>(spec.nulls().begin(), spec.nulls().end())); });
  for (const auto& [name, value] : spec.inputs()) AddInput(name, value);
  for (const v1::Table& piece : spec.tables()) AddTablePiece(piece, submission_.party, inputs_);
}

void JobRequest::LeaveFree(const std::string& input) {
  if (signature().is_query())
    throw BadInput("a query has no free inputs; give its public tables, or make them the peer's own");
  inputs_.LeaveFree(input);
}

void JobRequest::CheckTakesInputs() const {
  if (signature().is_query()) throw BadInput("a query takes tables, and not inputs or their rows");
}

void JobRequest::AddRows(const v1::InputRows& rows) {
  CheckTakesInputs();
  const std::size_t index =
      rows.has_share() ? inputs_.OpenShare(rows.name(), ReadKind(rows, true)) : inputs_.Continue(rows.name());
  if (!rows.has_texts()) AddPacked(index, rows.packed());
  AddTexts(index, rows.texts());
}

Submission JobRequest::Finish() && {
  node_.tables().Prepare(submission_, std::move(inputs_));
  return std::move(submission_);
}

std::shared_ptr<Job> JobRequest::Submit() && { return node_.Submit(peer_, std::move(*this).Finish()); }

void JobRequest::Reserve(std::uint64_t bytes) {
  const std::uint64_t before = std::exchange(input_bytes_, input_bytes_ + bytes);
  if (input_bytes_ > kSmallRequestBytes) GrowUpload(upload_, input_bytes_ - std::max(before, kSmallRequestBytes));
}

void JobRequest::AddInput(const std::string& name, const v1::Value& value) {
  CheckTakesInputs();
  if (value.kind_case() == v1::Value::KIND_NOT_SET) throw BadInput("input '{}' has no value", Printable(name));
  const std::size_t index = value.has_share() ? inputs_.OpenShare(name, ReadKind(value, !value.has_text()))
                                              : inputs_.Open(name, !value.has_text());
  if (value.has_text()) inputs_.AddText(index, value.text());
  if (value.has_packed()) AddPacked(index, value.packed());
  AddTexts(index, value.texts());
}

void JobRequest::AddTexts(std::size_t index, const v1::TextArray& texts) {
  inputs_.AddTexts(index, std::vector<std::string_view>(texts.values().begin(), texts.values().end()));
}

void JobRequest::AddPacked(std::size_t index, const v1::PackedArray& packed) {
  if (packed.element_size() == 0) throw BadInput("a packed array needs its element_size");
  inputs_.AddPacked(index, AsBytes(packed.data()), packed.element_size(), packed.is_signed(),
                    AsBytes(packed.present()));
}

}  // namespace duet
