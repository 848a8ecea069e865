#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "daemon/api/rpc.h"
#include "daemon/api/services.h"
#include "engine/base/text.h"

namespace duet {
namespace {

void WriteAudit(const AuditRecord& record, v1::AuditRecord& message) {
  message.set_number(record.number);
  SetTime(*message.mutable_time(), record.time);
  message.set_event(record.event);
  message.set_outcome(record.outcome);
  message.set_client(record.client);
  message.set_peer(record.peer);
  message.set_job_id(record.job);
  message.set_offer_id(record.offer);
  message.set_program_digest(record.program);
  message.set_party(record.party);
  message.set_protocol(record.protocol);
  message.set_security(record.security);
  message.set_lengths(record.lengths);
  message.set_own_outputs(record.own_outputs);
  message.set_peer_outputs(record.peer_outputs);
  message.set_detail(record.detail);
}

std::int64_t RecordNumber(std::uint64_t number) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max() - 1));
}

AuditLog::Search SearchFor(const v1::ListAuditRecordsRequest& request, const ClientConfig& client) {
  if (!request.event().empty() && std::ranges::count(kAuditEvents, request.event()) == 0)
    throw BadInput("the event '{}' is none of {}", Printable(request.event()), fmt::join(kAuditEvents, ", "));
  const std::int64_t after = RecordNumber(request.after_number());
  const std::int64_t from = RecordNumber(PageOffset(request.page_token()));
  const auto wanted = [&request, &client, after,
                       peer = PeerOfParent(request.parent(), client)](const AuditRecord& record) {
    const auto fits = [](const std::string& asked, const std::string& field) {
      return asked.empty() || asked == field;
    };
    const std::int64_t milliseconds = StoredTime(record.time);
    return client.MayUse(record.peer) && record.number > after && fits(peer, record.peer) &&
           fits(request.event(), record.event) && fits(request.client(), record.client) &&
           fits(request.job_id(), record.job) &&
           std::pair(milliseconds / 1000, milliseconds % 1000 * 1'000'000) >=
               std::pair<std::int64_t, std::int64_t>(request.start_time().seconds(), request.start_time().nanos());
  };
  return {request.oldest_first() ? std::max(from, after + 1) : from, request.oldest_first(),
          PageSize(request.page_size()), wanted};
}

class AuditService final : public v1::Audit::Service {
 public:
  explicit AuditService(Caller& caller) : caller_(caller) {}

  grpc::Status ListAuditRecords(grpc::ServerContext* context, const v1::ListAuditRecordsRequest* request,
                                v1::ListAuditRecordsResponse* response) override {
    return caller_.Answer(context, request, Role::kAdmin, [&](const ClientConfig& client) {
      const AuditLog::Page page = caller_.node().audit().List(SearchFor(*request, client));
      for (const AuditRecord& record : page.records) WriteAudit(record, *response->add_records());
      if (page.next > RecordNumber(request->after_number())) response->set_next_page_token(std::to_string(page.next));
    });
  }

  grpc::Status PruneAuditRecords(grpc::ServerContext* context, const v1::PruneAuditRecordsRequest* request,
                                 v1::PruneAuditRecordsResponse* response) override {
    return caller_.Answer(context, request, Role::kAdmin, [&](const ClientConfig& client) {
      if (client.peers)
        throw PermissionDenied("{} may use only some peers, and so cannot prune the record of all", client.name);
      response->set_deleted_records(caller_.node().audit().Prune(RecordNumber(request->last_number()), client.name));
    });
  }

 private:
  Caller& caller_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAuditService(Caller& caller) { return std::make_unique<AuditService>(caller); }

}  // namespace duet
