#include "daemon/jobs/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

JobPolicy PolicyFor(const PeerConfig& peer, const Config& config) {
  const Limits& limits = config.limits;
  JobPolicy policy{peer.min_security,   peer.network,  limits.waiting_jobs,        limits.waiting_inputs,
                   limits.offer_inputs, peer.programs, {std::string(kLocalClient)}};
  policy.indexes = limits.indexes;
  policy.free_disk = limits.free_disk;
  for (const auto& [name, client] : config.api.clients) {
    if (client.role >= Role::kSubmit && client.MayUse(peer.name)) policy.submitters.insert(name);
  }
  return policy;
}

IndexFigures FiguresOf(const std::vector<IndexStatus>& indexes) {
  IndexFigures figures;
  for (const IndexState state : kIndexStates)
    figures.by_state[std::string(StateName(state))] = std::ranges::count(indexes, state, &IndexStatus::state);
  const Timestamp now = Now();
  for (const IndexStatus& index : indexes) {
    figures.bytes += index.held_bytes;
    figures.oldest_seconds =
        std::max(figures.oldest_seconds, std::chrono::duration<double>(now - index.created.value_or(now)).count());
  }
  return figures;
}

}  // namespace

Node::Peer::Peer(Node& node, const PeerConfig& peer, const Config& config, std::shared_ptr<Offers> its_offers)
    : metrics(node.metrics_, peer.name),
      pools(node.store_, peer, config.limits, metrics),
      offers(std::move(its_offers)),
      jobs(peer.name, PolicyFor(peer, config),
           {node.job_store_, node.store_, node.circuits_, node.memory_, node.tables_, node.audit_}, pools, *offers,
           metrics),
      link(node.tls_, peer, config.link, metrics, jobs.link_handler()) {}

Node::Node(const Config& config)
    : store_(config.state_dir, config.storage_key),
      audit_(store_, [](const std::string& problem) { Log(Severity::kError, "{}", problem); }),
      job_store_(store_),
      programs_(store_, config.limits.program_storage),
      circuit_files_(store_, [](const std::string& problem) { Log(Severity::kWarning, "{}", problem); }),
      tls_(Identity::Load(config.identity)),
      memory_(config.limits.memory) {
  Descriptor socket = config.link.listen ? Listen(*config.link.listen) : Descriptor();
  if (config.metrics_listen) metrics_.Serve(*config.metrics_listen);
  Reload(config);
  std::set<std::string> names;
  for (const auto& [name, peer] : config.peers) names.insert(name);
  Ledger::ForgetOtherPeers(store_, names);
  IndexFiles::ForgetOtherPeers(store_, names);
  for (const std::string& peer : Offers::StoredPeers(store_)) {
    if (!names.contains(peer)) OffersOf(peer)->SetPeer(nullptr);
  }
  if (socket) {
    listener_ = std::make_unique<Listener>(
        std::move(socket), Listener::Port{"the link port", tls_, metrics_.refused_connections(),
                                          [this](std::unique_ptr<Connection>& connection, const std::string& host) {
                                            Route(connection, host);
                                          },
                                          [this](const Error& cause) { audit_.PostRefusal({}, cause); }});
  }
  housekeeper_.Post([this] { ExpireJobs(); });
  housekeeper_.Post([this] { FollowClock(); });
  housekeeper_.Post([this] { MeasureIndexes(); });
  MeasureDisk();
  CountHeldRefusals();
}

// NOLINTNEXTLINE(bugprone-exception-escape): only ending a job twice throws, and Shutdown skips those that have ended.
Node::~Node() { Shutdown(); }

void Node::Reload(const Config& config) {
  LoadIdentities(config);
  memory_.set_limit(config.limits.memory);
  programs_.set_storage_limit(config.limits.program_storage);
  circuit_files_.SetLimits(config.limits.program_storage / 4, config.limits.free_disk);
  PeerMap removed = peers();
  PeerMap kept;
  for (const auto& [name, peer] : config.peers) {
    const std::shared_ptr<Offers> offers = OffersOf(name);
    offers->SetPeer(&peer);
    if (auto node = removed.extract(name)) {
      node.mapped()->jobs.SetPolicy(PolicyFor(peer, config));
      node.mapped()->pools.Configure(peer.pools, config.limits);
      node.mapped()->link.Reconfigure(peer, config.link);
      kept.insert(std::move(node));
    } else {
      kept.emplace(name, std::make_shared<Peer>(*this, peer, config, offers));
    }
  }
  {
    const Lock lock(mutex_);
    config_ = config;
    peers_.swap(kept);
  }
  for (const auto& [name, peer] : removed) {
    const Refused reason("peer {} was removed from the configuration", name);
    peer->jobs.Close(reason);
    peer->offers->SetPeer(nullptr);
    peer->pools.Close(reason);
    peer->jobs.Drain(Clock::now());
    peer->link.Stop("the peer was removed from the configuration");
    peer->pools.EndEpochs(EpochEnd::kRemoved);
    const Lock retiring(retiring_mutex_);
    peer->metrics.Retire();
  }
}

void Node::LoadIdentities(const Config& config) {
  const Identity current = Identity::Load(config.identity);
  const std::optional<Identity> next = Identity::LoadIfThere(NextIdentityFile(config.identity));
  config.CheckNoPeerHas(current.fingerprint());
  if (next) config.CheckNoPeerHas(next->fingerprint());
  audit_.PostIdentity(current.fingerprint());
  if (fingerprint() != current.fingerprint())
    Log(Severity::kInfo, "changed the identity key to {}", current.fingerprint());
  tls_.SetIdentities(current, next);
}

void Node::Shutdown() {
  Lock lock(mutex_);
  const Clock::time_point deadline = Clock::now() + config_.limits.shutdown_grace;
  const PeerMap all = peers_;
  lock.Release();
  const Error reason(Code::kRestarted, "the daemon is stopping");
  for (const auto& [name, peer] : all) {
    peer->jobs.Close(reason);
    peer->pools.Close(reason);
  }
  for (const auto& [name, peer] : all) peer->jobs.Drain(deadline);
  listener_.reset();
  for (const auto& [name, peer] : all) {
    peer->link.Stop(reason.what());
    peer->pools.Settle();
  }
}

std::string Node::name() const {
  const Lock lock(mutex_);
  return config_.name;
}

bool Node::HasUnloadedChanges() const {
  const auto in_force = [&] {
    const Lock lock(mutex_);
    return config_;
  };
  return in_force().FileHasChanged();
}

std::string Node::reload_error() const {
  const Lock lock(mutex_);
  return reload_error_;
}

void Node::set_reload_error(std::string error) {
  const Lock lock(mutex_);
  reload_error_ = std::move(error);
}

std::string Node::next_fingerprint() const {
  const std::vector<Identity> identities = tls_.identities();
  return identities.size() > 1 ? identities.back().fingerprint() : "";
}

ClientConfig Node::Client(const std::string& name) const {
  if (name == kLocalClient) return ClientConfig::Local();
  const Lock lock(mutex_);
  const auto found = config_.api.clients.find(name);
  if (found == config_.api.clients.end()) throw PermissionDenied("{} is no longer among api.clients", name);
  return found->second;
}

void Node::AwaitSignsOfLife() {
  for (const auto& [name, peer] : peers()) {
    peer->jobs.ready_link();
    peer->link.down_reason();
    peer->pools.levels();
  }
}

std::vector<PeerStatus> Node::Peers() const {
  const std::string next = next_fingerprint();
  std::vector<PeerStatus> statuses;
  for (const auto& [name, peer] : peers()) {
    const std::optional<ReadyLink> link = peer->jobs.ready_link();
    const SharedEpoch epoch = peer->pools.keyring(KeyDomain::kSemiHonest).epoch();
    statuses.push_back({peer->link.peer(), link, link ? DownReason() : peer->link.down_reason(),
                        epoch ? std::optional(epoch->created) : std::nullopt,
                        !next.empty() && peer->link.PeerPins(next), peer->pools.WhySuspended(Security::kCovert)});
  }
  return statuses;
}

std::shared_ptr<Job> Node::Submit(const std::string& peer, Submission submission) {
  return FindPeer(peer)->jobs.Submit(std::move(submission));
}

std::shared_ptr<Pools> Node::PoolsOf(const std::string& peer) const {
  const std::shared_ptr<Peer> found = FindPeer(peer, Code::kNotFound);
  return {found, &found->pools};
}

std::vector<std::string> Node::OfferHolders() const {
  const Lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, offers] : offers_) {
    if (peers_.contains(name) || !offers->empty()) names.push_back(name);
  }
  return names;
}

std::vector<OfferStatus> Node::ListOffers(const std::string& peer, const ClientConfig& client) const {
  if (const std::shared_ptr<Offers> dormant = DormantOffers(peer)) return dormant->List(client);
  return FindPeer(peer, Code::kNotFound)->jobs.answerer().ListOffers(client);
}

std::vector<IndexStatus> Node::FetchedIndexesOf(const std::string& peer) const {
  const PeerMap all = peers();
  return all.contains(peer) ? all.at(peer)->jobs.fetched_indexes().List() : std::vector<IndexStatus>();
}

OfferStatus Node::PutOffer(const std::string& peer, Offer offer, const ClientConfig& client) {
  return FindPeer(peer)->jobs.answerer().PutOffer(std::move(offer), client);
}

void Node::DeleteOffer(const std::string& peer, const std::string& id, const ClientConfig& client) {
  if (const std::shared_ptr<Offers> dormant = DormantOffers(peer)) return dormant->Delete(id, client);
  FindPeer(peer, Code::kNotFound)->jobs.answerer().DeleteOffer(id, client);
}

std::shared_ptr<Job> Node::FindJob(const JobKey& key, const ClientConfig& client) {
  if (!key.peer.empty()) client.CheckMayUse(key.peer);
  std::set<std::string> candidates = {key.peer};
  if (key.peer.empty()) {
    const std::vector<std::string> stored = job_store_.PeersWithJob(key.id);
    candidates = {stored.begin(), stored.end()};
    for (const auto& [name, peer] : peers()) candidates.insert(name);
  }
  std::shared_ptr<Job> found;
  for (const std::string& peer : candidates) {
    std::shared_ptr<Job> job = FindExactly({peer, key.id});
    if (!job || !client.Sees(peer, job->view().record.client)) continue;
    if (found) throw BadInput("more than one peer has a job {}; name the peer", key.id);
    found = std::move(job);
  }
  if (!found) throw NotFound("there is no job '{}'", Printable(key.id));
  return found;
}

std::shared_ptr<Job> Node::CancelJob(const JobKey& key, const ClientConfig& client) {
  std::shared_ptr<Job> job = FindJob(key, client);
  const JobRecord record = job->view().record;
  if (!HasEnded(record.state)) FindPeer(record.key.peer)->jobs.Cancel(record.key.id);
  return job;
}

std::optional<JobState> Node::StateAtPeer(const JobKey& key, const ClientConfig& client) {
  const JobKey own = FindJob(key, client)->view().record.key;
  return FindPeer(own.peer, Code::kNotFound)->jobs.inquiries().AskAbout(own.id);
}

void Node::DeleteJob(const JobKey& key, const ClientConfig& client) {
  const JobRecord record = FindJob(key, client)->view().record;
  if (!HasEnded(record.state)) throw Refused("job {} is {}; cancel it first", record.key.id, StateName(record.state));
  job_store_.Delete(record);
}

Node::JobPage Node::ListJobs(const std::string& peer, const ClientConfig& client, std::int64_t from,
                             std::size_t count) {
  const JobStore::Page stored =
      job_store_.List({peer, client.role == Role::kAdmin ? "" : client.name, client.peers}, from, count);
  JobPage page{.next = stored.next};
  for (const JobRecord& record : stored.records) {
    const std::shared_ptr<Job> job = HasEnded(record.state) ? std::make_shared<Job>(record) : FindExactly(record.key);
    if (!job) continue;
    if (JobView view = job->view(); client.Sees(record.key.peer, view.record.client))
      page.jobs.push_back(std::move(view));
  }
  return page;
}

std::shared_ptr<const JobResult> Node::ResultOf(const JobView& job, std::uint64_t most_bytes) {
  if (job.result) return job.result;
  std::optional<JobResult> result = job_store_.ReadResult(job.record.key, most_bytes);
  return result ? std::make_shared<const JobResult>(*std::move(result)) : nullptr;
}

Node::PeerMap Node::peers() const {
  const Lock lock(mutex_);
  return peers_;
}

std::shared_ptr<Node::Peer> Node::FindPeer(const std::string& name, Code otherwise) const {
  const Lock lock(mutex_);
  if (const auto found = peers_.find(name); found != peers_.end()) return found->second;
  std::string known;
  for (const auto& [other, peer] : peers_) known += (known.empty() ? "" : ", ") + other;
  throw Error(otherwise, "there is no peer '{}'; the daemon has {}", Printable(name), known.empty() ? "none" : known);
}

std::shared_ptr<Offers> Node::OffersOf(const std::string& peer) {
  Lock lock(mutex_);
  if (const auto found = offers_.find(peer); found != offers_.end()) return found->second;
  lock.Release();
  auto offers = std::make_shared<Offers>(peer, store_, programs_, circuits_, tables_);
  lock.Retake();
  return offers_[peer] = std::move(offers);
}

std::shared_ptr<Offers> Node::DormantOffers(const std::string& peer) const {
  const Lock lock(mutex_);
  const auto found = offers_.find(peer);
  return found == offers_.end() || peers_.contains(peer) || found->second->empty() ? nullptr : found->second;
}

std::shared_ptr<Job> Node::FindExactly(const JobKey& key) {
  Lock lock(mutex_);
  const auto found = peers_.find(key.peer);
  const std::shared_ptr<Peer> peer = found == peers_.end() ? nullptr : found->second;
  lock.Release();
  return peer ? peer->jobs.Find(key.id) : StoredJob(job_store_, key);
}

void Node::Route(std::unique_ptr<Connection>& connection, const std::string& host) {
  std::string frame;
  if (!connection->ReadFrame(frame)) return;
  const std::string presented = connection->PeerFingerprint();
  std::vector<std::string> pinned;
  for (const auto& [name, peer] : peers()) {
    const PeerConfig config = peer->link.peer();
    if (config.Pins(presented)) {
      peer->link.Accept(std::move(connection), frame);
      return;
    }
    pinned.push_back(fmt::format("{} for {}", fmt::join(config.fingerprints, " or "), name));
  }
  for (const auto& [name, peer] : peers())
    peer->link.NoteStranger(
        fmt::format("wrong fingerprint: a caller from {} presented {}, which no peer has", host, presented));
  RefuseKey(*connection);
  throw Refused("wrong fingerprint: it presented {}, and the configuration pins {}", presented,
                pinned.empty() ? "none" : fmt::to_string(fmt::join(pinned, ", ")));
}

void Node::ExpireJobs() {
  Lock lock(mutex_);
  const Milliseconds retention = config_.limits.job_retention;
  lock.Release();
  const Milliseconds pause = std::clamp<Milliseconds>(retention / 4, std::chrono::seconds(1), std::chrono::minutes(1));
  housekeeper_.At(Clock::now() + pause, [this] { ExpireJobs(); });
  job_store_.DeleteExpired(Now(), retention);
}

void Node::CountHeldRefusals() {
  housekeeper_.At(Clock::now() + std::chrono::minutes(1), [this] { CountHeldRefusals(); });
  audit_.CountHeldRefusals();
}

void Node::MeasureDisk() {
  housekeeper_.At(Clock::now() + std::chrono::seconds(5), [this] { MeasureDisk(); });
  store_.RestoreReserve();
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(store_.folder(), error);
  const Lock lock(mutex_);
  if (!error) metrics_.SetDisk(space.available, space.capacity, config_.limits.free_disk);
}

void Node::MeasureIndexes() {
  housekeeper_.At(Clock::now() + std::chrono::seconds(1), [this] { MeasureIndexes(); });
  const Lock retiring(retiring_mutex_);
  for (const auto& [name, peer] : peers()) {
    std::vector<IndexStatus> own;
    for (const OfferStatus& offer : peer->offers->List(ClientConfig::Local()))
      own.insert(own.end(), offer.indexes.begin(), offer.indexes.end());
    peer->metrics.SetIndexes("own", FiguresOf(own));
    peer->metrics.SetIndexes("fetched", FiguresOf(peer->jobs.fetched_indexes().List()));
  }
}

void Node::FollowClock() {
  housekeeper_.At(Clock::now() + std::chrono::seconds(1), [this] { FollowClock(); });
  for (const auto& [name, peer] : peers()) {
    peer->pools.EndOldEpochs();
    peer->offers->FollowClock();
  }
}

}  // namespace duet
