// `duet run`.
#include <unistd.h>

#include <csignal>

#include "daemon/cli/inputs.h"
#include "daemon/cli/jobs.h"
#include "daemon/cli/kept_columns.h"
#include "daemon/cli/own_half.h"
#include "daemon/cli/progress.h"
#include "daemon/cli/views.h"
#include "engine/base/text.h"

namespace duet {
namespace {

void SayThatTheJobGoesOn(int signal) {
  constexpr std::string_view kNote =
      "\nThe job goes on. With --job, the same command rejoins it, and `duet jobs cancel ID` ends it.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kNote.data(), kNote.size());
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

v1::Job WatchToEnd(const Client& client, const std::string& name) {
  if (std::signal(SIGINT, SayThatTheJobGoesOn) == SIG_IGN) static_cast<void>(std::signal(SIGINT, SIG_IGN));
  v1::WatchJobRequest request;
  request.set_name(name);
  grpc::ClientContext context;
  v1::Jobs::Stub stub(client.channel());
  const auto reader = stub.WatchJob(&context, request);
  v1::Job job;
  for (ProgressBar bar; reader->Read(&job);) bar.Show(job);
  client.Check(reader->Finish(), context);
  return job;
}

void PrintResult(const Client& client, const v1::Job& job, bool repeated, bool as_json, const std::string& output_file,
                 const std::vector<KeptColumn>& kept) {
  const Json json = JobJson(job);
  const bool learns = DeliverResult(client, job, output_file, as_json ? &json : nullptr, kept);
  if (as_json) return;
  static_cast<void>(std::fflush(stdout));
  if (!learns) fmt::print(stderr, "This party learns none of the outputs.\n");
  fmt::print(stderr, "job {} ({}, {}){}: {}\n", job.job_id(), job.protocol(), job.security(),
             repeated ? " had already run" : "", DescribeStats(job.stats()));
}

}  // namespace

void RunCommand(const Globals& globals, const ProgramOptions& program, const RunOptions& options,
                const std::string& output_file) {
  CheckOutputFile(output_file, InputFiles(program));
  CheckName("the job id", options.job);
  if (program.tables.empty()) CheckKeep(program.csv, output_file);
  const OwnHalf half(program, options);
  const Party party = half.signature().ParseParty(options.party);
  CheckKeptColumns(half.kept(), half.program(), party);
  CheckViewsFile(output_file, half.signature(), party, InputFiles(program));

  const Client client(globals);
  v1::Job job;
  bool repeated = false;
  try {
    job = half.Submit(client);
    repeated = job.has_end_time();
    if (!job.has_error()) job = WatchToEnd(client, job.name());
  } catch (const Error& error) {
    // An earlier request under this id may have run, and this one may still.
    throw JobFailure(error,
                     error.code() == Code::kUnreachable || error.code() == Code::kIdInUse || !job.name().empty());
  }
  if (job.has_error()) {
    const v1::JobError& error = job.error();
    throw JobFailure(Error(ParseCode(error.code()).value_or(Code::kInternal), "{}", error.message()),
                     error.peer_may_have_output());
  }
  try {
    PrintResult(client, job, repeated, globals.json, output_file, half.kept());
  } catch (const std::exception& exception) {
    throw JobFailure(AsError(exception), true);
  }
}

}  // namespace duet
