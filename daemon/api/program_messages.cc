#include "daemon/api/program_messages.h"

#include "daemon/api/rpc.h"
#include "engine/frontend/duet/row_flow.h"

namespace duet {
namespace {

constexpr std::size_t kMaxFileName = 4096;
// Well within a response.
constexpr std::size_t kMaxRowFlowBytes = kMiB;

v1::Port& AddPort(const auto& port, const Signature& signature, Audience parties,
                  google::protobuf::RepeatedPtrField<v1::Port>& messages) {
  v1::Port& message = *messages.Add();
  message.set_name(port.name);
  message.set_width(port.type.width);
  message.set_type(port.type.name());
  message.set_format(port.format.name());
  message.set_is_shared(port.is_shared);
  for (const std::string& party : signature.Members(parties)) message.add_parties(party);
  return message;
}

void WriteLengths(const LengthSet& lengths, const Signature& signature,
                  google::protobuf::RepeatedPtrField<std::string>& names) {
  for (std::size_t i = 0; i < signature.lengths.size(); ++i) {
    if (lengths[i]) *names.Add() = signature.lengths[i].name;
  }
}

void WriteKeys(const RowFlow::Keys& keys, const Signature& signature, v1::Lookup::Side& message) {
  if (keys.input) message.set_input(signature.NameOf(signature.inputs[*keys.input]));
  WriteLengths(keys.lengths, signature, *message.mutable_lengths());
}

void WriteRowFlow(const Program& program, v1::Program& message) {
  const Signature& signature = program.signature();
  std::array<LengthSet, 2> own_lengths;
  for (const InputPort& port : signature.inputs) {
    if (port.owner && port.rows == InputPort::Rows::kArray) own_lengths.at(IndexOf(*port.owner)).set(port.length);
  }
  WriteLengths(own_lengths[0] & own_lengths[1], signature, *message.mutable_shared_lengths());
  const RowFlow flow = program.TraceRows();
  for (int i = 0; v1::Port & output : *message.mutable_outputs())
    WriteLengths(flow.outputs[i++], signature, *output.mutable_row_lengths());
  std::size_t bytes = 0;
  const auto has_room = [&](const google::protobuf::Message& added) {
    return (bytes += added.ByteSizeLong()) <= kMaxRowFlowBytes;
  };
  const auto add_relation = [&](const RowFlow::Relation& relation) {
    v1::RowRelation& added = *message.add_row_relations();
    added.set_line(relation.line);
    added.set_description(std::string(relation.description));
    WriteLengths(relation.lengths, signature, *added.mutable_lengths());
    return has_room(added);
  };
  const auto add_lookup = [&](const RowFlow::Lookup& lookup) {
    v1::Lookup& added = *message.add_lookups();
    added.set_line(lookup.line);
    WriteKeys(lookup.keys, signature, *added.mutable_keys());
    WriteKeys(lookup.table, signature, *added.mutable_table());
    return has_room(added);
  };
  if (!std::ranges::all_of(flow.lookups, add_lookup) || !std::ranges::all_of(flow.relations, add_relation))
    add_relation({.line = 1,
                  .description = "starts a program that relates rows in too many places to list",
                  .lengths = LengthSet().set()});
}

v1::Relation& AddRelation(const std::string& name, const std::vector<std::string>& parties,
                          google::protobuf::RepeatedPtrField<v1::Relation>& messages) {
  v1::Relation& message = *messages.Add();
  message.set_name(name);
  message.mutable_parties()->Assign(parties.begin(), parties.end());
  return message;
}

v1::Relation::Column& AddColumnOf(const auto& column, v1::Relation& relation) {
  v1::Relation::Column& message = *relation.add_columns();
  message.set_name(column.name);
  message.set_sql_type(column.type);
  return message;
}

void WriteRelations(const Signature& signature, v1::Program& message) {
  for (const TablePort& table : signature.tables) {
    const Audience givers = table.owner ? Only(*table.owner) : Audience::kBoth;
    v1::Relation& relation = AddRelation(table.name, signature.Members(givers), *message.mutable_tables());
    for (const TablePort::Column& column : table.columns) {
      v1::Relation::Column& added = AddColumnOf(column, relation);
      added.set_is_not_null(column.is_not_null);
      if (!column.input) continue;
      added.set_is_needed(true);
      added.set_type(signature.inputs[*column.input].type.name());
      added.set_format(signature.inputs[*column.input].format.name());
    }
    for (const std::vector<std::size_t>& key : table.keys) {
      v1::Relation::Key& added = *relation.add_keys();
      for (const std::size_t place : key) added.add_columns(table.columns[place].name);
    }
  }
  for (const ViewPort& view : signature.views) {
    v1::Relation& relation = AddRelation(view.name, signature.Members(view.audience), *message.mutable_views());
    for (const ViewPort::Column& column : view.columns) AddColumnOf(column, relation);
  }
}

void AppendText(const auto& message, Language language, ProgramSource& source) {
  if (source.language.value_or(language) != language)
    throw BadInput("an upload has pieces of duet or of sql, and not of both");
  source.language = language;
  source.file += message.file_name();
  source.text += message.text();
  if (source.file.size() > kMaxFileName) throw BadInput("file_name is longer than the limit of {} bytes", kMaxFileName);
}

}  // namespace

void AppendSource(const v1::ProgramSource& message, ProgramSource& source) {
  AppendText(message, Language::kDuet, source);
  for (const auto& [name, text] : message.imports()) {
    source.imports[name] += text;
    if (source.imports.size() > kMaxPorts) throw BadInput("there are more imports than the limit of {}", kMaxPorts);
  }
}

void AppendSource(const v1::SqlSource& message, ProgramSource& source) { AppendText(message, Language::kSql, source); }

void WriteProgramRecord(const ProgramRecord& record, v1::Program& message) {
  message.set_name("programs/" + record.digest);
  message.set_digest(record.digest);
  message.set_source_bytes(record.size);
  SetTime(*message.mutable_create_time(), record.created);
}

void WriteProgram(const StoredProgram& stored, v1::Program& message) {
  const Signature& signature = stored.program->signature();
  message.set_source_digest(stored.source_digest);
  for (const std::string& party : signature.parties) message.add_parties(party);
  if (signature.is_query()) return WriteRelations(signature, message);
  for (const InputPort& port : signature.declared_inputs()) {
    v1::Port& input = AddPort(port, signature, port.givers(), *message.mutable_inputs());
    input.set_type(port.type_name());
    input.set_is_optional(port.is_optional);
    input.set_is_array(port.rows == InputPort::Rows::kArray);
    if (input.is_array()) input.set_length(signature.lengths[port.length].name);
  }
  for (const OutputPort& port : signature.outputs)
    AddPort(port, signature, port.audience, *message.mutable_outputs()).set_is_array(port.is_array);
  WriteRowFlow(*stored.program, message);
}

}  // namespace duet
