#include "daemon/cli/own_half.h"

#include <utility>

#include "daemon/cli/table_pieces.h"
#include "daemon/messages/values.h"
#include "engine/base/text.h"
#include "engine/planner/choice.h"
#include "engine/values/bit_string.h"

namespace duet {
namespace {

constexpr std::size_t kUploadPieceBytes = kMiB;

v1::JobSpec SpecOf(const LoadedProgram& program, const RunOptions& options, bool msb_first) {
  CheckName("the peer's name", options.peer);
  const Method method = ResolveMethod(options.method.security, options.method.protocol, options.method.garbling);
  v1::JobSpec spec;
  spec.set_peer(options.peer);
  spec.set_job_id(options.job);
  spec.set_program_digest(program.program->digest());
  spec.set_party(options.party);
  spec.set_security(std::string(SecurityName(method.security)));
  spec.set_protocol(method.protocol);
  spec.set_garbling(method.garbling);
  spec.set_context(options.context);
  spec.set_needs_offer(options.needs_offer);
  spec.set_max_rows(ParseUnsigned(options.max_rows).value_or(0));
  if (!options.max_rows.empty() && spec.max_rows() == 0) throw BadInput("--max-rows takes a whole number from 1 up");
  if (!options.timeout.empty()) *spec.mutable_timeout() = DurationOption("--timeout", options.timeout);
  if (!options.deadline.empty()) *spec.mutable_deadline() = DurationOption("--deadline", options.deadline);
  // Missing values are sent as blanks, so every word that is left is data.
  spec.add_nulls("");
  if (program.source) return spec;
  const Signature& signature = program.signature;
  v1::BristolOptions& bristol = *spec.mutable_bristol_options();
  bristol.set_msb_first(msb_first);
  for (const InputPort& port : signature.inputs) bristol.add_owners(IndexOf(port.owner.value()));
  for (const OutputPort& port : signature.outputs)
    bristol.add_reveal_to(static_cast<v1::BristolOptions::Audience>(port.audience));
  return spec;
}

// These return false if the daemon has stopped reading. The first piece is `part` with rows added.
template <typename Part>
bool UploadPacked(grpc::ClientWriter<Part>& writer, Part part, const Column& column, const Column* presence,
                  std::size_t first, std::size_t end) {
  const std::size_t step = DivideRoundingUp(kUploadPieceBytes, column.stride());
  do {
    const std::size_t rows = std::min(step, end - first);
    v1::PackedArray& packed = *part.mutable_rows()->mutable_packed();
    WritePacked(column, first, rows, packed);
    if (presence != nullptr) {
      packed.mutable_present()->resize(DivideRoundingUp(rows, 8));
      PackLowBits(presence->bytes().subspan(first, rows), AsMutableBytes(*packed.mutable_present()));
    }
    if (!writer.Write(part)) return false;
    part.mutable_rows()->clear_share();
    first += rows;
  } while (first < end);
  return true;
}

// The daemon hashes them, so that all its clients' texts pass through one version of Unicode.
template <typename Part>
bool UploadTexts(grpc::ClientWriter<Part>& writer, const std::string& name, const TextRows& texts) {
  constexpr std::size_t kFramingBytes = 4;
  // Each piece reuses the strings of the one before, and is small enough for the caches at both ends.
  constexpr std::size_t kTextPieceBytes = 128 * kKiB;
  Part part;
  part.mutable_rows()->set_name(name);
  v1::TextArray& piece = *part.mutable_rows()->mutable_texts();
  std::size_t row = 0;
  do {
    piece.clear_values();
    for (std::size_t bytes = 0; row < texts.size() && bytes < kTextPieceBytes; ++row) {
      const std::string_view text = texts[row];
      piece.add_values()->append(text);
      bytes += kFramingBytes + text.size();
    }
    if (!writer.Write(part)) return false;
  } while (row < texts.size());
  return true;
}

}  // namespace

OwnHalf::OwnHalf(const ProgramOptions& program, const RunOptions& options, const std::vector<std::string>& free_inputs)
    : loaded_(LoadProgram(program)) {
  InputCollector collector(signature(), Reading("--as", [&] { return signature().ParseParty(options.party); }));
  if (signature().is_query() && !free_inputs.empty())
    throw BadInput("--free is not for a query; give its public tables, or make them the peer's own");
  for (const std::string& name : free_inputs) Reading("--free", [&] { collector.LeaveFree(name); });
  collector.KeepTexts(texts_);
  files_ = CollectInputs(program, collector);
  for (std::size_t i = 0; i < signature().declared_inputs().size(); ++i) {
    if (signature().inputs[i].is_shared && collector.so_far()[i]) shares_[i] = collector.SharesOf(i);
  }
  inputs_ = std::move(collector).Finish();
  spec_ = SpecOf(loaded_, options, program.msb_first);
  AddSingleValues();
  spec_.mutable_as_written()->Assign(program.as_written.begin(), program.as_written.end());
}

const Column* OwnHalf::PresenceOf(std::size_t input) const {
  if (!signature().inputs[input].is_optional) return nullptr;
  return &inputs_[signature().CompanionOf(input, InputPort::Part::kPresence).value()].value();
}

void OwnHalf::AddSingleValues() {
  for (std::size_t i = 0, count = signature().declared_inputs().size(); i < count; ++i) {
    const std::optional<Column>& input = inputs_[i];
    if (!input || input->is_array()) continue;
    v1::Value& value = (*spec_.mutable_inputs())[signature().NameOf(signature().inputs[i])];
    const Column* presence = PresenceOf(i);
    const bool is_missing = presence != nullptr && presence->Bit(0, 0) == 0;
    value.set_text(is_missing ? "" : texts_.contains(i) ? std::string(texts_.at(i)[0]) : input->Text(0));
    if (!input->share()) continue;
    WriteKind(*input, value);
    WriteLabel(shares_.at(i).front().label, *value.mutable_share());
  }
}

template <typename Part>
bool OwnHalf::UploadArray(grpc::ClientWriter<Part>& writer, std::size_t input) const {
  const Column& column = inputs_[input].value();
  const std::string name = signature().NameOf(signature().inputs[input]);
  if (column.type().is_text()) return UploadTexts(writer, name, texts_.at(input));
  Part part;
  part.mutable_rows()->set_name(name);
  if (!column.share()) return UploadPacked(writer, part, column, PresenceOf(input), 0, column.rows());
  // Each share goes by itself, since each has its own mark.
  WriteKind(column, *part.mutable_rows());
  const std::vector<ShareStart>& shares = shares_.at(input);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    part.mutable_rows()->clear_share();
    WriteLabel(shares[i].label, *part.mutable_rows()->mutable_share());
    const std::size_t end = i + 1 < shares.size() ? shares[i + 1].first_row : column.rows();
    if (!UploadPacked(writer, part, column, nullptr, shares[i].first_row, end)) return false;
  }
  return true;
}

void OwnHalf::StoreProgram(const Client& client) const {
  const std::optional<ProgramSource>& source = loaded_.source;
  try {
    v1::GetProgramRequest request;
    request.set_name("programs/" + loaded_.program->digest());
    if (client.Call(&v1::Programs::Stub::GetProgram, request).source_digest() == (source ? source->digest() : ""))
      return;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
  }
  grpc::ClientContext context;
  v1::Program stored;
  v1::Programs::Stub stub(client.channel());
  const auto writer = stub.UploadProgram(&context, &stored);
  const auto send = [&](std::string_view text, const auto& place) {
    for (bool open = true; open && !text.empty(); text.remove_prefix(std::min(text.size(), kUploadPieceBytes))) {
      v1::UploadProgramRequest piece;
      place(piece) = text.substr(0, kUploadPieceBytes);
      open = writer->Write(piece);
    }
  };
  send(loaded_.bristol, [](auto& piece) -> auto& { return *piece.mutable_bristol(); });
  if (source && source->is_sql()) {
    v1::UploadProgramRequest whole;  // A piece of a string cannot end within a character.
    whole.mutable_sql()->set_file_name(source->file);
    whole.mutable_sql()->set_text(source->text);
    writer->Write(whole);
  } else if (source) {
    send(source->file, [](auto& piece) -> auto& { return *piece.mutable_duet()->mutable_file_name(); });
    send(source->text, [](auto& piece) -> auto& { return *piece.mutable_duet()->mutable_text(); });
    for (const auto& import : source->imports) {
      send(import.second,
           [&](auto& piece) -> auto& { return (*piece.mutable_duet()->mutable_imports())[import.first]; });
    }
  }
  writer->WritesDone();
  client.Check(writer->Finish(), context);
}

template <typename Stub, typename Part, typename Response>
Response OwnHalf::Upload(const Client& client,
                         std::unique_ptr<grpc::ClientWriter<Part>> (Stub::*method)(grpc::ClientContext*, Response*),
                         const auto& spec) const {
  StoreProgram(client);
  grpc::ClientContext context;
  Response response;
  Stub stub(client.channel());
  const auto writer = (stub.*method)(&context, &response);
  Part part;
  *part.mutable_spec() = spec;
  bool open = writer->Write(part);
  for (std::size_t i = 0, count = signature().declared_inputs().size(); open && i < count; ++i) {
    if (inputs_[i] && inputs_[i]->is_array() && !signature().is_query()) open = UploadArray(*writer, i);
  }
  for (const TablePort& table : signature().tables) {
    if (!open || table.owner == Other(signature().ParseParty(spec_.party()))) continue;
    open = SendTable(signature(), table, inputs_, texts_, *part.mutable_table(), [&] { return writer->Write(part); });
  }
  part.set_finish(true);
  if (open) writer->WriteLast(part, {});
  try {
    client.Check(writer->Finish(), context);
  } catch (const Error& error) {
    // The daemon can name only the rows that repeat a key. Finding them again costs nothing to a job that runs.
    if (error.code() == Code::kBadInput && signature().is_query())
      CheckKeysInFiles(signature(), files_.tables, inputs_, texts_);
    throw;
  }
  return response;
}

v1::Job OwnHalf::Submit(const Client& client) const { return Upload(client, &v1::Jobs::Stub::UploadJob, spec_); }

v1::Offer OwnHalf::Offer(const Client& client, const v1::OfferSpec& spec) const {
  return Upload(client, &v1::Offers::Stub::UploadOffer, spec);
}

}  // namespace duet
