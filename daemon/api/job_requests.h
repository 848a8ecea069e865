// From a client's JobSpec, and any rows that follow it, to its half of a job.
#pragma once

#include <google/protobuf/arena.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <memory>
#include <string>

#include "daemon/api/caller.h"
#include "daemon/api/table_requests.h"
#include "duet/v1/duet.pb.h"

namespace duet {

// An upload's first message.
template <typename Part>
auto ReadSpec(grpc::ServerReader<Part>& reader) {
  Part part;
  if (!reader.Read(&part) || !part.has_spec()) throw BadInput("an upload starts with the spec");
  return std::move(*part.mutable_spec());
}

class JobRequest {
 public:
  // Checks the spec, and takes the inputs in it.
  JobRequest(Caller& caller, const ClientConfig& client, const v1::JobSpec& spec);
  JobRequest(const JobRequest&) = delete;
  JobRequest& operator=(const JobRequest&) = delete;
  ~JobRequest() = default;

  const std::string& peer() const { return peer_; }
  const Signature& signature() const { return submission_.signature; }
  void NeedOffer() { submission_.needs_offer = true; }
  void LeaveFree(const std::string& input);
  // Before Finish, which prepares a query's tables for the security.
  void RaiseSecurity(Security least) { submission_.method.security = std::max(submission_.method.security, least); }

  // The rest of an upload.
  template <typename Part>
  void ReadRows(grpc::ServerReader<Part>& reader) {
    for (;;) {
      google::protobuf::Arena arena;  // It saves an allocation for each text.
      Part& part = *google::protobuf::Arena::CreateMessage<Part>(&arena);
      const bool has_come = reader.Read(&part);
      if (part.finish()) return;
      if (!has_come || (!part.has_rows() && !part.has_table()))
        throw BadInput("after its spec, an upload has only rows or tables, and ends with finish");
      if (part.has_rows()) AddRows(part.rows());
      if (part.has_table()) AddTablePiece(part.table(), submission_.party, inputs_);
    }
  }

  // The inputs count as an upload for as long as this object lives.
  Submission Finish() &&;
  std::shared_ptr<Job> Submit() &&;

 private:
  void CheckTakesInputs() const;
  void AddRows(const v1::InputRows& rows);
  void AddInput(const std::string& name, const v1::Value& value);
  void AddTexts(std::size_t index, const v1::TextArray& texts);
  void AddPacked(std::size_t index, const v1::PackedArray& packed);
  void Reserve(std::uint64_t bytes);

  Node& node_;
  std::string peer_;
  Submission submission_;
  Reservation upload_;
  std::uint64_t input_bytes_ = 0;
  InputCollector inputs_;
};

}  // namespace duet
