#include <algorithm>

#include "daemon/api/job_messages.h"
#include "daemon/api/job_requests.h"
#include "daemon/api/rpc.h"
#include "daemon/api/services.h"
#include "daemon/messages/tables.h"
#include "engine/base/text.h"
#include "engine/values/input_reader.h"
#include "engine/values/text_hasher.h"

namespace duet {
namespace {

// How often a waiting call reports progress, and sees whether its client has left.
constexpr Milliseconds kWatchInterval(100);
constexpr std::size_t kOutputPieceBytes = kMiB;
// Their hashes fit in one response.
constexpr int kMaxHashedTexts = 200'000;

JobView AwaitEnd(const grpc::ServerContext& context, const Job& job) {
  for (;;) {
    JobView view = job.AwaitEnd(kWatchInterval);
    if (HasEnded(view.record.state)) return view;
    if (context.IsCancelled()) throw ClientLeft();
  }
}

std::string HashesOf(const v1::HashTextsRequest& request) {
  if (request.texts_size() > kMaxHashedTexts)
    throw BadInput("there are more texts than the limit of {} in one call", kMaxHashedTexts);
  const std::vector<std::string> nulls(request.nulls().begin(), request.nulls().end());
  Reading("nulls", [&] { CheckNullWords(nulls); });
  const InputPort port{.name = Printable(request.name()),
                       .type = request.caseless() ? kCaselessText : kText,
                       .is_optional = request.is_optional()};
  const InputReader reader(port, nulls, request.as_written());
  Column hashes(port.type, {}, false);
  std::uint64_t index = request.first_index();
  for (TextHasher hasher(hashes); const std::string& text : request.texts()) {
    try {
      reader.Append(text, hashes, &hasher);
    } catch (const BadInput& error) {
      throw BadInput("input {} at index {} {}", port.name, index, error.what());
    }
    ++index;
  }
  return std::string(AsText(hashes.bytes()));
}

void SendOutput(const NamedOutput& output, grpc::ServerWriter<v1::ReadOutputsResponse>& writer) {
  const auto& [name, column] = output;
  const std::size_t step = DivideRoundingUp(kOutputPieceBytes, column.stride());
  for (std::size_t first = 0; first == 0 || first < column.rows(); first += step) {
    v1::ReadOutputsResponse piece;
    piece.set_name(name);
    piece.set_is_array(column.is_array());
    WriteKind(column, piece);
    WriteRows(column, first, std::min(step, column.rows() - first), piece);
    if (!writer.Write(piece)) throw ClientLeft();
  }
}

void SendView(const ViewRows& view, grpc::ServerWriter<v1::ReadOutputsResponse>& writer) {
  std::size_t first = 0;
  do {
    v1::ReadOutputsResponse piece;
    piece.set_name(view.name);
    first = WritePiece(view, first, kOutputPieceBytes, *piece.mutable_view());
    if (!writer.Write(piece)) throw ClientLeft();
  } while (first < view.rows);
}

class JobsService final : public v1::Jobs::Service {
 public:
  explicit JobsService(Caller& caller) : caller_(caller), node_(caller.node()) {}

  grpc::Status RunJob(grpc::ServerContext* context, const v1::RunJobRequest* request, v1::Job* response) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& client) {
      JobRequest half(caller_, client, request->spec());
      // Its caller cannot tell the partner an id that the daemon makes up.
      if (request->spec().job_id().empty()) half.NeedOffer();
      const std::shared_ptr<Job> job = std::move(half).Submit();
      const JobView view = AwaitEnd(*context, *job);
      if (const std::optional<Error>& error = view.record.error) {
        context->AddTrailingMetadata("duet-job", JobName(view.record.key));
        context->AddTrailingMetadata("duet-peer-may-have-output", view.record.peer_may_have_output ? "true" : "false");
        throw Error(*error);
      }
      WriteJob(node_, view, *response);
    });
  }

  grpc::Status CreateJob(grpc::ServerContext* context, const v1::CreateJobRequest* request,
                         v1::Job* response) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& client) {
      WriteJob(node_, JobRequest(caller_, client, request->spec()).Submit()->view(), *response);
    });
  }

  grpc::Status UploadJob(grpc::ServerContext* context, grpc::ServerReader<v1::UploadJobRequest>* reader,
                         v1::Job* response) override {
    return caller_.Answer(context, nullptr, Role::kSubmit, [&](const ClientConfig& client) {
      JobRequest request(caller_, client, ReadSpec(*reader));
      request.ReadRows(*reader);
      caller_.Authorize(Role::kSubmit).CheckMayUse(request.peer());
      WriteJob(node_, std::move(request).Submit()->view(), *response);
    });
  }

  grpc::Status CheckJob(grpc::ServerContext* context, grpc::ServerReader<v1::UploadJobRequest>* reader,
                        google::protobuf::Empty* /*response*/) override {
    return caller_.Answer(context, nullptr, Role::kSubmit, [&](const ClientConfig& client) {
      JobRequest request(caller_, client, ReadSpec(*reader));
      request.ReadRows(*reader);
      Submission submission = std::move(request).Finish();
      node_.tables().CheckEarly(submission);
    });
  }

  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request, v1::Job* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      WriteJob(node_, node_.FindJob(ParseJobName(request->name()), client)->view(), *response);
    });
  }

  grpc::Status GetJobAtPeer(grpc::ServerContext* context, const v1::GetJobAtPeerRequest* request,
                            v1::JobAtPeer* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      if (const auto state = node_.StateAtPeer(ParseJobName(request->name()), client))
        response->set_state(StateMessage(*state));
    });
  }

  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      const std::string peer = PeerOfParent(request->parent(), client);
      const auto from = static_cast<std::int64_t>(PageOffset(request->page_token()));
      const Node::JobPage page = node_.ListJobs(peer, client, from, PageSize(request->page_size()));
      for (const JobView& job : page.jobs) WriteSummary(job, *response->add_jobs());
      if (page.next != 0) response->set_next_page_token(std::to_string(page.next));
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::Job>* writer) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      const std::shared_ptr<Job> job = node_.FindJob(ParseJobName(request->name()), client);
      for (JobView view = job->view();;) {
        v1::Job message;
        WriteJob(node_, view, message);
        if (!writer->Write(message) || HasEnded(view.record.state)) return;
        for (const JobState state = view.record.state;
             view.record.state == state && view.progress == message.progress();) {
          view = job->AwaitChange(state, kWatchInterval);
          if (context->IsCancelled()) throw ClientLeft();
        }
      }
    });
  }

  grpc::Status ReadOutputs(grpc::ServerContext* context, const v1::ReadOutputsRequest* request,
                           grpc::ServerWriter<v1::ReadOutputsResponse>* writer) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      const JobView view = node_.FindJob(ParseJobName(request->name()), client)->view();
      if (view.record.state != JobState::kSucceeded) {
        throw Refused("job {} is {}, so it has no outputs", view.record.key.id, StateName(view.record.state));
      }
      Reservation held(caller_.uploads());  // For as long as the client takes to read.
      const std::uint64_t bytes = node_.ResultBytes(view.record.key);
      if (bytes > kSmallRequestBytes && !held.Grow(bytes))
        throw LimitPassed("too much is being read or uploaded at once (limits.uploads); try again shortly");
      const std::shared_ptr<const JobResult> result = node_.ResultOf(view, bytes);
      if (!result) throw NotFound("job {} has no stored result", view.record.key.id);
      for (const NamedOutput& output : result->outputs) SendOutput(output, *writer);
      for (const ViewRows& rows : result->views) SendView(rows, *writer);
    });
  }

  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& client) {
      WriteSummary(AwaitEnd(*context, *node_.CancelJob(ParseJobName(request->name()), client)), *response);
    });
  }

  grpc::Status DeleteJob(grpc::ServerContext* context, const v1::DeleteJobRequest* request,
                         google::protobuf::Empty* /*response*/) override {
    return caller_.Answer(context, request, Role::kSubmit,
                          [&](const ClientConfig& client) { node_.DeleteJob(ParseJobName(request->name()), client); });
  }

  grpc::Status HashTexts(grpc::ServerContext* context, const v1::HashTextsRequest* request,
                         v1::HashTextsResponse* response) override {
    return caller_.Answer(context, request, Role::kSubmit,
                          [&](const ClientConfig& /*client*/) { response->set_hashes(HashesOf(*request)); });
  }

 private:
  Caller& caller_;
  Node& node_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobsService(Caller& caller) { return std::make_unique<JobsService>(caller); }

}  // namespace duet
