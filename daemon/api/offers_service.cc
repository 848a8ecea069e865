#include <google/protobuf/util/time_util.h>

#include <utility>

#include "daemon/api/job_requests.h"
#include "daemon/api/rpc.h"
#include "daemon/api/services.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::size_t kLongestDisplayName = 200;

// All but the job.
Offer BoundsOf(const v1::OfferSpec& spec, JobRequest& request) {
  if (!spec.job().job_id().empty()) throw BadInput("an offer has no job_id, since it answers any");
  if (spec.job().needs_offer()) throw BadInput("needs_offer is for a job that an offer answers, and not for the offer");
  if (!spec.job().context().empty()) throw BadInput("an offer has no context; fix a public input instead");
  if (spec.display_name().size() > kLongestDisplayName)
    throw BadInput("display_name is longer than the limit of {} bytes", kLongestDisplayName);
  const std::string& file = spec.job().has_sql() ? spec.job().sql().file_name() : spec.job().duet().file_name();
  Offer offer{.display_name = spec.display_name().empty() ? Printable(file, 40) : spec.display_name(),
              .names_garbling = !spec.job().garbling().empty(),
              .quota = {spec.max_jobs()},
              .unlimited = spec.unlimited()};
  for (const std::string& name : spec.free_inputs()) request.LeaveFree(name);
  for (const auto& [name, most] : spec.max_lengths()) {
    if (!offer.max_lengths.emplace(request.signature().FindLength(name), most).second)
      throw BadInput("max_lengths has the length {} twice", name);
  }
  if (spec.has_quota_period()) offer.quota.period = DurationOf(spec.quota_period(), "quota_period");
  if (offer.quota.period && offer.quota.jobs == 0) throw BadInput("quota_period needs max_jobs");
  return offer;
}

void WriteIndex(const std::string& peer, const IndexStatus& status, v1::Index& message) {
  message.set_index_id(status.id);
  message.set_peer(peer);
  message.set_program_digest(status.program);
  message.set_state(std::string(StateName(status.state)));
  message.set_security(std::string(SecurityName(status.is_checked ? Security::kMalicious : Security::kSemiHonest)));
  message.set_rows(status.rows);
  message.set_size_bytes(status.bytes);
  message.set_held_bytes(status.held_bytes);
  if (status.created) SetTime(*message.mutable_create_time(), *status.created);
  message.set_problem(status.problem);
}

void WriteOffer(const OfferStatus& status, v1::Offer& message) {
  const OfferRecord& record = status.standing->record;
  message.set_name(fmt::format("peers/{}/offers/{}", record.peer, record.id));
  message.set_peer(record.peer);
  message.set_offer_id(record.id);
  message.set_program_digest(record.program);
  message.set_client(record.client);
  SetTime(*message.mutable_create_time(), record.created);
  message.set_used_jobs(status.used_jobs);
  message.set_total_jobs(status.jobs);
  message.set_problem(status.problem);
  for (const IndexStatus& index : status.indexes) WriteIndex(record.peer, index, *message.add_indexes());
  const auto& [display_name, quota] = status.standing->summary;
  message.set_display_name(display_name);
  message.set_max_jobs(quota.jobs);
  if (quota.period)
    *message.mutable_quota_period() = google::protobuf::util::TimeUtil::MillisecondsToDuration(quota.period->count());
  if (!status.standing->offer) return;
  const Offer& offer = *status.standing->offer;
  const Signature& signature = offer.job.signature;
  message.set_party(signature.parties.at(IndexOf(offer.job.party)));
  message.set_security(std::string(SecurityName(offer.job.method.security)));
  message.set_protocol(offer.protocol.empty() ? offer.job.method.protocol : offer.protocol);
  message.set_unlimited(offer.unlimited);
  if (status.leak.bits_per_job) message.set_leak_bound_bits_per_job(*status.leak.bits_per_job);
  if (status.leak.bits_per_quota) message.set_leak_bound_bits(*status.leak.bits_per_quota);
  message.set_leak_description(status.leak.description);
  if (offer.names_garbling) message.set_garbling(offer.job.method.garbling);
  for (const std::string& name : offer.FreeInputs()) message.add_free_inputs(name);
  for (const auto& [index, most] : offer.max_lengths)
    (*message.mutable_max_lengths())[signature.is_bristol() ? "n" : signature.lengths[index].name] = most;
  if (offer.job.max_rows != kMaxRows) message.set_max_rows(offer.job.max_rows);
}

class OffersService final : public v1::Offers::Service {
 public:
  explicit OffersService(Caller& caller) : caller_(caller), node_(caller.node()) {}

  grpc::Status CreateOffer(grpc::ServerContext* context, const v1::CreateOfferRequest* request,
                           v1::Offer* response) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& client) {
      JobRequest job(caller_, client, request->spec().job());
      Put(BoundsOf(request->spec(), job), job, client, *response);
    });
  }

  grpc::Status UploadOffer(grpc::ServerContext* context, grpc::ServerReader<v1::UploadOfferRequest>* reader,
                           v1::Offer* response) override {
    return caller_.Answer(context, nullptr, Role::kSubmit, [&](const ClientConfig& client) {
      std::optional<v1::OfferSpec> spec = ReadSpec(*reader);
      JobRequest job(caller_, client, spec->job());
      Offer offer = BoundsOf(*spec, job);
      spec.reset();  // It is not counted as an upload.
      job.ReadRows(*reader);
      Put(std::move(offer), job, caller_.Authorize(Role::kSubmit), *response);
    });
  }

  grpc::Status GetOffer(grpc::ServerContext* context, const v1::GetOfferRequest* request,
                        v1::Offer* response) override {
    return caller_.Answer(context, request, Role::kReadOnly,
                          [&](const ClientConfig& client) { WriteOffer(Find(request->name(), client), *response); });
  }

  // The page token is the next offer's peer and id.
  grpc::Status ListOffers(grpc::ServerContext* context, const v1::ListOffersRequest* request,
                          v1::ListOffersResponse* response) override {
    return caller_.Answer(context, request, Role::kReadOnly, [&](const ClientConfig& client) {
      std::size_t room = PageSize(request->page_size());
      const std::vector<std::string> peers = HoldersUnder(request->parent(), client);
      for (const std::string& peer : request->page_token().empty() ? peers : std::vector<std::string>()) {
        for (const IndexStatus& index : node_.FetchedIndexesOf(peer))
          WriteIndex(peer, index, *response->add_fetched_indexes());
      }
      for (const std::string& peer : peers) {
        for (const OfferStatus& status : node_.ListOffers(peer, client)) {
          const std::string place = peer + " " + status.standing->record.id;
          if (place < request->page_token()) continue;
          if (room-- == 0) return response->set_next_page_token(place);
          WriteOffer(status, *response->add_offers());
        }
      }
    });
  }

  grpc::Status DeleteOffer(grpc::ServerContext* context, const v1::DeleteOfferRequest* request,
                           google::protobuf::Empty* /*response*/) override {
    return caller_.Answer(context, request, Role::kSubmit, [&](const ClientConfig& client) {
      const OfferRecord record = Find(request->name(), client).standing->record;
      node_.DeleteOffer(record.peer, record.id, client);
    });
  }

 private:
  void Put(Offer offer, JobRequest& job, const ClientConfig& client, v1::Offer& response) {
    const std::string peer = job.peer();
    client.CheckMayUse(peer);
    job.RaiseSecurity(node_.MinSecurity(peer));
    offer.job = std::move(job).Finish();
    WriteOffer(node_.PutOffer(peer, std::move(offer), client), response);
  }

  std::vector<std::string> HoldersUnder(const std::string& parent, const ClientConfig& client) const {
    if (std::string peer = PeerOfParent(parent, client); !peer.empty()) return {std::move(peer)};
    std::vector<std::string> peers = node_.OfferHolders();
    std::erase_if(peers, [&](const std::string& peer) { return !client.MayUse(peer); });
    return peers;
  }

  OfferStatus Find(const std::string& name, const ClientConfig& client) const {
    const std::vector<std::string> parts = ParseResourceName(name, "peers/*/offers/*");
    std::vector<OfferStatus> found;
    for (const std::string& peer : HoldersUnder("peers/" + parts[0], client)) {
      std::ranges::copy_if(node_.ListOffers(peer, client), std::back_inserter(found),
                           [&](const OfferStatus& status) { return status.standing->record.id == parts[1]; });
    }
    if (found.empty()) throw NotFound("there is no offer '{}'; `duet offers` lists their ids", Printable(parts[1]));
    if (found.size() > 1) throw BadInput("more than one peer has an offer {}; name the peer", parts[1]);
    return found.front();
  }

  Caller& caller_;
  Node& node_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeOffersService(Caller& caller) { return std::make_unique<OffersService>(caller); }

}  // namespace duet
