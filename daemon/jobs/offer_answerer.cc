#include "daemon/jobs/offer_answerer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/scope_exit.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// The most unstarted jobs of one offer. The peer's other jobs wait their turn, and cost no more than their terms.
constexpr std::size_t kMaxWaitingAnswers = 64;

}  // namespace

OfferStatus OfferAnswerer::PutOffer(Offer offer, const ClientConfig& client) {
  JobLock lock(env_.mutex);
  if (const std::optional<Error>& closed = env_.admission.closed()) throw Error(*closed);
  const std::optional<Error> refusal = env_.admission.RefusalOf(client.name, offer.job.program->digest(), std::nullopt);
  const bool was_verified = offer.job.is_verified();
  offer.job.method.security = std::max(offer.job.method.security, env_.admission.policy().min_security);
  const std::uint64_t most_input_bytes = env_.admission.policy().offer_inputs;
  lock.Release();
  if (refusal) {
    env_.audit.PostRefusal({.client = client.name, .peer = env_.peer, .program = offer.job.program->digest()},
                           *refusal);
    throw Error(*refusal);
  }
  if (offer.job.signature.is_query() && offer.job.is_verified() != was_verified)
    throw Refused("peers.{}.min_security was raised while the tables were read; make the offer again", env_.peer);
  const Method& method = offer.job.method;
  CheckMethod(ResolveMethod(SecurityName(method.security), method.protocol, method.garbling), offer.job.sketch());
  const ScopeExit forget([&, program = offer.job.program->digest()] { env_.indexer.ForgetEarlier(program); });
  OfferStatus status = env_.offers.Put(std::move(offer), client, most_input_bytes,
                                       [&](const StandingOffer& standing) { env_.indexer.Prepare(standing); });
  lock.Retake();
  AnswerAllSoon();
  lock.Release();
  return status;
}

std::vector<OfferStatus> OfferAnswerer::ListOffers(const ClientConfig& client) const {
  std::vector<OfferStatus> statuses = env_.offers.List(client);
  const JobLock lock(env_.mutex);
  for (OfferStatus& status : statuses) {
    const OfferRecord& record = status.standing->record;
    if (const auto refusal = env_.admission.RefusalOf(record.client, record.program, std::nullopt))
      status.problem = refusal->what();
  }
  return statuses;
}

void OfferAnswerer::DeleteOffer(const std::string& id, const ClientConfig& client) {
  const std::string program = env_.offers.Get(id, client).standing->record.program;
  env_.offers.Delete(id, client);
  env_.indexer.ForgetEarlier(program);
  const JobLock lock(env_.mutex);
  for (auto& [job_id, entry] : env_.registry.entries()) {
    if (entry.is_answer() && entry.awaits_start() && !env_.offers.Has(entry.record.use->offer))
      env_.registry.Abort(entry, Refused("the offer was deleted before the job started"));
  }
}

void OfferAnswerer::Answer(const wire::Announcement& announcement) {
  if (env_.admission.closed() || !announcement.answers().empty()) return;
  const JobPolicy& policy = env_.admission.policy();
  const wire::Terms& theirs = announcement.terms();
  const SharedOffer standing = env_.offers.Match(theirs);
  try {
    if (!policy.Approves(theirs.program_digest())) throw Refused("the program is not among those approved");
    if (!standing && theirs.needs_offer()) throw Refused("{}", env_.offers.WhyNoneMatches(theirs));
    if (!standing) return;
    if (!policy.submitters.contains(standing->record.client)) throw Refused("the offer's maker has lost its rights");
    Answers& answers = by_offer_[standing->record.id];
    answers.deferring = answers.deferring || answers.waiting == kMaxWaitingAnswers;
    if (answers.deferring) return;
    auto [job, terms] = Complete(standing->offer.value(), standing->terms, theirs);
    if (job.method.security < policy.min_security)
      throw Refused("all jobs on this link need --security {}", SecurityName(policy.min_security));
    std::optional<OwnIndexes> indexes = env_.indexer.For(standing, job.method, policy.network.checks);
    if (!indexes) return;
    job.indexes = *std::move(indexes);
    for (const auto& index : job.indexes) *terms.add_indexes() = index->description;
    job.id = announcement.job_id();
    const JobRecord record{.offer = standing->record.id, .use = env_.offers.Use(*standing)};
    ++answers.waiting;
    env_.metrics.offer_answers.Increment();
    env_.registry.Add(std::move(job), std::move(terms), record, announcement.submission());
  } catch (const Error& error) {
    if (standing) env_.metrics.offer_refusals.Increment();
    Refuse(announcement, standing ? standing->record.id : "", Refused("{}", error.what()));
  }
}

void OfferAnswerer::AnswerAllSoon() {
  if (std::exchange(will_answer_all_, true)) return;
  env_.executor.Post([this] {
    const JobLock lock(env_.mutex);
    will_answer_all_ = false;
    for (auto& [id, answers] : by_offer_) answers.deferring = false;
    for (const SharedAnnouncement& announcement : env_.announcements.Unmatched()) Answer(*announcement);
  });
}

void OfferAnswerer::Release(const std::string& offer) {
  Answers& answers = by_offer_.at(offer);
  if (--answers.waiting <= kMaxWaitingAnswers / 2 && answers.deferring) AnswerAllSoon();
}

void OfferAnswerer::StopAfterCheating() {
  env_.offers.NoteCheating();
  for (auto& [id, entry] : env_.registry.entries()) {
    if (entry.is_answer() && !entry.ended() && entry.submission->method.security < Security::kMalicious)
      env_.registry.Abort(entry, Refused("another job with the peer ended with CHEATING"));
  }
}

void OfferAnswerer::Refuse(const wire::Announcement& announcement, const std::string& offer, const Error& reason) {
  const std::string& id = announcement.job_id();
  wire::Control message;
  wire::Refusal& refusal = *message.mutable_refusal();
  refusal.set_job_id(id);
  refusal.set_submission(announcement.submission());
  refusal.set_reason(Printable(reason.what(), kLongestRefusal));
  env_.session.Send(message);
  env_.audit.PostRefusal(
      {.peer = env_.peer, .job = id, .offer = offer, .program = Printable(announcement.terms().program_digest(), 64)},
      reason);
  refusal_log_.Write(Severity::kWarning, fmt::format("refused its job {}: {}", id, reason.what()),
                     {env_.peer, id, CodeName(reason.code())});
  env_.announcements.Remove(id);
}

}  // namespace duet
