// The site cache on made-up stacks, so that its keys can be made to collide.
#include "record/recorder/sites/site_cache.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <memory>
#include <random>
#include <tuple>

namespace clwhy::recorder {
namespace {

constexpr size_t fake_depth = 3;
using FakeFrames = std::array<uintptr_t, fake_depth>;

uintptr_t fake_stack[64];
size_t sites_examined;

// The true answer: a number for each different origin and stack.
uint32_t true_site(const Origin& origin) {
  static std::map<std::tuple<uint64_t, uint64_t, uint64_t, FakeFrames>, uint32_t> ids;
  FakeFrames frames;
  std::copy_n(static_cast<const uintptr_t*>(origin.anchor), fake_depth, frames.begin());
  return ids
      .try_emplace({to_word(origin.caller), to_word(origin.anchor), to_word(origin.target), frames},
                   ids.size() + 1)
      .first->second;
}

Origin fake_call(uint64_t caller, size_t place, uint64_t target, const FakeFrames& frames) {
  std::copy(frames.begin(), frames.end(), fake_stack + place);
  return {from_word<const void*>(caller), fake_stack + place, from_word<const Target*>(target)};
}

}  // namespace

Relaxed<uint32_t> code_generation;

Site examine_site(const Origin& origin) {
  sites_examined++;
  Site site{.id = true_site(origin), .checks = fake_depth};
  for (size_t i = 0; i < fake_depth; i++) {
    site.offsets[i] = i * sizeof(uintptr_t);
    site.words[i] = static_cast<const uintptr_t*>(origin.anchor)[i];
  }
  return site;
}

// Callers and places that cancel in a sum or an exclusive or, above the very same frames.
TEST(SiteCache, OriginsWhoseKeysCollideStayApart) {
  const auto cache = std::make_unique<SiteCache>();
  sites_examined = 0;
  for (int round = 0; round < 2; round++)
    for (size_t place = 0; place < 32; place++) {
      const uint64_t anchor = to_word(fake_stack + place);
      for (const uint64_t caller : {0x1000 - anchor, 0x1000 ^ anchor, 0x1000 ^ anchor << 17}) {
        const Origin origin = fake_call(caller, place, 0, {7, 7, 7});
        EXPECT_EQ(cache->find(origin).id, true_site(origin));
      }
    }
  EXPECT_EQ(sites_examined, 32 * 3);
}

// Few different words, so that stacks share frames and candidates; more stacks than there is room
// for.
TEST(SiteCache, NeverTakesOneStackForAnotherAcrossClearings) {
  const auto cache = std::make_unique<SiteCache>();
  std::mt19937 random(1);
  sites_examined = 0;
  for (int i = 0; i < 30'000; i++) {
    const Origin origin = fake_call(random() % 3 * 8, random() % 3, random() % 2 * 8,
                                    {random() % 6, random() % 6, random() % 6});
    ASSERT_EQ(cache->find(origin).id, true_site(origin)) << i;
  }
  EXPECT_GT(sites_examined, 2 * SiteCache::capacity);
  EXPECT_LT(sites_examined, 30'000);
}

TEST(SiteCache, ForgetsWhenCodeIsUnloaded) {
  const auto cache = std::make_unique<SiteCache>();
  const Origin origin = fake_call(8, 0, 0, {1, 2, 3});
  cache->find(origin);
  sites_examined = 0;
  cache->find(origin);
  EXPECT_EQ(sites_examined, 0);
  code_generation.add(1);
  cache->find(origin);
  EXPECT_EQ(sites_examined, 1);
}

}  // namespace clwhy::recorder
