// The steps that put captured data into host memory before a call, and check what came back.
#pragma once

#include <map>
#include <unordered_map>

#include "experiment/script/translator.hpp"

namespace clwhy::replay {

class Contents {
 public:
  Contents(const model::Model& model, Script& script, Addresses& addresses, Translator& translator);

  // Takes note of a translated call, and gives the store that must precede it, if any.
  std::optional<Step> before(const Step& step);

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
  Region transfer_region(const Step& step, const model::Transfer& transfer, bool to_host);
  std::optional<Step> store(const Step& step, Region region);
  void await(model::CommandId command, Region region);
  void forget_checks_in(const Region& region);
  void look_for_pointers(std::string_view bytes);

  const model::Model& model_;
  Script& script_;
  Addresses& addresses_;
  Translator& translator_;
  std::unordered_map<model::CallId, const model::Content*> sent_, received_;
  std::unordered_map<model::BlobId, uint32_t> data_;
  std::vector<bool> written_;            // by object: until then, its bytes are anyone's guess
  std::map<uint64_t, Awaited> awaited_;  // by address
  std::multimap<model::CallId, uint64_t> due_;
  bool captured_ = false, data_lost_ = false;
};

}  // namespace clwhy::replay
