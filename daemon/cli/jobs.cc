#include "daemon/cli/jobs.h"

#include <google/protobuf/util/time_util.h>

#include "daemon/cli/views.h"
#include "daemon/messages/tables.h"
#include "daemon/messages/values.h"
#include "engine/base/text.h"

namespace duet {
namespace {

using google::protobuf::util::TimeUtil;

template <typename Request>
Request RequestFor(const JobsOptions& options) {
  CheckName("the job id", options.job);
  Request request;
  request.set_name(fmt::format("{}/jobs/{}", PeerResource(options.peer), options.job));
  return request;
}

// A job that computes in a field has no gates.
std::string DescribeWork(const v1::JobStats& stats) {
  const std::string gates = stats.and_gates() > 0 ? Grouped(stats.and_gates()) + " AND gates in " : "";
  return fmt::format("{}{:.4f} s", gates, stats.seconds());
}

std::string DescribeJob(const v1::Job& job) {
  if (job.has_error()) return job.error().code();
  if (job.state() == v1::Job::RUNNING) return fmt::format("{:.0f}%", 100 * job.progress());
  return job.has_stats() ? DescribeWork(job.stats()) : "";
}

void PrintJob(const v1::Job& job) {
  Table table = {{"job", job.job_id()},
                 {"peer", job.peer()},
                 {"state", v1::Job::State_Name(job.state())},
                 {"program", job.program_digest()},
                 {"party", job.party()},
                 {"protocol", job.protocol() + ", " + job.security()},
                 {"submitted", TimeUtil::ToString(job.create_time())}};
  table.push_back({"by", job.offer_id().empty() ? job.client() : "offer " + job.offer_id()});
  if (job.has_start_time()) table.push_back({"started", TimeUtil::ToString(job.start_time())});
  if (job.has_end_time()) table.push_back({"ended", TimeUtil::ToString(job.end_time())});
  if (!job.waiting_for().empty()) table.push_back({"waits for", job.waiting_for()});
  if (job.state() == v1::Job::RUNNING) table.push_back({"progress", DescribeJob(job)});
  if (job.has_stats()) table.push_back({"cost", DescribeStats(job.stats())});
  if (job.has_error()) {
    table.push_back({"error", fmt::format("{} [{}]", job.error().message(), job.error().code())});
    table.push_back(
        {"the peer", job.error().peer_may_have_output() ? "may have learned its outputs" : "learned no output"});
  }
  PrintTable(table);
}

}  // namespace

Json JobJson(const v1::Job& job) {
  Json json = {{"job", job.job_id()},
               {"peer", job.peer()},
               {"state", v1::Job::State_Name(job.state())},
               {"program", job.program_digest()},
               {"party", job.party()},
               {"protocol", job.protocol()},
               {"security", job.security()},
               {"progress", job.progress()},
               {"create_time", TimeUtil::ToString(job.create_time())}};
  json["client"] = job.client();
  if (!job.offer_id().empty()) json["offer"] = job.offer_id();
  if (!job.waiting_for().empty()) json["waiting_for"] = job.waiting_for();
  if (job.has_start_time()) json["start_time"] = TimeUtil::ToString(job.start_time());
  if (job.has_end_time()) json["end_time"] = TimeUtil::ToString(job.end_time());
  if (job.has_error())
    json["error"] = ErrorJson(job.error().code(), job.error().message(), job.error().peer_may_have_output());
  if (job.has_stats()) {
    const v1::JobStats& stats = job.stats();
    json["stats"] = {{"and_gates", stats.and_gates()},
                     {"bytes_sent", stats.bytes_sent()},
                     {"bytes_received", stats.bytes_received()},
                     {"rounds", stats.rounds()},
                     {"seconds", stats.seconds()}};
  }
  return json;
}

std::string DescribeStats(const v1::JobStats& stats) {
  return fmt::format("{}; sent {}, received {}", DescribeWork(stats), FormatSize(stats.bytes_sent()),
                     FormatSize(stats.bytes_received()));
}

bool DeliverResult(const Client& client, const v1::Job& job, const std::string& file, const Json* json,
                   const std::vector<KeptColumn>& kept) {
  v1::ReadOutputsRequest request;
  request.set_name(job.name());
  grpc::ClientContext context;
  v1::Jobs::Stub stub(client.channel());
  const auto reader = stub.ReadOutputs(&context, request);
  NamedColumns outputs;
  Views views;
  for (v1::ReadOutputsResponse piece; reader->Read(&piece);) {
    if (piece.has_view()) {
      AppendPiece(piece.view(), views);
      continue;
    }
    if (outputs.empty() || outputs.back().first != piece.name()) {
      outputs.emplace_back(piece.name(), ReadKind(piece, piece.is_array()));
    }
    AppendRows(piece, outputs.back().second);
  }
  client.Check(reader->Finish(), context);
  if (views.empty()) {
    DeliverOutputs(outputs, file, json, kept);
  } else {
    DeliverViews(views, file, json);
  }
  return !outputs.empty() || !views.empty();
}

void ListJobsCommand(const Globals& globals, const JobsOptions& options) {
  const Client client(globals);
  v1::ListJobsRequest request;
  request.set_parent(PeerResource(options.peer));
  Listing listing("jobs", {"JOB", "PEER", "STATE", "SUBMITTED", "DETAIL"}, options.limit);
  do {
    request.set_page_size(listing.Room(kLargestPage));
    const v1::ListJobsResponse page = client.Call(&v1::Jobs::Stub::ListJobs, request);
    for (const v1::Job& job : page.jobs()) {
      const std::string offer = job.offer_id().empty() ? "" : " (offer " + job.offer_id() + ")";
      listing.Add(JobJson(job), {job.job_id(), job.peer(), v1::Job::State_Name(job.state()),
                                 TimeUtil::ToString(job.create_time()), DescribeJob(job) + offer});
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty() && listing.Room(1) > 0);
  listing.Print(globals.json, !request.page_token().empty());
}

void ShowJobCommand(const Globals& globals, const JobsOptions& options, const std::string& output_file) {
  CheckOutputFile(output_file);
  const Client client(globals);
  const v1::Job job = client.Call(&v1::Jobs::Stub::GetJob, RequestFor<v1::GetJobRequest>(options));
  const Json json = JobJson(job);
  if (!globals.json) PrintJob(job);
  if (job.state() == v1::Job::SUCCEEDED || !output_file.empty()) {
    DeliverResult(client, job, output_file, globals.json ? &json : nullptr);
  } else if (globals.json) {
    PrintJson(json);
  }
}

void CancelJobCommand(const Globals& globals, const JobsOptions& options) {
  const v1::Job job = Client(globals).Call(&v1::Jobs::Stub::CancelJob, RequestFor<v1::CancelJobRequest>(options));
  if (job.state() != v1::Job::CANCELLED) fmt::print(stderr, "The job had already ended, so nothing was cancelled.\n");
  if (globals.json) {
    PrintJson(JobJson(job));
  } else {
    PrintJob(job);
  }
}

void DeleteJobCommand(const Globals& globals, const JobsOptions& options) {
  Client(globals).Call(&v1::Jobs::Stub::DeleteJob, RequestFor<v1::DeleteJobRequest>(options));
  if (globals.json) PrintJson({{"deleted", options.job}});
}

}  // namespace duet
