#include "daemon/api/job_messages.h"

#include "daemon/api/rpc.h"
#include "daemon/messages/tables.h"

namespace duet {
namespace {

constexpr std::uint64_t kInlineOutputBytes = 3 * kMiB;

bool FitsOneMessage(const JobResult& result) {
  std::uint64_t bytes = 0;
  // As text, a single value takes up to three times its bytes, and the rows of a text(N) up to twice theirs.
  for (const auto& [name, value] : result.outputs)
    bytes += (!value.is_array() ? 3 : value.type().is_spelling() ? 2 : 1) * value.bytes().size();
  for (const ViewRows& view : result.views) bytes += MostBytesAsTexts(view);
  return bytes <= kInlineOutputBytes;
}

}  // namespace

JobKey ParseJobName(const std::string& name) {
  const std::vector<std::string> parts = ParseResourceName(name, "peers/*/jobs/*");
  return {parts[0] == "-" ? "" : parts[0], parts[1]};
}

std::string JobName(const JobKey& key) { return fmt::format("peers/{}/jobs/{}", key.peer, key.id); }

v1::Job::State StateMessage(JobState state) {
  v1::Job::State message{};
  v1::Job::State_Parse(std::string(StateName(state)), &message);
  return message;
}

void WriteSummary(const JobView& job, v1::Job& message) {
  const JobRecord& record = job.record;
  message.set_name(JobName(record.key));
  message.set_peer(record.key.peer);
  message.set_job_id(record.key.id);
  message.set_state(StateMessage(record.state));
  message.set_program_digest(record.program);
  message.set_party(record.party);
  message.set_protocol(record.protocol);
  message.set_security(record.security);
  message.set_client(record.client);
  message.set_offer_id(record.offer);
  message.set_progress(job.progress);
  message.set_waiting_for(std::string(job.waiting_for));
  SetTime(*message.mutable_create_time(), record.created);
  if (record.started) SetTime(*message.mutable_start_time(), *record.started);
  if (record.ended) SetTime(*message.mutable_end_time(), *record.ended);
  if (record.error) {
    v1::JobError& error = *message.mutable_error();
    error.set_code(std::string(CodeName(record.error->code())));
    error.set_message(record.error->what());
    error.set_peer_may_have_output(record.peer_may_have_output);
  }
  if (record.state == JobState::kSucceeded || IsMarked(record)) {
    v1::JobStats& stats = *message.mutable_stats();
    stats.set_and_gates(record.stats.and_gates);
    stats.set_bytes_sent(record.stats.bytes_sent);
    stats.set_bytes_received(record.stats.bytes_received);
    stats.set_rounds(record.stats.rounds);
    stats.set_seconds(record.stats.seconds);
  }
}

void WriteJob(Node& node, const JobView& job, v1::Job& message) {
  WriteSummary(job, message);
  if (job.record.state != JobState::kSucceeded) return;
  // The stored form has a header for each output.
  const std::shared_ptr<const JobResult> result = node.ResultOf(job, kInlineOutputBytes + kMiB);
  if (!result || !FitsOneMessage(*result)) {
    message.set_outputs_omitted(true);
    return;
  }
  for (const ViewRows& view : result->views) WriteAsTexts(view, *message.add_views());
  for (const auto& [name, column] : result->outputs) {
    v1::Value& value = (*message.mutable_outputs())[name];
    WriteKind(column, value);
    if (column.is_array()) {
      WriteRows(column, 0, column.rows(), value);
    } else {
      value.set_text(column.Text(0));
    }
  }
}

}  // namespace duet
