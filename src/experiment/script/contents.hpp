// The steps that put captured data into host memory before a call, and check what came back.
#pragma once

#include <map>
#include <unordered_map>

#include <deque>
#include "experiment/script/translator.hpp"

namespace clwhy::experiment {

class Contents {
 public:
  Contents(const model::Model& model, Script& script, Addresses& addresses);

  // Takes note of a translated call, and gives the stores that must precede it.
  std::vector<Step> before(const Step& step);

  // The checks that are due once this call has returned.
  std::vector<Step> checks_after(model::CallId call);
  // The same, once a callback has shown this command complete.
  std::vector<Step> checks_after(model::CommandId command);

 private:
  // Host memory, in the recording and in the script.
  struct Region {
    uint64_t address = 0, span = 0, bytes = 0;
    std::vector<Value> arguments;
  };
  struct Awaited {
    model::CommandId command;
    uint64_t span = 0;
    Step check;
  };
  struct Transfer {
    model::CommandId command;
    Region region;
    bool to_host = false;
    bool called_back = false;  // a callback has shown it complete
    model::BlobId stored;      // all that its source holds
  };
  Region transfer_region(const Step& step, const model::Transfer& transfer, bool to_host);
  std::vector<Step> send(const Step& step, const Region& region);
  std::vector<Step> send_again(model::CallId now, const model::Content& content);
  std::vector<Step> store_around_reads(model::CallId now, Transfer& transfer, model::BlobId blob);
  void store_before(const Transfer& read, uint64_t begin, uint64_t end, Step store);
  Step store(model::CallId origin, std::vector<Value> arguments, std::string_view bytes);
  std::optional<std::string_view> bytes_of(model::BlobId blob, const Region& region);
  bool is_pending(const Transfer& transfer, model::CallId now) const;
  bool is_filled_late(model::CommandId unmap, const Region& region) const;
  void remember(Transfer transfer);
  void follow_unknown_data(model::CommandId command);
  void await(model::CommandId command, Region region);
  void forget_checks_in(const Region& region);

  const model::Model& model_;
  Script& script_;
  Addresses& addresses_;
  std::unordered_map<model::CallId, const model::Content*> sent_, received_;
  std::multimap<model::CallId, const model::Content*> provisional_;
  std::map<std::pair<const char*, size_t>, uint32_t> data_;
  std::deque<Transfer> recent_;
  std::vector<bool> written_;            // by object: until then, its bytes are anyone's guess
  std::map<uint64_t, Awaited> awaited_;  // by address
  std::multimap<model::CallId, uint64_t> due_;
  std::vector<bool> unknown_;  // by object: it may depend on what came before the recording
  bool has_enqueued_ = false, captured_ = false, data_lost_ = false;
};

}  // namespace clwhy::experiment
